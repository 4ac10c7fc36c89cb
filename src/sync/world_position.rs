//! A body's position in `f64`, for a game to read and write.

use bevy::{math::DVec3, prelude::*};

use crate::{
    body::{
        SpinStamp,
        cells::Cells,
        changes::StageTicks,
        inherited::Inherited,
        poses::{LocalPoses, local_pose},
    },
    math::{geometry::pose::Pose, sort::CompactSort},
};

/// Optional on a body: where its origin is in the world, in metres.
///
/// Every body keeps its position in `f64` between ticks, and `Transform` shows that rounded. This component has all the digits.
/// Each tick leaves it up to date. Writing it, at spawn or later, moves the body there as the next tick begins, and wins over a
/// write of `Transform::translation`. Adding it as zero moves nothing.
///
/// ```
/// # use bevy::{math::DVec3, prelude::*};
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((RigidBody, Shape::default(), WorldPosition(DVec3::new(384_400_000.25, 0.0, 0.0))));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(Transform, SpinStamp)]
pub struct WorldPosition(pub DVec3);

/// Moves each body whose position a game has written. Parents go first, since a child's translation follows from theirs.
pub(crate) fn apply_world_positions(
    positions: Query<(Entity, Ref<WorldPosition>)>,
    mut stored: Query<(&mut Transform, Option<&mut SpinStamp>)>,
    (parents, cells): (Query<&ChildOf>, Cells),
    stage_ticks: StageTicks,
) {
    let since = stage_ticks.since_step();
    let (mut poses, mut depths) = (Inherited::<Pose>::default(), Inherited::default());
    let parent_pose =
        |poses: &mut Inherited<Pose>, stored: Query<(&Transform, Option<&SpinStamp>)>, entity| {
            poses.parent_pose(entity, (&parents, &cells), |ancestor| {
                stored.get(ancestor).ok().map(|(transform, stamp)| local_pose(transform, stamp))
            })
        };

    let mut written = Vec::new();
    for (entity, position) in &positions {
        let is_blank = since.contains(position.added()) && position.0 == DVec3::ZERO;
        if !since.contains(position.last_changed()) || is_blank {
            continue;
        }
        // A snapshot writes it too, with the value that the last tick left.
        if let (Ok(parent), Ok((_, Some(stamp)))) =
            (parent_pose(&mut poses, stored.as_readonly(), entity), stored.get(entity))
            && parent.affine.transform_point3(stamp.translation) != position.0
        {
            let depth = depths.above(entity, &parents, 0_u32, |depth, _| Ok(depth + 1));
            written.push((depth.unwrap_or(0), entity, position.0));
        }
    }
    written.compact_sort_by_key(|&(depth, ..)| depth);
    for level in written.chunk_by(|one, other| one.0 == other.0) {
        poses.clear();
        for &(_, entity, position) in level {
            if let Ok(parent) = parent_pose(&mut poses, stored.as_readonly(), entity)
                && let Ok((mut transform, Some(mut stamp))) = stored.get_mut(entity)
            {
                let translation = parent.local_vector(position - parent.affine.translation);
                stamp.bypass_change_detection().translation = translation;
                transform.translation = translation.as_vec3();
            }
        }
    }
}

/// A position that is not finite is left for the game to mend.
pub(crate) fn publish_world_positions(
    mut positions: Query<(Entity, &mut WorldPosition)>,
    mut stored: ParamSet<(LocalPoses, Query<&mut SpinStamp>)>,
    (parents, cells): (Query<&ChildOf>, Cells),
    mut poses: Local<Inherited<Pose>>,
) {
    poses.clear();
    for (entity, mut position) in &mut positions {
        let local_poses = stored.p0();
        let parent =
            poses.parent_pose(entity, (&parents, &cells), |ancestor| local_poses.of(ancestor));
        let (Ok(parent), Some(local)) = (parent, local_poses.of(entity)) else { continue };
        let translation = local.affine.translation;
        if translation.is_finite()
            && let Ok(mut stamp) = stored.p1().get_mut(entity)
        {
            // The step leaves it stale on a body that it does not move.
            stamp.bypass_change_detection().translation = translation;
            position.set_if_neq(WorldPosition(parent.affine.transform_point3(translation)));
        }
    }
}

pub(crate) fn is_used(positions: Query<(), With<WorldPosition>>) -> bool {
    !positions.is_empty()
}
