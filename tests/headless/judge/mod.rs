//! A judge of contacts: it draws scenes from seeds, and checks them with geometry of its own.
//!
//! `JUDGE_SCENES=100000 cargo test --test headless judge` is the long run, and `JUDGE_SEED` replays one scene.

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

use checks::judge;
use engine::Tumble;
use generator::{generate, generate_with_joints};
use scene::Scene;

#[test]
fn random_scenes_keep_every_rule() {
    judge_scenes(generate, &[]);
}

#[test]
fn random_scenes_with_joints_keep_every_rule_but_for_known_failures() {
    // In it, a cylinder wobbles on its rim and gains 0.24%. A body with a joint is left to the soft contacts.
    judge_scenes(generate_with_joints, &[41]);
}

#[test]
fn scenes_that_few_seeds_draw_keep_every_rule() {
    for (scene, what) in [
        (generate(4_000_893), "two ellipsoids that touch with no gap or overlap"),
        (generate(4_005_062), "a disc that slaps down flat from its rim"),
        (generate(4_005_134), "a cone whose tip would bounce once a tick"),
        (generate_with_joints(5_003_448), "two joints between light links, beside a heavy one"),
    ] {
        assert_eq!(judge(&scene, Tumble::new), checks::Findings::new(), "{what}");
    }
}

/// The `known` seeds are printed like any that fail, but do not fail the quick run.
fn judge_scenes(generate: fn(u64) -> Scene, known: &[u64]) {
    let number = |name| env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let first = number("JUDGE_SEED");
    let count = number("JUDGE_SCENES").unwrap_or(if first.is_some() { 1 } else { 200 });
    let (known, first) = (if first.is_some() { &[] } else { known }, first.unwrap_or(0));
    let results =
        run::judge_all(first..first + count, generate, |scene| Some(judge(scene, Tumble::new)));
    println!("{}", run::table(&[("bevy_tumble", &results)]));

    let failed = Vec::from_iter(results.iter().filter(|(_, findings)| !findings.is_empty()));
    for (seed, findings) in &failed {
        println!("JUDGE_SEED={seed} replays this: {findings:?}\n{:?}\n", generate(*seed));
    }
    assert!(
        failed.iter().all(|(seed, _)| known.contains(seed)),
        "{} of {count} scenes failed",
        failed.len()
    );
}
