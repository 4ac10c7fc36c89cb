//! A sword weighed from its glTF file: where it balances, and how heavy it is to swing.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::Orbit;

/// Where the hand holds it. The origin is at the guard, and the blade is along +Y.
const GRIP: Vec3 = vec3(0.0, -0.06, 0.0);

pub(crate) fn main() -> AppExit {
    let orbit = Orbit { yaw: 0.0, pitch: -0.15, ..Orbit::new(vec3(0.16, 0.0, 0.0), 1.3) };
    common::app("sword")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .add_systems(Startup, (common::stage(orbit, Some(-0.4)), spawn))
        .add_systems(Update, (choose_materials, draw_marks))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Component)]
struct Pommel;

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        RigidBody,
        ShapeFromMesh,
        WorldAssetRoot(assets.load("sword.gltf#Scene0")),
        Density(7850.0),
        // It turns slowly about its length, to show its shape.
        Hinge::new(Dir3::Y).with_motor(Motor::speed(0.5, 1.0)),
        Transform::from_rotation(Quat::from_rotation_z(-90_f32.to_radians())),
    ));
}

/// The nodes of a scene are parts like any other.
fn choose_materials(nodes: Query<(Entity, &Name), Added<Name>>, mut commands: Commands) {
    for (node, name) in &nodes {
        match name.as_str() {
            "grip" => _ = commands.entity(node).insert(Density(1200.0)),
            "pommel" => _ = commands.entity(node).insert((Pommel, Density(8500.0))),
            _ => {}
        }
    }
}

fn draw_marks(sword: Single<(&Transform, &ComputedMass)>, mut gizmos: Gizmos) {
    let (transform, mass) = *sword;
    for (point, color) in [(mass.center(), common::GOLD), (GRIP, common::BLUE)] {
        let point = *transform * point;
        gizmos.arrow(point - Vec3::Y * 0.16, point - Vec3::Y * 0.03, color).with_tip_length(0.025);
    }
}

fn panel(
    mut contexts: EguiContexts,
    sword: Single<&ComputedMass>,
    mut pommel: Query<&mut Transform, With<Pommel>>,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Sword", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("A heavier pommel brings the balance toward the hand, and yet makes the sword harder to swing.");
        for mut transform in &mut pommel {
            let mut size = transform.scale.x;
            if ui.add(widgets::slider(&mut size, 0.5..=2.0).text("pommel size")).changed() {
                transform.scale = Vec3::splat(size);
            }
        }
        let swing_weight = sword.moment_about(GRIP, Dir3::Z);
        widgets::readouts(
            ui,
            "sword",
            &[
                ("Mass, kg", &[sword.mass()]),
                ("Balance, cm past the guard", &[sword.center().y * 100.0]),
                ("Swing weight, kg·m²", &[swing_weight]),
            ],
        );
        common::legend(ui, &[common::GOLD], "Balance point");
        common::legend(ui, &[common::BLUE], "Grip, which the swing weight is about");
    });
    Ok(())
}
