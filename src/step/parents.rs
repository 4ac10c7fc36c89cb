//! The poses of the parents of free bodies, worked out once for all of their children.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::routing::Ordinary;
use crate::{
    body::{Fault, InverseInertiaLocal, Static},
    math::geometry::{parent_frame::ParentFrame, pose::Pose},
    mounts::read::BodyReader,
};

/// An entry for each entity that has a child in the lanes this tick.
#[derive(Resource, Default)]
pub(crate) struct ParentFrames(EntityHashMap<Parent>);

struct Parent {
    /// Its world pose before anything moved.
    start: Result<Pose, Fault>,
    frame: ParentFrame<f32>,
    /// Whether it has ended the tick with the rotation that it began with.
    has_kept_rotation: bool,
}

impl ParentFrames {
    /// The frame of a child's parent. It is usable once the parents have moved.
    pub fn frame(&self, child_of: &ChildOf) -> &ParentFrame<f32> {
        self.0.get(&child_of.parent()).map_or(&ParentFrame::UNUSABLE, |parent| &parent.frame)
    }

    #[cfg_attr(not(any(feature = "contacts", feature = "joints")), expect(dead_code))]
    pub fn has_kept_rotation(&self, child_of: &ChildOf) -> bool {
        self.0.get(&child_of.parent()).is_some_and(|parent| parent.has_kept_rotation)
    }

    /// The world pose that a child's parent had before anything moved, if it was recorded.
    pub fn start_pose(&self, child_of: &ChildOf) -> Option<Result<Pose, Fault>> {
        self.0.get(&child_of.parent()).map(|parent| parent.start.clone())
    }
}

/// Records where the parents are before anything moves.
pub(crate) fn record_parent_starts(
    children: Query<&ChildOf, (Ordinary, With<InverseInertiaLocal>, Without<Static>)>,
    mut reader: BodyReader,
    mut frames: ResMut<ParentFrames>,
) {
    let in_use = frames.0.len();
    frames.0.shrink_to(2 * in_use);
    frames.0.clear();
    reader.clear_pose_cache();
    let mut last = None;
    children.iter().map(ChildOf::parent).for_each(|parent| {
        // Siblings mostly lie side by side.
        if last.replace(parent) != Some(parent) {
            frames.0.entry(parent).or_insert_with(|| Parent {
                start: reader.pose_for_children(parent),
                frame: ParentFrame::UNUSABLE,
                has_kept_rotation: false,
            });
        }
    });
}

/// Completes each frame, now that every parent is where it ends the tick.
pub(crate) fn record_parent_ends(mut reader: BodyReader, mut frames: ResMut<ParentFrames>) {
    reader.clear_pose_cache();
    for (&entity, parent) in frames.0.iter_mut() {
        if let (Ok(start), Ok(end)) = (&parent.start, reader.pose_for_children(entity)) {
            parent.frame = ParentFrame::new(start, &end);
            parent.has_kept_rotation = start.rotation == end.rotation;
        }
    }
}

/// Whether any child is in the lanes.
pub(crate) fn has_children(
    children: Query<(), (With<ChildOf>, Ordinary, With<InverseInertiaLocal>, Without<Static>)>,
) -> bool {
    !children.is_empty()
}
