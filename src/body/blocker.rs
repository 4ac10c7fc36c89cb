//! Why a body cannot be stepped yet, as found by the stages before the step.

use bevy::prelude::*;

use super::fault::Fault;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Blocker {
    /// For an asset. It is no error, so nothing is reported.
    Waiting,
    Fault(Fault),
}

impl Blocker {
    /// What a game is told of it.
    pub fn into_result(self) -> Result<(), Fault> {
        match self {
            Self::Waiting => Ok(()),
            Self::Fault(fault) => Err(fault),
        }
    }
}

impl From<Fault> for Blocker {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// On a `RigidBody` whose mass is not known.
#[derive(Component)]
pub(crate) struct MassBlocked(pub Blocker);

/// On a body, or a `Collider` with none, whose colliders cannot be built. A character with bad input has it too.
#[derive(Component)]
pub(crate) struct ColliderBlocked(pub Blocker);

/// On a dynamic body that is held still until these levels have their colliders.
#[derive(Component)]
pub(crate) struct AwaitedLevels(
    #[cfg_attr(not(all(feature = "contacts", feature = "mesh")), expect(dead_code))] pub Vec<Entity>,
);

/// On a body that the last tick could not step.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) struct Frozen {
    pub has_overflowed: bool,
}
