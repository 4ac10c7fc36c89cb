//! Joints that dynamic bodies connect, with the mechanism that they are solved as.

use bevy::prelude::*;

#[cfg(feature = "contacts")]
use super::solver::mechanism::MechanismState;
use super::{
    solver::{drift::Drifter, mechanism::Mechanism},
    state::JointState,
};

#[derive(Default)]
pub(crate) struct JointGroup {
    /// Their indices in the graph, in order.
    pub joints: Vec<usize>,
    /// Its dynamic bodies, which are the first links of the mechanism. There is at least one.
    pub bodies: Vec<Entity>,
    /// The static and kinematic bodies that it hangs from.
    pub anchors: Vec<Entity>,
    /// For each joint, the index in `bodies` of each end that is dynamic.
    pub links: Vec<[Option<usize>; 2]>,
    /// Whether it has been loaded in this tick. The rest holds only then.
    pub is_loaded: bool,
    pub mechanism: Mechanism,
    pub drifter: Drifter,
    /// For each joint: its state, and its block that has the free row.
    pub states: Vec<JointState>,
    pub free_blocks: Vec<Option<usize>>,
    /// For each link, the index in `PreparedBodies` of its body, if that moves.
    pub prepared_indices: Vec<Option<usize>>,
    /// The mechanism as it begins the tick, for contacts to start it again from.
    #[cfg(feature = "contacts")]
    pub start: MechanismState,
}
