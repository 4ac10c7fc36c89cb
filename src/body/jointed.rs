//! The marks by which the rest of the step knows a joint, and a body that has joints.

use bevy::prelude::*;

/// On each body that a sound joint names. It is a cache, which the joints bring up to date on each tick.
#[derive(Component, Clone, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Jointed {
    /// A hash of the settings of its joints, so that an edit of one wakes it. It is zero on a body that cannot be pushed.
    pub fingerprint: u64,
    /// The bodies that it is joined to and does not collide with. Of two such bodies, only a dynamic one lists the other.
    pub passes_through: Vec<Entity>,
}

/// On a joint, whose `Fault` is for the joints to put on and take off.
#[derive(Component, Default)]
pub(crate) struct JointMark;
