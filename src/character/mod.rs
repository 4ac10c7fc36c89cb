//! A character: a dynamic body that walks.
//!
//! Within a tick it stands on a level plane, and the solver does all of its pushing (`collision/footing.rs`). Before the
//! tick it is lifted to clear what it is about to step on ([`stride`]), and afterward it is set down again ([`landing`]).
//! Both feel for the ground with a [`walker`].

mod air;
pub(crate) mod components;
pub(crate) mod input;
pub(crate) mod landing;
pub(crate) mod plugin;
pub(crate) mod stance;
pub(crate) mod step_up;
pub(crate) mod stride;
pub(crate) mod upright;
pub(crate) mod walker;

pub use components::{
    CharacterController, Crouch, Crouching, DropThrough, Grounded, Jump, WalkVelocity,
};
