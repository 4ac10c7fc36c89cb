//! The sync test of `bevy_ggrs`, which rolls back on every frame and compares the replay with the first run.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use bevy::{platform::collections::HashMap, prelude::*, time::TimeUpdateStrategy};
use bevy_ggrs::{LocalInputs, LocalPlayers, RollbackFrameCount, prelude::*};
use bevy_tumble::prelude::*;

type Config = GgrsConfig<u8, usize>;

/// What a snapshot of free bodies that touch has to hold.
fn roll_back_physics(app: &mut App) {
    app.rollback_component_with_copy::<Transform>()
        .rollback_component_with_copy::<AngularMomentum>()
        .rollback_component_with_copy::<AngularVelocity>()
        .rollback_component_with_copy::<LinearVelocity>()
        .rollback_component_with_copy::<InverseInertiaWorld>()
        .rollback_component_with_copy::<SpawnOrder>()
        .rollback_component_with_copy::<Sleeping>()
        .rollback_resource_with_clone::<QueuedPushes>()
        .rollback_resource_with_clone::<Contacts>()
        .update_resource_with_map_entities::<QueuedPushes>()
        .update_resource_with_map_entities::<Contacts>();
}

/// What it takes to bring a despawned crate back.
fn roll_back_crates(app: &mut App) {
    app.rollback_component_with_copy::<RigidBody>()
        .rollback_component_with_copy::<Collider>()
        .rollback_component_with_clone::<Shape>()
        .rollback_component_with_copy::<Born>();
}

/// The frame on which a crate was spawned.
#[derive(Component, Clone, Copy)]
struct Born(i32);

#[derive(Resource, Clone, Copy, Debug)]
enum Despawn {
    AtOnce,
    /// By a disabling component, until the frame is confirmed.
    Deferred,
}

/// Drops crates on a heap, and takes the oldest from under it.
fn spawn_and_despawn(
    crates: Query<(Entity, &Born)>,
    frame: Res<RollbackFrameCount>,
    despawn: Res<Despawn>,
    mut commands: Commands,
) {
    if frame.0 % 15 == 1 {
        let pose = Transform::from_xyz(0.2 * ops::sin(frame.0 as f32), 3.0, 0.0);
        let shape = Shape::from(Cuboid::new(1.0, 0.3, 0.7));
        commands.spawn((Rollback, Born(frame.0), RigidBody, Collider, shape, pose));
    }
    for (entity, _) in crates.iter().filter(|(_, born)| frame.0 - born.0 == 100) {
        match *despawn {
            Despawn::AtOnce => commands.entity(entity).despawn(),
            Despawn::Deferred => commands.entity(entity).despawn_rollback(),
        }
    }
}

/// Between the step and the snapshot.
fn spin_new_crates(
    mut crates: Query<(&Born, &mut AngularVelocity)>,
    frame: Res<RollbackFrameCount>,
) {
    for (_, mut spin) in crates.iter_mut().filter(|(born, _)| [3, 9].contains(&(frame.0 - born.0)))
    {
        spin.0 += Vec3::new(0.3, 2.0, 0.0);
    }
}

fn no_input(players: Res<LocalPlayers>, mut commands: Commands) {
    let inputs = HashMap::from_iter(players.0.iter().map(|&player| (player, 0)));
    commands.insert_resource(LocalInputs::<Config>(inputs));
}

fn checksum(pose: &Transform) -> u64 {
    let mut hasher = DefaultHasher::new();
    (pose.translation.to_array().map(f32::to_bits), pose.rotation.to_array().map(f32::to_bits))
        .hash(&mut hasher);
    hasher.finish()
}

#[derive(Resource, Default)]
struct HasMismatch(bool);

/// Whether the replays match for four seconds.
fn stays_in_sync(despawn: Despawn, has_stamps: bool) -> bool {
    let session = SessionBuilder::<Config>::new()
        .with_num_players(1)
        .and_then(|it| it.with_check_distance(5).add_player(PlayerType::Local, 0))
        .and_then(SessionBuilder::start_synctest_session)
        .unwrap();
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        GgrsPlugin::<Config>::default(),
        TumblePlugin::new(GgrsSchedule),
    ))
    .add_plugins((roll_back_physics, roll_back_crates))
    .checksum_component::<Transform>(checksum)
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(1.0 / 60.0)))
    .insert_resource(Session::SyncTest(session))
    .insert_resource(despawn)
    .init_resource::<HasMismatch>()
    .add_observer(|_: On<SyncTestMismatch>, mut found: ResMut<HasMismatch>| found.0 = true)
    .add_systems(ReadInputs, no_input)
    .add_systems(
        GgrsSchedule,
        (spawn_and_despawn.before(TumbleSystems), spin_new_crates.after(TumbleSystems)),
    );
    if has_stamps {
        app.rollback_component_with_copy::<SpinStamp>();
    }
    app.world_mut().spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    (0..240).for_each(|_| app.update());

    let has_played = app.world().resource::<RollbackFrameCount>().0 > 230
        && app.world().resource::<Contacts>().iter().count() > 2;
    let has_mismatch = app.world().resource::<HasMismatch>().0;
    assert!(has_played || has_mismatch);
    !has_mismatch
}

#[test]
fn a_heap_stays_in_sync_through_spawns_despawns_and_writes() {
    for despawn in [Despawn::AtOnce, Despawn::Deferred] {
        assert!(stays_in_sync(despawn, true), "{despawn:?}");
    }
}

#[test]
fn the_sync_test_notices_a_snapshot_that_lacks_something() {
    assert!(!stays_in_sync(Despawn::AtOnce, false));
}
