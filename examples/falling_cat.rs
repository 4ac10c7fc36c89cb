//! A cat of two halves turns itself over with no angular momentum, by swinging its bend round (Kane and Scher, 1969).

mod common;

use core::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Expired, Orbit, Paint};

const HEIGHT: f32 = 2.2;

/// How far it bends, in radians, and how many times a second the bend goes round.
const BEND: f32 = 1.7;
const ROUNDS_PER_SECOND: f32 = 9.0;

pub(crate) fn main() -> AppExit {
    common::app("falling_cat")
        .add_plugins(TumblePlugin::default().with_interpolation())
        // It is all over in two thirds of a second, and is watched in slow motion.
        .insert_resource(Time::<Fixed>::from_hz(512.0))
        .insert_resource(Controls { speed: 0.12, has_reflex: true, ..default() })
        .add_systems(
            Startup,
            (
                common::stage(Orbit { pitch: -0.1, ..Orbit::new(Vec3::Y, 1.8) }, Some(0.0)),
                spawn_floor,
            ),
        )
        .add_systems(PreUpdate, spawn_cat.run_if(not(any_with_component::<Spine>)))
        .add_systems(FixedUpdate, (right_itself.before(TumbleSystems), record.after(TumbleSystems)))
        .add_systems(Update, follow)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Controls {
    speed: f32,
    has_reflex: bool,
    /// About Y: the L of the front half, that of the back, and the total.
    momenta: History<3>,
    total: Vec3,
}

#[derive(Component, Default)]
struct Spine {
    bend: f32,
    /// The direction of the bend, as an angle about the spine.
    direction: f32,
    age: f32,
}

fn spawn_floor(mut commands: Commands) {
    commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
}

/// Each half lies along its own X, with its legs toward its own −Y.
fn spawn_cat(mut commands: Commands) {
    let [front, back] = [(1.0, common::GOLD), (-1.0, common::SAND)].map(|(side, color)| {
        let along = Transform::from_rotation(Quat::from_rotation_z(FRAC_PI_2));
        let leg = |z| {
            (
                Shape::from(Capsule3d::new(0.016, 0.1)),
                Mass(0.03),
                Transform::from_xyz(0.04 * side, -0.1, z),
                Paint(color),
            )
        };
        let end: (Shape, _) = match side > 0.0 {
            true => (Sphere::new(0.05).into(), Transform::from_xyz(0.14, 0.035, 0.0)),
            false => {
                (Capsule3d::new(0.012, 0.14).into(), along.with_translation(vec3(-0.19, 0.03, 0.0)))
            }
        };
        let upside_down =
            Transform::from_xyz(0.09 * side, HEIGHT, 0.0).with_rotation(Quat::from_rotation_x(PI));
        let trunk = (Shape::from(Capsule3d::new(0.06, 0.12)), Mass(2.0), along, Paint(color));
        commands
            .spawn((
                RigidBody,
                Collider,
                upside_down,
                Visibility::default(),
                children![trunk, leg(0.04), leg(-0.04), (end, Mass(0.05), Paint(color))],
            ))
            .id()
    });
    let joint = SphericalJoint::new(front, back)
        .at(Vec3::X * -0.09)
        .with_axis(Dir3::X)
        .with_motor(Motor::angle(0.0, 60.0));
    commands.spawn((joint, Spine::default()));
}

/// The halves never twist against each other. Each round of the bend rolls both a little the other way.
fn right_itself(
    spine: Single<(Entity, &mut SphericalJoint, &mut Spine)>,
    poses: Query<&Transform>,
    controls: Res<Controls>,
    time: Res<Time>,
    mut commands: Commands,
) -> Result {
    let ((entity, mut joint, mut spine), dt) = (spine.into_inner(), time.delta_secs());
    let [front, back] = poses.get_many([joint.first, joint.second])?;
    // The roll that it would have if it straightened now, from 0 on its feet to 2π.
    let straight = front.rotation.slerp(back.rotation, 0.5) * Vec3::Y;
    let roll = straight.z.atan2(straight.y).rem_euclid(TAU);
    let left = if controls.has_reflex && roll < PI + 0.5 { roll } else { 0.0 };
    let wanted = if left > 0.04 && spine.age < 0.6 { BEND } else { 0.0 };
    spine.bend += (wanted - spine.bend).clamp(-25.0 * dt, 25.0 * dt);
    spine.direction += TAU * ROUNDS_PER_SECOND * (2.0 * left).min(1.0) * dt;
    spine.age += dt;
    joint.target =
        Quat::from_axis_angle(Quat::from_rotation_x(spine.direction) * Vec3::Z, spine.bend);
    if spine.age > 1.2 {
        for entity in [entity, joint.first, joint.second] {
            commands.entity(entity).insert(Expired);
        }
    }
    Ok(())
}

fn record(
    spine: Single<(&SphericalJoint, &Spine)>,
    halves: Query<(&Transform, &AngularMomentum, &LinearVelocity, &ComputedMass)>,
    mut controls: ResMut<Controls>,
) -> Result {
    let halves = halves.get_many([spine.0.first, spine.0.second])?;
    let [a, b] =
        halves.map(|(pose, _, velocity, mass)| (*pose * mass.center(), velocity.0, mass.mass()));
    let (center, drift) = (a.0.lerp(b.0, b.2 / (a.2 + b.2)), a.1.lerp(b.1, b.2 / (a.2 + b.2)));
    let [front, back] = [(a, halves[0].1), (b, halves[1].1)]
        .map(|((at, velocity, mass), own)| own.0 + (at - center).cross(velocity - drift) * mass);
    controls.total = front + back;
    controls.momenta.record(f64::from(spine.1.age) * 10.0, [front.y, back.y, front.y + back.y]);
    Ok(())
}

fn follow(halves: Query<&Transform, With<RigidBody>>, mut orbit: Single<&mut Orbit>) {
    orbit.focus = halves.iter().map(|pose| pose.translation / 2.0).sum::<Vec3>() - Vec3::X * 0.25;
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    mut time: ResMut<Time<Virtual>>,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Falling cat", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("It is let go on its back with no spin. One motor in its spine turns it over, and its total L stays zero until it lands.");
        ui.add(widgets::slider(&mut controls.speed, 0.02..=1.0).logarithmic(true).text("speed"));
        ui.checkbox(&mut controls.has_reflex, "Righting reflex");
        widgets::readouts(ui, "total", &[("Total L", controls.total.as_ref())]);
        let [red, _, blue] = widgets::AXIS_COLORS;
        let lines = [("front", red), ("back", blue), ("total", egui::Color32::WHITE)];
        controls.momenta.plot(ui, "L about Y, by 0.1 s", 190.0, -0.2..=0.2, lines);
    });
    time.set_relative_speed(controls.speed);
    Ok(())
}
