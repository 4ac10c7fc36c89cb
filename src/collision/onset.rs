//! When two bodies met, and how they stood then.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use super::trajectory::Trajectory;
use crate::math::geometry::tensor::rotation_from_vector;

/// The moment within its tick at which a [`Contact`](crate::Contact) began. Pairs of values are in the order of its `bodies`.
///
/// By the end of the tick a knife has bounced and turned. To have it stick, put it back:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn stick(hit: On<CollisionStart>, mut commands: Commands) {
///     if let Some(onset) = hit.contact.onset {
///         let [knife, target] = hit.contact.bodies;
///         commands.entity(knife).insert((Static, ChildOf(target), Transform::from_isometry(onset.relative_pose())));
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Onset {
    /// How long before the end of the tick it was.
    pub seconds_ago: f32,
    /// Those of the bodies' origins, in the world.
    pub positions: [DVec3; 2],
    /// In the world.
    pub rotations: [Quat; 2],
}

impl Onset {
    /// That of the first body in the frame of the second. It leaves out their scales.
    #[must_use]
    pub fn relative_pose(&self) -> Isometry3d {
        let [own, other] = self.rotations.map(|it| it.as_dquat().normalize());
        let offset = other.conjugate() * (self.positions[0] - self.positions[1]);
        Isometry3d::new(offset.as_vec3(), (other.conjugate() * own).as_quat())
    }

    /// From the origin and the rotation of each body.
    pub(crate) fn new(seconds_ago: f64, poses: [(DVec3, DQuat); 2]) -> Self {
        Self {
            seconds_ago: seconds_ago.max(0.0) as f32,
            positions: poses.map(|(origin, _)| origin),
            rotations: poses.map(|(_, rotation)| rotation.as_quat()),
        }
    }

    /// That of two bodies that have kept to their `trajectories` for a `time`, in a tick of `dt`.
    pub(crate) fn along(trajectories: [&Trajectory; 2], time: f64, dt: f64) -> Self {
        let pose = |it: &Trajectory| {
            let rotation = rotation_from_vector(it.angular_velocity * time) * it.rotation;
            let pivot = it.pivot + (it.velocity + it.acceleration * (time / 2.0)) * time;
            (pivot - rotation * it.local_pivot, rotation)
        };
        Self::new(dt - time, trajectories.map(pose))
    }

    pub(super) fn flipped(self) -> Self {
        let Self { positions: [a, b], rotations: [p, q], .. } = self;
        Self { positions: [b, a], rotations: [q, p], ..self }
    }
}
