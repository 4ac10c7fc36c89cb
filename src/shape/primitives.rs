//! From a [`Shape`] to the pieces that collide.

use core::{f32::consts::PI, f64::consts::TAU};
use std::sync::Arc;

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};

use super::{
    convex::{Convex, ConvexCore, EVEN_SCALE},
    geometry::{Extent, Geometry, PartGeometry},
    hull::Hull,
    mesh::{CollisionMesh, check_range},
    tolerances::MAX_LENGTH,
    trapezoids::convex_cover,
    wires::wire_pieces,
};
use crate::{
    body::{Flaw, Input},
    mass::{Profile, Shape, sizes::Sizes},
    math::{geometry::tensor::distortion, mass::figure::Figure},
};

/// A ring's hole is taken as this share of its true radius, so that a point on its very edge counts as solid.
pub(crate) const HOLE_SHARE: f64 = 0.999;

/// The convex shapes that stand for the inside of a ring. A tube with a very thin wall needs more.
const RING_LINKS: u32 = 32;
const MAX_RING_LINKS: u32 = 1024;

/// The core that `shape` is, if there is one. Its sizes are not checked.
#[inline]
pub(crate) fn core_of(shape: &Shape) -> Option<ConvexCore> {
    let frustum = |bottom, top, half| ConvexCore::Frustum { bottom, top, half };
    Some(match shape {
        Shape::Sphere(it) => ConvexCore::Capsule { radius: it.radius, half: 0.0 },
        Shape::Capsule(it) => ConvexCore::Capsule { radius: it.radius, half: it.half_length },
        Shape::Cuboid(it) => ConvexCore::Cuboid(it.half_size),
        Shape::Cylinder(it) => frustum(it.radius, it.radius, it.half_height),
        Shape::Cone(it) => frustum(it.radius, 0.0, it.height / 2.0),
        Shape::ConicalFrustum(it) => frustum(it.radius_bottom, it.radius_top, it.height / 2.0),
        _ => return None,
    })
}

/// The pieces of `shape` under `affine`.
pub(crate) fn pieces_of(shape: &Shape, affine: &DAffine3) -> Result<PartGeometry, Flaw> {
    let figure = match shape {
        Shape::MassProperties(_) => return Ok(PartGeometry::solid(Vec::new())),
        Shape::HalfSpace(plane) => {
            let normal = affine.matrix3.inverse().transpose() * plane.normal.as_dvec3();
            let normal = normal.try_normalize().ok_or(Flaw::NotFinite(Input::Size))?;
            let place = DAffine3::from_rotation_translation(
                DQuat::from_rotation_arc(DVec3::Y, normal),
                affine.translation,
            );
            let half_space = Geometry::Convex(Convex::new(ConvexCore::HalfSpace, &place));
            return Ok(PartGeometry::solid(vec![half_space]));
        }
        Shape::Heightfield(field) => {
            field.check()?;
            let mesh = Arc::new(CollisionMesh::from_heightfield(field.clone()));
            return Ok(PartGeometry::solid(vec![Geometry::triangles(mesh, *affine)?]));
        }
        Shape::TriangleMesh(mesh) => {
            let mesh =
                CollisionMesh::new(check_range(mesh.checked()?)?).ok_or(Flaw::CannotCollide)?;
            return Ok(PartGeometry::solid(vec![Geometry::triangles(Arc::new(mesh), *affine)?]));
        }
        _ => shape.figure(Sizes::Exact)?,
    };
    let pieces = match (shape, &figure) {
        _ if let Some(core) = core_of(shape) => vec![Geometry::Convex(Convex::new(core, affine))],
        (_, Figure::Polyhedron(faces)) => {
            let corners =
                Vec::from_iter(faces.as_flattened().iter().map(|corner| corner.as_vec3()));
            if corners.iter().any(|corner| corner.abs().max_element() > MAX_LENGTH as f32) {
                return Err(Flaw::OutOfRange);
            }
            let hull = Hull::around(&corners).ok_or(Flaw::CannotCollide)?;
            vec![Geometry::Convex(Convex::hull(Arc::new(hull), affine))]
        }
        (Shape::Torus(it), _) => torus(it, affine),
        (_, Figure::Flat(_, place)) => prism(shape, &figure, 0.0, &(*affine * *place)),
        (_, &Figure::Prism(_, half_depth)) => prism(shape, &figure, half_depth as f32, affine),
        (_, Figure::Wire(edges)) => wire_pieces(edges, affine).ok_or(Flaw::CannotCollide)?,
        _ => return Err(Flaw::CannotCollide),
    };
    let extent = match figure {
        Figure::Wire(_) => Extent::Wire,
        Figure::Flat(..) => Extent::Flat,
        _ => Extent::Solid,
    };
    Ok(PartGeometry { pieces, extent })
}

fn torus(
    &Torus { minor_radius: minor, major_radius: major }: &Torus,
    affine: &DAffine3,
) -> Vec<Geometry> {
    let half = major * (TAU as f32 / 2.0 / RING_LINKS as f32);
    let links = (0..RING_LINKS).map(|index| {
        let (sin, cos) = libm::sincos(TAU * f64::from(index) / f64::from(RING_LINKS));
        let out = DVec3::new(cos, 0.0, sin);
        let place =
            DAffine3::from_cols(out, out.cross(DVec3::Y), DVec3::NEG_Y, out * f64::from(major));
        Convex::new(ConvexCore::Capsule { radius: minor, half }, &(*affine * place))
    });
    if distortion(affine.matrix3) > 1.0 + f64::from(EVEN_SCALE) {
        return links.map(Geometry::Convex).collect();
    }
    let scale = affine.matrix3.x_axis.length();
    let disc = Convex::new(ConvexCore::Frustum { bottom: major, top: major, half: 0.0 }, affine);
    vec![Geometry::Ring {
        rim: Convex { radius: minor * scale as f32, ..disc },
        hole_radius: HOLE_SHARE * f64::from(major) * scale,
        wall: f64::from(minor) * scale,
        links: links.collect(),
        span: TAU,
    }]
}

/// Wedges around Z. The inner face of each is tangent to the hole, and its outer corners are on the rim.
fn tube_links(inner: f32, outer: f32, half_depth: f32, affine: &DAffine3) -> Vec<Convex> {
    let half_angle = |count: u32| Vec2::from(libm::sincosf(PI / count as f32)).yx();
    let mut count = RING_LINKS;
    while count < MAX_RING_LINKS && outer * half_angle(count).x < inner.midpoint(outer) {
        count *= 2;
    }
    let (edge, middle) = (half_angle(count), inner.midpoint(outer));
    let (near, far) = (edge * (inner / edge.x), edge * outer.max(inner / edge.x));
    let corners = [vec2(near.x, -near.y), vec2(far.x, -far.y), far, near];
    let wedge = Arc::new(Hull::prism(&corners.map(|corner| corner - Vec2::X * middle), half_depth));
    let link = |index: u32| {
        let (sin, cos) = libm::sincos(TAU * f64::from(index) / f64::from(count));
        let out = DVec3::new(cos, sin, 0.0);
        let place =
            DAffine3::from_cols(out, DVec3::Z.cross(out), DVec3::Z, out * f64::from(middle));
        Convex::new(ConvexCore::Hull(wedge.clone()), &(*affine * place))
    };
    (0..count).map(link).collect()
}

fn prism(shape: &Shape, figure: &Figure, half: f32, affine: &DAffine3) -> Vec<Geometry> {
    let (Figure::Flat(edges, _) | Figure::Prism(edges, _)) = figure else { return Vec::new() };
    let (profile, hole) = match shape {
        Shape::Flat { profile, hole } | Shape::Extrusion { profile, hole, .. } => {
            (Some(profile), hole.as_ref())
        }
        _ => (None, None),
    };
    let cylinder = |radii: Vec2| Convex::cylinder_along_z(radii, half, affine);
    let cover = || {
        let polygons =
            convex_cover(edges, hole.is_some()).into_iter().filter(|polygon| polygon.len() > 2);
        polygons.map(|polygon| {
            // Each piece is centred on itself, so that one far from the origin keeps its precision.
            let middle = polygon.iter().sum::<Vec2>() / polygon.len() as f32;
            let centred: Vec<_> = polygon.iter().map(|corner| corner - middle).collect();
            let place = *affine * DAffine3::from_translation(middle.as_dvec2().extend(0.0));
            Convex::new(ConvexCore::Hull(Arc::new(Hull::prism(&centred, half))), &place)
        })
    };
    let convex = match (profile, hole) {
        (Some(Profile::Rectangle(it)), None) => {
            Convex::new(ConvexCore::Cuboid(it.half_size.extend(half)), affine)
        }
        (Some(Profile::Circle(it)), None) => cylinder(Vec2::splat(it.radius)),
        (Some(Profile::Ellipse(it)), None) => cylinder(it.half_size),
        (Some(Profile::Capsule(it)), None) if half == 0.0 => {
            let flattened = *affine * DAffine3::from_scale(DVec3::new(1.0, 1.0, 0.0));
            Convex::new(ConvexCore::Capsule { radius: it.radius, half: it.half_length }, &flattened)
        }
        (Some(Profile::Circle(outer)), Some(Profile::Circle(inner)))
            if cylinder(Vec2::ONE).stretch.is_none() =>
        {
            let scale = affine.matrix3.x_axis.length();
            let (hole_radius, wall) = (
                HOLE_SHARE * f64::from(inner.radius) * scale,
                f64::from(outer.radius - inner.radius) * scale,
            );
            return vec![Geometry::Ring {
                rim: cylinder(Vec2::splat(outer.radius)),
                hole_radius,
                wall,
                links: tube_links(inner.radius, outer.radius, half, affine),
                span: TAU,
            }];
        }
        _ => return cover().map(Geometry::Convex).collect(),
    };
    vec![Geometry::Convex(convex)]
}
