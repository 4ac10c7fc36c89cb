//! How well joints hold in each engine, and what they cost. `SCENES=chains,net` plays only those.

use core::f32::consts::FRAC_PI_2;

use bevy::math::DVec3;

use crate::{
    basics::G,
    engines::{ENGINES, Engine},
    players::{AppPlayer, Box3d, Moving},
    race::{self, is_chosen, widest_gap},
    scenes::{Scene, joints as scenes},
};

pub fn run() {
    if is_chosen("accuracy") {
        accuracy();
    }
    race::mechanisms();
}

fn accuracy() {
    println!("Each cell is the widest gap in mm / the least and the greatest change of energy.\n");
    println!("| Scene | bevy_tumble | Avian | Rapier | Box3D |\n|---|---|---|---|---|");
    // Energy is a share of all that the fall can free.
    let fall = |load: f32, angle: f32| f64::from(G * (5.0 * load + 5.0) * (1.0 - angle.cos()));
    for (name, scene, scale) in [
        ("Double pendulum", scenes::double_pendulum(), f64::from(2.0 * G)),
        ("100 kg on a light chain, from 1 rad", scenes::loaded_chain(100.0, 1.0), fall(100.0, 1.0)),
        ("The same from level", scenes::loaded_chain(100.0, FRAC_PI_2), fall(100.0, FRAC_PI_2)),
        ("The same with 100 t", scenes::loaded_chain(1e5, FRAC_PI_2), fall(1e5, FRAC_PI_2)),
    ] {
        let cells = players(&scene).map(|mut player| {
            let Errors { gap, energy: [least, most], .. } = errors(&mut *player, &scene);
            format!("{:.1e} / {:+.0e} to {:+.0e}", gap * 1e3, least / scale, most / scale)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    println!(
        "\n| Satellite: error of L / of energy | bevy_tumble | Avian | Rapier | Box3D |\n|---|---|---|---|---|"
    );
    for speed in [100.0, 600.0, 1000.0] {
        let scene = scenes::satellite(speed);
        let (energy, momentum) = totals(&AppPlayer::new(Engine::Tumble, &scene), &scene);
        let cells = players(&scene).map(|mut player| {
            let Errors { energy: [least, most], momentum: error, .. } =
                errors(&mut *player, &scene);
            format!("{:.0e} / {:.0e}", error / momentum.length(), most.max(-least) / energy)
        });
        println!("| Wheel at {speed} rad/s | {} |", cells.join(" | "));
    }
}

/// The worst of a run.
#[derive(Default)]
struct Errors {
    gap: f64,
    energy: [f64; 2],
    momentum: f64,
}

fn players(scene: &Scene) -> [Box<dyn Moving>; 4] {
    let [ours, avian, rapier] = ENGINES.map(|engine| Box::new(AppPlayer::new(engine, scene)));
    [ours, avian, rapier, Box::new(Box3d::new(scene).expect("a scene"))]
}

fn errors(player: &mut dyn Moving, scene: &Scene) -> Errors {
    let mut errors = Errors::default();
    let start: (f64, DVec3) = totals(player, scene);
    for _ in 0..scene.frames {
        player.frame();
        let (energy, momentum) = totals(player, scene);
        let change = if energy.is_nan() { f64::INFINITY } else { energy - start.0 };
        errors.gap = errors.gap.max(widest_gap(player, scene));
        errors.energy = [errors.energy[0].min(change), errors.energy[1].max(change)];
        errors.momentum = errors.momentum.max(momentum.distance(start.1));
        if change.is_infinite() {
            break;
        }
    }
    errors
}

/// The energy, and the angular momentum about the origin.
fn totals(player: &dyn Moving, scene: &Scene) -> (f64, DVec3) {
    let (mut energy, mut momentum) = (0.0, DVec3::ZERO);
    for (index, body) in scene.bodies.iter().enumerate() {
        let (pose, mass) = (player.pose(index), f64::from(body.mass()));
        let (position, rotation) =
            (pose.translation.as_dvec3(), pose.rotation.as_dquat().normalize());
        let [velocity, spin] = player.velocities(index).map(|it| it.as_dvec3());
        let own = rotation * (body.moments().as_dvec3() * (rotation.inverse() * spin));
        energy += (own.dot(spin) + mass * velocity.length_squared()) / 2.0
            + mass * f64::from(scene.gravity) * position.y;
        momentum += own + position.cross(velocity * mass);
    }
    (energy, momentum)
}
