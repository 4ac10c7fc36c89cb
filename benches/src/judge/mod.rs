//! The judge of the headless tests, on the same 3D scenes in each engine.

#[path = "../../../tests/headless/judge/checks.rs"]
mod checks;
#[path = "../../../tests/headless/judge/engine.rs"]
mod engine;
#[path = "../../../tests/headless/judge/flight.rs"]
mod flight;
#[path = "../../../tests/headless/judge/form.rs"]
mod form;
#[path = "../../../tests/headless/judge/generator.rs"]
mod generator;
#[path = "../../../tests/headless/judge/geometry.rs"]
mod geometry;
#[path = "../../../tests/headless/judge/joint.rs"]
mod joint;
mod peers;
#[path = "../../../tests/headless/judge/run.rs"]
mod run;
#[path = "../../../tests/headless/judge/scene.rs"]
mod scene;

use std::panic::{self, AssertUnwindSafe};

use checks::{Findings, Rule, judge};
use engine::{Engine, Tumble};
use peers::{Avian, Rapier};
use scene::Scene;

/// A quarter of them are 2D, which the peers have other crates for.
const SEEDS: core::ops::Range<u64> = 1_000_000..1_000_400;

pub fn run() {
    let [ours, avian, rapier] = [results(Tumble::new), results(Avian::new), results(Rapier::new)];
    println!("{}", run::table(&[("bevy_tumble", &ours), ("Avian", &avian), ("Rapier", &rapier)]));
    let [joints, wheels, ledges, pinches] = [
        generator::generate_with_joints,
        generator::generate_with_wheels,
        generator::generate_ledge,
        generator::generate_pinch,
    ]
    .map(|generate| run::judge_all(SEEDS, generate, |scene| Some(judge(scene, Tumble::new))));
    let ours = [
        ("With joints", &joints[..]),
        ("With wheels", &wheels),
        ("Ledges", &ledges),
        ("Pinches", &pinches),
    ];
    println!("{}", run::table(&ours));
}

fn results<E: Engine>(start: fn(&Scene) -> E) -> Vec<(u64, Findings)> {
    run::judge_all(SEEDS, generator::generate, |scene| {
        let blown_up = |_| Findings::from([(Rule::EnergyNeverRises, "it panicked".into())]);
        (!scene.is_planar).then(|| {
            panic::catch_unwind(AssertUnwindSafe(|| judge(scene, start))).unwrap_or_else(blown_up)
        })
    })
}
