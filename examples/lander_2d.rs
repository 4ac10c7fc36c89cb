//! A lander in pixels, flown with two off-centre thrusters.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};

const THRUST: f32 = 55.0;

pub(crate) fn main() -> AppExit {
    common::app("lander")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Gravity::planar(Vec2::NEG_Y * 60.0))
        .add_systems(Startup, spawn_moon)
        .add_systems(Update, (spawn_lander.run_if(not(any_with_component::<RigidBody>)), fire))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Component)]
struct Thruster([KeyCode; 2]);

fn block(color: Color, size: Vec2, at: Vec2, angle: f32) -> impl Bundle {
    let place =
        Transform::from_translation(at.extend(0.0)).with_rotation(Quat::from_rotation_z(angle));
    (Sprite::from_color(color, size), Shape::from(Rectangle::from_size(size)), place)
}

fn spawn_moon(mut commands: Commands) {
    commands.spawn(Camera2d);
    for (size, at, angle) in [
        (vec2(9000.0, 600.0), vec2(0.0, -600.0), 0.0),
        (vec2(500.0, 300.0), vec2(-480.0, -380.0), 0.4),
        (vec2(260.0, 260.0), vec2(560.0, -320.0), 0.9),
    ] {
        commands.spawn((Static, Collider, block(Color::srgb(0.3, 0.32, 0.38), size, at, angle)));
    }
    commands.spawn((
        Static,
        Collider,
        block(common::GREEN, vec2(160.0, 14.0), vec2(240.0, -293.0), 0.0),
    ));
    for index in 0..90 {
        let at = vec2(
            (index as f32 * 0.755).fract() - 0.5,
            (index as f32 * index as f32 * 0.57).fract() - 0.5,
        ) * vec2(1300.0, 740.0);
        commands.spawn((
            Sprite::from_color(Color::srgb(0.6, 0.62, 0.7), Vec2::splat(2.0)),
            Transform::from_translation(at.extend(-1.0)),
        ));
    }
}

fn spawn_lander(mut commands: Commands) {
    let thruster = |x, keys| {
        let flame = Sprite::from_color(common::GOLD, vec2(8.0, 30.0));
        (
            Thruster(keys),
            LocalForce::default(),
            flame,
            Visibility::Hidden,
            Transform::from_xyz(x, -32.0, -0.1),
        )
    };
    commands.spawn((
        (RigidBody, Planar, Collider, TotalMass(1.0), AngularDamping(0.6)),
        block(common::SAND, vec2(64.0, 34.0), vec2(0.0, 150.0), 0.0),
        children![
            block(common::BLUE, vec2(34.0, 22.0), vec2(0.0, 28.0), 0.0),
            block(common::STEEL, vec2(5.0, 44.0), vec2(-38.0, -24.0), -0.4),
            block(common::STEEL, vec2(5.0, 44.0), vec2(38.0, -24.0), 0.4),
            thruster(-16.0, [KeyCode::KeyA, KeyCode::ArrowLeft]),
            thruster(16.0, [KeyCode::KeyD, KeyCode::ArrowRight]),
        ],
    ));
}

fn fire(
    keys: Res<ButtonInput<KeyCode>>,
    mut thrusters: Query<(&Thruster, &mut LocalForce, &mut Visibility)>,
) {
    for (thruster, mut force, mut flame) in &mut thrusters {
        let is_on = keys.any_pressed(thruster.0);
        *force = LocalForce::planar(Vec2::Y * if is_on { THRUST } else { 0.0 });
        *flame = if is_on { Visibility::Inherited } else { Visibility::Hidden };
    }
}

fn panel(
    mut contexts: EguiContexts,
    lander: Query<(Entity, &Transform, &LinearVelocity, &AngularVelocity)>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Lander", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("A or Left fires the left thruster, and D or Right the right one. Both together lift; one alone turns. Land on the green pad.");
        for (lander, transform, velocity, spin) in &lander {
            let angle = Planar::angle(transform.rotation).to_degrees().round() + 0.0;
            widgets::readouts(
                ui,
                "lander",
                &[
                    ("Speed, px/s", &[velocity.length()]),
                    ("Angle, degrees", &[angle]),
                    ("Spin, rad/s", &[(spin.z * 100.0).round() / 100.0]),
                ],
            );
            if ui.button("Reset").clicked() {
                commands.entity(lander).despawn();
            }
        }
    });
    Ok(())
}
