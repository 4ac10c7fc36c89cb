//! 2D bodies, in pixels.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

#[test]
fn a_sprite_moves_in_the_plane_and_keeps_its_depth_and_scale() {
    let mut sim = Sim::new();
    sim.insert_resource(Gravity(vec3(0.0, -500.0, 70.0)));
    let place = Transform::from_xyz(10.0, 20.0, 3.7).with_scale(vec3(-2.0, 1.0, 0.0));
    let shape = (RigidBody, Planar, Shape::from(Rectangle::new(50.0, 40.0)), Mass(3.0));
    let body = sim.spawn((
        shape,
        place,
        Torque(vec3(900.0, 0.0, 2900.0)),
        LinearVelocity(vec3(100.0, 0.0, 9.0)),
    ));
    sim.push(body, |body| body.apply_impulse_at(vec3(0.0, 0.0, 50.0), Vec3::ZERO));
    sim.seconds(2.0);
    let now = sim.get::<Transform>(body);
    assert_eq!(
        (now.translation.z, now.scale, now.rotation.xyz().xy()),
        (3.7, place.scale, Vec2::ZERO)
    );
    assert_near(now.translation, vec3(210.0, -980.0, 3.7), 1e-6);
    assert_near(sim.spin(body), Vec3::Z * 2.0, 1e-6);
    assert_close(Planar::angle(now.rotation), 2.0, 1e-5);
}

#[test]
fn the_scalar_helpers_turn_anticlockwise() {
    let mut sim = Sim::in_space();
    let hoop = (RigidBody, Planar, Shape::from(Circle::new(100.0)), Hollow, Mass(1.0));
    let body = sim.spawn((
        hoop,
        AngularVelocity::planar(1.0),
        Torque::planar(1e4),
        LinearVelocity::planar(Vec2::Y),
    ));
    sim.push(body, |body| body.apply_planar_angular_impulse(1e4));
    sim.seconds(1.0);
    assert_close(sim.spin(body).z, 3.0, 1e-6);
    assert_close(sim.push(body, |body| body.planar_angle()), 2.5, 1e-5);
    assert_near(sim.position(body), Vec3::Y, 1e-6);
}
