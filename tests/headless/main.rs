//! Every test that needs no window. They share one binary because each binary links Bevy again.

mod support;

// Each has the tests of the folder of `src/` with its name.
mod body;
mod character;
mod collision;
mod dynamics;
mod flight;
mod fluids;
mod forces;
mod joints;
mod mass;
mod math;
mod mounts;
mod narrow;
mod query;
mod shape;
mod solver;
mod step;
mod sync;
mod view;
mod warp;

// These try the whole.
mod judge;
mod processors;
mod stress;
