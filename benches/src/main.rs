//! Measures bevy_tumble beside Avian and Rapier, and prints the tables of `docs/measurements.md`.
//!
//! With no arguments it runs every part. Otherwise it runs those named: `speed`, `scaling`, `world`,
//! `edits`, `crowds`, `games`, `stalls`, `meshes`, `rays`, `accuracy`, `joints`, `fluids`, `space` and `judge`.

mod accuracy;
mod basics;
mod edits;
mod engines;
mod fluids;
mod joints;
mod judge;
mod lab;
mod overlap;
mod players;
mod plot;
mod race;
mod rays;
mod scaling;
mod scenes;
mod space;
mod speed;
mod stalls;
mod timing;
mod toys;
mod world;

use std::env;

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};

fn main() {
    // Bevy's pool is made once for a process, so every engine has the same one.
    let workers =
        env::var(scaling::WORKERS).map_or(2, |count| count.parse().expect("a number of threads"));
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(workers).build());
    if env::var(scaling::WORKERS).is_ok() {
        return scaling::report_to_parent();
    }

    let parts: [(&str, fn()); 14] = [
        ("speed", speed::run),
        ("scaling", scaling::run),
        ("world", world::run),
        ("edits", edits::run),
        ("crowds", race::crowds),
        ("games", race::games),
        ("stalls", stalls::run),
        ("meshes", scaling::run_meshes),
        ("rays", rays::run),
        ("accuracy", accuracy::run),
        ("joints", joints::run),
        ("fluids", fluids::run),
        ("space", space::run),
        ("judge", judge::run),
    ];
    let chosen: Vec<_> = env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|name| parts.iter().all(|part| part.0 != *name)) {
        eprintln!(
            "There is no part named {unknown}. The parts are {:?}.",
            parts.map(|part| part.0)
        );
        std::process::exit(2);
    }
    for (name, run) in parts
        .into_iter()
        .filter(|part| chosen.is_empty() || chosen.iter().any(|name| name == part.0))
    {
        println!("\n## {name}\n");
        run();
    }
}
