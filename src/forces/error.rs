//! Why a push could not be made.

use bevy::prelude::*;
use thiserror::Error;

/// Why [`Forces`](crate::Forces) or a [`Prediction`](crate::Prediction) could not do what was asked.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForcesError {
    /// There is no body at or above the entity.
    #[error(
        "{0} is not a body or a part of one: a collider alone cannot be pushed, and a spawn counts once its commands are applied"
    )]
    NotABody(Entity),
    /// The answer depends on a mass that is not known.
    #[error("the body {0} has a Fault or has not been weighed yet, which takes a tick")]
    NotReady(Entity),
    /// A [`Prediction`](crate::Prediction) cannot reach that time.
    #[error(
        "the body {0} cannot be predicted for that time: it is negative or not finite, would take more than 262,144 steps, or overflows"
    )]
    OutOfSight(Entity),
}
