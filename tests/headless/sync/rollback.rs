//! Snapshots, and the schedules of netcode crates.

use core::{any::TypeId, time::Duration};

use bevy::{
    ecs::{
        entity::{EntityHashMap, MapEntities},
        schedule::ScheduleLabel,
    },
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::support::*;

/// Bodies of every kind, some of which touch, sleep and wake.
pub fn spawn_playground(sim: &mut Sim) -> Vec<Entity> {
    let crate_at = |x, y| (block(1.0, Vec3::ONE), Collider, Transform::from_xyz(x, y, 0.0));
    let hinge = Hinge::new(Dir3::Z)
        .at(Vec3::Y)
        .with_limits(-1.0, 1.0)
        .with_bounce(0.5)
        .with_spring(Spring::new(0.5, 0.01));
    sim.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let ball = sim.spawn((
        RigidBody,
        Collider,
        Shape::from(Sphere::new(0.4)),
        Mass(3.0),
        Restitution(0.4),
        Transform::from_xyz(-9.0, 2.0, 0.1),
        LinearVelocity(Vec3::X * 5.0),
    ));
    let flyer = sim.spawn((
        lopsided(),
        GravityScale(0.0),
        Steering::track(Dir3::X, ball, 5.0),
        children![(Mass(1.0), LocalForce(Vec3::Y), Transform::default())],
    ));
    vec![
        ball,
        flyer,
        sim.spawn(crate_at(0.0, 0.5)),
        sim.spawn(crate_at(0.1, 1.5)),
        sim.spawn((crate_at(5.0, 6.0), AngularVelocity(vec3(3.0, 1.0, 2.0)))),
        sim.spawn((crate_at(-3.0, 1.2), hinge, HingeRate(1.0))),
        sim.spawn((lopsided(), Pivot(Vec3::X), AngularVelocity(Vec3::Y * 90.0), ChildOf(flyer))),
        sim.spawn((the_box(), Static, AngularVelocity(Vec3::X))),
    ]
}

/// The types that the guide says to snapshot.
fn listed(world: &World) -> Vec<TypeId> {
    let guide = include_str!("../../../docs/saving.md");
    let list = guide
        .lines()
        .filter(|line| line.starts_with("| Components |") || line.starts_with("| Resources |"));
    let registry = world.resource::<AppTypeRegistry>().read();
    let names = list.flat_map(|line| line.split('`').skip(1).step_by(2));
    names.map(|name| registry.get_with_short_type_path(name).expect(name).type_id()).collect()
}

pub type ListedState = Vec<(Entity, ReflectComponent, Option<Box<dyn Reflect>>)>;

/// Resources are components too.
pub fn snapshot(world: &mut World) -> ListedState {
    let (types, registry) = (listed(world), world.resource::<AppTypeRegistry>().clone());
    let mut saved = Vec::new();
    for entity in world.iter_entities() {
        for &id in &types {
            let component = registry.read().get_type_data::<ReflectComponent>(id).unwrap().clone();
            let value = component.reflect(entity).map(|value| value.reflect_clone().unwrap());
            saved.push((entity.id(), component, value));
        }
    }
    saved
}

pub fn restore(world: &mut World, saved: &ListedState) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    for (entity, component, value) in saved {
        let mut entity = world.entity_mut(*entity);
        match value {
            Some(value) => {
                component.insert(&mut entity, value.as_partial_reflect(), &registry.read())
            }
            None => component.remove(&mut entity),
        }
    }
}

/// The game's side of a tick, which depends on nothing but its number.
fn play(sim: &mut Sim, bodies: &[Entity], tick: usize) -> Vec<Vec<u32>> {
    let walker = sim.world().get::<Children>(bodies[1]).unwrap()[0];
    if tick.is_multiple_of(10) {
        sim.edit::<Transform>(walker).translation.x = tick as f32 / 100.0;
    }
    if tick < 150 {
        sim.insert(bodies[7], Static)
    } else {
        sim.remove::<Static>(bodies[7])
    }
    sim.ticks(1);
    sim.push(bodies[1], |body| body.apply_local_force_at(Vec3::X, Vec3::Y));
    if tick == 190 {
        sim.push(bodies[3], |body| body.apply_impulse(Vec3::X * 3.0));
    }
    if tick % 25 == 24 {
        sim.push(bodies[5], |body| body.apply_impulse_at(Vec3::X * 0.3, Vec3::ZERO));
    }
    bodies.iter().map(|&body| sim.bits(body)).collect()
}

#[test]
fn a_restored_snapshot_replays_to_the_same_bits() {
    for at in [1, 60, 100, 175] {
        let mut sim = Sim::new();
        let bodies = spawn_playground(&mut sim);
        (0..at).for_each(|tick| _ = play(&mut sim, &bodies, tick));
        let was_asleep = sim.world().get::<Sleeping>(bodies[3]).is_some();
        assert!(was_asleep || at != 100);
        let saved = snapshot(sim.world_mut());
        let first: Vec<_> = (at..at + 200).map(|tick| play(&mut sim, &bodies, tick)).collect();
        assert!(!was_asleep || first[0][3] != first[199][3], "the stack was never woken");

        restore(sim.world_mut(), &saved);
        for (tick, expected) in (at..).zip(first) {
            assert_eq!(play(&mut sim, &bodies, tick), expected, "tick {tick} from {at}");
        }
    }
}

/// The playground, a machine and a character, with controls that the game changes after `take`.
fn assert_replays(take: impl Fn(&mut Sim) -> Snapshot) {
    for at in [1, 60, 100, 175] {
        let mut sim = Sim::new();
        let mut bodies = spawn_playground(&mut sim);
        let capsule = Shape::from(Capsule3d::new(0.3, 1.2));
        let start = (Transform::from_xyz(2e4, 0.9, 9.0), WorldPosition::default());
        let walker = sim.spawn((CharacterController::default(), capsule, start));
        let wheel = sim.spawn((block(1.0, Vec3::ONE), Transform::from_xyz(0.0, 9.0, 9.0)));
        let post = sim.spawn((Static, Transform::from_xyz(0.3, 9.0, 9.0)));
        let axle = sim.spawn(RevoluteJoint::new(post, wheel, Dir3::Z));
        bodies.extend([walker, wheel]);
        (0..at).for_each(|tick| _ = play(&mut sim, &bodies, tick));

        let snapshot = take(&mut sim);
        let run = |sim: &mut Sim| {
            Vec::from_iter((at..at + 120).map(|tick| {
                if tick == at + 30 {
                    sim.insert(walker, (WalkVelocity(Vec3::X), Crouch));
                    sim.insert(bodies[2], (Torque(Vec3::Y), Mass(2.0)));
                    sim.edit::<RevoluteJoint>(axle).motor = Some(Motor::speed(1.0, 9.0));
                    sim.insert_resource(Gravity(Vec3::NEG_Y * 5.0));
                }
                (play(sim, &bodies, tick), sim.get::<WorldPosition>(walker))
            }))
        };
        let first = run(&mut sim);
        snapshot.restore(sim.world_mut());
        assert!(run(&mut sim) == first, "from {at}");
    }
}

#[test]
fn one_call_restores_the_state_and_the_controls() {
    assert_replays(|sim| Snapshot::take(sim.world()));
}

#[test]
fn a_snapshot_goes_through_serde() {
    assert_replays(|sim| {
        let snapshot = Snapshot::take(sim.world());
        // `serde_json` may read the last bit of an `f64` wrongly, unless it has its `float_roundtrip` feature.
        serde_json::from_str::<Snapshot>(&serde_json::to_string(&snapshot).unwrap()).unwrap();
        ron::from_str(&ron::to_string(&snapshot).unwrap()).unwrap()
    });
}

#[test]
fn a_mapped_snapshot_runs_on_in_another_app_with_other_ids() {
    let (mut original, mut other) = (Sim::new(), Sim::new());
    let shift = 7;
    (0..shift).for_each(|_| _ = other.spawn(()));
    let (bodies, twins) = (spawn_playground(&mut original), spawn_playground(&mut other));
    (0..100).for_each(|tick| _ = play(&mut original, &bodies, tick));
    play(&mut other, &twins, 0);

    let [from, to] = [&mut original, &mut other].map(|sim| {
        let mut placed = sim.world_mut().query_filtered::<Entity, With<Transform>>();
        let mut entities = Vec::from_iter(placed.iter(sim.world()));
        entities.sort_by_key(|entity| entity.index_u32());
        entities
    });
    assert_ne!(from, to);
    let mut snapshot = Snapshot::take(original.world());
    snapshot.map_entities(&mut EntityHashMap::from_iter(from.into_iter().zip(to)));
    snapshot.restore(other.world_mut());
    for tick in 100..250 {
        assert_eq!(play(&mut other, &twins, tick), play(&mut original, &bodies, tick), "{tick}");
    }
}

#[test]
fn the_plugin_runs_in_a_schedule_of_someone_elses() {
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Netcode;
    let (mut usual, mut custom) = (Sim::new(), Sim(App::new()));
    custom.add_plugins(TumblePlugin::new(Netcode));
    let (expected, bodies) = (spawn_playground(&mut usual), spawn_playground(&mut custom));
    usual.ticks(200);
    for _ in 0..200 {
        custom.world_mut().resource_mut::<Time>().advance_by(Duration::from_secs_f32(DT));
        custom.world_mut().run_schedule(Netcode);
    }
    for (expected, body) in expected.into_iter().zip(bodies) {
        assert_eq!(custom.bits(body), usual.bits(expected));
    }
}
