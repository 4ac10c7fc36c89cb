//! The geometry of one part.

use bevy::{math::DAffine3, prelude::*, reflect::serde::ReflectDeserializeWithRegistry};

use super::{
    heightfield::Heightfield,
    polyhedra::{ConvexHull, TriangleMesh},
    profile::Profile,
};
use crate::{
    body::{
        Flaw,
        loading::{LoadedWhole, require_fields},
    },
    math::MassProperties,
};

/// A part of a [`RigidBody`](crate::RigidBody), on the body itself or on any descendant.
///
/// `Shape::from` takes any bounded Bevy primitive, an `Extrusion` or `Ring` of one, or a ready
/// [`MassProperties`]. Its place and size follow the `Transform`s down to it, scale included, and
/// it lies as Bevy's mesh of that primitive does. It is weighed by [`Mass`](crate::Mass) or else by
/// [`Density`](crate::Density). Edit it in place, and the body follows on the next tick.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn((RigidBody, Shape::from(Cuboid::new(0.05, 1.0, 0.005)), Density(7850.0)));
///
/// fn inflate(mut shapes: Query<&mut Shape>) {
///     for mut shape in &mut shapes {
///         if let Shape::Sphere(sphere) = &mut *shape {
///             sphere.radius *= 1.01;
///         }
///     }
/// }
/// # bevy::ecs::system::assert_is_system(inflate);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq, DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(Transform)]
#[non_exhaustive]
pub enum Shape {
    /// A ball.
    Sphere(Sphere),
    /// A box. A unit cube is the default shape.
    Cuboid(Cuboid),
    /// A cylinder along Y.
    Cylinder(Cylinder),
    /// A capsule along Y.
    Capsule(Capsule3d),
    /// A cone with its tip toward +Y, and its origin at half its height.
    Cone(Cone),
    /// A cut cone along Y, with its origin at half its height.
    ConicalFrustum(ConicalFrustum),
    /// A torus around Y.
    Torus(Torus),
    /// A tetrahedron.
    Tetrahedron(Tetrahedron),
    /// A triangular sheet.
    Triangle(Triangle3d),
    /// A rectangular sheet.
    Plane(Plane3d),
    /// A thin rod.
    Segment(Segment3d),
    /// A thin wire.
    Polyline(Polyline3d),
    /// A 2D primitive, flat in XY.
    Flat {
        /// The primitive.
        profile: Profile,
        /// What a `Ring` or an `Annulus` leaves out of it.
        #[reflect(default)]
        hole: Option<Profile>,
    },
    /// A 2D primitive swept along Z.
    Extrusion {
        /// The primitive.
        profile: Profile,
        /// What a `Ring` or an `Annulus` leaves out of it.
        #[reflect(default)]
        hole: Option<Profile>,
        /// How far it reaches each way, in metres.
        half_depth: f32,
    },
    /// Endless ground: everything behind a plane through the origin. It has no mass, and is for a
    /// collider that nothing can push.
    HalfSpace(InfinitePlane3d),
    /// Mass with no geometry. `Density` does not apply, and scale spreads it but keeps its mass.
    MassProperties(MassProperties),
    /// Terrain. Like a half-space, it has no mass.
    Heightfield(Heightfield),
    /// The convex solid around some points.
    ConvexHull(ConvexHull),
    /// Bare triangles. Like a heightfield, they have no mass.
    TriangleMesh(TriangleMesh),
}

require_fields!(Shape);

impl LoadedWhole for Shape {}

impl Shape {
    /// The properties of this shape at `density`, in kg per m³, m² or m as the shape has a volume,
    /// an area or a length.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tumble::prelude::*;
    /// let cube = Shape::from(Cuboid::from_length(1.0)).mass_properties(6.0)?;
    /// assert_eq!(cube.principal_moments(), Vec3::ONE);
    /// # Ok::<(), Flaw>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a size or the density is negative or not finite, or the shape is malformed or endless.
    pub fn mass_properties(&self, density: f32) -> Result<MassProperties, Flaw> {
        self.weigh(false, &DAffine3::IDENTITY, None, density)
    }

    /// The properties of this shape when it is [`Hollow`](crate::Hollow), at `density` in kg per m²
    /// of shell or per m of outline.
    ///
    /// # Errors
    ///
    /// As for [`mass_properties`](Self::mass_properties).
    pub fn hollow_mass_properties(&self, density: f32) -> Result<MassProperties, Flaw> {
        self.weigh(true, &DAffine3::IDENTITY, None, density)
    }
}

impl Default for Shape {
    fn default() -> Self {
        Self::Cuboid(Cuboid::default())
    }
}

macro_rules! shape_from {
    ($($variant:ident($primitive:ty)),*) => {$(
        impl From<$primitive> for Shape {
            fn from(primitive: $primitive) -> Self {
                Self::$variant(primitive)
            }
        }
    )*};
}

shape_from!(
    Sphere(Sphere),
    Cuboid(Cuboid),
    Cylinder(Cylinder),
    Capsule(Capsule3d),
    Cone(Cone),
    ConicalFrustum(ConicalFrustum),
    Torus(Torus),
    Tetrahedron(Tetrahedron),
    Triangle(Triangle3d),
    Plane(Plane3d),
    Segment(Segment3d),
    Polyline(Polyline3d),
    HalfSpace(InfinitePlane3d),
    MassProperties(MassProperties),
    Heightfield(Heightfield),
    ConvexHull(ConvexHull),
    TriangleMesh(TriangleMesh)
);

impl From<Plane2d> for Shape {
    fn from(plane: Plane2d) -> Self {
        Self::HalfSpace(InfinitePlane3d { normal: Dir3::new_unchecked(plane.normal.extend(0.0)) })
    }
}

impl<P: Into<Profile>> From<P> for Shape {
    fn from(profile: P) -> Self {
        Self::Flat { profile: profile.into(), hole: None }
    }
}

impl<P: Primitive2d + Into<Profile>> From<Ring<P>> for Shape {
    fn from(ring: Ring<P>) -> Self {
        Self::Flat { profile: ring.outer_shape.into(), hole: Some(ring.inner_shape.into()) }
    }
}

impl From<Annulus> for Shape {
    fn from(annulus: Annulus) -> Self {
        Ring { outer_shape: annulus.outer_circle, inner_shape: annulus.inner_circle }.into()
    }
}

impl<P: Primitive2d + Into<Shape>> From<Extrusion<P>> for Shape {
    fn from(Extrusion { base_shape, half_depth }: Extrusion<P>) -> Self {
        match base_shape.into() {
            Self::Flat { profile, hole } => Self::Extrusion { profile, hole, half_depth },
            endless => endless,
        }
    }
}
