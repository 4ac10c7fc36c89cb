//! Pushes through `Forces`.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{logs::warnings_about, *};

fn rod() -> impl Bundle {
    (RigidBody, Shape::from(Segment3d::new(Vec3::NEG_X, Vec3::X)), Mass(1.0))
}

fn pushing(body: Entity, push: fn(&mut BodyForces)) -> impl FnMut(Forces) {
    move |mut forces| push(&mut forces.get_mut(body).unwrap())
}

#[test]
fn a_rod_spins_when_hit_at_its_tip_and_not_at_its_centre() {
    let mut sim = Sim::in_space();
    for (x, spin) in [(1.0, 3.0), (0.0, 0.0)] {
        let body = sim.spawn(rod());
        sim.push(body, |body| body.apply_impulse_at(Vec3::Y, Vec3::X * x));
        sim.ticks(3);
        assert_near(sim.velocity(body), Vec3::Y, 1e-6);
        assert_near(sim.spin(body), Vec3::Z * spin, 1e-6);
    }
}

#[test]
fn a_local_force_at_a_local_point_spins_a_body_up_evenly() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((RigidBody, Mass(1.0), moments(2.0, 2.0, 2.0)));
    sim.add_systems(
        FixedPreUpdate,
        pushing(body, |body| body.apply_local_force_at(Vec3::Y * 10.0, Vec3::X)),
    );
    sim.seconds(2.0);
    assert_near(sim.spin(body), Vec3::Z * 10.0, 1e-5);
}

#[test]
fn every_push_gives_its_momentum_about_the_centre_of_mass() {
    let (push, at) = (vec3(0.3, -0.2, 0.5), vec3(1.0, 0.5, -2.0));
    let place =
        Transform::from_xyz(5.0, 6.0, 7.0).with_rotation(tilted()).with_scale(vec3(2.0, 1.0, 0.5));
    let (world, point) = (tilted() * push, place * at);
    let lever = (point - place * vec3(0.4, -0.7, 0.2)).cross(world);
    let cases: [(&dyn Fn(&mut BodyForces), _, _); 12] = [
        (&|body| body.apply_impulse(world), world, Vec3::ZERO),
        (&|body| body.apply_local_impulse(push), world, Vec3::ZERO),
        (&|body| body.apply_impulse_at(world, point), world, lever),
        (&|body| body.apply_local_impulse_at(push, at), world, lever),
        (&|body| body.apply_angular_impulse(world), Vec3::ZERO, world),
        (&|body| body.apply_local_angular_impulse(push), Vec3::ZERO, world),
        (&|body| body.apply_force(world), world * DT, Vec3::ZERO),
        (&|body| body.apply_local_force(push), world * DT, Vec3::ZERO),
        (&|body| body.apply_force_at(world, point), world * DT, lever * DT),
        (&|body| body.apply_local_force_at(push, at), world * DT, lever * DT),
        (&|body| body.apply_torque(world), Vec3::ZERO, world * DT),
        (&|body| body.apply_local_torque(push), Vec3::ZERO, world * DT),
    ];
    let mut sim = Sim::in_space();
    sim.ticks(1);
    for (apply, linear, angular) in cases {
        let body = sim.spawn((lopsided(), place));
        let part = sim.spawn((Transform::from_xyz(9.0, 0.0, 0.0), ChildOf(body)));
        sim.push(part, apply);
        sim.ticks(3);
        assert_near(sim.velocity(body) * 2.0, linear, 2e-4);
        assert_near(sim.momentum(body), angular, 2e-4);
    }
}

#[test]
fn a_torque_acts_for_as_long_as_it_is_applied() {
    let mut sim = Sim::new();
    let body = sim.spawn(moments(1.0, 1.0, 1.0));
    let first_second = |mut ticks: Local<u32>| {
        *ticks += 1;
        *ticks <= 64
    };
    sim.add_systems(
        FixedUpdate,
        pushing(body, |body| body.apply_torque(Vec3::Y)).before(TumbleSystems).run_if(first_second),
    );
    for _ in 0..2 {
        sim.ticks(64);
        assert_near(sim.spin(body), Vec3::Y, 1e-6);
    }
}

#[test]
fn a_force_from_update_gives_the_same_push_at_any_frame_rate_and_none_while_paused() {
    for rate in [16.0, 64.0, 256.0] {
        let mut sim = Sim::new();
        let body = sim.spawn(moments(1.0, 1.0, 1.0));
        sim.set_frame_rate(rate);
        sim.add_systems(Update, pushing(body, |body| body.apply_torque(Vec3::Y)));
        sim.world_mut().resource_mut::<Time<Virtual>>().pause();
        sim.ticks(300);
        sim.world_mut().resource_mut::<Time<Virtual>>().unpause();
        sim.ticks(rate as usize);
        // The last frame's push is still queued.
        sim.set_frame_rate(64.0);
        sim.update();
        assert_near(sim.spin(body), Vec3::Y, 1e-6);
    }
}

#[test]
fn an_impulse_counts_once_however_many_ticks_follow() {
    for rate in [64.0 / 3.0, 1000.0] {
        let mut sim = Sim::in_space();
        let body = sim.spawn((rod(), AngularVelocity(Vec3::Z)));
        sim.set_frame_rate(rate);
        sim.add_systems(
            Update,
            pushing(body, |body| body.apply_local_impulse_at(Vec3::Y, Vec3::X)).run_if(run_once),
        );
        sim.ticks(40);
        assert_close(sim.velocity(body).length(), 1.0, 1e-6);
        assert_near(sim.spin(body), Vec3::Z * 4.0, 1e-6);
    }
}

#[test]
fn an_impulse_waits_for_the_mesh_and_then_finds_its_lever_arm() {
    let mut sim = Sim::with_meshes();
    let handle = sim.world().resource::<Assets<Mesh>>().reserve_handle();
    let body = sim.spawn((RigidBody, ShapeFromMesh, Mesh3d(handle.clone()), GravityScale(0.0)));
    sim.push(body, |body| body.apply_impulse_at(Vec3::Y, Vec3::ZERO));
    for _ in 0..10 {
        sim.push(body, |body| body.apply_force(Vec3::Z));
        sim.ticks(1);
    }
    let cube = Mesh::from(Cuboid::from_length(1.0)).translated_by(Vec3::NEG_X);
    sim.world_mut().resource_mut::<Assets<Mesh>>().insert(&handle, cube).unwrap();
    sim.ticks(5);
    assert_near(sim.velocity(body), Vec3::Y, 1e-6);
    assert_near(sim.spin(body), Vec3::Z * 6.0, 1e-6);
}

#[test]
fn a_thrust_of_its_weight_holds_a_body_still() {
    let mut sim = Sim::new();
    let body = sim.spawn(block(7.3, Vec3::ONE));
    sim.add_systems(FixedPreUpdate, pushing(body, |body| body.apply_force(Vec3::Y * 7.3 * G)));
    sim.seconds(60.0);
    assert_eq!(sim.position(body), Vec3::ZERO);
}

#[test]
fn the_getters_see_writes_and_queued_impulses() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((rod(), Transform::from_xyz(0.0, 0.0, 5.0)));
    sim.ticks(1);
    sim.insert(body, AngularVelocity(Vec3::Z));
    sim.push(body, |body| {
        body.apply_impulse_at(Vec3::Y, vec3(1.0, 0.0, 5.0));
        assert_eq!(
            (body.translation(), body.center_of_mass(), body.rotation()),
            (Vec3::Z * 5.0, Vec3::Z * 5.0, Quat::IDENTITY)
        );
        assert_near(body.linear_velocity(), Vec3::Y, 1e-6);
        assert_near(body.angular_velocity(), Vec3::Z * 4.0, 1e-6);
        assert_near(body.velocity_at(vec3(-1.0, 0.0, 5.0)), Vec3::Y * -3.0, 1e-6);
        assert_close(body.kinetic_energy(), 0.5 + 16.0 / 6.0, 1e-6);
    });
}

#[test]
fn pushes_that_cannot_count_are_dropped() {
    let mut sim = Sim::in_space();
    let [body, held] =
        [sim.spawn((rod(), Name::new("pushed with NaN"))), sim.spawn((rod(), Static))];
    sim.push(body, |body| {
        body.apply_impulse(Vec3::X);
        body.apply_impulse_at(Vec3::Y, Vec3::NAN);
        // The rod has no moment about its length.
        body.apply_angular_impulse(Vec3::X);
    });
    sim.push(held, |body| body.apply_impulse_at(Vec3::Y, Vec3::X));
    sim.ticks(2);
    sim.remove::<Static>(held);
    sim.ticks(2);
    assert_eq!(
        (sim.fault(body), sim.velocity(body), sim.momentum(body)),
        (None, Vec3::X, Vec3::ZERO)
    );
    assert_eq!(warnings_about("pushed with NaN").len(), 1);
    assert_eq!((sim.velocity(held), sim.momentum(held)), (Vec3::ZERO, Vec3::ZERO));
    assert_eq!(*sim.world().resource::<QueuedPushes>(), QueuedPushes::default());

    let stranger = sim.spawn(Transform::IDENTITY);
    assert_eq!(
        sim.forces(|forces| forces.get_mut(stranger).err()),
        Some(ForcesError::NotABody(stranger))
    );
}
