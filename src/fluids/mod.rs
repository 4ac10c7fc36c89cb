//! Air and water: buoyancy, drag and lift, from the shapes of a body's parts.
//!
//! A body has a [hull](hull) while any [`Fluid`] exists. On each tick, what the fluids do to it becomes a steady force and a
//! damping, which the step and the solver treat as any other. A body that one fluid surrounds and acts on gently takes the
//! [explicit] step, in lanes. Any other takes the [implicit] one.

pub(crate) mod build;
mod clip;
mod components;
pub(crate) mod explicit;
mod form;
pub(crate) mod hull;
mod immersed;
pub(crate) mod implicit;
mod linear;
#[cfg(feature = "mesh")]
mod mesh_forms;
pub(crate) mod plugin;
pub(crate) mod reader;
pub(crate) mod region;
pub(crate) mod resistance;
mod skin;
pub(crate) mod wet;
mod wing;

pub use components::{
    Buoyancy, Displacement, DragCoefficient, Fluid, FluidField, MagnusCoefficient, Waves,
};
pub use wing::Wing;
