//! A body's state, and what a game does to it.

mod bad_input;
mod clones;
mod disabling;
mod observers;
mod state;
