//! Advancing bodies, and the clock.

mod children;
mod clock;
mod determinism;
mod diagnostics;
mod hierarchy;
mod ids;
mod translation;
