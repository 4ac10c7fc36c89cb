//! Why a body was not stepped.

use bevy::{ecs::entity::MapEntities, prelude::*};
use thiserror::Error;

use super::input::Input;

/// What is wrong with a body or a joint.
///
/// The plugin adds it, logs one warning that names the entity, and writes nothing else to that body.
/// Once the input is mended it removes the `Fault` and the body resumes. A joint gets one in the same way, and leaves its bodies
/// free meanwhile.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn report(faults: Query<(Entity, &Fault), Changed<Fault>>) {
///     for (entity, fault) in &faults {
///         println!("{entity} is frozen: {fault}");
///     }
/// }
/// # bevy::ecs::system::assert_is_system(report);
/// ```
#[derive(Component, Clone, Debug, Error, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Fault {
    /// An input is NaN or infinite.
    #[error("{0} is NaN or infinite")]
    NotFinite(Input),
    /// An input that must be zero or more is negative.
    #[error("{0} is negative")]
    Negative(Input),
    /// A quaternion or an axis has no length, so it names no direction.
    #[error("{0} has zero length")]
    ZeroLength(Input),
    /// The body has no world pose because of the `Transform` of this ancestor.
    #[error("the Transform of its ancestor {0} is NaN, infinite or degenerate")]
    Ancestor(#[entities] Entity),
    /// Following `ChildOf` from the body never reaches a root.
    #[error("its ancestors form a cycle")]
    HierarchyCycle,
    /// One of the body's parts is bad. It may be the part on the body's own entity.
    #[error("on its part {0}, {1}")]
    Part(#[entities] Entity, Flaw),
    /// A [`RigidBody`](crate::RigidBody) weighs nothing.
    #[error(
        "it has no mass; give it a Shape, a Mass above zero, or a ShapeFromMesh of its own over a Mesh3d"
    )]
    NoMass,
    /// The limits of a [`Hinge`](crate::Hinge) or a joint leave no angle.
    #[error("the limits of its Hinge or joint are NaN or in the wrong order")]
    EmptyLimits,
    /// The inputs are finite but the result would not be.
    #[error("the step would overflow f32")]
    Overflow,
    /// A joint names an entity that is gone, or that is neither a body nor a part of one.
    #[error("it names {0}, which is gone, or is not a body or a part of one")]
    NotABody(#[entities] Entity),
    /// Both ends of a joint are on one body, or those of a gear on one joint.
    #[error("it joins {0} to itself")]
    JoinedToItself(#[entities] Entity),
    /// A gear names an entity that is not a sound revolute, prismatic or wheel joint.
    #[error(
        "it names {0}, which is gone, or is not a sound RevoluteJoint, PrismaticJoint or WheelJoint"
    )]
    CannotBeGeared(#[entities] Entity),
    /// An entity has more than one kind of joint.
    #[error("it has more than one kind of joint; give each an entity of its own")]
    SeveralJoints,
    /// A differential or an anti-roll bar names an entity that is not a sound wheel joint.
    #[error(
        "it names {0}, which is gone, or is not a sound WheelJoint; name the joint, not the wheel"
    )]
    NotAWheelJoint(#[entities] Entity),
    /// The axle of a wheel joint is within 18° of its strut.
    #[error("the axle of its WheelJoint is along the strut; it should be about square to it")]
    AxleAlongStrut,
}

/// What is wrong with one part of a body.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Flaw {
    /// An input is NaN or infinite.
    #[error("{0} is NaN or infinite")]
    NotFinite(Input),
    /// An input that must be zero or more is negative.
    #[error("{0} is negative")]
    Negative(Input),
    /// A polygon has under three corners, a polyline under two, or a hull under four.
    #[error("its shape has too few points")]
    TooFewPoints,
    /// The sides of a polygon cross, or a hole is not inside its shape.
    #[error("the outline of its shape crosses itself or is inside out")]
    CrossesItself,
    /// A [`TotalMass`](crate::TotalMass) is less than those below it.
    #[error("its TotalMass is less than those below it add up to")]
    TotalTooSmall,
    /// A half-space or a heightfield is on a body that has to be weighed.
    #[error(
        "its shape is endless ground or a heightfield, so its body must be Static or Kinematic"
    )]
    Endless,
    /// A shape or a mesh with no volume or area is under a collider, and is not a 2D line that may be.
    #[error(
        "its shape has no volume or area, so it cannot collide; a 2D line can where nothing pushes it"
    )]
    CannotCollide,
    /// A flat shape is under a collider on a body that can be pushed and is not planar.
    #[error("its shape is flat, so it can collide only on a Planar, Static or Kinematic body")]
    FlatInThreeDimensions,
    /// A collider is thinner than 1e-7, reaches further than 1e7 from its body's origin, or is stretched
    /// more than 1e10 times.
    #[error("its collider is thinner than 1e-7, reaches further than 1e7, or is scaled past 1e10")]
    OutOfRange,
    /// The asset server could not load its mesh or its scene.
    #[error("its mesh or scene failed to load")]
    FailedToLoad,
    /// Its mesh lacks `RenderAssetUsages::MAIN_WORLD`.
    #[error("its mesh is kept only in the render world; add RenderAssetUsages::MAIN_WORLD")]
    MeshNotInMainWorld,
    /// A position in its mesh is not three finite `f32`s.
    #[error("a position in its mesh is NaN, infinite or not three f32s")]
    BadVertex,
    /// An index in its mesh is past the last vertex.
    #[error("an index in its mesh is past the last vertex")]
    BadIndex,
    /// The heights of a [`Heightfield`](crate::Heightfield) do not make whole rows, at least two by two.
    #[error("the heights of its heightfield do not make whole rows, at least two by two")]
    BadGrid,
    /// A hole of a [`Heightfield`](crate::Heightfield) is not one of its cells.
    #[error(
        "a hole of its heightfield is outside the grid, or the holes are not listed row by row"
    )]
    BadHole,
    /// The points of a [`ConvexHull`](crate::ConvexHull) lie in one plane.
    #[error("the points of its ConvexHull lie in one plane, so it has no volume")]
    FlatHull,
    /// A [`TriangleMesh`](crate::TriangleMesh) is on a body that has to be weighed.
    #[error(
        "its shape is a TriangleMesh, so its body must be Static or Kinematic; a ConvexHull can be pushed"
    )]
    TrianglesCannotMove,
    /// `TriangleMaterials` does not fit the triangles that it is on.
    #[error(
        "its TriangleMaterials needs one index for each triangle or cell, and a material for each index"
    )]
    BadTriangleMaterials,
    /// The shape of a `Fluid` is a heightfield, a line, an open mesh or a sheet in space.
    #[error("its shape has no inside for its Fluid to fill")]
    HoldsNoFluid,
}

impl Flaw {
    /// `value`, if it is finite and zero or more.
    pub(crate) fn check(value: f32, input: Input) -> Result<f64, Self> {
        match non_negative(value, input) {
            Ok(()) => Ok(value.into()),
            Err(Fault::Negative(_)) => Err(Self::Negative(input)),
            Err(_) => Err(Self::NotFinite(input)),
        }
    }
}

pub(crate) fn finite(value: Vec3, input: Input) -> Result<(), Fault> {
    if value.is_finite() { Ok(()) } else { Err(Fault::NotFinite(input)) }
}

pub(crate) fn non_negative(value: f32, input: Input) -> Result<(), Fault> {
    match value {
        _ if !value.is_finite() => Err(Fault::NotFinite(input)),
        ..0.0 => Err(Fault::Negative(input)),
        _ => Ok(()),
    }
}

/// Any length but zero will do: a quaternion typed to three decimals is normalised where it is used.
pub(crate) fn usable_rotation(rotation: Quat, input: Input) -> Result<(), Fault> {
    match rotation.to_array() {
        _ if !rotation.is_finite() => Err(Fault::NotFinite(input)),
        [0.0, 0.0, 0.0, 0.0] => Err(Fault::ZeroLength(input)),
        _ => Ok(()),
    }
}

pub(crate) fn non_negative_or_infinite(value: f32, input: Input) -> Result<(), Fault> {
    if value == f32::INFINITY { Ok(()) } else { non_negative(value, input) }
}
