//! The contact constraint: no overlap, Coulomb friction, and rolling and spinning resistance.

pub(crate) mod anchors;
pub(crate) mod constraint;
pub(crate) mod direct;
pub(crate) mod impulses;
pub(crate) mod lasting;
pub(crate) mod set;
pub(crate) mod tracked;
