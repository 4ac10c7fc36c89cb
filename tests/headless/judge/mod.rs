//! A judge of contacts: it draws scenes from seeds, and checks them with geometry of its own.
//!
//! `JUDGE_SCENES=100000 cargo test --test headless judge` is the long run, and `JUDGE_SEED` replays one scene.

mod bystanders;
mod checks;
mod engine;
mod flight;
mod form;
mod generator;
mod geometry;
mod joint;
mod run;
mod scene;
mod self_test;

use std::env;

use bystanders::among_bystanders;
use checks::judge;
use engine::Tumble;
use generator::{
    generate, generate_ledge, generate_pinch, generate_with_joints, generate_with_wheels,
};
use scene::Scene;

/// Each line is a trial's name, the scenes of its quick run, and the percentage that may fail. That may only fall.
const FAILURE_RATES: &str = include_str!("../../data/judge.txt");

#[test]
fn random_scenes_keep_the_rules() {
    hold_trial("plain", generate, Tumble::new);
}

#[test]
fn random_scenes_with_joints_keep_the_rules() {
    hold_trial("joints", generate_with_joints, Tumble::new);
}

#[test]
fn random_scenes_with_wheels_keep_the_rules() {
    hold_trial("wheels", generate_with_wheels, Tumble::new);
}

#[test]
fn random_scenes_on_ledges_keep_the_rules() {
    hold_trial("ledges", generate_ledge, Tumble::new);
}

#[test]
fn random_pinches_keep_the_rules() {
    hold_trial("pinches", generate_pinch, Tumble::new);
}

#[test]
fn random_scenes_among_10_bystanders_keep_the_rules() {
    hold_trial("10_bystanders", generate, |scene| among_bystanders(scene, 10));
}

#[test]
fn random_scenes_among_50_bystanders_keep_the_rules() {
    hold_trial("50_bystanders", generate, |scene| among_bystanders(scene, 50));
}

#[test]
fn random_scenes_among_400_bystanders_keep_the_rules() {
    hold_trial("400_bystanders", generate, |scene| among_bystanders(scene, 400));
}

#[test]
fn scenes_that_few_seeds_draw_keep_every_rule() {
    for (scene, what) in [
        (generate(4_000_893), "two ellipsoids that touch with no gap or overlap"),
        (generate(4_005_062), "a disc that slaps down flat from its rim"),
        (generate(4_005_134), "a cone whose tip would bounce once a tick"),
        (generate(4_001_047), "a thin body on a mesh floor"),
        (generate(4_019_423), "a cone that falls on a needle, on a mesh floor"),
        (generate(4_045_318), "a needle that is thrown among heavier things, on a mesh floor"),
        (generate(6_402_538), "a spinning square whose corner just misses"),
        (generate(6_100_355), "a body whose friction lifts its own contact"),
        (generate(6_001_468), "a dead hit that passes through a body on the floor"),
        (generate_with_joints(41), "a mechanism among contacts"),
        (generate_with_joints(7_001_061), "a heavy body that rolls over the tip of a light link"),
        (generate_with_joints(5_003_448), "two joints between light links, beside a heavy one"),
        (generate_with_joints(5_002_687), "a speck between two taut ropes"),
        (generate_with_joints(5_200_116), "a needle that its joints press into a heavy body"),
        (generate_with_joints(5_300_008), "a ball that its axle wedges into the floor"),
    ] {
        assert_eq!(judge(&scene, Tumble::new), checks::Findings::new(), "{what}");
    }
}

/// The scenes of a trial's quick run, and the share of them that may fail.
fn stored(trial: &str) -> (u64, f64) {
    let mut lines = FAILURE_RATES.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    let words = lines.find(|words| words[0] == trial).expect(trial);
    (words[1].parse().expect(trial), words[2].parse::<f64>().expect(trial) / 100.0)
}

fn hold_trial(trial: &str, generate: fn(u64) -> Scene, start: fn(&Scene) -> Tumble) {
    let number = |name| env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let ((quick_count, rate), first) = (stored(trial), number("JUDGE_SEED"));
    let count = number("JUDGE_SCENES").unwrap_or(if first.is_some() { 1 } else { quick_count });
    let first = first.unwrap_or(0);
    let results = run::judge_all(first..first + count, generate, |scene| Some(judge(scene, start)));
    println!("{}", run::table(&[(trial, &results)]));

    let failed = Vec::from_iter(results.iter().filter(|(_, findings)| !findings.is_empty()));
    for (seed, findings) in &failed {
        println!("JUDGE_SEED={seed} replays this: {findings:?}\n{:?}\n", generate(*seed));
    }
    // The rate is that of so many scenes or more.
    let allowed = rate * if count == 1 { 0.0 } else { count.max(quick_count) as f64 };
    assert!(failed.len() as f64 <= allowed, "{} of {count} scenes failed", failed.len());
}
