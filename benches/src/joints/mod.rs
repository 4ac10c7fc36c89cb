//! How well joints hold in each engine, and what they cost. `SCENES=chains,net` plays only those.

mod player;
mod scenes;

use core::f32::consts::FRAC_PI_2;

use bevy::math::DVec3;
use player::Player;
use scenes::Scene;

use crate::{
    crowds::{LOADING_FRAMES, is_chosen},
    engines::{ENGINES, Engine, G},
    timing::seconds,
};

pub fn run() {
    if is_chosen("accuracy") {
        accuracy();
    }
    println!(
        "\nEach cell is the mean frame in ms / the worst frame in ms / the widest gap in mm.\n"
    );
    println!(
        "| Scene | bevy_tumble | Avian | Rapier | Against Avian | Against Rapier |\n|---|---|---|---|---|---|"
    );
    let all: [(&str, fn() -> Scene); 3] =
        [("chains", scenes::chains), ("ragdolls", scenes::ragdolls), ("net", scenes::net)];
    for (name, scene) in all.into_iter().filter(|(name, _)| is_chosen(name)) {
        race(name, &scene());
    }
}

fn accuracy() {
    println!("Each cell is the widest gap in mm / the least and the greatest change of energy.\n");
    println!("| Scene | bevy_tumble | Avian | Rapier |\n|---|---|---|---|");
    // Energy is a share of all that the fall can free.
    let fall = |load: f32, angle: f32| f64::from(G * (5.0 * load + 5.0) * (1.0 - angle.cos()));
    for (name, scene, scale) in [
        ("Double pendulum", scenes::double_pendulum(), f64::from(2.0 * G)),
        ("100 kg on a light chain, from 1 rad", scenes::loaded_chain(100.0, 1.0), fall(100.0, 1.0)),
        ("The same from level", scenes::loaded_chain(100.0, FRAC_PI_2), fall(100.0, FRAC_PI_2)),
        ("The same with 100 t", scenes::loaded_chain(1e5, FRAC_PI_2), fall(1e5, FRAC_PI_2)),
    ] {
        let cells = ENGINES.map(|engine| {
            let Errors { gap, energy: [least, most], .. } = errors(engine, &scene);
            format!("{:.1e} / {:+.0e} to {:+.0e}", gap * 1e3, least / scale, most / scale)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    println!(
        "\n| Satellite: error of L / of energy | bevy_tumble | Avian | Rapier |\n|---|---|---|---|"
    );
    for speed in [100.0, 600.0, 1000.0] {
        let scene = scenes::satellite(speed);
        let (energy, momentum) = Player::new(Engine::Tumble, &scene).totals();
        let cells = ENGINES.map(|engine| {
            let Errors { energy: [least, most], momentum: error, .. } = errors(engine, &scene);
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

fn errors(engine: Engine, scene: &Scene) -> Errors {
    let (mut player, mut errors) = (Player::new(engine, scene), Errors::default());
    let start: (f64, DVec3) = player.totals();
    for _ in 0..64 * scene.seconds {
        player.sim.update();
        let (energy, momentum) = player.totals();
        let change = if energy.is_nan() { f64::INFINITY } else { energy - start.0 };
        errors.gap = errors.gap.max(player.widest_gap());
        errors.energy = [errors.energy[0].min(change), errors.energy[1].max(change)];
        errors.momentum = errors.momentum.max(momentum.distance(start.1));
        if change.is_infinite() {
            break;
        }
    }
    errors
}

/// The engines take one whole frame each in turn.
fn race(name: &str, scene: &Scene) {
    let mut runs = ENGINES.map(|engine| (Player::new(engine, scene), Vec::new(), 0.0_f64));
    for frame in 0..64 * scene.seconds {
        for (player, milliseconds, gap) in &mut runs {
            let time = seconds(|| player.sim.update());
            milliseconds.extend((frame >= LOADING_FRAMES).then_some(time * 1e3));
            *gap = gap.max(player.widest_gap());
        }
    }
    let means = runs.each_ref().map(|(_, times, _)| times.iter().sum::<f64>() / times.len() as f64);
    let cells = runs.iter().zip(means).map(|((_, times, gap), mean)| {
        format!("{mean:.2} / {:.1} / {:.2}", times.iter().copied().fold(0.0, f64::max), gap * 1e3)
    });
    println!(
        "| `{name}` | {} | {:.2} | {:.2} |",
        Vec::from_iter(cells).join(" | "),
        means[0] / means[1],
        means[0] / means[2]
    );
}
