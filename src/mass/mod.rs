//! From a body's parts to its mass, centre and inertia.

pub(crate) mod disabling;
pub(crate) mod draining;
mod geometry;
pub(crate) mod heightfield;
#[cfg(feature = "mesh")]
pub(crate) mod mesh;
pub(crate) mod parts;
pub(crate) mod polyhedra;
pub(crate) mod profile;
pub(crate) mod schedule;
pub(crate) mod shape;
pub(crate) mod sizes;
mod tally;
pub(crate) mod tree;
pub(crate) mod watch;
pub(crate) mod weigh;

pub use draining::Draining;
pub use heightfield::Heightfield;
pub use parts::{ComputedMass, Density, Hollow, InertiaScale, Mass, PartOf, RigidBody, TotalMass};
pub use polyhedra::{ConvexHull, TriangleMesh};
pub use profile::Profile;
pub use shape::Shape;
