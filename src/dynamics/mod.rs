//! Bodies that act on each other: islands, the solver, continuous collision and sleep.

pub(crate) mod ccd;
pub(crate) mod islands;
pub(crate) mod sleeping;
pub(crate) mod solver;
pub(crate) mod tick;
