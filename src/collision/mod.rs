//! Which bodies touch, and where. It applies no impulses and moves nothing.
//!
//! [`build`] turns a body's parts into [`colliders`]. The [`world`] keeps a proxy for each piece in the
//! [`broad_phase`], which fills the [`pair_list`]. The pairs that are near make up the [`contact_graph`], and the
//! [`narrow_phase`] gives each its manifolds.

pub(crate) mod aabb;
pub(crate) mod body;
pub(crate) mod broad_phase;
pub(crate) mod build;
pub(crate) mod colliders;
pub(crate) mod components;
pub(crate) mod contact;
pub(crate) mod contact_graph;
pub(crate) mod contacts;
pub(crate) mod convex_pair;
#[cfg(feature = "mesh")]
pub(crate) mod decomposition;
pub(crate) mod events;
pub(crate) mod extent;
pub(crate) mod faces;
pub(crate) mod facet_pair;
pub(crate) mod facet_search;
pub(crate) mod footing;
pub(crate) mod internal_edges;
#[cfg(feature = "mesh")]
pub(crate) mod level_loading;
pub(crate) mod manifold;
pub(crate) mod manifold_reduction;
pub(crate) mod material;
#[cfg(feature = "mesh")]
pub(crate) mod mesh_colliders;
pub(crate) mod mesh_planes;
pub(crate) mod narrow_phase;
pub(crate) mod neighbours;
pub(crate) mod one_way;
pub(crate) mod oriented_bounds;
pub(crate) mod pair_list;
pub(crate) mod plugin;
pub(crate) mod rank;
pub(crate) mod record;
pub(crate) mod recycling;
pub(crate) mod rest;
pub(crate) mod rings;
pub(crate) mod saved_contacts;
pub(crate) mod settings;
pub(crate) mod shape_pair;
pub(crate) mod shapes;
pub(crate) mod sleeping_islands;
pub(crate) mod surfaces;
pub(crate) mod time_of_impact;
pub(crate) mod tolerances;
pub(crate) mod trajectory;
pub(crate) mod tree;
pub(crate) mod view;
pub(crate) mod volume;
pub(crate) mod world;

pub use components::{
    Collider, CollisionLayers, Friction, Restitution, RollingResistance, Sensor, SleepingDisabled,
    SpinningResistance,
};
pub use contact::{Contact, ContactManifold, ManifoldPoint};
pub use contacts::Contacts;
#[cfg(feature = "mesh")]
pub use decomposition::{ConvexDecomposition, ConvexHulls};
pub use events::{CollisionEnd, CollisionStart, ContactEnded, ContactStarted};
pub use surfaces::{
    Bumper, CoefficientCombine, Conveyor, FrictionCombine, MaterialPairs, OneWay,
    RestitutionCombine, SurfaceMaterial,
};
