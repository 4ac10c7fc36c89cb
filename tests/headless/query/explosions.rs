//! Blasts, against the share of the sky that each body fills.

use core::f32::consts::PI;

use bevy::{ecs::system::SystemState, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{logs::warnings_about, random::Random, scenery::*, *};

const IMPULSE: f32 = 1000.0;

fn explode(sim: &mut Sim, center: Vec3, radius: f32) -> Vec<(Entity, Vec3)> {
    sim.ticks(1);
    let mut state = SystemState::<(SpatialQuery, Forces)>::new(sim.world_mut());
    let (space, mut forces) = state.get_mut(sim.world_mut()).unwrap();
    let pushed = Explosion::new(center, IMPULSE, radius).apply(
        &space,
        &mut forces,
        &SpatialFilter::default(),
    );
    sim.ticks(1);
    pushed
}

/// A ball that fills a cone of half-angle θ gets sin²θ / 4.
#[test]
fn a_ball_gets_the_momentum_of_the_cone_that_it_fills() {
    let mut random = Random::new(1);
    for _ in 0..30 {
        let (mut sim, way, distance) =
            (Sim::in_space(), random.direction(), random.magnitude(1.2, 40.0));
        let pose = Transform::from_translation(way * distance).with_rotation(random.rotation());
        let ball =
            sim.spawn((RigidBody, Collider, Shape::from(Sphere::new(1.0)), Mass(100.0), pose));
        let pushed = explode(&mut sim, Vec3::ZERO, 50.0);
        assert_near(sim.velocity(ball) * 100.0, way * IMPULSE / (4.0 * distance * distance), 0.1);
        assert_near(pushed[0].1, sim.velocity(ball) * 100.0, 1e-4);
    }
}

/// It is summed over a fine grid of the plank's near face.
#[test]
fn a_plank_that_is_half_behind_a_wall_is_pushed_and_spun_by_the_other_half() {
    let mut sim = Sim::in_space();
    sim.spawn(wall(vec3(1.0, -9.0, -9.0), vec3(1.1, 0.0, 9.0)));
    let plank =
        sim.spawn((block(50.0, vec3(0.2, 4.0, 1.0)), Collider, Transform::from_xyz(3.1, 0.0, 0.0)));
    sim.spawn((block(1.0, Vec3::ONE), Collider, Transform::from_xyz(3.0, -4.0, 0.0)));
    sim.spawn((block(1.0, Vec3::ONE), Collider, Transform::from_xyz(-12.0, 0.0, 0.0)));
    assert_eq!(explode(&mut sim, Vec3::ZERO, 10.0).len(), 1);

    let (mut linear, mut angular) = (Vec3::ZERO, Vec3::ZERO);
    for cell in 0..20_000_u16 {
        let point = vec3(
            3.0,
            (f32::from(cell / 100) + 0.5) * 0.01,
            (f32::from(cell % 100) + 0.5) * 0.01 - 0.5,
        );
        let impulse = point * (IMPULSE / (4.0 * PI) * 1e-4 * 3.0 / point.length_squared().powi(2));
        (linear, angular) = (linear + impulse, angular + (point - Vec3::X * 3.1).cross(impulse));
    }
    assert_near(sim.velocity(plank) * 50.0, linear, 1e-3);
    assert_near(sim.momentum(plank), angular, 1e-3);
}

#[test]
fn in_2d_a_bar_gets_its_share_of_the_circle() {
    let mut sim = Sim::in_space();
    let shape = Shape::from(Rectangle::new(2.0, 6.0));
    let bar = sim.spawn((
        RigidBody,
        Planar,
        Collider,
        shape,
        Mass(10.0),
        Transform::from_xyz(5.0, 0.0, 0.0),
    ));
    explode(&mut sim, Vec3::ZERO, 10.0);
    assert_near(sim.velocity(bar) * 10.0, Vec3::X * IMPULSE * 0.6 / PI, 1e-4);
}

#[test]
fn a_bad_blast_does_nothing() {
    let mut sim = Sim::in_space();
    sim.spawn((block(1.0, Vec3::ONE), Collider, Transform::from_xyz(2.0, 0.0, 0.0)));
    assert!(
        explode(&mut sim, Vec3::NAN, 5.0).is_empty()
            && explode(&mut sim, Vec3::ZERO, -1.0).is_empty()
    );
    assert_eq!(warnings_about("Explosion").len(), 2);
}
