//! A window in which to pick a body, read it and edit it.

mod editor;
mod picking;
mod window;

pub use window::TumbleInspectorPlugin;
