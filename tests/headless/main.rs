//! Every test that needs no window. They share one binary because each binary links Bevy again.

mod support;

mod bad_input;
mod character;
mod children;
mod clock;
mod compounds;
mod contacts;
mod determinism;
mod diagnostics;
mod docking;
mod forces;
mod format_2;
mod gltf;
mod hierarchy;
mod hinges;
mod impacts;
mod interpolation;
mod joints;
mod judge;
mod locks;
mod meshes;
mod models;
mod pivots;
mod planar;
mod queries;
mod reference;
mod rollback;
mod rotation;
mod scenes;
mod shapes;
mod state;
mod steering;
mod stress;
mod translation;
