//! Carrying a body with a limited force.

use bevy::{
    ecs::entity::MapEntities,
    math::{DMat3, DVec3},
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
};

use super::param::Forces;
use crate::{
    body::{dormant::Dormant, loading::require_fields, state::BodyState},
    math::{
        fingerprint::fingerprint,
        geometry::tensor::{cross_matrix, mapped, trace},
    },
};

/// It aims to close the gap in so many ticks. In fewer it would overshoot.
const CLOSING_TICKS: f64 = 3.0;

/// It plans to stop with this share of its force. The rest is for the body's weight.
const BRAKING: f64 = 0.4;

/// It does not pull in a direction in which the body gives way by less than this share of the most.
const STIFF: f64 = 1e-3;

/// Pulls a point of this body to where its `holder` is, with a limited force: a hand, a gravity gun, or the mouse.
///
/// It is a force, so walls stop the body, and what is too heavy drags behind. Any dynamic body that the holder belongs to gets the opposite force.
/// Remove it to let go, and the body keeps its velocity. It leaves the body free to swing: add [`AngularDamping`](crate::AngularDamping), or
/// [`Steering`](crate::Steering) to hold its attitude.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let (camera, barrel) = (world.spawn(Transform::IDENTITY).id(), world.spawn((RigidBody, Shape::default())).id());
/// let hand = world.spawn((Transform::from_xyz(0.0, 0.0, -2.0), ChildOf(camera))).id();
/// world.entity_mut(barrel).insert(Grab::new(hand, 800.0));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, PartialEq, DeserializeWithRegistry)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Grab {
    /// Any entity with a `Transform`. While there is none, nothing pulls.
    #[entities]
    pub holder: Entity,
    /// The point that is held, from the body's origin and in its axes.
    pub point: Vec3,
    /// In N.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub max_force: f32,
}

require_fields!(Grab);

impl Grab {
    /// It holds the body by its origin.
    #[must_use]
    pub const fn new(holder: Entity, max_force: f32) -> Self {
        Self { holder, point: Vec3::ZERO, max_force }
    }

    /// With the given [`point`](Self::point).
    #[must_use]
    pub const fn at(self, point: Vec3) -> Self {
        Self { point, ..self }
    }
}

/// Queues the force of each grab, and its opposite.
pub(crate) fn pull_grabbed(
    grabs: Query<(Entity, &Grab), Without<Dormant>>,
    mut forces: Forces,
    time: Res<Time>,
) {
    let (dt, mut pulls) = (time.delta_secs_f64(), Vec::new());
    for (entity, grab) in grabs.iter().filter(|_| dt > 0.0) {
        forces.reader.clear_pose_cache();
        let Some(goal) = forces.reader.pose(grab.holder).map(|pose| pose.affine.translation) else {
            continue;
        };
        let holder = forces.get_mut(grab.holder).ok().and_then(|it| Some((it.entity, it.state()?)));
        let Ok(body) = forces.get_mut(entity) else { continue };
        let is_sound = body.accepts(grab.point.is_finite() && !grab.max_force.is_nan());
        let Some(state) = body.state().filter(|_| is_sound) else { continue };

        // It is all taken halfway through the tick. From its start, the pull would lag a body that swings, and whirl it round.
        let holder = holder.filter(|&(holder, _)| holder != body.entity);
        let goal =
            goal + holder.map_or(DVec3::ZERO, |(_, it)| it.rigid.velocity_at(goal) * (dt / 2.0));
        let (state, holder) =
            (state.midway(dt), holder.map(|(entity, it)| (entity, it.midway(dt))));
        let point = state.world_center() + body.lever_in(&state, grab.point);
        let force = pull(
            &state,
            holder.as_ref().map(|it| &it.1),
            [point, goal],
            grab.max_force.max(0.0).into(),
            dt,
        );
        pulls.push((body.entity, force, point - state.world_center()));
        pulls.extend(holder.map(|(entity, it)| (entity, -force, point - it.world_center())));
    }
    // Their sum on one holder must not depend on the order of the entities.
    pulls.sort_by_cached_key(|&(_, force, _)| fingerprint(force.to_array()));
    for (entity, force, lever) in pulls {
        if let Ok(mut body) = forces.get_mut(entity) {
            body.apply_force(force.as_vec3());
            body.apply_torque(lever.cross(force).as_vec3());
        }
    }
}

/// The force at a `point` of the `body` that takes that toward the `goal`, in a tick of `dt`.
fn pull(
    body: &BodyState,
    holder: Option<&BodyState>,
    [point, goal]: [DVec3; 2],
    max_force: f64,
    dt: f64,
) -> DVec3 {
    let mobility_of = |it: &BodyState| {
        DMat3::from_diagonal(it.rigid.inverse_mass)
            + mapped(it.inverse_inertia(), cross_matrix(point - it.rigid.position))
    };
    let mobility = mobility_of(body) + holder.map_or(DMat3::ZERO, mobility_of);
    let (way, distance) = (goal - point).normalize_and_length();
    // A body that is held off-centre soon swings into line, and then all its mass has to be stopped.
    let least_mobility = Some(body.rigid.inverse_mass.max_element()).filter(|&it| it > 0.0);
    let braking = BRAKING * max_force * least_mobility.unwrap_or(trace(mobility));
    let speed = (distance / (CLOSING_TICKS * dt)).min((2.0 * braking * distance).sqrt());
    let change = way * speed + holder.map_or(DVec3::ZERO, |it| it.rigid.velocity_at(goal))
        - body.rigid.velocity_at(point);

    // The damped least-squares inverse, since a mount or a lock leaves it singular.
    let size = trace(mobility);
    if size <= 0.0 {
        return DVec3::ZERO;
    }
    let scaled = mobility / size;
    let inverse = scaled * (scaled * scaled + DMat3::IDENTITY * (STIFF * STIFF)).inverse();
    (inverse * change / (size * dt)).clamp_length_max(max_force)
}
