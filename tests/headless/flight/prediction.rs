//! The path ahead.

use bevy::{ecs::system::SystemState, math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, space::*, *};

fn predict<T>(sim: &mut Sim, ask: impl FnOnce(&mut Prediction) -> T) -> T {
    let mut state = SystemState::<Prediction>::new(sim.world_mut());
    ask(&mut state.get_mut(sim.world_mut()).unwrap())
}

/// A body that touches nothing, under a mix of all that can act on one.
pub fn spawn_flight(sim: &mut Sim, seed: u64) -> Entity {
    let mut random = Random::new(seed);
    let (turn, spin) = (random.rotation(), random.direction() * random.magnitude(0.001, 1.0));
    let planet = PointGravity::at_surface(G, random.magnitude(3e3, 6e6));
    let radius = planet.radius * random.between(1.5, 3.0);
    let velocity = turn * Vec3::Z * planet.orbital_speed(radius) * random.between(0.8, 1.6);
    let body = sim.spawn((
        (lopsided(), WorldPosition((turn * Vec3::X * radius).as_dvec3())),
        (
            Transform::from_rotation(random.rotation()),
            LinearVelocity(velocity),
            AngularVelocity(spin),
        ),
    ));
    match seed % 4 {
        0 => _ = sim.insert_resource(Gravity(random.vector(5.0))),
        1 => _ = sim.spawn(planet),
        2 => _ = sim.spawn((planet, Kinematic, LinearVelocity(random.vector(30.0)))),
        _ => {
            sim.spawn(planet);
            let away = turn * Vec3::NEG_X * 4.0 * radius;
            let motion = LinearVelocity(turn * Vec3::Y * planet.orbital_speed(4.0 * radius));
            let moon = PointGravity::new(planet.strength / 10.0);
            sim.spawn((moon, block(1.0, Vec3::ONE), Transform::from_translation(away), motion));
        }
    }
    match seed / 4 % 8 {
        1 => sim.insert(body, LocalForce(random.vector(2.0))),
        2 => sim.insert(body, (Force(random.vector(2.0)), GravityScale(random.between(-1.0, 2.0)))),
        3 => sim.insert(body, (LinearDamping(0.01), AngularDamping(0.1))),
        4 => sim.insert(body, LocalTorque(random.vector(0.02))),
        5 => sim.insert(body, Planar),
        6 => sim.insert(body, (Torque(random.vector(0.02)), Collider)),
        _ => {}
    }
    body
}

/// Holds a path of 20 points against the simulation.
#[track_caller]
fn assert_comes_true(sim: &mut Sim, body: Entity, ticks: usize, what: &str) {
    let (start, interval) = (place(sim, body), ticks as f64 * f64::from(DT));
    let path = predict(sim, |it| Vec::from_iter(it.path(body, interval).unwrap().take(20)));
    assert_eq!(path.len(), 20);
    for state in path {
        sim.ticks(ticks);
        let (error, travel) =
            (state.position.distance(place(sim, body)), start.distance(state.position));
        assert!(error < 2e-4 * travel.max(1.0), "{what} is off by {error} in {travel}");
        let turn = angle_between(state.rotation, sim.rotation(body).as_dquat());
        assert!(turn < 5e-3, "{what} is off by {turn} rad");
        assert!(
            state.linear_velocity.distance(sim.velocity(body))
                < 1e-3 * sim.velocity(body).length().max(1.0),
            "{what}"
        );
        assert!(state.angular_velocity.distance(sim.spin(body)) < 5e-3, "{what}");
    }
}

#[test]
fn seeded_paths_come_true() {
    for seed in 100..164 {
        let mut sim = Sim::in_space();
        let body = spawn_flight(&mut sim, seed);
        sim.ticks(1);
        assert_comes_true(&mut sim, body, [1, 7, 50][seed as usize % 3], &format!("seed {seed}"));
    }
}

#[test]
fn a_throw_through_air_and_into_water_comes_true() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        if seed % 2 == 0 {
            sim.spawn(Fluid::AIR);
        }
        sim.spawn((Fluid::WATER, Shape::from(InfinitePlane3d::default())));
        let motion = (LinearVelocity(random.vector(8.0)), AngularVelocity(random.vector(3.0)));
        let shape =
            (RigidBody, Shape::from(Sphere::new(0.2)), Density(random.between(300.0, 2000.0)));
        let body = sim.spawn((shape, motion, WorldPosition(DVec3::Y * 6.0)));
        sim.ticks(1);
        assert_comes_true(&mut sim, body, 8, &format!("seed {seed}"));
    }
}

#[test]
fn a_pendulum_and_a_kinematic_body_come_true() {
    let mut sim = Sim::new();
    let hinge = Hinge::new(Dir3::Z).at(Vec3::X).with_limits(-2.0, 2.0);
    let pendulum = sim.spawn((block(1.0, Vec3::ONE), hinge, WorldPosition::default()));
    let motion = (LinearVelocity(Vec3::X), AngularVelocity(Vec3::ONE));
    let platform = sim.spawn((Kinematic, motion, WorldPosition::default()));
    sim.ticks(1);
    assert_comes_true(&mut sim, pendulum, 5, "the pendulum");
    assert_comes_true(&mut sim, platform, 5, "the platform");
}

/// A burn of Δv raises the far side to 2·a − r, with a from the vis-viva equation.
#[test]
fn a_burn_can_be_previewed_and_a_queued_one_counts() {
    let mut sim = Sim::in_space();
    sim.spawn(EARTH);
    let ship = sim.spawn((ship(Quat::IDENTITY, 2e5, 1.0), AngularVelocity(Vec3::ONE)));
    sim.ticks(1);
    let (burn, strength) = (sim.velocity(ship).normalize() * 2e6, f64::from(EARTH.strength));
    let (radius, speed) =
        (place(&sim, ship).length(), f64::from(sim.velocity(ship).length()) + 2000.0);
    let axis = (2.0 / radius - speed * speed / strength).recip();
    let half_period = core::f64::consts::PI * (axis.powi(3) / strength).sqrt();
    let previewed =
        predict(&mut sim, |it| it.path(ship, half_period).unwrap().with_impulse(burn).next());
    sim.push(ship, |it| it.apply_impulse(burn));
    let queued = predict(&mut sim, |it| it.after(ship, half_period)).unwrap();
    assert_eq!(previewed, Some(queued));
    assert!((queued.position.length() / (2.0 * axis - radius) - 1.0).abs() < 1e-6);
}

#[test]
fn what_cannot_be_told_is_an_error() {
    let mut sim = Sim::new();
    let (nothing, body) = (sim.spawn(()), sim.spawn((block(1.0, Vec3::ONE), LocalTorque(Vec3::X))));
    assert_eq!(predict(&mut sim, |it| it.after(nothing, 1.0)), Err(ForcesError::NotABody(nothing)));
    assert_eq!(predict(&mut sim, |it| it.after(body, 1.0)), Err(ForcesError::NotReady(body)));
    sim.ticks(1);
    for seconds in [-1.0, f64::NAN, f64::INFINITY, 1e12] {
        assert_eq!(
            predict(&mut sim, |it| it.after(body, seconds)),
            Err(ForcesError::OutOfSight(body))
        );
    }
    assert_eq!(
        predict(&mut sim, |it| it.after(body, 0.0)).unwrap().position.as_vec3(),
        sim.position(body)
    );
}
