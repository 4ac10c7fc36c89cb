//! The components that hold a body's state, and the [`Fault`] that marks a bad one.

pub(crate) mod ancestor;
pub(crate) mod anchor;
pub(crate) mod blocker;
pub(crate) mod cells;
pub(crate) mod changes;
pub(crate) mod clock;
pub(crate) mod components;
pub(crate) mod dormant;
pub(crate) mod edits;
pub(crate) mod fault;
pub(crate) mod fluid_push;
#[cfg(feature = "contacts")]
pub(crate) mod id;
pub(crate) mod inertia;
#[cfg(feature = "serialize")]
pub(crate) mod infinite;
pub(crate) mod inherited;
pub(crate) mod input;
pub(crate) mod jointed;
pub(crate) mod kinematic;
pub(crate) mod labels;
pub(crate) mod late;
pub(crate) mod loading;
#[cfg(any(feature = "contacts", feature = "joints"))]
pub(crate) mod numbering;
pub(crate) mod order;
pub(crate) mod outputs;
pub(crate) mod poses;
pub(crate) mod report;
pub(crate) mod scalar_step;
pub(crate) mod scan;
mod sparse_disabling;
pub(crate) mod spin_stamp;
pub(crate) mod stages;
pub(crate) mod state;
pub(crate) mod waking;
pub(crate) mod writes;

pub use anchor::MountAnchor;
pub use clock::TumbleClock;
pub use fault::{Fault, Flaw};
pub use inertia::{InverseInertiaLocal, InverseInertiaWorld};
pub use input::Input;
pub use kinematic::Kinematic;
pub use order::SpawnOrder;
pub use spin_stamp::SpinStamp;

pub use components::{
    AngularMomentum, AngularVelocity, LinearVelocity, PendingAngularVelocity, Sleeping, Static,
};
