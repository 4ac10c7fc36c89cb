//! Rotation, against closed forms and independent integrations.

mod reference;
mod rotation;
