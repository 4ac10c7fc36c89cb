//! A game's own forces that depend on velocity.

use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};

use super::body_forces::BodyForces;
use crate::math::{
    geometry::tensor::{cross_matrix, mapped, trace},
    simd::decay::lateness,
};

/// Newton's method takes up to so many steps, until one changes the velocity by less than this share.
const MAX_STEPS: usize = 24;
const TOLERANCE: f64 = 1e-5;

/// The share of the velocity by which it is nudged, to find how the force changes. The force is only an `f32`.
const NUDGE: f64 = 1e-3;

/// Past this θ a tick is split in substeps that grow from this share of it.
const GENTLE: f64 = 0.52;
const FIRST_SUBSTEP: f64 = 1.0 / 1024.0;

impl BodyForces<'_> {
    /// Pushes with a force that depends on velocity, such as drag or a damper. `force` is given that of the centre of mass, several times.
    ///
    /// Call it on every tick, between the two [`TumbleStage`](crate::TumbleStage)s, where a new body already has its mass. It finds the force at the
    /// velocity that this force will leave the body with, so one that only resists never turns the body back, however strong it is.
    /// [`apply_force`](Self::apply_force) with the present velocity would. It knows nothing of the other forces of the tick, so a body that falls
    /// against it goes faster by up to a tick of free fall.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tumble::prelude::*;
    /// fn drag(mut forces: Forces, shuttlecock: Single<Entity, With<RigidBody>>) -> Result {
    ///     forces.get_mut(*shuttlecock)?.apply_drag(|velocity| -0.001 * velocity.length() * velocity);
    ///     Ok(())
    /// }
    ///
    /// App::new().add_systems(FixedUpdate, drag.after(TumbleStage::Mass).before(TumbleStage::Step));
    /// ```
    pub fn apply_drag(&mut self, force: impl Fn(Vec3) -> Vec3) {
        self.drag_at(None, &force);
    }

    /// [`apply_drag`](Self::apply_drag) at a `local_point` of the body, whose world velocity `force` is given. The point is taken where it
    /// will be halfway through the tick, so a swing into the wind does not grow.
    pub fn apply_drag_at(&mut self, local_point: Vec3, force: impl Fn(Vec3) -> Vec3) {
        self.drag_at(Some(local_point), &force);
    }

    fn drag_at(&mut self, local_point: Option<Vec3>, force: &dyn Fn(Vec3) -> Vec3) {
        let (Some(state), dt) = (self.midway(), self.delta * self.clock_speed) else { return };
        let lever = local_point.map_or(DVec3::ZERO, |point| self.lever_in(&state, point));
        let point = state.world_center() + lever;
        let mobility = DMat3::from_diagonal(state.rigid.inverse_mass)
            + mapped(state.inverse_inertia(), cross_matrix(point - state.rigid.position));
        let force = |velocity: DVec3| force(velocity.as_vec3()).as_dvec3();
        let (mean_force, early) = follow(&force, state.rigid.velocity_at(point), mobility * dt);

        // A strong drag does most of its work early, which decides how far the body gets.
        let (impulse, rest) = (mean_force * (early * dt), mean_force * (1.0 - early));
        self.apply_force(rest.as_vec3());
        if mean_force.is_finite() {
            self.apply_torque(lever.cross(rest).as_vec3());
            self.apply_impulse(impulse.as_vec3());
            self.apply_angular_impulse(lever.cross(impulse).as_vec3());
        }
    }
}

/// Takes a point through a tick, in which its velocity changes from `start` by `response` times the `force`. Returns the mean force, and
/// the share of it that has to act at once for the point to get as far.
fn follow(force: &dyn Fn(DVec3) -> DVec3, start: DVec3, response: DMat3) -> (DVec3, f64) {
    let (whole, theta) = solve(force, start, response);
    if theta <= GENTLE {
        return (whole, 2.0 * theta - 1.0);
    }
    let (mut sum, mut mean, mut elapsed) = (DVec3::ZERO, DVec3::ZERO, 0.0);
    while elapsed < 1.0 {
        let share = f64::max(elapsed / 2.0, FIRST_SUBSTEP).min(1.0 - elapsed);
        let (found, theta) = solve(force, start + response * sum, response * share);
        mean += (sum + found * (share * theta)) * share;
        (sum, elapsed) = (sum + found * share, elapsed + share);
    }
    let lateness = mean.dot(sum) / sum.length_squared().max(f64::MIN_POSITIVE);
    (sum, (2.0 * lateness - 1.0).clamp(0.0, 1.0))
}

/// The θ-method, for one step of that. Returns the mean force, and θ.
fn solve(force: &dyn Fn(DVec3) -> DVec3, start: DVec3, response: DMat3) -> (DVec3, f64) {
    let (mut mean, mut found) = (start, (force(start), 0.5));
    let scale = start.length().max((response * found.0).length().min(1.0));
    if !scale.is_normal() {
        return found;
    }
    for _ in 0..MAX_STEPS {
        let (here, nudge) = (force(mean), NUDGE * mean.length().max(NUDGE * scale));
        let [x, y, z] = DVec3::AXES.map(|axis| (force(mean + axis * nudge) - here) / nudge);
        let slope = DMat3::from_cols(x, y, z);
        let theta = lateness((-trace(response * slope)).max(0.0));
        let miss = start + response * here * theta - mean;
        let step = (DMat3::IDENTITY - response * slope * theta).inverse_or_zero() * miss;
        (mean, found) = (mean + step, (here + slope * step, theta));
        if step.length() <= TOLERANCE * scale {
            break;
        }
    }
    found
}
