//! Moving the proxies of bodies in free flight, without preparing them.
//!
//! Most such bodies are near nothing. A quick estimate from their components is enough to show that, and
//! then only the SIMD step reads them. The estimate covers the true trajectory, and any body that it brings
//! near another is prepared, so no result depends on which bodies were estimated.

use bevy::{
    ecs::query::QueryData,
    math::{DQuat, DVec3},
    prelude::*,
    tasks::ComputeTaskPool,
    utils::Parallel,
};

use super::context::DynamicsContext;
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, InverseInertiaWorld, LinearVelocity,
        Sleeping, SpinStamp, Static, fluid_push::FluidPush, scalar_step::is_marked_for_scalar_step,
    },
    collision::{
        SleepingDisabled,
        body::{Activity, Body},
        broad_phase::ProxyId,
        colliders::Colliders,
        trajectory::{MAX_TURN, Trajectory},
        volume::Sweep,
    },
    forces::{
        Force, Gravity, GravityScale, LocalForce, LocalTorque, Torque, attractors::Attractors,
    },
    mass::{RigidBody, parts::PackedMass},
    math::{geometry::pose::unit, motion::velocity::ParentVelocity, sort::CompactSort},
};

/// The share by which an estimate is widened, for the rounding of the `f32` values that it is made from.
const ROUNDING: f64 = 1e-5;

/// With its tide, an attractor gives at most so many times its field, and in rad/s², so many times its gradient.
const MAX_PULL: f64 = 4.0;
const MAX_TIDE: f64 = 3.0;

/// Enough bodies to be worth waking a thread for.
const WORTH_THREADS: usize = 2048;

#[derive(QueryData)]
pub(crate) struct FlyingBody {
    entity: Entity,
    transform: &'static Transform,
    stamp: &'static SpinStamp,
    momentum: &'static AngularMomentum,
    angular_velocity: &'static AngularVelocity,
    inertia: &'static InverseInertiaLocal,
    inverse_tensor: Ref<'static, InverseInertiaWorld>,
    linear: Option<(&'static LinearVelocity, &'static PackedMass, &'static RigidBody)>,
    gravity_scale: Option<&'static GravityScale>,
    force: Option<&'static Force>,
    local_force: Option<&'static LocalForce>,
    torque: Option<&'static Torque>,
    local_torque: Option<&'static LocalTorque>,
    fluid_push: Option<&'static FluidPush>,
    has_parent: Has<ChildOf>,
    is_sleeping_disabled: Has<SleepingDisabled>,
}

impl FlyingBodyItem<'_, '_> {
    /// Whether it may be motionless, and so on its way to sleep.
    fn may_be_still(&self) -> bool {
        !self.is_sleeping_disabled
            && (self.momentum.0 == Vec3::ZERO || self.angular_velocity.0 == Vec3::ZERO)
            && self.linear.is_none_or(|(velocity, ..)| velocity.0 == Vec3::ZERO)
    }

    fn local_pose(&self) -> (DVec3, DQuat) {
        (self.stamp.precise(self.transform.translation), unit(self.transform.rotation.as_dquat()))
    }

    /// `origin` and `rotation` are its world pose.
    fn estimate(
        &self,
        (origin, rotation): (DVec3, DQuat),
        (gravity, attractors): (Vec3, &Attractors),
        dt: f64,
    ) -> Trajectory {
        let length = |vector: Option<Vec3>| vector.map_or(0.0, |it| it.as_dvec3().length());
        let torque = length(self.torque.map(|it| it.0))
            + length(self.local_torque.map(|it| it.0))
            + length(self.fluid_push.map(|it| it.torque));
        // Either L or a written ω may be the one that counts.
        let inverse_moment = f64::from(self.inertia.inverse_moments().max_element());
        let from_momentum = inverse_moment * length(Some(self.momentum.0));
        let spin =
            from_momentum.max(length(Some(self.angular_velocity.0))) + inverse_moment * torque * dt;
        let mut estimate = Trajectory {
            turn: (spin * dt * (1.0 + ROUNDING)).min(MAX_TURN),
            uncertainty: f64::from(f32::EPSILON) * ROUNDING * origin.abs().max_element(),
            ..Trajectory::at_rest(origin, rotation)
        };
        if let Some((velocity, mass, _)) = self.linear {
            let force = length(self.force.map(|it| it.0))
                + length(self.local_force.map(|it| it.0))
                + length(self.fluid_push.map(|it| it.force));
            estimate.local_pivot = mass.center.as_dvec3();
            estimate.velocity = velocity.as_dvec3();
            estimate.acceleration =
                (gravity * self.gravity_scale.map_or(1.0, |it| it.0)).as_dvec3();
            estimate.uncertainty += force / f64::from(mass.mass) * dt * dt * (1.0 + ROUNDING)
                + ROUNDING * estimate.local_pivot.abs().element_sum();
            let midway = origin + rotation * estimate.local_pivot + estimate.velocity * (dt / 2.0);
            let scale = self.gravity_scale.map_or(1.0, |it| f64::from(it.0).abs()) * dt * dt;
            for attractor in attractors.others(self.entity) {
                estimate.uncertainty += MAX_PULL * attractor.field(midway).length() * scale;
                estimate.turn += MAX_TIDE * attractor.gradient(midway).abs() * scale;
            }
            estimate.turn = estimate.turn.min(MAX_TURN);
        }
        estimate
    }
}

/// What one thread has found of the bodies in free flight.
#[derive(Default)]
pub(crate) struct Flights {
    /// The new sweeps of the proxies that are still within their fat ones.
    contained: Vec<(ProxyId, Sweep)>,
    /// The bodies that need more than that.
    others: Vec<Entity>,
}

/// Places every awake body that has not been prepared, and prepares those that no estimate will do for.
///
/// Most only need a new sweep, and that is worked out over the compute pool.
pub(crate) fn place_flying_bodies(
    flying: Query<FlyingBody, (With<Colliders>, Without<Static>, Without<Sleeping>)>,
    (gravity, attractors): (Option<Res<Gravity>>, Res<Attractors>),
    mut flights: Local<Parallel<Flights>>,
    mut context: DynamicsContext,
) {
    context.clear_caches();
    let (gravity, dt) = (gravity.map_or(Vec3::ZERO, |gravity| gravity.0), context.dt());
    let since_step = context.preparer.reader.stage_ticks.since_step();
    let estimate = |body: &FlyingBodyItem, world_body: &Body, pose: Option<(DVec3, DQuat)>| {
        // A marked body has been edited or pushed in ways that its components may not show.
        let is_marked = is_marked_for_scalar_step(body.inverse_tensor.last_changed(), since_step);
        pose.filter(|_| {
            world_body.activity == Activity::Dynamic && !is_marked && !body.may_be_still()
        })
        .map(|pose| body.estimate(pose, (gravity, &attractors), dt))
        .filter(|estimate| estimate.is_in_range(dt) && estimate.rotation.is_finite())
    };

    let world = &*context.world;
    let classify = |found: &mut Flights, body: FlyingBodyItem| {
        let Some(id) = world.id(body.entity).filter(|&id| world.body(id).prepared_index.is_none())
        else {
            return;
        };
        let estimate =
            estimate(&body, world.body(id), (!body.has_parent).then(|| body.local_pose()));
        let mut sweep_within_fat = |proxy: ProxyId, estimate: &Trajectory| {
            let sweep = world.broad_phase[proxy].shape.sweep(estimate, dt);
            let serves = world.broad_phase.fat_serves(proxy, &sweep, estimate);
            found.contained.extend(serves.then_some((proxy, sweep)));
            serves
        };
        let proxies = &world.body(id).proxies;
        if !estimate.is_some_and(|it| proxies.iter().all(|&proxy| sweep_within_fat(proxy, &it))) {
            found.others.push(body.entity);
        }
    };
    if flying.iter().len() < WORTH_THREADS || ComputeTaskPool::try_get().is_none() {
        let found = &mut *flights.borrow_local_mut();
        flying.iter().for_each(|body| classify(found, body));
    } else {
        flying
            .par_iter()
            .for_each_init(|| flights.borrow_local_mut(), |found, body| classify(found, body));
    }

    let mut others = Vec::new();
    for found in flights.iter_mut() {
        found
            .contained
            .drain(..)
            .for_each(|(proxy, sweep)| context.world.broad_phase.set_sweep(proxy, sweep));
        others.append(&mut found.others);
    }
    others.compact_sort_by_key(|entity| entity.index());
    for entity in others {
        let (Ok(body), Some(id)) = (flying.get(entity), context.world.id(entity)) else {
            continue;
        };
        let pose = world_pose(&body, &mut context);
        match estimate(&body, context.world.body(id), pose) {
            Some(estimate) => context.world.place_by_estimate(id, &estimate, dt),
            None => context.prepare_for_contacts(id),
        }
    }
}

/// The body's world origin and rotation. `None` if an ancestor is moving or has no pose.
fn world_pose(body: &FlyingBodyItem, context: &mut DynamicsContext) -> Option<(DVec3, DQuat)> {
    let (origin, rotation) = body.local_pose();
    if !body.has_parent {
        return Some((origin, rotation));
    }
    let reader = &mut context.preparer.reader;
    let carried = context.parent_velocities.velocity_of_ancestors(body.entity, DVec3::ZERO, reader);
    let parent =
        reader.parent_pose(body.entity).ok().filter(|_| carried == ParentVelocity::default())?;
    Some((parent.affine.transform_point3(origin), parent.child_rotation(rotation)))
}
