//! 100,000 free boxes in each engine.

use std::hint::black_box;

use bevy::prelude::*;

use crate::{
    basics::{DT, G, box_moments, random_vector},
    engines::*,
    lab::Lab,
    players::Box3dLab,
    timing::race,
};

pub const BODIES: usize = 100_000;

/// Boxes with sides from 0.5 to 3 m that tumble at up to 5 rad/s.
pub fn boxes(count: usize) -> impl Iterator<Item = Body> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| Body {
        moments: box_moments(random_vector(&mut random, 0.5, 3.0)),
        transform: Transform::from_rotation(Quat::from_scaled_axis(random_vector(
            &mut random,
            -2.0,
            2.0,
        ))),
        spin: random_vector(&mut random, -3.0, 3.0),
        only_turns: true,
        ..default()
    })
}

pub fn filled(engine: Engine, gravity: f32, bodies: impl Iterator<Item = Body>) -> Sim {
    let mut sim = Sim::new(engine, gravity);
    bodies.for_each(|body| _ = sim.spawn(body));
    (0..3).for_each(|_| sim.update());
    sim
}

pub fn run() {
    println!(
        "| ns a body | bevy_tumble | Avian | Rapier | Box3D | Times faster |\n|---|---|---|---|---|---|"
    );
    let row = |work: &str, times: [f64; 4]| {
        let [ours, avian, rapier, box3d] = times.map(|time| time * 1e9 / BODIES as f64);
        let ratio = avian.min(rapier).min(box3d) / ours;
        println!("| {work} | {ours:.1} | {avian:.0} | {rapier:.0} | {box3d:.0} | {ratio:.1} |");
    };
    for (work, gravity) in [("Tumbling", 0.0), ("Tumbling and falling", G)] {
        let bodies = || boxes(BODIES).map(|body| Body { only_turns: gravity == 0.0, ..body });
        let [mut a, mut b, mut c] = ENGINES.map(|engine| filled(engine, gravity, bodies()));
        let mut d = Box3dLab::new(gravity);
        bodies().for_each(|body| _ = d.spawn(body));
        row(
            &format!("{work}, the tick"),
            race(96, 1, [&mut || a.tick(), &mut || b.tick(), &mut || c.tick(), &mut || d.update()]),
        );
        row(
            &format!("{work}, the whole frame"),
            race(
                96,
                1,
                [&mut || a.update(), &mut || b.update(), &mut || c.update(), &mut || d.update()],
            ),
        );
    }

    let mut ours = filled(Engine::Tumble, 0.0, boxes(BODIES));
    let mut plain: Vec<_> =
        boxes(BODIES).map(|body| (body.transform.rotation, body.spin)).collect();
    let mut turn = || {
        for (rotation, spin) in black_box(&mut plain) {
            *rotation = (Quat::from_scaled_axis(*spin * DT) * *rotation).normalize();
        }
    };
    let [ours, plain] = race(400, 1, [&mut || ours.tick(), &mut turn]);
    println!(
        "\nThe tumbling tick takes {:.2} of the time of a plain constant-rate loop.",
        ours / plain
    );
}
