//! Seeing bodies. All that draws or blends is behind a feature.

#[cfg(all(feature = "gizmos", feature = "contacts"))]
pub(crate) mod collision_gizmos;
pub(crate) mod components;
#[cfg(all(feature = "interpolation", feature = "big_space"))]
mod eased_cells;
#[cfg(all(feature = "gizmos", feature = "fluids"))]
pub(crate) mod fluid_gizmos;
#[cfg(feature = "gizmos")]
pub(crate) mod gizmo_config;
#[cfg(feature = "gizmos")]
pub(crate) mod gizmos;
#[cfg(feature = "egui")]
pub(crate) mod inspector;
#[cfg(feature = "interpolation")]
pub(crate) mod interpolation;
#[cfg(all(feature = "gizmos", feature = "joints"))]
pub(crate) mod joint_gizmos;
#[cfg(all(feature = "gizmos", any(feature = "contacts", feature = "fluids", feature = "joints")))]
pub(crate) mod marker_size;
#[cfg(all(feature = "gizmos", feature = "contacts"))]
pub(crate) mod outlines;
#[cfg(not(feature = "interpolation"))]
pub(crate) mod saved_easing;
#[cfg(feature = "interpolation")]
mod shown_pose;
#[cfg(feature = "egui")]
pub mod widgets;
