//! Toys that roll, each with a quantity that is known in closed form. Each function returns the error in it.

use bevy::prelude::*;

use crate::{
    basics::G,
    engines::{Body, Form},
    lab::{Lab, NewLab},
};

/// A ball 0.3 m out on a table that turns at 7 rad/s circles at 2 rad/s.
pub fn turntable(lab: NewLab) -> f64 {
    let (mut sim, radius) = (lab(G), 0.05);
    sim.spawn_turntable(7.0);
    let start = vec3(0.3, radius, 0.0);
    let ball = sim.spawn(Body {
        moments: Vec3::splat(0.4 * radius * radius),
        transform: Transform::from_translation(start),
        velocity: 2.0 * Vec3::Y.cross(start),
        spin: 5.0 * Vec3::Y.cross(start).cross(Vec3::Y) / radius,
        collider: Some(Form::Ball(radius)),
        ..default()
    });
    (0..30 * 64).for_each(|_| sim.update());
    sim.pose(ball).translation.distance(Quat::from_rotation_y(60.0) * start).into()
}

/// A disc that wobbles with its centre still keeps its tilt.
pub fn eulers_disk(lab: NewLab, radius: f32, tilt: f32) -> f64 {
    let (mut sim, half) = (on_floor(lab), radius / 20.0);
    let (rotation, (sin, cos)) = (Quat::from_rotation_z(-tilt), tilt.sin_cos());
    let (axial, across) = (radius * radius / 2.0, radius * radius / 4.0 + half * half / 3.0);
    let lever = rotation * vec3(radius, -half, 0.0);
    let rate = (G * radius * lever.x / (sin * (across * radius * cos - axial * half * sin))).sqrt();
    let disk = sim.spawn(Body {
        moments: vec3(across, axial, across),
        transform: Transform::from_xyz(0.0, -lever.y, 0.0).with_rotation(rotation),
        spin: lever * -rate * sin / radius,
        collider: Some(Form::Cylinder { radius, height: 2.0 * half }),
        ..default()
    });
    worst_change(&mut *sim, 10, |sim| sim.pose(disk).up().angle_between(Vec3::Y))
}

/// An ellipsoid whose mass is skewed keeps its energy, counted from rest.
pub fn rattleback(lab: NewLab) -> f64 {
    let (mut sim, half_sizes) = (on_floor(lab), vec3(0.08, 0.012, 0.018));
    let squares = half_sizes * half_sizes / 5.0;
    let (moments, frame) = (squares.yzx() + squares.zxy(), Quat::from_rotation_y(0.12));
    let (rotation, spin) = (Quat::from_rotation_x(0.05), Vec3::Y * 4.0);
    let lever =
        rotation * (-half_sizes * (half_sizes * (rotation.inverse() * Vec3::Y)).normalize());
    let body = sim.spawn(Body {
        moments,
        frame,
        transform: Transform::from_xyz(0.0, -lever.y, 0.0).with_rotation(rotation),
        velocity: lever.cross(spin),
        spin,
        collider: Some(Form::Ellipsoid(half_sizes)),
        ..default()
    });
    worst_change(&mut *sim, 20, |sim| {
        let pose = sim.pose(body);
        let spin = (pose.rotation * frame).inverse() * sim.spin(body);
        let kinetic = 0.5 * (sim.velocity(body).length_squared() + spin.dot(moments * spin));
        kinetic + G * (pose.translation.y - half_sizes.y)
    })
}

/// A ball whose mass is off centre keeps L · r, where r runs from the contact to the centre of mass, even as it slides.
pub fn tippe_top(lab: NewLab) -> f64 {
    let (mut sim, radius) = (on_floor(lab), 0.05);
    let (center, rotation) = (Vec3::NEG_Y * 0.3 * radius, Quat::from_rotation_x(0.1));
    let moments = vec3(0.38, 0.4, 0.38) * radius * radius;
    let top = sim.spawn(Body {
        center,
        moments,
        transform: Transform::from_xyz(0.0, radius, 0.0).with_rotation(rotation),
        spin: rotation * Vec3::Y * 100.0,
        collider: Some(Form::Ball(radius)),
        ..default()
    });
    worst_change(&mut *sim, 20, |sim| {
        let to_body = sim.pose(top).rotation.inverse();
        (moments * (to_body * sim.spin(top))).dot(to_body * Vec3::Y * radius + center)
    })
}

fn on_floor(lab: NewLab) -> Box<dyn Lab> {
    let mut sim = lab(G);
    sim.spawn_floor(Quat::IDENTITY);
    sim
}

/// The largest relative change of `measure` from its value now.
fn worst_change(sim: &mut dyn Lab, seconds: u32, measure: impl Fn(&dyn Lab) -> f32) -> f64 {
    let start = measure(sim);
    let change = |_| {
        sim.update();
        f64::from(measure(sim) / start - 1.0).abs()
    };
    (0..seconds * 64).map(change).fold(0.0, f64::max)
}
