//! Four classic toys on a table. Each is only a shape, a mass and a first spin: the rest comes from its contact.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

const G: f32 = 9.81;

/// The seconds after which all start again.
const ROUND: f32 = 20.0;

const TABLE_CENTER: Vec3 = vec3(0.24, 0.01, -0.18);
const TABLE_RATE: f32 = 7.0;

const DISK_RADIUS: f32 = 0.09;
const DISK_TILT: f32 = 0.3;

const TOP_RADIUS: f32 = 0.045;
/// The tippe top's centre of mass, from the centre of its ball.
const TOP_WEIGHT: Vec3 = vec3(0.0, -0.3 * TOP_RADIUS, 0.0);

const RATTLEBACK_HALF_SIZES: Vec3 = vec3(0.08, 0.012, 0.018);
/// When it reverses, in seconds, by an integration of its rolling equations.
const RATTLEBACK_REVERSAL: f32 = 3.29;

pub(crate) fn main() -> AppExit {
    common::app("toys")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .init_resource::<Readings>()
        .add_systems(
            Startup,
            common::stage(
                Orbit { yaw: 0.0, pitch: -0.6, ..Orbit::new(vec3(-0.1, 0.0, 0.0), 1.15) },
                Some(-0.03),
            ),
        )
        .add_systems(
            PreUpdate,
            (table, turntable, eulers_disk, tippe_top, rattleback)
                .chain()
                .run_if(not(any_with_component::<Collider>)),
        )
        .add_systems(FixedUpdate, measure.after(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct Disk;

#[derive(Component)]
struct TippeTop;

#[derive(Component)]
struct Rattleback;

#[derive(Resource, Default)]
struct Readings {
    seconds: f32,
    ball_rate: f32,
    disk_tilt: f32,
    disk_rate: f32,
    top_tilt: f32,
    /// At the start, and now.
    jellett: Option<[f32; 2]>,
    reversal: Option<f32>,
}

fn table(mut commands: Commands) {
    commands.insert_resource(Readings::default());
    let top = Shape::from(Cuboid::new(1.0, 0.03, 0.8));
    commands.spawn((
        Static,
        Collider,
        top,
        Transform::from_xyz(0.0, -0.015, 0.0),
        Paint(common::SAND),
    ));
}

/// A ball that rolls on a turntable circles at 2/7 of its rate.
fn turntable(mut commands: Commands) {
    let mark = (
        Shape::from(Cuboid::new(0.17, 0.0202, 0.01)),
        Transform::from_xyz(0.1, 0.0, 0.0),
        Paint(Color::WHITE),
    );
    let platter = (Collider, Shape::from(Cylinder::new(0.19, 0.02)), Paint(common::STEEL));
    commands.spawn((
        Kinematic,
        Transform::from_translation(TABLE_CENTER),
        Visibility::default(),
        AngularVelocity(Vec3::Y * TABLE_RATE),
        children![platter, mark],
    ));
    let (radius, out) = (0.025, Vec3::X * 0.12);
    let surface = (Vec3::Y * TABLE_RATE).cross(out);
    commands.spawn((
        (Ball, RigidBody, Collider, Shape::from(Sphere::new(radius)), Paint(common::RED)),
        Transform::from_translation(TABLE_CENTER + out + Vec3::Y * (0.01 + radius)),
        LinearVelocity(surface * 2.0 / 7.0),
        AngularVelocity((surface * 5.0 / 7.0).cross(Vec3::Y) / radius),
    ));
}

/// The rate at which a thin disc wobbles with its centre still.
fn wobble_rate() -> f32 {
    (4.0 * G / (DISK_RADIUS * ops::sin(DISK_TILT))).sqrt()
}

fn eulers_disk(mut commands: Commands) {
    let (rotation, thickness) = (Quat::from_rotation_z(-DISK_TILT), 0.004);
    let contact = rotation * vec3(DISK_RADIUS, -thickness / 2.0, 0.0);
    commands.spawn((
        (
            Disk,
            RigidBody,
            Collider,
            Shape::from(Cylinder::new(DISK_RADIUS, thickness)),
            Paint(common::GOLD),
        ),
        Transform::from_xyz(-0.22, -contact.y, -0.18).with_rotation(rotation),
        AngularVelocity(contact / DISK_RADIUS * -wobble_rate() * ops::sin(DISK_TILT)),
    ));
}

/// Sliding friction turns it over, and lifts its centre of mass.
fn tippe_top(mut commands: Commands) {
    let moments = vec3(0.38, 0.4, 0.38) * TOP_RADIUS * TOP_RADIUS;
    let mass = MassProperties::new(1.0, TOP_WEIGHT, Mat3::from_diagonal(moments));
    let ball = (Collider, Shape::from(Sphere::new(TOP_RADIUS)), Mass(0.0), Paint(common::BLUE));
    let heavy_end = (
        Shape::from(Sphere::new(0.8 * TOP_RADIUS)),
        Mass(0.0),
        Transform::from_translation(TOP_WEIGHT * 0.8),
        Paint(Color::WHITE),
    );
    let rotation = Quat::from_rotation_x(0.04);
    commands.spawn((
        (TippeTop, RigidBody, Shape::from(mass), Visibility::default(), children![ball, heavy_end]),
        // Once over, it walks round a circle of 0.1 m, which must miss the disk.
        Transform::from_xyz(-0.22, TOP_RADIUS, 0.3).with_rotation(rotation),
        AngularVelocity(rotation * Vec3::Y * 120.0),
    ));
}

/// Its mass is skewed from its hull, so that spin turns into rocking, and rocking into spin the other way.
fn rattleback(mut commands: Commands) {
    let half_sizes = RATTLEBACK_HALF_SIZES;
    let squares = half_sizes * half_sizes / 5.0;
    let mass =
        MassProperties::new(1.0, Vec3::ZERO, Mat3::from_diagonal(squares.yzx() + squares.zxy()))
            .rotated(Quat::from_rotation_y(0.12));
    let hull = (
        Collider,
        Shape::from(Sphere::new(1.0)),
        Mass(0.0),
        Transform::from_scale(half_sizes),
        Paint(common::GREEN),
    );
    let (rotation, spin) =
        (Quat::from_rotation_x(0.05) * Quat::from_rotation_z(0.005), Vec3::Y * 4.0);
    let up = rotation.inverse() * Vec3::Y;
    let contact = rotation * (-half_sizes * (half_sizes * up).normalize());
    commands.spawn((
        (
            Rattleback,
            RigidBody,
            Shape::from(mass),
            Friction(2.0),
            Visibility::default(),
            children![hull],
        ),
        Transform::from_xyz(0.22, -contact.y, 0.2).with_rotation(rotation),
        LinearVelocity(contact.cross(spin)),
        AngularVelocity(spin),
    ));
}

fn measure(
    mut readings: ResMut<Readings>,
    ball: Single<(&Transform, &LinearVelocity), With<Ball>>,
    disk: Single<(&Transform, &AngularVelocity), With<Disk>>,
    top: Single<(&Transform, &AngularMomentum), With<TippeTop>>,
    rattleback: Single<&AngularVelocity, With<Rattleback>>,
    (time, clock): (Res<Time>, Res<TumbleClock>),
) {
    readings.seconds += time.delta_secs() * clock.speed;

    let (pose, velocity) = *ball;
    readings.ball_rate = velocity.length() / (pose.translation - TABLE_CENTER).xz().length();

    let (pose, spin) = *disk;
    readings.disk_tilt = pose.up().angle_between(Vec3::Y);
    readings.disk_rate =
        spin.cross(*pose.up()).length() / ops::sin(readings.disk_tilt).max(f32::EPSILON);

    let (pose, momentum) = *top;
    readings.top_tilt = pose.up().angle_between(Vec3::Y);
    let jellett = momentum.dot(Vec3::Y * TOP_RADIUS + pose.rotation * TOP_WEIGHT);
    readings.jellett.get_or_insert([jellett; 2])[1] = jellett;

    if rattleback.y < 0.0 && readings.reversal.is_none() {
        readings.reversal = Some(readings.seconds);
    }
}

fn panel(
    mut contexts: EguiContexts,
    readings: Res<Readings>,
    mut clock: ResMut<TumbleClock>,
    all: Query<Entity, (With<Transform>, Or<(With<Static>, With<Kinematic>, With<RigidBody>)>)>,
    mut commands: Commands,
) -> Result {
    let jellett = readings.jellett.map(|[start, now]| now / start);
    let rows = [
        (common::RED, "circles, rad/s", TABLE_RATE * 2.0 / 7.0, Some(readings.ball_rate)),
        (common::GOLD, "tilt, rad", DISK_TILT, Some(readings.disk_tilt)),
        (common::GOLD, "wobble, rad/s", wobble_rate(), Some(readings.disk_rate)),
        (common::BLUE, "tilt, degrees", 180.0, Some(readings.top_tilt.to_degrees())),
        (common::BLUE, "L·r, of first", 1.0, jellett),
        (common::GREEN, "reverses, s", RATTLEBACK_REVERSAL, readings.reversal),
    ];
    common::panel(contexts.ctx_mut()?, "Toys", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("A ball on a turntable, Euler's disk, a tippe top and a rattleback. Nothing here resists rolling, so they would never stop.");
        ui.add(widgets::slider(&mut clock.speed, 0.02..=1.0).logarithmic(true).text("speed"));
        egui::Grid::new("readings").striped(true).show(ui, |ui| {
            ["", "Predicted", "Measured"].into_iter().for_each(|title| _ = ui.strong(title));
            ui.end_row();
            for (color, name, predicted, measured) in rows {
                common::legend(ui, &[color], name);
                ui.monospace(format!("{predicted:7.2}"));
                ui.monospace(measured.map_or("…".to_owned(), |it| format!("{it:7.2}")));
                ui.end_row();
            }
        });
        if ui.button("Spin again").clicked() || readings.seconds > ROUND {
            all.iter().for_each(|entity| _ = commands.entity(entity).insert(common::Expired));
        }
    });
    Ok(())
}
