//! The components that hold a body's state, and the [`Fault`] that marks a bad one.

pub(crate) mod ancestry;
pub(crate) mod changes;
pub(crate) mod edits;
pub(crate) mod fault;
pub(crate) mod hold;
pub(crate) mod inertia;
pub(crate) mod input;
pub(crate) mod labels;
pub(crate) mod poses;
pub(crate) mod state;
pub(crate) mod writes;

pub use fault::{Fault, Flaw};
pub use inertia::{InverseInertiaLocal, InverseInertiaWorld};
pub use input::Input;

pub use state::{
    AngularMomentum, AngularVelocity, Kinematic, LinearVelocity, PendingAngularVelocity, Sleeping,
    Static,
};
