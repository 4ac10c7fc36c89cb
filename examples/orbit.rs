//! A moon goes round one ellipse for ever, and the gradient of gravity swings a long satellite about the vertical.

mod common;

use core::f32::consts::{PI, TAU};
use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Orbit, Paint};

const PLANET: PointGravity = PointGravity::at_surface(10.0, 3.0);

/// The radius of the satellite's orbit, and the moon's least distance.
const LOW_ORBIT: f32 = 6.0;
const MOON_ORBIT: f32 = 8.0;

/// The widest ellipse reaches away from the panel, and fits the window.
const VIEW: Orbit = Orbit { focus: vec3(-3.0, 0.0, -1.5), distance: 35.0, yaw: PI, pitch: -1.0 };

/// The ticks that the moon's trail lasts for.
const TRAIL: usize = 6000;

fn main() -> AppExit {
    common::app("orbit")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Gravity::ZERO)
        .insert_resource(Controls { eccentricity: 0.3, length: 1.0, lean: 0.15 })
        .init_resource::<Record>()
        .add_systems(Startup, (common::stage(VIEW, None), spawn_planet))
        .add_systems(PreUpdate, launch.run_if(resource_changed::<Controls>))
        .add_systems(FixedUpdate, record.after(TumbleSystems))
        .add_systems(Update, draw)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Clone, Copy, PartialEq)]
struct Controls {
    eccentricity: f32,
    /// Of the satellite, and its first angle from the vertical.
    length: f32,
    lean: f32,
}

#[derive(Resource, Default)]
struct Record {
    seconds: f32,
    trail: VecDeque<Vec3>,
    /// Of the moon, for each kilogram: at its launch, and now.
    energies: Option<[f32; 2]>,
    /// The satellite's lean, and the predicted one.
    leans: History<2>,
}

#[derive(Component)]
struct Moon;

#[derive(Component)]
struct Satellite;

fn spawn_planet(mut commands: Commands) {
    commands.spawn((PLANET, Static, Shape::from(Sphere::new(PLANET.radius)), Paint(common::BLUE)));
}

fn launch(
    controls: Res<Controls>,
    old: Query<Entity, With<RigidBody>>,
    mut record: ResMut<Record>,
    mut commands: Commands,
) {
    old.iter().for_each(|body| commands.entity(body).despawn());
    *record = default();
    let speed = PLANET.orbital_speed(MOON_ORBIT) * (1.0 + controls.eccentricity).sqrt();
    commands.spawn((
        (Moon, RigidBody, Shape::from(Sphere::new(0.4)), Paint(common::SAND)),
        (Transform::from_xyz(MOON_ORBIT, 0.0, 0.0), LinearVelocity(Vec3::NEG_Z * speed)),
    ));
    let speed = PLANET.orbital_speed(LOW_ORBIT);
    commands.spawn((
        (
            Satellite,
            RigidBody,
            Shape::from(Cuboid::new(controls.length, 0.3, 0.3)),
            Paint(common::GOLD),
        ),
        Transform::from_xyz(LOW_ORBIT, 0.0, 0.0)
            .with_rotation(Quat::from_rotation_y(controls.lean)),
        (LinearVelocity(Vec3::NEG_Z * speed), AngularVelocity(Vec3::Y * speed / LOW_ORBIT)),
    ));
}

/// Of a small swing, in rad/s: n·√(3·(I_roll − I_yaw) / I_pitch).
fn libration_rate(mass: &ComputedMass) -> f32 {
    let [yaw, pitch, roll] = Dir3::AXES.map(|axis| mass.moment_about(Vec3::ZERO, axis));
    PLANET.orbital_speed(LOW_ORBIT) / LOW_ORBIT * (3.0 * (roll - yaw) / pitch).sqrt()
}

fn record(
    moon: Single<(&Transform, &LinearVelocity), With<Moon>>,
    satellite: Single<(&Transform, &ComputedMass), With<Satellite>>,
    controls: Res<Controls>,
    mut record: ResMut<Record>,
    time: Res<Time>,
) {
    let (pose, velocity) = *moon;
    let energy = velocity.length_squared() / 2.0 - PLANET.strength / pose.translation.length();
    record.energies.get_or_insert([energy; 2])[1] = energy;
    record.trail.push_front(pose.translation);
    record.trail.truncate(TRAIL);

    let (pose, mass) = *satellite;
    record.seconds += time.delta_secs();
    let lean = pose.translation.normalize().cross(*pose.right()).y.asin();
    let predicted = controls.lean * (libration_rate(mass) * record.seconds).cos();
    record.leans.record(time.elapsed_secs_f64(), [lean, predicted]);
}

fn draw(satellite: Single<&Transform, With<Satellite>>, record: Res<Record>, mut gizmos: Gizmos) {
    gizmos.linestrip(record.trail.iter().copied().step_by(4), common::STEEL);
    gizmos.line(Vec3::ZERO, satellite.translation * 1.25, Color::WHITE);
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    mut time: ResMut<Time<Virtual>>,
    record: Res<Record>,
    mass: Single<&ComputedMass, With<Satellite>>,
) -> Result {
    let (mut edited, mut speed) = (*controls, time.relative_speed());
    common::panel(contexts.ctx_mut()?, "Orbit", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("The moon keeps to its ellipse. The near end of the satellite is pulled harder, so it swings about the white line.");
        ui.add(egui::Slider::new(&mut edited.eccentricity, 0.0..=0.5).text("eccentricity"));
        ui.add(egui::Slider::new(&mut edited.length, 0.4..=2.0).text("length, m"));
        ui.add(egui::Slider::new(&mut edited.lean, 0.0..=0.5).text("lean, rad"));
        ui.add(egui::Slider::new(&mut speed, 0.1..=8.0).text("speed of time"));
        if let Some([first, now]) = record.energies {
            ui.label(format!(
                "The moon's energy has changed by {:+.4}%",
                100.0 * (now - first) / -first
            ));
            ui.label(format!("A small swing should take {:.2} s", TAU / libration_rate(&mass)));
        }
        let lines = [("measured", widgets::AXIS_COLORS[0]), ("small swing", egui::Color32::WHITE)];
        record.leans.plot(ui, "Lean, rad", 190.0, -0.3..=0.3, lines);
    });
    controls.set_if_neq(edited);
    time.set_relative_speed(speed);
    Ok(())
}
