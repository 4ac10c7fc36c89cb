//! `Disabled`, and disabling components of a game's own.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tumble::prelude::*;

use crate::{support::*, sync::rollback::spawn_playground};

#[derive(Component, Default)]
struct Pooled;

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct Culled;

/// An app in which `D` disables.
fn sim<D: Component>() -> Sim {
    let register = |app: &mut App| app.world_mut().register_disabling_component::<D>();
    Sim::with((register, TumblePlugin::default()))
}

/// Makes a test of each function, with each kind of disabling component.
macro_rules! with_each_kind {
    ($($test:ident),* $(,)?) => {
        mod each_kind {$(
            #[test]
            fn $test() {
                super::$test::<super::Disabled>();
                super::$test::<super::Pooled>();
                super::$test::<super::Culled>();
            }
        )*}
    };
}

with_each_kind!(
    a_body_spawned_disabled_starts_when_it_is_enabled,
    a_floor_collides_only_while_it_is_enabled,
    edits_made_meanwhile_count,
    a_disabled_part_neither_weighs_nor_collides,
    what_is_below_a_disabled_entity_waits_for_it,
    a_joint_waits_for_its_bodies,
);

/// Long enough for every change tick to have gone by.
const A_WHILE: usize = 5;

fn crate_at(y: f32) -> impl Bundle {
    (block(1.0, Vec3::ONE), Collider, Transform::from_xyz(0.0, y, 0.0))
}

/// What a ray from high above (`x`, 0, 0) finds.
fn seen_from_above(sim: &mut Sim, x: f32) -> Option<Entity> {
    let ray = Ray3d::new(vec3(x, 100.0, 0.0), Dir3::NEG_Y);
    sim.space(|space| space.cast_ray(ray, 200.0, &default()).map(|hit| hit.part))
}

fn a_body_spawned_disabled_starts_when_it_is_enabled<D: Component + Default>() {
    let mut sim = sim::<D>();
    let body = sim.spawn((block(2.0, Vec3::ONE), AngularVelocity(Vec3::X), D::default()));
    sim.ticks(A_WHILE);
    assert_eq!(sim.position(body), Vec3::ZERO);
    sim.remove::<D>(body);
    sim.seconds(1.0);
    assert_close(sim.mass(body).mass(), 2.0, 1e-6);
    assert_near(sim.position(body), Vec3::NEG_Y * G / 2.0, 1e-5);
    assert_near(sim.spin(body), Vec3::X, 1e-5);
}

fn a_floor_collides_only_while_it_is_enabled<D: Component + Default>() {
    let mut sim = sim::<D>();
    let floor = sim.spawn((Collider, Shape::from(InfinitePlane3d::default()), D::default()));
    sim.ticks(A_WHILE);
    assert_eq!(seen_from_above(&mut sim, 5.0), None);
    sim.remove::<D>(floor);
    let body = sim.spawn(crate_at(0.6));
    sim.seconds(2.0);
    assert!(sim.has::<Sleeping>(body));
    assert_eq!(seen_from_above(&mut sim, 5.0), Some(floor));

    sim.insert(floor, D::default());
    sim.seconds(1.0);
    assert_close(sim.velocity(body).y, -G, 1e-5);
    assert_eq!(seen_from_above(&mut sim, 5.0), None);
}

fn edits_made_meanwhile_count<D: Component + Default>() {
    let mut sim = sim::<D>();
    sim.insert_resource(Gravity::ZERO);
    let body = sim.spawn((crate_at(0.0), AngularVelocity(Vec3::Y)));
    sim.ticks(1);
    sim.push(body, |body| body.apply_impulse(Vec3::Z * 12.0));
    sim.insert(body, D::default());
    sim.ticks(A_WHILE);
    sim.insert(
        body,
        (Mass(6.0), AngularVelocity(Vec3::X * 3.0), Transform::from_xyz(7.0, 0.0, 0.0)),
    );
    sim.ticks(A_WHILE);
    sim.remove::<D>(body);
    sim.ticks(1);
    assert_near(sim.momentum(body), Vec3::X * 3.0, 1e-5);
    assert_near(sim.velocity(body), Vec3::Z * 2.0, 1e-6);
    assert_eq!(seen_from_above(&mut sim, 7.0), Some(body));
}

fn a_disabled_part_neither_weighs_nor_collides<D: Component + Default>() {
    let mut sim = sim::<D>();
    sim.insert_resource(Gravity::ZERO);
    let body = sim.spawn(crate_at(0.0));
    let mut add_part = |parent: Entity| {
        let place = Transform::from_xyz(2.0, 0.0, 0.0);
        sim.spawn((Shape::default(), Mass(3.0), Collider, place, ChildOf(parent)))
    };
    let arm = add_part(body);
    let hand = add_part(arm);
    for _ in 0..2 {
        sim.ticks(A_WHILE);
        assert_close(sim.mass(body).mass(), 7.0, 1e-6);
        assert_eq!([2.0, 4.0].map(|x| seen_from_above(&mut sim, x)), [Some(arm), Some(hand)]);
        sim.insert(arm, D::default());
        sim.ticks(1);
        assert_close(sim.mass(body).mass(), 1.0, 1e-6);
        assert_eq!([2.0, 4.0].map(|x| seen_from_above(&mut sim, x)), [None, None]);
        sim.remove::<D>(arm);
    }
    assert_eq!(sim.position(body), Vec3::ZERO);
}

fn what_is_below_a_disabled_entity_waits_for_it<D: Component + Default>() {
    let mut sim = sim::<D>();
    let room = sim.spawn(Transform::from_xyz(30.0, 0.0, 0.0));
    let early = sim.spawn((crate_at(0.0), ChildOf(room)));
    sim.ticks(1);
    sim.insert(room, D::default());
    sim.ticks(A_WHILE);
    let late = sim.spawn((crate_at(5.0), ChildOf(room)));
    sim.ticks(A_WHILE);
    assert_eq!([0.0, 30.0].map(|x| seen_from_above(&mut sim, x)), [None, None]);
    sim.remove::<D>(room);
    sim.ticks(1);
    assert_close(sim.velocity(early).y, -2.0 * G * DT, 1e-6);
    assert_close(sim.velocity(late).y, -G * DT, 1e-6);
    assert_eq!(seen_from_above(&mut sim, 30.0), Some(late));
}

fn a_joint_waits_for_its_bodies<D: Component + Default>() {
    let mut sim = sim::<D>();
    let (hook, weight) = (sim.spawn((Static, Transform::default())), sim.spawn(crate_at(-1.0)));
    let joint = sim.spawn(FixedJoint::new(hook, weight));
    sim.ticks(A_WHILE);
    sim.insert(weight, D::default());
    sim.ticks(A_WHILE);
    assert_eq!((sim.fault(joint), sim.get::<JointForces>(joint).force), (None, Vec3::ZERO));
    sim.remove::<D>(weight);
    sim.ticks(A_WHILE);
    assert_near(sim.get::<JointForces>(joint).force, Vec3::Y * G, 1e-4);
    sim.insert(joint, D::default());
    sim.seconds(1.0);
    assert_close(sim.velocity(weight).y, -G, 1e-4);
}

#[test]
fn a_sparse_disabling_component_changes_no_bit_of_other_bodies() {
    let [plain, sparse] = [Sim::new(), sim::<Culled>()].map(|mut sim| {
        let mut bodies = spawn_playground(&mut sim);
        let spin = |index: u8| AngularVelocity(vec3(index.into(), 1.0, 2.0));
        bodies.extend((0..40).map(|index| sim.spawn((lopsided(), spin(index)))));
        sim.ticks(100);
        Vec::from_iter(bodies.iter().map(|&body| sim.bits(body)))
    });
    assert_eq!(plain, sparse);
}
