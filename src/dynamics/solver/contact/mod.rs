//! The contact constraint: no overlap, Coulomb friction, rolling and spinning resistance, and restitution.

pub(crate) mod anchors;
pub(crate) mod constraint;
pub(crate) mod impulses;
pub(crate) mod set;
