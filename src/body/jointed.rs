//! The marks by which the rest of the step knows a joint, and a body that has joints.

use bevy::prelude::*;

/// On each body that a sound joint names. It is a cache, which the joints bring up to date on each tick.
#[derive(Component, Clone, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Jointed {
    /// A hash of the settings of its joints, so that an edit of one wakes it. It is zero on a body that cannot be pushed.
    pub fingerprint: u64,
    /// The ends of those of its joints that turn collisions off. Only a dynamic body lists them.
    pub passes_through: Vec<JoinedParts>,
    /// The dynamic bodies that its joints leave no way to move against it.
    pub welded_to: Vec<Entity>,
    /// One of the bodies that welds with no collisions make a rigid whole of. None of those can move into another.
    pub whole: Option<Entity>,
}

/// The entities that a joint names, as one of its bodies sees them. Each stands for all that is below it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct JoinedParts {
    pub own_part: Entity,
    pub other_part: Entity,
    pub other_body: Entity,
}

/// On a joint, whose `Fault` is for the joints to put on and take off.
#[derive(Component, Default)]
pub(crate) struct JointMark;
