//! Arrows for what a body is doing.

use core::f32::consts::TAU;
use std::collections::VecDeque;

use bevy::{ecs::query::QueryData, prelude::*};

use super::gizmo_config::TumbleGizmos;
use crate::{
    math::geometry::pose::Pose, mounts::read::BodyReader, prelude::*, step::clock::LastTick,
};

/// Draws each body's angular momentum, angular velocity, torque, principal axes, centre of mass,
/// inertia box and mount, and every collider, contact, query, joint and fluid.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// App::new().add_plugins((DefaultPlugins, TumblePlugin::default(), TumbleGizmosPlugin));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TumbleGizmosPlugin;

impl Plugin for TumbleGizmosPlugin {
    fn build(&self, app: &mut App) {
        let line = GizmoLineConfig { width: 3.0, ..default() };
        app.register_type::<TumbleGizmos>()
            .insert_gizmo_config(TumbleGizmos::default(), GizmoConfig { line, ..default() })
            .add_systems(FixedLast, extend_trails)
            .add_systems(PostUpdate, draw_bodies.after(TransformSystems::Propagate));
        #[cfg(feature = "contacts")]
        app.add_plugins(super::collision_gizmos::plugin);
        #[cfg(feature = "fluids")]
        app.add_plugins(super::fluid_gizmos::plugin);
        #[cfg(feature = "joints")]
        app.add_systems(
            PostUpdate,
            super::joint_gizmos::draw_joints.after(TransformSystems::Propagate),
        );
    }
}

/// Past tips of the ω arrow: an age in seconds, and an offset from the centre in radii.
#[derive(Component, Default)]
struct Trail(VecDeque<(f32, Vec3)>);

/// Bounds the memory of a trail, whatever its length and the tick rate.
const MAX_TRAIL_POINTS: usize = 4096;

/// The longest that the ω arrow gets, in radii.
const VELOCITY_LENGTH: f32 = 1.5;

#[derive(QueryData)]
struct Drawn {
    entity: Entity,
    inertia: &'static InverseInertiaLocal,
    momentum: &'static AngularMomentum,
    velocity: &'static AngularVelocity,
    torque: Option<&'static Torque>,
    local_torque: Option<&'static LocalTorque>,
    mass: Option<&'static ComputedMass>,
    pivot: Option<&'static Pivot>,
    hinge: Option<(&'static Hinge, &'static HingeAngle)>,
    steering: Option<&'static SteeringMemory>,
    style: Option<&'static BodyGizmos>,
    trail: Option<&'static Trail>,
}

fn draw_bodies(
    bodies: Query<Drawn, Without<Fault>>,
    mut reader: BodyReader,
    mut gizmos: Gizmos<TumbleGizmos>,
) {
    if !gizmos.config.enabled {
        return;
    }
    reader.clear_pose_cache();
    let colors = gizmos.config_ext;
    for body in &bodies {
        let mass = body.mass.filter(|mass| mass.mass() > 0.0);
        let sides = mass.map(|mass| {
            let moments = body.inertia.moments();
            ((moments.element_sum() - 2.0 * moments) * 6.0 / mass.mass())
                .max(Vec3::ZERO)
                .map(f32::sqrt)
        });
        let radius = match &body.style {
            Some(style) => style.radius,
            None if colors.all_bodies => {
                sides.map(|sides| 0.7 * sides.max_element()).filter(|&it| it > 0.0).unwrap_or(1.0)
            }
            None => continue,
        };
        let Some(pose) = reader.pose(body.entity) else { continue };
        let rotation = pose.rotation.as_quat();
        let center = pose.affine.translation.as_vec3()
            + rotation * mass.map_or(Vec3::ZERO, |mass| mass.center());
        if let Some(color) = colors.center.filter(|_| mass.is_some()) {
            gizmos.sphere(Isometry3d::new(center, rotation), 0.04 * radius, color).resolution(12);
        }
        if let Some((sides, color)) = sides.zip(colors.inertia_box) {
            gizmos.cube(
                Transform {
                    translation: center,
                    rotation: rotation * body.inertia.frame().normalize(),
                    scale: sides,
                },
                color,
            );
        }
        if let Some(color) = colors.mount {
            draw_mount(&mut gizmos, &body, &pose, center, radius, color);
        }

        for (axis, color) in Vec3::AXES.into_iter().zip(colors.axes.into_iter().flatten()) {
            let half_axis = rotation * body.inertia.frame().normalize() * axis * radius;
            gizmos.line(center - half_axis, center + half_axis, color);
        }

        // Each quantity is drawn as the spin that it stands for, so the arrows suit a body of any mass.
        let inverse_moment = body.inertia.inverse_moments().element_sum() / 3.0;
        let torque = body.steering.map_or(Vec3::ZERO, SteeringMemory::torque)
            + body.torque.map_or(Vec3::ZERO, |torque| torque.0)
            + rotation * body.local_torque.map_or(Vec3::ZERO, |torque| torque.0);
        for (tip, color) in [
            (arrow(body.momentum.0 * inverse_moment, 1.7 * radius), colors.momentum),
            (arrow(body.velocity.0, VELOCITY_LENGTH * radius), colors.velocity),
            (arrow(torque * inverse_moment, 1.6 * radius), colors.torque),
        ] {
            if let Some(color) = color.filter(|_| tip != Vec3::ZERO) {
                gizmos.arrow(center, center + tip, color).with_tip_length(0.08 * tip.length());
            }
        }

        if let (Some((style, trail)), Some(color)) = (body.style.zip(body.trail), colors.velocity) {
            let faded = |age: f32| color.with_alpha(1.0 - age / style.trail_seconds);
            gizmos.linestrip_gradient(
                trail.0.iter().map(|&(age, tip)| (center + tip * radius, faded(age))),
            );
        }
    }
}

fn draw_mount(
    gizmos: &mut Gizmos<TumbleGizmos>,
    body: &DrawnItem,
    pose: &Pose,
    center: Vec3,
    radius: f32,
    color: Color,
) {
    let Some(point) = body.hinge.map(|(hinge, _)| hinge.point).or(body.pivot.map(|pivot| pivot.0))
    else {
        return;
    };
    let pin = if body.mass.is_some() {
        pose.affine.transform_point3(point.as_dvec3()).as_vec3()
    } else {
        center
    };
    gizmos.sphere(pin, 0.05 * radius, color).resolution(12);
    let Some((hinge, angle)) = body.hinge else { return gizmos.line(pin, center, color) };
    let axis =
        (pose.affine.matrix3 * hinge.axis.as_dvec3() * pose.scale.signum().element_product())
            .as_vec3()
            .normalize_or(Vec3::Y);
    gizmos.line(pin - axis * radius, pin + axis * radius, color);
    if let Some((low, high)) = hinge.limits.filter(|(low, high)| (high - low).abs() < TAU) {
        // The spoke must turn with the body, also when the centre is on the axis.
        let marked =
            (pose.affine.matrix3 * hinge.axis.any_orthogonal_vector().as_dvec3()).as_vec3();
        let arm = (center - pin).reject_from_normalized(axis);
        let arm =
            if arm.length() > 0.01 * radius { arm } else { marked.reject_from_normalized(axis) };
        let spoke = arm.normalize_or_zero() * 0.5 * radius;
        let at = |step: u8| {
            pin + Quat::from_axis_angle(axis, low.lerp(high, f32::from(step) / 24.0) - angle.0)
                * spoke
        };
        gizmos.lineloop([pin].into_iter().chain((0..=24).map(at)), color);
    }
}

/// Runs once a tick, so that a trail is as smooth at a low frame rate as at a high one.
fn extend_trails(
    mut bodies: Query<(Ref<BodyGizmos>, &AngularVelocity, &mut Trail)>,
    new: Query<Entity, (With<BodyGizmos>, Without<Trail>)>,
    (time, tick): (Res<Time>, Res<LastTick>),
    mut commands: Commands,
) {
    new.iter().for_each(|body| _ = commands.entity(body).try_insert(Trail::default()));
    let dt = time.delta_secs() * tick.speed as f32;
    for (style, velocity, mut trail) in &mut bodies {
        trail.0.retain_mut(|(age, _)| {
            *age += dt;
            *age < style.trail_seconds && !style.is_changed()
        });
        if dt == 0.0 {
            continue;
        }
        if trail.0.len() == MAX_TRAIL_POINTS {
            trail.0.pop_front();
        }
        if style.trail_seconds > 0.0 && velocity.0 != Vec3::ZERO {
            trail.0.push_back((0.0, arrow(velocity.0, VELOCITY_LENGTH)));
        }
    }
}

/// An arrow along `spin` (rad/s) that nears `longest` as it grows: 71% of it at 1 rad/s.
fn arrow(spin: Vec3, longest: f32) -> Vec3 {
    let (direction, speed) = spin.normalize_and_length();
    direction * longest * (speed / (speed + 1.0)).sqrt()
}
