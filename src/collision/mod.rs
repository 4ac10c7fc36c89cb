//! Which bodies are near each other, and the record of their contacts. It applies no impulses and moves nothing.
//!
//! [`build`] turns a body's parts into [`colliders`]. The [`world`] keeps a proxy for each piece in the
//! [`broad_phase`], which fills the [`pair_list`]. The pairs that are near make up the [`contact_graph`].

pub(crate) mod airtime;
pub(crate) mod body;
pub(crate) mod broad_phase;
pub(crate) mod build;
pub(crate) mod colliders;
pub(crate) mod components;
pub(crate) mod contact;
pub(crate) mod contact_graph;
pub(crate) mod contacts;
#[cfg(feature = "mesh")]
pub(crate) mod decomposition;
pub(crate) mod events;
pub(crate) mod extent;
pub(crate) mod faces;
pub(crate) mod facet_pair;
pub(crate) mod footing;
pub(crate) mod hook;
pub(crate) mod hooked;
#[cfg(feature = "mesh")]
pub(crate) mod level_loading;
pub(crate) mod manifold;
pub(crate) mod material;
#[cfg(feature = "mesh")]
pub(crate) mod mesh_colliders;
pub(crate) mod onset;
pub(crate) mod oriented_bounds;
pub(crate) mod pair_list;
pub(crate) mod plugin;
pub(crate) mod rank;
pub(crate) mod record;
pub(crate) mod rest;
pub(crate) mod saved_contacts;
pub(crate) mod settings;
pub(crate) mod shape_pair;
pub(crate) mod sleeping_islands;
pub(crate) mod surfaces;
pub(crate) mod tire;
pub(crate) mod trajectory;
pub(crate) mod tree;
pub(crate) mod view;
pub(crate) mod volume;
pub(crate) mod world;

pub use components::{
    Collider, CollisionLayers, DetectsSensors, Friction, IgnoreCollisions, Restitution,
    RollingResistance, Sensor, SleepingDisabled, SpinningResistance,
};
pub use contact::{Contact, ContactManifold, ManifoldPoint};
pub use contacts::Contacts;
#[cfg(feature = "mesh")]
pub use decomposition::{ConvexDecomposition, ConvexHulls};
pub use events::{CollisionEnd, CollisionStart, ContactEnded, ContactStarted};
pub use hook::{ContactHook, PendingContact};
pub use onset::Onset;
pub use surfaces::{
    Bumper, CoefficientCombine, Conveyor, FrictionCombine, MaterialPairs, OneWay,
    RestitutionCombine, SurfaceMaterial, TriangleMaterial, TriangleMaterials,
};
pub use tire::{Grip, Tire, TireSlip};
