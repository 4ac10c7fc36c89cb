//! Plays any scene of the benchmarks, or any seed of the judge, from their own source. Drag a body to pull it.
//!
//! It can be told which: `cargo run --example testbed -- heap`, or `-- joints 41`.

#[allow(dead_code, reason = "the benchmarks use the rest")]
#[path = "../../benches/src/basics.rs"]
pub(crate) mod basics;
#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "the benchmarks use the rest")]
#[path = "../../benches/src/players"]
mod players {
    pub mod dialect;
    pub mod ours;
    use dialect::Dialect;
}
#[allow(dead_code, reason = "the benchmarks use the rest")]
#[path = "../../benches/src/scenes/mod.rs"]
pub(crate) mod scenes;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/headless/judge"]
mod judge {
    pub mod engine;
    pub mod flight;
    pub mod form;
    pub mod generator;
    pub mod geometry;
    pub mod joint;
    pub mod scene;
}

mod drag;
mod play;

use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::prelude::*;
use common::Orbit;
use play::{Choice, Playing, TRIALS, benchmarks};

pub(crate) fn main() -> AppExit {
    let choice = match Choice::from_arguments(&Vec::from_iter(std::env::args().skip(1))) {
        Ok(choice) => choice,
        Err(message) => {
            eprintln!("{message}");
            return AppExit::error();
        }
    };
    common::app("testbed")
        .add_plugins((TumblePlugin::default(), common::gizmos(outlines), drag::plugin))
        .insert_resource(choice)
        .add_systems(Startup, common::stage(Orbit::new(Vec3::ZERO, 10.0), None))
        .add_systems(PreUpdate, play::load.run_if(resource_changed::<Choice>))
        .add_systems(FixedUpdate, play::follow_script.before(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

fn outlines(all: &TumbleGizmos, shown: &mut TumbleGizmos) {
    (shown.collider, shown.sleeping, shown.joint) = (all.collider, all.sleeping, all.joint);
}

fn panel(
    mut contexts: EguiContexts,
    mut choice: ResMut<Choice>,
    mut clock: ResMut<TumbleClock>,
    mut gizmos: ResMut<GizmoConfigStore>,
    playing: Res<Playing>,
    diagnostics: Res<DiagnosticsStore>,
) -> Result {
    let mut edited = *choice;
    common::panel(contexts.ctx_mut()?, "Testbed", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.horizontal(|ui| {
            egui::ComboBox::from_id_salt("scene").selected_text(edited.name).height(500.0).show_ui(
                ui,
                |ui| {
                    for (title, names) in [
                        ("The judge", Vec::from(TRIALS.map(|it| it.0))),
                        ("Benchmarks", benchmarks().map(|it| it.0).collect()),
                    ] {
                        ui.strong(title);
                        names
                            .into_iter()
                            .for_each(|name| _ = ui.selectable_value(&mut edited.name, name, name));
                    }
                },
            );
            if TRIALS.iter().any(|trial| trial.0 == edited.name) {
                ui.add(egui::DragValue::new(&mut edited.seed).prefix("seed "));
                edited.seed += u64::from(ui.button("Next").clicked());
            }
        });
        ui.horizontal(|ui| {
            clock.is_paused ^=
                ui.button(if clock.is_paused { "Resume" } else { "Pause" }).clicked();
            if ui.button("Single step").clicked() {
                clock.step();
            }
            if ui.button("Restart").clicked() {
                choice.set_changed();
            }
        });
        ui.label(format!("Tick {}. Its own run ends at {}.", playing.tick, playing.ticks));

        ui.separator();
        let (all, (_, shown)) = (TumbleGizmos::default(), gizmos.config_mut::<TumbleGizmos>());
        ui.horizontal_wrapped(|ui| {
            for (name, color, usual) in [
                ("Colliders", &mut shown.collider, all.collider),
                ("Sleepers", &mut shown.sleeping, all.sleeping),
                ("Contacts", &mut shown.contact, all.contact),
                ("Joints", &mut shown.joint, all.joint),
                ("L", &mut shown.momentum, all.momentum),
                ("ω", &mut shown.velocity, all.velocity),
            ] {
                let mut is_shown = color.is_some();
                ui.checkbox(&mut is_shown, name);
                *color = usual.filter(|_| is_shown);
            }
        });

        ui.separator();
        let stages = diagnostics.iter().filter_map(|it| {
            Some((it.path().as_str().strip_prefix("bevy_tumble/")?, it.smoothed()?))
        });
        let mut stages = Vec::from_iter(stages);
        stages.sort_by_key(|&(name, _)| name);
        stages.push(("the tick", stages.iter().map(|it| it.1).sum()));
        egui::Grid::new("stages").show(ui, |ui| {
            for (name, milliseconds) in stages {
                ui.label(name.replace('_', " "));
                ui.monospace(format!("{milliseconds:8.3} ms"));
                ui.end_row();
            }
        });
        ui.weak("Drag a body to pull it, or the sky to look round.");
    });
    choice.set_if_neq(edited);
    Ok(())
}
