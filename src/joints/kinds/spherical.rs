//! A ball and socket.

use bevy::{ecs::entity::MapEntities, prelude::*};

use super::builders::{attachment_methods, drive_methods, torque_methods};
use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative, non_negative_or_infinite, usable_rotation},
    },
    joints::{
        outputs::JointForces,
        spec::{Attachment, Cone, JointKind, JointSpec},
        state::JointState,
    },
    math::geometry::pose::unit,
    mounts::{Hinge, Motor, Spring},
};

/// Holds a point of `second` to a point of `first`, and lets it turn in every way.
///
/// Turns count from their relative pose when it is first stepped. A *twist* is about `axis`, and a *swing* tilts that.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// # let [chest, arm] = [(); 2].map(|()| world.spawn_empty().id());
/// let shoulder = SphericalJoint::new(chest, arm)
///     .at(Vec3::new(0.2, 0.2, 0.0))
///     .with_axis(Dir3::X)
///     .with_swing_limit(1.5)
///     .with_twist_limits(-0.7, 0.7);
/// // It raises the arm with up to 40 N·m.
/// world.spawn(shoulder.with_motor(Motor::angle(0.0, 40.0)).toward(Quat::from_rotation_z(1.0)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(JointState, JointForces)]
#[non_exhaustive]
pub struct SphericalJoint {
    /// A body, a part of one, or anything [`Static`](crate::Static).
    #[entities]
    pub first: Entity,
    /// The same.
    #[entities]
    pub second: Entity,
    /// A local point of `first`, in metres, to which its scale applies. The origin by default.
    pub anchor: Vec3,
    /// A local point of `second`. By default it is where the first anchor is when the joint is first stepped.
    pub second_anchor: Option<Vec3>,
    /// A local direction of `first`: the middle of the swing, and the axis of the twist. Y by default.
    pub axis: Dir3,
    /// The greatest swing, in radians. None by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub swing_limit: Option<f32>,
    /// A local direction of `first` that swings count from. By default it is `axis`.
    pub swing_center: Option<Dir3>,
    /// Makes the limit an ellipse: a local direction of `first`, and the greatest swing toward it or away from it. `swing_limit`
    /// is then for swings across that. None by default.
    pub oval_swing: Option<(Dir3, f32)>,
    /// The least and the greatest twist, in radians between −π and π. Half a turn of swing leaves no twist to tell, so give
    /// it a swing limit too. None by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub twist_limits: Option<(f32, f32)>,
    /// The pose that the spring and the motor aim for, as a turn about the local axes of `first`. Their own angles are a twist
    /// on top of it. The identity by default.
    pub target: Quat,
    /// The torque of dry friction, in N·m. It also holds the joint still against that much. 0 by default.
    pub friction: f32,
    /// It is as stiff in every direction, and its frequency is for the slowest. None by default.
    pub spring: Option<Spring>,
    /// With a target angle it goes to the pose. With none it keeps its speed of twist, and resists swinging. None by default.
    pub motor: Option<Motor>,
    /// The force past which it is [`Broken`](crate::Broken), in N. Infinite by default.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub strength: f32,
    /// The same for the torque, in N·m.
    #[cfg_attr(feature = "serialize", serde(with = "crate::body::infinite"))]
    pub torque_strength: f32,
    /// Whether `first` and `second`, and the parts below them, collide with each other. False by default.
    pub collides: bool,
    /// Whether it holds the two anchors together. If not, it acts only on how its ends turn. True by default.
    pub is_pinned: bool,
}

impl SphericalJoint {
    /// A free ball joint at the origin of `first`.
    #[must_use]
    pub const fn new(first: Entity, second: Entity) -> Self {
        Self {
            first,
            second,
            anchor: Vec3::ZERO,
            second_anchor: None,
            axis: Dir3::Y,
            swing_limit: None,
            swing_center: None,
            oval_swing: None,
            twist_limits: None,
            target: Quat::IDENTITY,
            friction: 0.0,
            spring: None,
            motor: None,
            strength: f32::INFINITY,
            torque_strength: f32::INFINITY,
            collides: false,
            is_pinned: true,
        }
    }

    /// One that leaves its ends free to move apart and to collide. Its limits, spring, motor and friction act on how they turn.
    #[must_use]
    pub const fn turning_only(first: Entity, second: Entity) -> Self {
        Self { is_pinned: false, collides: true, ..Self::new(first, second) }
    }

    /// With the given [`axis`](Self::axis).
    #[must_use]
    pub const fn with_axis(self, axis: Dir3) -> Self {
        Self { axis, ..self }
    }

    /// With the given [`swing_limit`](Self::swing_limit).
    #[must_use]
    pub const fn with_swing_limit(self, angle: f32) -> Self {
        Self { swing_limit: Some(angle), ..self }
    }

    /// With the given [`swing_center`](Self::swing_center).
    #[must_use]
    pub const fn with_swing_center(self, center: Dir3) -> Self {
        Self { swing_center: Some(center), ..self }
    }

    /// With a swing of up to `along` radians toward `direction` or away from it, and up to `across` to either side.
    #[must_use]
    pub const fn with_oval_swing_limit(self, direction: Dir3, along: f32, across: f32) -> Self {
        Self { oval_swing: Some((direction, along)), swing_limit: Some(across), ..self }
    }

    /// With the given [`twist_limits`](Self::twist_limits).
    #[must_use]
    pub const fn with_twist_limits(self, min: f32, max: f32) -> Self {
        Self { twist_limits: Some((min, max)), ..self }
    }

    /// With the given [`target`](Self::target).
    #[must_use]
    pub const fn toward(self, target: Quat) -> Self {
        Self { target, ..self }
    }

    attachment_methods!();
    drive_methods!();
    torque_methods!();

    pub(crate) fn spec(&self) -> Result<JointSpec, Fault> {
        let &Self { axis, twist_limits, target, friction, spring, motor, .. } = self;
        usable_rotation(target, Input::JointTarget)?;
        let (target, is_pinned) = (unit(target.as_dquat()), self.is_pinned);
        let kind = JointKind::Spherical { cone: self.cone()?, target, is_pinned };
        JointSpec::new(kind, self.attachment())?
            .with_torque_strength(self.torque_strength)?
            .with_drive(Hinge { limits: twist_limits, friction, spring, motor, ..Hinge::new(axis) })
    }

    fn cone(&self) -> Result<Cone, Fault> {
        let max_swing = self.swing_limit.unwrap_or(f32::INFINITY);
        non_negative_or_infinite(max_swing, Input::SwingLimit)?;
        let center = self.swing_center.unwrap_or(self.axis);
        if let Some((direction, swing)) = self.oval_swing {
            non_negative(swing, Input::SwingLimit)?;
            finite(direction.reject_from(*center).normalize(), Input::SwingLimit)?;
        }
        if let Some(center) = self.swing_center {
            finite(center.normalize(), Input::SwingLimit)?;
        }
        Ok(Cone {
            center: self.swing_center.map(Vec3::from),
            max_swing: max_swing.into(),
            oval: self.oval_swing.map(|(direction, swing)| (*direction, swing.into())),
        })
    }
}

impl Default for SphericalJoint {
    fn default() -> Self {
        Self::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER)
    }
}
