//! The one kernel of contacts: `f32` lanes of eight manifolds, from any islands.
//!
//! A manifold is held in three forms, each made from the one before and each renewed more often:
//!
//! | Form | Holds | Is renewed when |
//! |---|---|---|
//! | [`Manifold`](crate::collision::manifold::Manifold) | Points and a normal | The pair leaves its predicted path: [`tracking`] |
//! | [`Features`](group::Features) | The corners, rims and balls that those points are on | With it: [`loading`] |
//! | [`Linearization`](group::Linearization) | Levers, gaps and effective masses | A body has moved at all noticeably: [`follow`] |
//!
//! [`impulses`] works on the last alone. [`block`] sorts manifolds into lanes, and [`set`] has all the blocks of a batch.

#![expect(
    clippy::needless_range_loop,
    reason = "the points of a manifold are in many arrays, side by side"
)]

pub(crate) mod block;
pub(crate) mod course;
pub(crate) mod direct;
pub(crate) mod follow;
mod friction;
pub(crate) mod group;
pub(crate) mod impulses;
pub(crate) mod kernel;
pub(crate) mod loading;
pub(crate) mod now;
pub(crate) mod points;
pub(crate) mod set;
mod tire;
pub(crate) mod totals;
pub(crate) mod tracking;
