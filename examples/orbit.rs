//! A capsule tumbles round an Earth of true size, at up to 100,000 times. Its path is drawn ahead, through the air to where it will land.

mod common;

use core::f32::consts::TAU;

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

const EARTH: PointGravity = PointGravity::at_surface(9.81, 6.371e6);
const RADIUS: f64 = EARTH.radius as f64;
const SPIN: Vec3 = vec3(0.0, 0.0, TAU / 86_164.0);

/// In metres: where the air ends, the rise that thins it by e, and where the parachute opens.
const AIR_HEIGHT: f32 = 1e5;
const SCALE_HEIGHT: f32 = 8000.0;
const PARACHUTE_HEIGHT: f64 = 1500.0;

const MASS: f32 = 3000.0;
const CAPSULE: Cylinder = Cylinder { radius: 1.6, half_height: 0.7 };

/// The camera stays this far off. It is the picture that shrinks, about the ship.
const VIEW: Orbit = Orbit { focus: Vec3::ZERO, distance: 20.0, yaw: 0.2, pitch: -0.15 };

const PATH_POINTS: usize = 500;

pub(crate) fn main() -> AppExit {
    common::app("orbit")
        .add_plugins(TumblePlugin::default())
        .insert_resource(Gravity::ZERO)
        .insert_resource(Flight { view: 4e7, ..default() })
        .add_systems(Startup, (common::stage(VIEW, None), spawn_earth, launch, spawn_picture))
        .add_systems(FixedUpdate, (fly, predict).chain().after(TumbleSystems))
        .add_systems(Update, draw)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Flight {
    /// How far off the camera seems, in metres.
    view: f64,
    seconds: f64,
    /// The path ahead, and the time at which it began. Clearing it asks for a new one.
    path: Vec<PredictedState>,
    predicted_at: f64,
    has_landed: bool,
}

#[derive(Component)]
struct Earth;

#[derive(Component)]
struct Ship;

/// What is drawn in place of the bodies, which are too far out for a `Transform`.
#[derive(Component, Clone, Copy)]
enum Picture {
    Globe,
    Ground,
    Capsule,
    Parachute,
}

fn spawn_earth(mut commands: Commands, mut clock: ResMut<TumbleClock>) {
    clock.speed = 300.0;
    let ball = Shape::from(Sphere::new(EARTH.radius));
    commands.spawn((Earth, EARTH, Kinematic, Collider, ball, AngularVelocity(SPIN)));
    let thinning = FluidField::new(|point, mut air| {
        air.density *= ops::exp((EARTH.radius - point.length()) / SCALE_HEIGHT);
        air.velocity = SPIN.cross(point);
        air
    });
    commands.spawn((Fluid::AIR, thinning, Shape::from(Sphere::new(EARTH.radius + AIR_HEIGHT))));
}

fn launch(old: Query<Entity, With<Ship>>, mut flight: ResMut<Flight>, mut commands: Commands) {
    old.iter().for_each(|ship| commands.entity(ship).despawn());
    *flight = Flight { view: flight.view, ..default() };
    let radius = EARTH.radius + 4e5;
    commands.spawn((
        (Ship, RigidBody, Collider, Shape::from(CAPSULE), Mass(MASS)),
        WorldPosition(DVec3::Y * f64::from(radius)),
        LinearVelocity(Vec3::NEG_X * EARTH.orbital_speed(radius) * 1.04),
        AngularVelocity(vec3(0.1, 0.2, 0.05)),
    ));
}

fn fly(
    ship: Single<(Entity, &WorldPosition, Has<DragCoefficient>), With<Ship>>,
    (time, clock, contacts): (Res<Time>, Res<TumbleClock>, Res<Contacts>),
    mut flight: ResMut<Flight>,
    mut commands: Commands,
) {
    let (ship, position, has_parachute) = *ship;
    flight.seconds += time.delta_secs_f64() * clock.achieved_speed();
    flight.has_landed |= contacts.of(ship).next().is_some();
    if position.length() < RADIUS + PARACHUTE_HEIGHT && !has_parachute {
        commands.entity(ship).insert((DragCoefficient(200.0), AngularDamping(1.0)));
    }
}

/// A path holds until the ship burns, so it is only found again when a part of it has been flown.
fn predict(
    mut prediction: Prediction,
    ship: Single<(Entity, &WorldPosition, &LinearVelocity), With<Ship>>,
    mut flight: ResMut<Flight>,
) -> Result {
    let ((ship, position, velocity), flown) = (*ship, flight.seconds - flight.predicted_at);
    let is_current = flight.path.last().is_some_and(|end| flown < end.seconds / 20.0);
    if position.length() < RADIUS + f64::from(AIR_HEIGHT) && !flight.path.is_empty() || is_current {
        return Ok(());
    }
    // The period, from the vis-viva equation. An escape is drawn for a day.
    let strength = f64::from(EARTH.strength);
    let axis = (2.0 / position.length() - f64::from(velocity.length_squared()) / strength).recip();
    let period = (f64::from(TAU) * (axis.powi(3) / strength).sqrt()).min(86_400.0);
    let path = prediction.path(ship, period / PATH_POINTS as f64)?.take(PATH_POINTS);
    flight.path = path.take_while(|state| state.position.length() > RADIUS).collect();
    flight.predicted_at = flight.seconds;
    Ok(())
}

fn spawn_picture(
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut commands: Commands,
) {
    commands.spawn((
        (Picture::Globe, Mesh3d(meshes.add(Sphere::new(EARTH.radius).mesh().uv(256, 128)))),
        MeshMaterial3d(
            materials.add(StandardMaterial { perceptual_roughness: 1.0, ..common::BLUE.into() }),
        ),
    ));
    commands.spawn((Picture::Ground, Shape::from(Cylinder::new(2e4, 0.0)), Paint(common::GREEN)));
    commands.spawn((Picture::Capsule, Shape::from(CAPSULE), Paint(common::GOLD)));
    commands.spawn((Picture::Parachute, Shape::from(Cone::new(5.0, 2.0)), Paint(common::RED)));
}

/// The ship is in the middle, with its vertical up.
fn draw(
    ship: Single<(&WorldPosition, &Transform, Has<DragCoefficient>), With<Ship>>,
    earth: Single<&Transform, With<Earth>>,
    mut pictures: Query<
        (&Picture, &mut Transform, &mut Visibility),
        (Without<Ship>, Without<Earth>),
    >,
    flight: Res<Flight>,
    mut gizmos: Gizmos,
) {
    let (&WorldPosition(position), pose, has_parachute) = *ship;
    let (up, height) = (position.normalize(), position.length() - RADIUS);
    let level = DQuat::from_rotation_z(up.x.atan2(up.y));
    let scale = f64::from(VIEW.distance) / flight.view;
    let shown = |point: DVec3| (level * (point - position) * scale).as_vec3();
    let upright = Quat::from_rotation_arc(Vec3::Y, up.as_vec3());
    for (picture, mut transform, mut visibility) in &mut pictures {
        let (point, rotation, is_seen) = match picture {
            Picture::Globe => (DVec3::ZERO, earth.rotation, true),
            Picture::Ground => (up * RADIUS, upright, height < 2e4 && flight.view < 1e5),
            Picture::Capsule => (position, pose.rotation, true),
            Picture::Parachute => {
                (position + up * 6.0, upright, has_parachute && !flight.has_landed)
            }
        };
        let rotation = level.as_quat() * rotation;
        *transform =
            Transform { translation: shown(point), rotation, scale: Vec3::splat(scale as f32) };
        visibility.set_if_neq(if is_seen { Visibility::Visible } else { Visibility::Hidden });
    }
    if flight.view > 300.0 {
        gizmos.sphere(Vec3::ZERO, 0.1, common::GOLD);
    }
    if flight.view > 1e5 {
        for meridian in (0..6_u8).map(|it| Quat::from_rotation_z(f32::from(it) * TAU / 12.0)) {
            let plane =
                level.as_quat() * earth.rotation * meridian * Quat::from_rotation_x(TAU / 4.0);
            let circle = Isometry3d::new(shown(DVec3::ZERO), plane);
            gizmos.circle(circle, (1.002 * RADIUS * scale) as f32, common::STEEL).resolution(128);
        }
    }
    let ahead = flight.path.iter().filter(|it| flight.predicted_at + it.seconds > flight.seconds);
    let points = [position].into_iter().chain(ahead.map(|state| state.position));
    gizmos.linestrip(points.map(shown).take_while(|_| !has_parachute), common::CYAN);
}

fn panel(
    mut contexts: EguiContexts,
    ship: Single<(Entity, &WorldPosition, &LinearVelocity), With<Ship>>,
    mut access: ParamSet<(ResMut<TumbleClock>, Forces)>,
    mut flight: ResMut<Flight>,
    mut commands: Commands,
) -> Result {
    let ((ship, position, velocity), mut clock) = (*ship, access.p0());
    let mut burn = 0.0;
    common::panel(contexts.ctx_mut()?, "Orbit", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Brake until the path ends on the ground. In the air the clock slows down by itself, and a parachute opens.");
        let warp = widgets::slider(&mut clock.speed, 1.0..=1e5).logarithmic(true).integer();
        ui.add(warp.text("warp"));
        let view = widgets::slider(&mut flight.view, 20.0..=1e8).logarithmic(true).integer();
        ui.add(view.text("view, m"));
        ui.horizontal(|ui| {
            for (label, change) in [("Brake", -150.0), ("Boost", 150.0)] {
                if ui.add_enabled(!flight.has_landed, egui::Button::new(label)).clicked() {
                    burn = change;
                }
            }
            if ui.button("Launch again").clicked() {
                commands.run_system_cached(launch);
            }
        });
        let over_ground = velocity.distance(SPIN.cross(position.as_vec3()));
        ui.label(format!(
            "The clock runs at {:.0} times, in hour {:.1}",
            clock.achieved_speed(),
            flight.seconds / 3600.0
        ));
        ui.label(format!(
            "{:.3} km up, at {over_ground:.1} m/s over the ground",
            (position.length() - RADIUS) / 1e3
        ));
        match flight.path.last().filter(|_| flight.path.len() < PATH_POINTS) {
            _ if flight.has_landed => ui.label("It has landed, and turns with the Earth"),
            Some(end) => {
                let minutes = (flight.predicted_at + end.seconds - flight.seconds).max(0.0) / 60.0;
                ui.label(format!("It is near the ground in {minutes:.0} minutes"))
            }
            None => ui.label("It stays up"),
        };
    });
    if burn != 0.0 {
        access.p1().get_mut(ship)?.apply_impulse(velocity.normalize_or_zero() * burn * MASS);
        flight.path.clear();
    }
    Ok(())
}
