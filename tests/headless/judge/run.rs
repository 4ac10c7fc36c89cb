//! Judging many scenes, on every core.

use core::{
    ops::Range,
    sync::atomic::{AtomicU64, Ordering},
};
use std::thread;

use super::{
    checks::{Findings, Rule},
    scene::Scene,
};

/// The findings of each scene that `generate` makes of `seeds` and `judge` takes on, in the order of the seeds.
pub fn judge_all(
    seeds: Range<u64>,
    generate: fn(u64) -> Scene,
    judge: impl Fn(&Scene) -> Option<Findings> + Sync,
) -> Vec<(u64, Findings)> {
    let next = AtomicU64::new(seeds.start);
    let work = || {
        let taken = core::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let taken = taken.take_while(|&seed| seed < seeds.end);
        Vec::from_iter(taken.filter_map(|seed| Some((seed, judge(&generate(seed))?))))
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut all: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("no scene to panic")).collect()
    });
    all.sort_by_key(|&(seed, _)| seed);
    all
}

/// A table of how many scenes broke each rule, with a column for each named engine.
pub fn table(engines: &[(&str, &[(u64, Findings)])]) -> String {
    let row = |title: &str, cell: &dyn Fn(&str, &[(u64, Findings)]) -> String| {
        let cells = Vec::from_iter(engines.iter().map(|(name, results)| cell(name, results)));
        format!("| {title} | {} |\n", cells.join(" | "))
    };
    let mut text =
        row("Scenes that break", &|name, _| name.into()) + &row("---", &|_, _| "---".into());
    for rule in Rule::ALL {
        let count = |results: &[(u64, Findings)]| {
            results.iter().filter(|(_, it)| it.contains_key(&rule)).count()
        };
        text += &row(&format!("{rule:?}"), &|_, results| count(results).to_string());
    }
    text + &row("Passed", &|_, results| {
        let passed = results.iter().filter(|(_, findings)| findings.is_empty()).count();
        format!("{:.2}% of {}", 100.0 * passed as f64 / results.len() as f64, results.len())
    })
}
