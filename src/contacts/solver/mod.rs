//! Substepped soft contacts with warm starting, after Catto's "Solver2D" (2024), worked in angular
//! momentum with the exact free rotation between impulses.

pub(crate) mod body;
pub(crate) mod constraint;
pub(crate) mod effort;
pub(crate) mod impulses;
pub(crate) mod island;
pub(crate) mod islands;
pub(crate) mod lanes;
pub(crate) mod levers;
pub(crate) mod spares;
pub(crate) mod substeps;
