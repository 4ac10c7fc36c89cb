//! A scene typed by hand, loaded from `assets/`, with the inspector and every gizmo.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::prelude::*;
use common::{Orbit, Paint};

pub(crate) fn main() -> AppExit {
    common::app("inspector")
        .add_plugins((
            TumblePlugin::default().with_interpolation(),
            TumbleGizmosPlugin,
            TumbleInspectorPlugin,
        ))
        .add_systems(Startup, (common::stage(Orbit::new(Vec3::Y, 11.0), None), load))
        .add_systems(Update, paint)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

fn load(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(DynamicWorldRoot(assets.load("playground.scn.ron")));
}

/// The file has only physics in it.
fn paint(
    bodies: Query<(Entity, &Name), Added<Shape>>,
    mut inspected: ResMut<Inspected>,
    mut commands: Commands,
) {
    let colors = [common::SAND, common::GREEN, common::BLUE, common::RED, common::STEEL];
    for ((body, name), color) in bodies.iter().zip(colors.into_iter().cycle()) {
        commands.entity(body).insert(Paint(if name.as_str() == "floor" {
            Color::srgb(0.16, 0.18, 0.24)
        } else {
            color
        }));
        if name.as_str() == "satellite" {
            inspected.0 = Some(body);
        }
    }
}

fn panel(mut contexts: EguiContexts, gizmos: Res<GizmoConfigStore>) -> Result {
    let (_, colors) = gizmos.config::<TumbleGizmos>();
    common::panel(contexts.ctx_mut()?, "Inspector", egui::Align2::LEFT_TOP, 220.0, |ui| {
        ui.label(
            "Click a body, then drag any number under Inputs. Try a negative mass to see a Fault.",
        );
        for (color, meaning) in [
            (colors.momentum, "Angular momentum"),
            (colors.velocity, "Angular velocity"),
            (colors.torque, "Torque"),
            (colors.center, "Centre of mass"),
            (colors.inertia_box, "Box of the same inertia"),
            (colors.mount, "Pivot or hinge"),
            (colors.contact, "Contact"),
        ] {
            common::legend(ui, color.as_slice(), meaning);
        }
        common::legend(ui, colors.axes.as_slice().as_flattened(), "Principal axes");
    });
    Ok(())
}
