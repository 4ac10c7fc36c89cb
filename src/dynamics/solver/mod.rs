//! The solver of one island: soft constraints in substeps, with warm starting, after Erin Catto's "Solver2D"
//! (2024). It works in angular momentum, with the exact free rotation between impulses.
//!
//! Start at [`island`], which chooses a method for each pair, and [`substeps`], which is the loop.

pub(crate) mod body;
pub(crate) mod constraints;
pub(crate) mod contact;
pub(crate) mod crowd;
pub(crate) mod drift;
pub(crate) mod hinges;
pub(crate) mod hit_speed;
pub(crate) mod impacts;
pub(crate) mod island;
pub(crate) mod jacobian;
#[cfg(feature = "joints")]
pub(crate) mod joint_impacts;
#[cfg(feature = "joints")]
pub(crate) mod joints;
pub(crate) mod layout;
pub(crate) mod loads;
pub(crate) mod outcome;
pub(crate) mod pair_motion;
pub(crate) mod pinching;
pub(crate) mod precision;
pub(crate) mod rolling;
pub(crate) mod scratch;
pub(crate) mod softness;
pub(crate) mod step_params;
pub(crate) mod substeps;
pub(crate) mod tracking;
pub(crate) mod warm_start;
