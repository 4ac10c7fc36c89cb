//! Kinematic bodies that take their velocities from the writes of their `Transform`.
//!
//! The step puts such a body back where it had got to, gives it the velocities that reach the written pose, and
//! afterward restores that pose.

use bevy::{math::DVec3, prelude::*, reflect::serde::ReflectDeserializeWithRegistry};

use super::clock::LastTick;
use crate::{
    body::{
        AngularVelocity, Kinematic, LinearVelocity, Static, cells::Cells, dormant::Dormant,
        inherited::Inherited, loading::require_fields,
    },
    mass::ComputedMass,
    math::{geometry::pose::Pose, motion::steering::AttitudeError},
};

/// Makes a [`Kinematic`] body travel to each pose that is written to its `Transform`, where it would otherwise be
/// teleported. So a lift or a door that an animation or a tween moves carries and pushes things.
///
/// Its velocities are then outputs. A write in a fixed schedule is reached on the next tick. One in any other schedule is
/// reached over the ticks of the next frame, so the collider trails what is drawn by that much. Insert the component
/// again for a teleport.
///
/// Put it on the entity that is animated, which should have no mount.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((VelocityFromTransform::default(), Shape::from(Cuboid::new(3.0, 0.2, 3.0))));
///
/// fn raise(mut lift: Single<&mut Transform, With<VelocityFromTransform>>, time: Res<Time>) {
///     lift.translation.y = 2.0 - 2.0 * ops::cos(time.elapsed_secs());
/// }
/// # bevy::ecs::system::assert_is_system(raise);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(Kinematic)]
pub struct VelocityFromTransform {
    /// The local pose that the last tick took it to.
    reached: Option<LocalPose>,
    /// The last that was written.
    target: Option<LocalPose>,
    /// Whether that is due when the ticks have caught up with this frame, and not at the end of the next one.
    is_due_with_frame: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
struct LocalPose {
    translation: Vec3,
    rotation: Quat,
}

require_fields!(LocalPose);

impl LocalPose {
    /// `None` if it is bad, which is for the step to report.
    fn new(translation: Vec3, rotation: Quat) -> Option<Self> {
        (translation.is_finite() && rotation.length_squared().is_normal())
            .then_some(Self { translation, rotation })
    }

    fn of(transform: &Transform) -> Option<Self> {
        Self::new(transform.translation, transform.rotation)
    }

    fn applied_to(self, transform: Transform) -> Transform {
        Transform { translation: self.translation, rotation: self.rotation, ..transform }
    }
}

impl VelocityFromTransform {
    /// As it is once it has seen `transform`, which was written outside the fixed schedules if `is_from_frame`.
    fn after_seeing(self, transform: &Transform, is_from_frame: bool) -> Self {
        match LocalPose::of(transform) {
            target if target == self.target => self,
            target => Self { target, is_due_with_frame: is_from_frame, ..self },
        }
    }
}

type Moving = (With<Kinematic>, Without<Static>, Without<Dormant>);

/// The system of `FixedFirst` that sees what the frame has written.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NoticeFrameWrites;

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<VelocityFromTransform>()
        .add_systems(FixedFirst, notice_frame_writes.run_if(is_used).in_set(NoticeFrameWrites))
        .add_systems(FixedLast, notice_tick_writes.run_if(is_used));
}

pub(crate) fn is_used(bodies: Query<(), With<VelocityFromTransform>>) -> bool {
    !bodies.is_empty()
}

fn notice_frame_writes(mut bodies: Query<(&mut VelocityFromTransform, &Transform)>) {
    for (mut body, transform) in &mut bodies {
        body.set_if_neq(body.after_seeing(transform, true));
    }
}

fn notice_tick_writes(
    mut bodies: Query<(&mut VelocityFromTransform, &Transform)>,
    time: Option<Res<Time<Fixed>>>,
) {
    let has_more_ticks = time.is_some_and(|time| time.overstep() >= time.timestep());
    for (mut body, transform) in &mut bodies {
        let mut seen = body.after_seeing(transform, false);
        seen.is_due_with_frame &= has_more_ticks;
        body.set_if_neq(seen);
    }
}

pub(crate) fn head_for_targets(
    mut bodies: Query<
        (
            Entity,
            &mut VelocityFromTransform,
            &mut LinearVelocity,
            &mut AngularVelocity,
            Option<&ComputedMass>,
        ),
        Moving,
    >,
    mut transforms: Query<&mut Transform>,
    (parents, cells): (Query<&ChildOf>, Cells),
    (time, fixed_time, tick): (Res<Time>, Option<Res<Time<Fixed>>>, Res<LastTick>),
    mut poses: Local<Inherited<Pose>>,
) {
    for (entity, mut body, ..) in &mut bodies {
        let Ok(mut transform) = transforms.get_mut(entity) else { continue };
        body.set_if_neq(body.after_seeing(&transform, false));
        let reached = body.reached.and_then(|it| LocalPose::new(it.translation, it.rotation));
        if let (Some(reached), Some(_)) = (reached, body.target) {
            transform.set_if_neq(reached.applied_to(*transform));
        }
    }
    poses.clear();
    let until_frame = fixed_time.map_or(0.0, |time| time.overstep().as_secs_f64()) * tick.speed;
    for (entity, body, mut linear, mut angular, mass) in &mut bodies {
        let parent = poses.parent_pose(entity, (&parents, &cells), |ancestor| {
            transforms.get(ancestor).ok().map(Pose::new)
        });
        let (Ok(parent), Ok(&transform), Some(target)) =
            (parent, transforms.get(entity), body.target)
        else {
            continue;
        };
        let [from, to] =
            [transform, target.applied_to(transform)].map(|local| parent.then(&Pose::new(&local)));
        let center = |pose: Pose| {
            pose.affine.translation + pose.rotation * mass.map_or(DVec3::ZERO, |mass| mass.center)
        };
        let turn = match target.rotation == transform.rotation {
            true => DVec3::ZERO,
            false => {
                AttitudeError::Turn(to.rotation * from.rotation.conjugate()).error(DVec3::ZERO)
            }
        };
        let seconds = f64::from(time.delta_secs())
            + tick.ahead
            + if body.is_due_with_frame { until_frame } else { 0.0 };
        let velocities =
            [center(to) - center(from), turn].map(|travel| (travel / seconds).as_vec3());
        // A pose that no velocity could reach is jumped to.
        let [velocity, spin] =
            if velocities.iter().all(|it| it.is_finite()) { velocities } else { default() };
        linear.set_if_neq(LinearVelocity(velocity));
        angular.set_if_neq(AngularVelocity(spin));
    }
}

pub(crate) fn restore_targets(
    mut bodies: Query<(&mut VelocityFromTransform, &mut Transform), Moving>,
    tick: Res<LastTick>,
) {
    for (mut body, mut transform) in &mut bodies {
        let Some(target) = body.target else { continue };
        // One that has arrived is off by a rounding, which would keep it moving.
        let reached = if body.is_due_with_frame || tick.ahead > 0.0 && body.reached != Some(target)
        {
            LocalPose::of(&transform)
        } else {
            Some(target)
        };
        body.set_if_neq(VelocityFromTransform { reached, ..*body });
        transform.set_if_neq(target.applied_to(*transform));
    }
}
