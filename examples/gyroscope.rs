//! A wheel on a pivot that should fall over, and precesses instead.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

const PIN: Vec3 = vec3(0.0, 0.7, 0.0);
const AXLE: f32 = 0.35;

pub(crate) fn main() -> AppExit {
    common::app("gyroscope")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Launch { spin: 60.0, tilt: 70.0, ..default() })
        .add_systems(
            Startup,
            (common::stage(Orbit::new(vec3(-0.15, 0.6, 0.1), 2.4), Some(0.0)), spawn_stand),
        )
        .add_systems(PreUpdate, spawn_wheel.run_if(not(any_with_component::<Pivot>)))
        .add_systems(Update, draw_trail)
        .add_systems(FixedUpdate, record.after(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Launch {
    spin: f32,
    tilt: f32,
    trail: Vec<Vec3>,
    /// The angle that the axle has gone round by, and the time taken.
    swept: Vec2,
}

fn spawn_stand(mut commands: Commands) {
    commands.spawn((
        Shape::from(Cone::new(0.07, PIN.y)),
        Transform::from_translation(PIN / 2.0),
        Paint(common::SAND),
    ));
}

fn spawn_wheel(mut commands: Commands, mut launch: ResMut<Launch>) {
    (launch.trail, launch.swept) = default();
    let rotation = Quat::from_rotation_z(-launch.tilt.to_radians());
    let spoke = |size, color| (Shape::from(Cuboid::from_size(size)), Paint(color));
    commands.spawn((
        (
            RigidBody,
            TotalMass(2.0),
            Pivot(Vec3::NEG_Y * AXLE),
            AngularVelocity(rotation * Vec3::Y * launch.spin),
        ),
        (Shape::from(Torus::new(0.22, 0.28)), Paint(common::BLUE)),
        Transform::from_translation(PIN + rotation * Vec3::Y * AXLE).with_rotation(rotation),
        children![
            (
                Shape::from(Cylinder::new(0.012, AXLE + 0.1)),
                Transform::from_xyz(0.0, (0.1 - AXLE) / 2.0, 0.0),
                Paint(common::STEEL)
            ),
            spoke(vec3(0.46, 0.015, 0.03), common::RED),
            spoke(vec3(0.03, 0.015, 0.46), common::SAND),
        ],
    ));
}

fn record(wheel: Single<&Transform, With<Pivot>>, mut launch: ResMut<Launch>, time: Res<Time>) {
    let tip = **wheel * (Vec3::Y * 0.1);
    let step = launch.trail.last().map_or(0.0, |last| tip.xz().angle_to(last.xz()));
    launch.swept += vec2(step, time.delta_secs());
    launch.trail.push(tip);
    let expired = launch.trail.len().saturating_sub(500);
    launch.trail.drain(..expired);
}

fn draw_trail(launch: Res<Launch>, mut gizmos: Gizmos) {
    gizmos.linestrip(launch.trail.iter().copied(), common::GOLD);
}

fn panel(
    mut contexts: EguiContexts,
    mut launch: ResMut<Launch>,
    wheel: Query<(Entity, &ComputedMass)>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Gyroscope", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Gravity's torque is square to the spin, so it turns the axle sideways. The loops in the trail are its nodding.");
        let edited = ui
            .add(
                widgets::slider(&mut launch.spin, 10.0..=1000.0)
                    .logarithmic(true)
                    .text("spin, rad/s"),
            )
            .changed()
            | ui.add(widgets::slider(&mut launch.tilt, 5.0..=100.0).text("tilt, degrees"))
                .changed();
        for (wheel, mass) in &wheel {
            let arm = AXLE + mass.center().y;
            let estimate =
                mass.mass() * 9.81 * arm / (mass.moment_about(Vec3::ZERO, Dir3::Y) * launch.spin);
            let measured = launch.swept.x / launch.swept.y.max(0.01);
            widgets::readouts(
                ui,
                "rates",
                &[("Precession, rad/s", &[measured]), ("m·g·r / L, for a fast top", &[estimate])],
            );
            if ui.button("Release again").clicked() || edited {
                commands.entity(wheel).insert(common::Expired);
            }
        }
    });
    Ok(())
}
