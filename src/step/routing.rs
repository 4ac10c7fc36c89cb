//! Which bodies the SIMD lanes can take.

use bevy::prelude::*;

use crate::{
    body::{
        Fault, InverseInertiaLocal, Kinematic, MountAnchor, PendingAngularVelocity, Static,
        ancestor::Ancestor,
        blocker::{AwaitedLevels, ColliderBlocked, Frozen, MassBlocked},
        jointed::Jointed,
        waking::NotAsleep,
    },
    forces::Steering,
    mounts::{Hinge, LockedAxes, Pivot, Planar},
};

macro_rules! special_components {
    ($($component:ty),*) => {
        type WithAny = Or<($(With<$component>,)*)>;
        type WithNone = ($(Without<$component>,)*);
    };
}

special_components!(
    Kinematic,
    Pivot,
    Hinge,
    MountAnchor,
    LockedAxes,
    Planar,
    Steering,
    Fault,
    Frozen,
    PendingAngularVelocity,
    MassBlocked,
    ColliderBlocked,
    AwaitedLevels
);

/// The bodies that need the general step. Among them is any that has bodies below it as well as a
/// parent, since it must move after its own parent and before them, and any child with joints, which is not carried.
pub(crate) type Special = Or<(WithAny, (With<ChildOf>, Or<(With<Ancestor>, With<Jointed>)>))>;

/// The rest.
pub(crate) type Ordinary =
    (WithNone, Or<(Without<ChildOf>, (Without<Ancestor>, Without<Jointed>))>);

/// The bodies that move.
pub(crate) type Awake = (With<InverseInertiaLocal>, Without<Static>, NotAsleep);
