//! How far each engine is from the true motion.

use core::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use crate::{
    basics::{DT, G, box_moments},
    engines::{Body, Form},
    lab::{LABS, NewLab},
    plot, toys,
};

pub fn run() {
    println!("| Error | {} |\n|---|{}", LABS.map(|it| it.0).join(" | "), "---|".repeat(LABS.len()));
    for line in include_str!("../../tests/data/motion.csv").lines().skip(1) {
        let (name, numbers) = line.split_once(',').expect("a name");
        let row: Vec<f64> =
            numbers.split(',').map(|number| number.parse().expect("a number")).collect();
        if row[16..23].iter().all(|&load| load == 0.0) {
            let runs = LABS.map(|(_, lab)| free(lab, &row));
            let print = |what: &str, error: fn(&Free) -> f64| {
                print_errors(&format!("`{name}`: {what}"), runs.each_ref().map(error));
            };
            print(&format!("angle after {} s, rad", row[0]), |run| run.angle);
            print("energy, 60 s", |run| run.energies.iter().copied().fold(0.0, f64::max));
            print("L, 60 s", |run| run.momentum);
            if name == "gentle" {
                let [ours, _, avian, rapier, box3d] = runs.map(|run| run.energies);
                plot::write([ours, avian, rapier, box3d]);
            }
        }
    }
    print_row("Skater: ω once the arms are in", skater);
    print_row("Pendulum: energy, 60 s, of m·g·L", pendulum);
    for (spin, seconds, rate) in [(40.0, 20, 2.0761), (150.0, 20, 0.49475), (400.0, 10, 0.18415)] {
        print_row(&format!("Top at {spin} rad/s: precession"), |lab| top(lab, spin, seconds, rate));
    }
    for radius in [0.5, 0.05] {
        for (name, share, is_ball) in [
            ("ball", 0.4, true),
            ("cylinder", 0.5, false),
            ("hollow ball", 2.0 / 3.0, true),
            ("hoop", 1.0, false),
        ] {
            print_row(&format!("Rolling {name} of {radius} m: speed after 3 s"), |lab| {
                rolling(lab, radius, share, is_ball)
            });
        }
    }
    print_row("Ball on a turntable: place after 30 s, m", toys::turntable);
    for (radius, tilt) in [(0.15, 0.4), (0.015, 0.15)] {
        print_row(&format!("Euler's disk of {radius} m: tilt, 10 s"), |lab| {
            toys::eulers_disk(lab, radius, tilt)
        });
    }
    print_row("Rattleback: energy, 20 s", toys::rattleback);
    print_row("Tippe top: Jellett's integral, 20 s", toys::tippe_top);
}

fn print_row(what: &str, error: impl Fn(NewLab) -> f64) {
    print_errors(what, LABS.map(|(_, lab)| error(lab)));
}

fn print_errors(what: &str, errors: [f64; LABS.len()]) {
    println!("| {what} | {} |", errors.map(|error| format!("{error:.0e}")).join(" | "));
}

struct Free {
    angle: f64,
    energies: Vec<f64>,
    momentum: f64,
}

/// L and the energy are taken from each engine's rotation and ω, in the same way.
fn free(lab: NewLab, row: &[f64]) -> Free {
    let quat = |at: usize| DQuat::from_slice(&row[at..]).normalize();
    let (inverse, frame, start, momentum) =
        (DVec3::from_slice(&row[2..]), quat(5), quat(9), DVec3::from_slice(&row[13..]));
    let spin = start * frame * (inverse * ((start * frame).inverse() * momentum));
    let transform = Transform::from_rotation(start.as_quat());
    let mut sim = lab(0.0);
    let body = sim.spawn(Body {
        moments: inverse.recip().as_vec3(),
        frame: frame.as_quat(),
        transform,
        spin: spin.as_vec3(),
        only_turns: true,
        ..default()
    });
    let mut errors = Free { angle: f64::NAN, energies: Vec::new(), momentum: 0.0 };
    for tick in 1..=64 * (row[0] as usize).max(60) {
        sim.update();
        let (rotation, now) =
            (sim.pose(body).rotation.as_dquat().normalize(), sim.spin(body).as_dvec3());
        let held = rotation * frame * ((rotation * frame).inverse() * now / inverse);
        errors.energies.push((held.dot(now) / momentum.dot(spin) - 1.0).abs());
        errors.momentum = errors.momentum.max(held.distance(momentum) / momentum.length());
        if tick == (row[0] * 64.0) as usize {
            let miss = rotation.inverse() * quat(23);
            errors.angle = 2.0 * miss.xyz().length().atan2(miss.w.abs());
        }
    }
    errors
}

fn skater(lab: NewLab) -> f64 {
    let mut sim = lab(0.0);
    let body = sim.spawn(Body { moments: Vec3::splat(6.48), spin: Vec3::Y, ..default() });
    (0..8).for_each(|_| sim.update());
    sim.set_inertia(body, Body { moments: Vec3::splat(0.5), ..default() });
    (0..8).for_each(|_| sim.update());
    (f64::from(sim.spin(body).y) / 12.96 - 1.0).abs()
}

/// A 1 m rod, 2 cm square, let go from the horizontal.
fn pendulum(lab: NewLab) -> f64 {
    let (mut sim, moments) = (lab(G), box_moments(vec3(1.0, 0.02, 0.02)));
    let body = sim.spawn(Body {
        moments,
        transform: Transform::from_xyz(0.5, 0.0, 0.0),
        pivot: Some(Vec3::X * -0.5),
        ..default()
    });
    let error = |_| {
        sim.update();
        f64::from(
            0.5 * (moments.z + 0.25) * sim.spin(body).z.powi(2) / G + sim.pose(body).translation.y,
        )
        .abs()
    };
    (0..64 * 60).map(error).fold(0.0, f64::max)
}

/// The rates are given to five digits, so an error below about 1e-4 is theirs.
fn top(lab: NewLab, spin: f32, seconds: u32, rate: f64) -> f64 {
    let (mut sim, tilt) = (lab(G), Quat::from_rotation_x(0.5));
    let transform = Transform::from_translation(tilt * Vec3::Y * 0.3).with_rotation(tilt);
    let body = sim.spawn(Body {
        moments: vec3(0.02, 0.04, 0.02),
        transform,
        spin: tilt * Vec3::Y * spin,
        pivot: Some(Vec3::Y * -0.3),
        ..default()
    });
    let (mut swept, mut last) = (0.0, 0.0);
    for _ in 0..64 * seconds {
        sim.update();
        let azimuth = sim.pose(body).translation.x.atan2(sim.pose(body).translation.z);
        swept += f64::from((azimuth - last + PI).rem_euclid(TAU) - PI);
        last = azimuth;
    }
    (swept / f64::from(seconds) / rate - 1.0).abs()
}

fn rolling(lab: NewLab, radius: f32, share: f32, is_ball: bool) -> f64 {
    let (mut sim, angle) = (lab(G), 20_f32.to_radians());
    let slope = Quat::from_rotation_z(-angle);
    sim.spawn_floor(slope);
    let across = if is_ball { share } else { share / 2.0 + 1.0 / 12.0 };
    let body = sim.spawn(Body {
        moments: vec3(across, share, across) * radius * radius,
        transform: Transform::from_translation(slope * Vec3::Y * radius)
            .with_rotation(Quat::from_rotation_x(FRAC_PI_2)),
        collider: Some(if is_ball {
            Form::Ball(radius)
        } else {
            Form::Cylinder { radius, height: radius }
        }),
        ..default()
    });
    let mut after = |ticks: u32| {
        (0..ticks).for_each(|_| sim.update());
        sim.pose(body).translation.dot(slope * Vec3::X)
    };
    let before = after(188);
    f64::from((after(8) - before) / (8.0 * DT) / (3.0 * G * angle.sin() / (1.0 + share)) - 1.0)
        .abs()
}
