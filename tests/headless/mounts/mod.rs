//! Pivots, hinges and locks.

mod hinges;
mod locks;
mod pivots;
mod planar;
