//! A skater who pulls her arms in. Nothing here touches her spin: only her parts move.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Orbit, Paint};

pub(crate) fn main() -> AppExit {
    common::app("skater")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Routine { automatic: true, ..default() })
        .add_systems(Startup, (common::stage(Orbit::new(Vec3::Y * 0.9, 3.6), Some(0.0)), spawn))
        .add_systems(FixedUpdate, (move_arms.before(TumbleSystems), record.after(TumbleSystems)))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Routine {
    automatic: bool,
    /// From 0, at her sides, to 1, straight out.
    spread: f32,
    history: [History<1>; 3],
}

/// The side that the shoulder is on.
#[derive(Component)]
struct Arm(f32);

fn spawn(mut commands: Commands) {
    let (dress, skin) = (Paint(common::BLUE), Paint(common::SAND));
    let limb = |radius, length, x, y| {
        (Shape::from(Capsule3d::new(radius, length)), Transform::from_xyz(x, y, 0.0), skin)
    };
    let arm = |side: f32| {
        (
            Arm(side),
            Transform::from_xyz(0.19 * side, 1.36, 0.0),
            children![limb(0.04, 0.56, 0.0, -0.28)],
        )
    };
    commands.spawn((
        RigidBody,
        Hinge::new(Dir3::Y),
        Density(1000.0),
        AngularVelocity(Vec3::Y * 2.0),
        Visibility::default(),
        children![
            (Shape::from(Capsule3d::new(0.13, 0.34)), Transform::from_xyz(0.0, 1.15, 0.0), dress),
            (
                Shape::from(Cone::new(0.3, 0.4)),
                Hollow,
                Mass(0.3),
                Transform::from_xyz(0.0, 0.92, 0.0),
                dress
            ),
            (Shape::from(Sphere::new(0.1)), Transform::from_xyz(0.0, 1.56, 0.0), skin),
            (
                Shape::from(Sphere::new(0.06)),
                Mass(0.1),
                Transform::from_xyz(0.0, 1.63, -0.1),
                Paint(common::RED)
            ),
            limb(0.06, 0.75, 0.06, 0.44),
            limb(0.06, 0.75, -0.06, 0.44),
            (arm(1.0), Visibility::default()),
            (arm(-1.0), Visibility::default()),
        ],
    ));
}

fn move_arms(
    mut routine: ResMut<Routine>,
    mut arms: Query<(&Arm, &mut Transform)>,
    time: Res<Time>,
) {
    if routine.automatic {
        routine.spread = (0.5 + ops::cos(time.elapsed_secs())).clamp(0.0, 1.0);
    }
    for (arm, mut transform) in &mut arms {
        transform.rotation = Quat::from_rotation_z(arm.0 * routine.spread * 90_f32.to_radians());
    }
}

fn record(
    skater: Single<(&AngularMomentum, &AngularVelocity)>,
    mut routine: ResMut<Routine>,
    time: Res<Time>,
) {
    let (momentum, spin) = (skater.0.y, skater.1.y);
    for (history, value) in routine.history.iter_mut().zip([momentum, spin, 0.5 * momentum * spin])
    {
        history.record(time.elapsed_secs_f64(), [value]);
    }
}

fn panel(
    mut contexts: EguiContexts,
    mut routine: ResMut<Routine>,
    mass: Single<&ComputedMass>,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Skater", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Her angular momentum never changes, so with less inertia she spins faster. The extra energy is the work of her arms.");
        if ui
            .add(
                widgets::slider(&mut routine.spread, 0.0..=1.0)
                    .clamping(egui::SliderClamping::Edits)
                    .max_decimals(2)
                    .text("arms out"),
            )
            .changed()
        {
            routine.automatic = false;
        }
        ui.checkbox(&mut routine.automatic, "In and out by herself");
        widgets::readouts(
            ui,
            "mass",
            &[
                ("Mass, kg", &[mass.mass()]),
                ("Moment, kg·m²", &[mass.moment_about(Vec3::ZERO, Dir3::Y)]),
            ],
        );
        for ((history, title), color) in routine
            .history
            .iter()
            .zip(["L, kg·m²/s", "ω, rad/s", "Energy, J"])
            .zip(widgets::AXIS_COLORS)
        {
            history.plot(ui, title, 110.0, 0.0..=4.0, [(title, color)]);
        }
    });
    Ok(())
}
