//! A window in which to pick a body, read it and edit it.

mod editor;
mod inspected;
mod picking;
mod window;

pub use inspected::Inspected;
pub use window::TumbleInspectorPlugin;
