//! What pushes a body.

mod docking;
mod grabs;
mod impacts;
mod pushes;
mod steering;
