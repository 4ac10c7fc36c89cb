//! Which bodies touch, and where.

pub(crate) mod body_proxy;
pub(crate) mod broad_phase;
pub(crate) mod build;
pub(crate) mod components;
pub(crate) mod contacts;
pub(crate) mod convex_pair;
pub(crate) mod events;
pub(crate) mod internal_edges;
#[cfg(feature = "mesh")]
pub(crate) mod mesh_colliders;
pub(crate) mod narrow_phase;
pub(crate) mod parent_velocity;
pub(crate) mod plugin;
pub(crate) mod shapes;
pub(crate) mod tree;

pub use components::{
    Collider, CollisionLayers, Friction, Restitution, RollingResistance, Sensor, SleepingDisabled,
    SpinningResistance,
};
pub use contacts::Contacts;
pub use events::{Contact, ContactEnded, ContactStarted};
