//! The solver: soft constraints in substeps, with warm starting, after Erin Catto's "Solver2D" (2024). It works in angular
//! momentum, with the exact free rotation between impulses.
//!
//! Each island gets a [`plan`]. Those with the same plan make a [`batch`], whose [`contact`]s share lanes. Start at [`substeps`],
//! which is the loop.

pub(crate) mod batch;
pub(crate) mod body;
pub(crate) mod constraints;
pub(crate) mod contact;
mod energy;
pub(crate) mod hinges;
pub(crate) mod impacts;
pub(crate) mod jacobian;
#[cfg(feature = "joints")]
pub(crate) mod joint_impacts;
#[cfg(feature = "joints")]
pub(crate) mod joints;
pub(crate) mod lanes;
pub(crate) mod layout;
pub(crate) mod loads;
pub(crate) mod mirrors;
pub(crate) mod nearby;
pub(crate) mod outcome;
pub(crate) mod partition;
pub(crate) mod pinching;
pub(crate) mod plain;
pub(crate) mod plan;
pub(crate) mod rows;
pub(crate) mod scratch;
pub(crate) mod softness;
pub(crate) mod substeps;
pub(crate) mod warm_start;
