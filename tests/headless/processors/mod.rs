//! The same bits on every processor. `.ci/processors` plays these scenes on Arm and wasm too.

mod scenes;

use bevy::{
    ecs::schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel},
    prelude::*,
};
use bevy_tumble::prelude::*;
use scenes::SCENES;

/// Each Bevy has its own version of parry, whose results differ in the last bits.
const STORED: &str = if cfg!(feature = "bevy_0_20") {
    include_str!("../../data/hashes_bevy_0_20.txt")
} else {
    include_str!("../../data/hashes.txt")
};

/// A change of the physics changes the hashes. Store the new ones, and run `.ci/long`.
#[test]
fn every_scene_has_its_stored_hash() {
    let lines = SCENES.iter().map(|scene| format!("{} {:016x}\n", scene.name, scene.hash()));
    let found = String::from_iter(lines);
    assert!(found == STORED, "the hashes are now:\n{found}");
}

/// The order that Bevy would give them depends on the processor.
#[test]
fn no_two_systems_that_conflict_are_left_unordered() {
    let mut app = App::new();
    app.add_plugins(TumblePlugin::default()).finish();
    let world = app.world_mut();
    let labels = Vec::from_iter(world.resource::<Schedules>().iter().map(|(_, it)| it.label()));
    assert!(labels.iter().any(|label| format!("{label:?}") == "StepSchedule"));
    // The systems that ease the shown pose are another crate's, and each has a field of its own.
    for label in labels.into_iter().filter(|&label| label != RunFixedMainLoop.intern()) {
        world.schedule_scope(label, |world, schedule| {
            let strict =
                ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() };
            if let Err(error) = schedule.set_build_settings(strict).initialize(world) {
                panic!("{label:?}: {}", error.to_string(schedule.graph(), world));
            }
        });
    }
}
