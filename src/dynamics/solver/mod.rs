//! Substepped soft contacts with warm starting, after Catto's "Solver2D" (2024), worked in angular
//! momentum with the exact free rotation between impulses.

pub(crate) mod body;
pub(crate) mod contact_anchors;
pub(crate) mod contact_constraint;
pub(crate) mod contact_impulses;
pub(crate) mod island;
pub(crate) mod lanes;
pub(crate) mod scratch;
pub(crate) mod step_params;
pub(crate) mod substeps;
