//! Some of the scenes in bevy_tumble and in Rapier, as wasm on one thread. `run` builds it and plays it.

#![expect(dead_code, reason = "the shared modules have more than this needs")]

#[path = "../src/basics.rs"]
mod basics;
#[path = "../src/players/dialect.rs"]
mod dialect;
#[path = "../src/players/ours.rs"]
mod ours;
#[path = "../src/players/rapier.rs"]
mod rapier;
#[path = "../src/scenes/mod.rs"]
mod scenes;

use basics::{DT, TICK};
use bevy::{app::FixedMain, diagnostic::DiagnosticsStore, prelude::*};
use bevy_rapier3d::prelude::{RapierPhysicsPlugin, TimestepMode};
use dialect::Dialect;
use scenes::{Scene, crowds, games};

// SAFETY: `run` supplies both with these signatures, and `print` only reads the bytes that it is shown.
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    safe fn print(text: *const u8, length: usize);
}

/// The first frames build the world and compile the code, and are not timed.
const LOADING_FRAMES: usize = 8;

const SCENES: [(&str, fn() -> Scene); 6] = [
    ("heap", crowds::heap),
    ("pyramid", crowds::pyramid),
    ("terrain", crowds::terrain),
    ("landing", crowds::landing),
    ("props", games::props),
    ("piles", games::piles),
];

/// Wasm has no clock of its own, so the app has no `TimePlugin`, and no diagnostics.
fn start(mut app: App, mut dialect: impl Dialect, scene: &Scene) -> App {
    let mut time = Time::<Fixed>::from_duration(TICK);
    time.advance_by(TICK);
    app.add_plugins((TaskPoolPlugin::default(), TransformPlugin))
        .insert_resource(time.as_generic())
        .insert_resource(time);
    app.finish();
    app.update();
    dialect.spawn_floor(&mut app, scene);
    let world = app.world_mut();
    world.remove_resource::<DiagnosticsStore>();
    for &body in &scene.bodies {
        let entity = dialect.spawn(world, body, scene.restitution);
        world.entity_mut(entity).insert(GlobalTransform::from(body.pose));
    }
    app
}

// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn race() {
    let say = |line: String| print(line.as_ptr(), line.len());
    say("| Scene | bevy_tumble | Rapier | Mean against it | Worst against it |\n|---|---|---|---|---|".into());
    for (name, scene) in SCENES {
        let (scene, [mut own, mut theirs]) = (scene(), [App::new(), App::new()]);
        own.add_plugins(bevy_tumble::TumblePlugin::default());
        theirs
            .insert_resource(TimestepMode::Fixed { dt: DT, substeps: 1 })
            .add_plugins(RapierPhysicsPlugin::<()>::default().in_fixed_schedule());
        let mut runs =
            [start(own, ours::Tumble::default(), &scene), start(theirs, rapier::Rapier, &scene)]
                .map(|app| (app, Vec::new()));
        for _ in 0..scene.frames {
            for (app, times) in &mut runs {
                let before = milliseconds();
                app.world_mut().run_schedule(FixedMain);
                app.update();
                times.push(milliseconds() - before);
            }
        }
        let [(mean, worst), (their_mean, their_worst)] = runs.map(|(_, times)| {
            let times = &times[LOADING_FRAMES..];
            (
                times.iter().sum::<f64>() / times.len() as f64,
                times.iter().copied().fold(0.0, f64::max),
            )
        });
        let ratios = format!("{:.2} | {:.2}", mean / their_mean, worst / their_worst);
        say(format!(
            "| `{name}` | {mean:.2} / {worst:.1} | {their_mean:.2} / {their_worst:.1} | {ratios} |"
        ));
    }
}
