//! Turning a body to a goal with torque alone.

use bevy::{
    ecs::entity::MapEntities,
    math::{DQuat, DVec3},
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
};

use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative_or_infinite, usable_rotation},
        loading::require_fields,
        state::BodyState,
    },
    math::{
        geometry::pose::unit,
        motion::{
            rigid::ExternalForces,
            steering::{AttitudeController, AttitudeError},
        },
        rotation::freedom::RotationFreedom,
    },
};

/// Turns a body to a goal with torque alone, the short way and in close to the least time.
///
/// It uses the real inertia of the body and of all that is welded to it, so there are no gains to tune. It follows a goal that moves, and
/// it leans against gravity and held torques. On a [`Hinge`](crate::Hinge) or a
/// [`Planar`](crate::Planar) body it gets as close as the one axis and its limits allow.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let enemy = world.spawn(Transform::default()).id();
/// let ship = InverseInertiaLocal::cuboid(900.0, Vec3::new(2.0, 1.0, 4.0));
/// world.spawn((ship, Steering::track(Dir3::NEG_Z, enemy, 1000.0).with_max_speed(1.5)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(SteeringMemory)]
#[non_exhaustive]
pub struct Steering {
    /// Rest, by default.
    #[entities]
    pub goal: SteeringGoal,
    /// The most torque to use, in N·m. No limit by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub max_torque: f32,
    /// The fastest to turn, in rad/s. No limit by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub max_speed: f32,
}

/// What [`Steering`] turns a body to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, MapEntities)]
#[reflect(Clone, Debug, Default, PartialEq, DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum SteeringGoal {
    /// To stop turning, in any orientation.
    #[default]
    Rest,
    /// A world rotation.
    Rotation(Quat),
    /// To point an axis along a direction. Any roll about it is stopped.
    Direction {
        /// The axis of the body to point.
        local_axis: Dir3,
        /// In world space.
        direction: Dir3,
    },
    /// To point an axis at an entity, from the body's centre of mass or its mount. If the entity is
    /// gone, the body comes to rest.
    Entity {
        /// The axis of the body to point.
        local_axis: Dir3,
        /// Its `Transform` gives the place.
        #[entities]
        target: Entity,
    },
}

require_fields!(SteeringGoal);

impl Steering {
    /// Turns to the world `rotation`, with up to `max_torque` N·m.
    #[must_use]
    pub const fn turn_to(rotation: Quat, max_torque: f32) -> Self {
        Self::new(SteeringGoal::Rotation(rotation), max_torque)
    }

    /// Points `local_axis` along the world `direction`, with up to `max_torque` N·m.
    #[must_use]
    pub const fn point(local_axis: Dir3, direction: Dir3, max_torque: f32) -> Self {
        Self::new(SteeringGoal::Direction { local_axis, direction }, max_torque)
    }

    /// Points `local_axis` at `target`, with up to `max_torque` N·m.
    #[must_use]
    pub const fn track(local_axis: Dir3, target: Entity, max_torque: f32) -> Self {
        Self::new(SteeringGoal::Entity { local_axis, target }, max_torque)
    }

    /// Brings a tumble to rest, with up to `max_torque` N·m.
    #[must_use]
    pub const fn stop(max_torque: f32) -> Self {
        Self::new(SteeringGoal::Rest, max_torque)
    }

    /// With the given [`max_speed`](Self::max_speed).
    #[must_use]
    pub const fn with_max_speed(self, max_speed: f32) -> Self {
        Self { max_speed, ..self }
    }

    const fn new(goal: SteeringGoal, max_torque: f32) -> Self {
        Self { goal, max_torque, max_speed: f32::INFINITY }
    }

    pub(super) fn target(&self) -> Option<Entity> {
        if let SteeringGoal::Entity { target, .. } = self.goal { Some(target) } else { None }
    }

    /// The memory after this tick, which holds the torque for it.
    pub(super) fn steer(
        &self,
        old: SteeringMemory,
        body: &BodyState,
        forces: &ExternalForces,
        &SteeringContext { target, welded }: &SteeringContext,
        dt: f64,
    ) -> Result<SteeringMemory, Fault> {
        non_negative_or_infinite(self.max_torque, Input::Steering)?;
        non_negative_or_infinite(self.max_speed, Input::Steering)?;
        let (mut rigid, parent) = (body.rigid, body.parent.rotation);
        if let Some(freedom) = welded {
            rigid.spin.momentum = freedom.momentum(rigid.spin.rotation, rigid.angular_velocity());
            rigid.freedom = freedom;
        }
        let mut memory = SteeringMemory::default();
        let mut point = |local_axis: Dir3, to: Option<DVec3>| {
            let from = rigid.spin.rotation * normalized(local_axis)?;
            memory.direction = to.map(|to| parent.conjugate() * to);
            Ok::<_, Fault>(to.map(|to| AttitudeError::Point { from, to }))
        };
        let aim = match self.goal {
            SteeringGoal::Rest => None,
            SteeringGoal::Direction { local_axis, direction } => {
                point(local_axis, Some(normalized(direction)?))?
            }
            SteeringGoal::Entity { local_axis, .. } => point(
                local_axis,
                target.and_then(|target| (target - rigid.position).try_normalize()),
            )?,
            SteeringGoal::Rotation(rotation) => {
                usable_rotation(rotation, Input::Steering)?;
                let rotation = unit(rotation.as_dquat());
                memory.rotation = Some(parent.conjugate() * rotation);
                Some(AttitudeError::Turn(rotation * rigid.spin.rotation.conjugate()))
            }
        };

        // A goal that jumps seems very fast for one tick, so the slower of two ticks is believed.
        let turned = memory
            .rotation
            .zip(old.rotation)
            .map(|(now, then)| AttitudeError::Turn(now * then.conjugate()));
        let swept =
            memory.direction.zip(old.direction).map(|(to, from)| AttitudeError::Point { from, to });
        let velocity = turned.or(swept).map_or(DVec3::ZERO, |step| step.error(DVec3::ZERO) / dt);
        memory.velocity = if velocity.is_finite() { velocity } else { DVec3::ZERO };
        let goal_velocity = match memory.velocity.dot(old.velocity) {
            agreement if agreement > memory.velocity.length_squared() => memory.velocity,
            agreement if agreement > 0.0 => {
                memory.velocity * (agreement / memory.velocity.length_squared())
            }
            _ => DVec3::ZERO,
        };

        let controller = AttitudeController {
            aim,
            goal_velocity: parent * goal_velocity,
            max_torque: self.max_torque.into(),
            max_speed: self.max_speed.into(),
            limits: body.drive.map_or([f64::NEG_INFINITY, f64::INFINITY], |drive| drive.limits),
        };
        memory.torque = controller.torque(&rigid, forces, dt);
        if memory.torque().is_finite() { Ok(memory) } else { Err(Fault::Overflow) }
    }
}

/// What a body's [`Steering`] needs to know of other entities.
pub(crate) struct SteeringContext {
    /// The world position of its goal, if that is an entity.
    pub target: Option<DVec3>,
    /// How it turns together with what is welded to it.
    pub welded: Option<RotationFreedom>,
}

impl Default for Steering {
    fn default() -> Self {
        Self::stop(f32::INFINITY)
    }
}

/// A `Dir3` from a scene file may have any length.
fn normalized(direction: Dir3) -> Result<DVec3, Fault> {
    finite(*direction, Input::Steering)?;
    direction.as_dvec3().try_normalize().ok_or(Fault::ZeroLength(Input::Steering))
}

/// What [`Steering`] did on the last tick, and what it saw of its goal. A snapshot must include it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct SteeringMemory {
    /// The goal and its angular velocity, in the parent's axes.
    rotation: Option<DQuat>,
    direction: Option<DVec3>,
    velocity: DVec3,
    pub(super) torque: DVec3,
}

impl SteeringMemory {
    /// The world torque that it applied, in N·m.
    #[must_use]
    pub fn torque(&self) -> Vec3 {
        self.torque.as_vec3()
    }
}
