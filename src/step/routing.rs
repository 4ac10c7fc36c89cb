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
    Steering,
    Fault,
    Frozen,
    PendingAngularVelocity,
    MassBlocked,
    ColliderBlocked,
    AwaitedLevels
);

type WithLocks = Or<(With<LockedAxes>, With<Planar>)>;

/// The bodies that are prepared on every tick.
pub(crate) type Prepared = Or<(Special, Locked)>;

/// The bodies that are written back one at a time. Among them is any that has bodies below it as well as a
/// parent, since it must move after its own parent and before them, and any child with joints, which is not carried.
pub(crate) type Special =
    Or<(WithAny, (With<ChildOf>, Or<(With<Ancestor>, With<Jointed>, WithLocks)>))>;

/// The roots that only their locks keep out of the lanes, as in any 2D game.
pub(crate) type Locked = (WithLocks, WithNone, Without<ChildOf>);

/// The rest.
pub(crate) type Ordinary = (
    WithNone,
    (Without<LockedAxes>, Without<Planar>),
    Or<(Without<ChildOf>, (Without<Ancestor>, Without<Jointed>))>,
);

/// The bodies that move.
pub(crate) type Awake = (With<InverseInertiaLocal>, Without<Static>, NotAsleep);
