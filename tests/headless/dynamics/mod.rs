//! Bodies that move together, come to rest and sleep.

mod animated;
mod debris;
mod resting;
mod sleep;
mod trembling;
