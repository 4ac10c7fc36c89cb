//! Snapshots, and the schedules of netcode crates.

use core::{any::TypeId, time::Duration};

use bevy::{ecs::schedule::ScheduleLabel, prelude::*};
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
    let guide = include_str!("../../docs/saving.md");
    let list = guide
        .lines()
        .filter(|line| line.starts_with("| Components |") || line.starts_with("| Resources |"));
    let registry = world.resource::<AppTypeRegistry>().read();
    let names = list.flat_map(|line| line.split('`').skip(1).step_by(2));
    names.map(|name| registry.get_with_short_type_path(name).expect(name).type_id()).collect()
}

pub type Snapshot = Vec<(Entity, ReflectComponent, Option<Box<dyn Reflect>>)>;

/// Resources are components too.
pub fn snapshot(world: &mut World) -> Snapshot {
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

pub fn restore(world: &mut World, saved: &Snapshot) {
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
