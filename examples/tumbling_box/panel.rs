//! The controls on the left and the readouts on the right.

use bevy::prelude::*;
use bevy_egui::{
    EguiContexts,
    egui::{Align2, Button, Color32, Ui},
};
use bevy_tumble::{
    prelude::*,
    widgets::{self, AXIS_COLORS},
};

use super::{
    Controls, Record, common,
    poinsot::{self, Poinsot},
    presets::PRESETS,
};

pub fn controls(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    body: Single<Entity, With<Record>>,
    // Unlike a pause of Bevy's own time, this one leaves the box following its edits.
    mut clock: ResMut<TumbleClock>,
    mut commands: Commands,
) -> Result {
    let mut edited = controls.clone();
    let mut restart = None;
    common::panel(contexts.ctx_mut()?, "Tumbling box", Align2::LEFT_TOP, 290.0, |ui| {
        ui.horizontal_wrapped(|ui| {
            for preset in &PRESETS {
                if ui.add(Button::new(preset.name).selected(edited.preset == preset)).clicked() {
                    restart = Some(preset);
                }
            }
        });
        // A fixed height keeps the sliders from moving under the pointer.
        ui.vertical(|ui| {
            ui.set_height(45.0);
            ui.label(edited.preset.about);
        });

        heading(ui, "Box");
        widgets::vector_sliders(
            ui,
            &mut edited.size,
            0.1..=4.0,
            ["width, m", "height, m", "depth, m"],
        );
        ui.add(widgets::slider(&mut edited.mass, 0.1..=100.0).logarithmic(true).text("mass, kg"));
        ui.horizontal(|ui| {
            ui.label("An edit keeps");
            ui.radio_value(&mut edited.keep_velocity, false, "L, like a skater");
            ui.radio_value(&mut edited.keep_velocity, true, "ω");
        });

        heading(ui, "Torque");
        widgets::vector_sliders(ui, &mut edited.torque, -5.0..=5.0, ["X, N·m", "Y, N·m", "Z, N·m"]);
        ui.horizontal(|ui| {
            ui.radio_value(&mut edited.torque_turns_with_body, false, "World frame");
            ui.radio_value(&mut edited.torque_turns_with_body, true, "Body frame");
            if ui.button("Zero").clicked() {
                edited.torque = Vec3::ZERO;
            }
        });
        ui.add(widgets::slider(&mut edited.damping, 0.0..=3.0).text("damping, 1/s"));
        ui.checkbox(&mut edited.is_static, "Static: hold still, and keep L for later");

        heading(ui, "Time");
        ui.add(widgets::slider(&mut clock.speed, 0.05..=4.0).logarithmic(true).text("time scale"));
        ui.horizontal(|ui| {
            clock.is_paused ^=
                ui.button(if clock.is_paused { "Resume" } else { "Pause" }).clicked();
            if ui.button("Single step").clicked() {
                clock.step();
            }
            if ui.button("Reset").clicked() {
                restart = Some(edited.preset);
            }
        });
        ui.separator();
        ui.weak("Drag the scene to orbit. Scroll or pinch to zoom.");
    });

    if let Some(preset) = restart {
        edited = Controls { keep_velocity: edited.keep_velocity, ..Controls::new(preset) };
        commands.entity(*body).despawn();
        commands.run_system_cached(common::orbit::go_home);
    }
    controls.set_if_neq(edited);
    Ok(())
}

pub fn readouts(
    mut contexts: EguiContexts,
    body: Query<(&InverseInertiaLocal, &AngularMomentum, &AngularVelocity, &Record)>,
    turning: Query<&Poinsot>,
    mut shown: ResMut<poinsot::Shown>,
    gizmos: Res<GizmoConfigStore>,
) -> Result {
    let (Ok((inertia, momentum, velocity, record)), Ok(flips)) = (body.single(), turning.single())
    else {
        return Ok(());
    };
    common::panel(contexts.ctx_mut()?, "Readouts", Align2::RIGHT_TOP, 290.0, |ui| {
        widgets::readouts(
            ui,
            "state",
            &[
                ("Moments, kg·m²", inertia.moments().as_ref()),
                ("L, kg·m²/s", momentum.as_ref()),
                ("ω, rad/s", velocity.as_ref()),
                ("Energy, J", &[0.5 * momentum.dot(velocity.0)]),
            ],
        );
        let [measured, expected] =
            flips.flip_times.map(|it| it.map_or("…".into(), |it| format!("{it:.3} s")));
        ui.label(format!("Between flips: {measured}, and {expected} in closed form"));
        ui.separator();
        let [x, y, z] = AXIS_COLORS;
        record.local_velocity.plot(
            ui,
            "ω in the body frame, rad/s",
            170.0,
            -1.0..=1.0,
            [("X", x), ("Y", y), ("Z", z)],
        );
        let title = "Energy error while free, parts per million";
        record.energy_error.plot(ui, title, 130.0, -5.0..=5.0, [("error", Color32::LIGHT_GRAY)]);
        ui.separator();
        let (_, colors) = gizmos.config::<TumbleGizmos>();
        common::legend(ui, colors.momentum.as_slice(), "L, angular momentum");
        common::legend(ui, colors.velocity.as_slice(), "ω, angular velocity, and its trail");
        common::legend(ui, colors.torque.as_slice(), "τ, torque");
        common::legend(
            ui,
            colors.axes.as_slice().as_flattened(),
            "Principal axes X, Y, Z (spots mark +)",
        );
        ui.checkbox(&mut shown.0, "Poinsot's ellipsoid, rolling on its plane");
        common::legend(
            ui,
            &[poinsot::ON_ELLIPSOID, poinsot::ON_PLANE],
            "The path of ω on each of them",
        );
    });
    Ok(())
}

fn heading(ui: &mut Ui, text: &str) {
    ui.separator();
    ui.strong(text);
}
