//! The same slab, hinged at its edge and at its middle. The same push turns one four times as fast.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Orbit, Paint};

pub(crate) fn main() -> AppExit {
    common::app("doors")
        .add_plugins((
            TumblePlugin::default().with_interpolation(),
            common::gizmos(|all, shown| shown.mount = all.mount),
        ))
        .insert_resource(Controls {
            twist: 3.0,
            closer: Spring::new(0.15, 0.5),
            bounce: 0.3,
            ..default()
        })
        .add_systems(
            Startup,
            (
                common::stage(
                    Orbit { pitch: -0.5, yaw: 0.25, ..Orbit::new(vec3(-0.5, 0.9, 0.0), 5.0) },
                    Some(0.0),
                ),
                spawn,
            ),
        )
        .add_systems(FixedUpdate, (fit_hinges.before(TumbleSystems), record.after(TumbleSystems)))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Controls {
    twist: f32,
    closer: Spring,
    bounce: f32,
    angles: History<2>,
}

fn spawn(mut commands: Commands) {
    for (x, hinge_x, color) in [(-0.8, -0.45, common::RED), (0.8, 0.0, common::BLUE)] {
        let knob = (
            Shape::from(Sphere::new(0.045)),
            Mass(0.0),
            Transform::from_xyz(0.37, 0.0, 0.05),
            Paint(common::GOLD),
        );
        commands.spawn((
            (RigidBody, Shape::from(Cuboid::new(0.9, 2.0, 0.04)), Mass(20.0), Paint(color)),
            Hinge::new(Dir3::Y).at(Vec3::X * hinge_x).with_limits(0.0, 100_f32.to_radians()),
            AngularMomentum(Vec3::Y * 3.0),
            Transform::from_xyz(x, 1.02, 0.0),
            children![knob],
        ));
        for (size, at) in [
            (vec2(0.08, 2.1), vec2(-0.51, 1.05)),
            (vec2(0.08, 2.1), vec2(0.51, 1.05)),
            (vec2(1.1, 0.08), vec2(0.0, 2.1)),
        ] {
            commands.spawn((
                Shape::from(Cuboid::from_size(size.extend(0.1))),
                Transform::from_xyz(x + at.x, at.y, 0.0),
                Paint(common::SAND),
            ));
        }
    }
}

fn fit_hinges(controls: Res<Controls>, mut hinges: Query<&mut Hinge>) {
    for mut hinge in &mut hinges {
        *hinge = hinge.with_spring(controls.closer).with_bounce(controls.bounce);
    }
}

fn record(doors: Query<(&Hinge, &HingeAngle)>, mut controls: ResMut<Controls>, time: Res<Time>) {
    let mut angles = [0.0; 2];
    for (hinge, angle) in &doors {
        angles[usize::from(hinge.point.x == 0.0)] = angle.to_degrees();
    }
    controls.angles.record(time.elapsed_secs_f64(), angles);
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    doors: Query<Entity, With<Hinge>>,
    mut forces: Forces,
) -> Result {
    let mut pushed = false;
    common::panel(contexts.ctx_mut()?, "Doors", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Both weigh 20 kg. The moment is 5.4 kg·m² about the edge and 1.35 about the middle. Orange marks each hinge and its limits.");
        ui.add(widgets::slider(&mut controls.twist, 0.5..=15.0).text("push, N·m·s"));
        pushed = ui.button("Push both").clicked();
        ui.add(widgets::slider(&mut controls.closer.hertz, 0.0..=1.0).text("closer, Hz"));
        ui.add(
            widgets::slider(&mut controls.closer.damping_ratio, 0.0..=2.0).text("damping ratio"),
        );
        ui.add(widgets::slider(&mut controls.bounce, 0.0..=1.0).text("bounce"));
        let [red, _, blue] = widgets::AXIS_COLORS;
        controls.angles.plot(
            ui,
            "Angle, degrees",
            170.0,
            0.0..=100.0,
            [("edge", red), ("middle", blue)],
        );
    });
    for door in doors.iter().filter(|_| pushed) {
        forces.get_mut(door)?.apply_angular_impulse(Vec3::Y * controls.twist);
    }
    Ok(())
}
