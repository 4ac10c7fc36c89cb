//! From a [`Shape`] to the figure that it describes, and to its mass.

use core::f64::consts::{FRAC_PI_2, PI};

use bevy::{
    math::{DAffine3, DQuat, DVec2, DVec3},
    prelude::*,
};

use super::{
    profile::{Profile, corners},
    shape::Shape,
    sizes::Sizes,
};
use crate::{
    body::{Flaw, Input},
    math::{
        MassProperties,
        geometry::principal::principal_axes,
        mass::{
            figure::Figure,
            moments::Distribution,
            outline::{Edge, area_moments, crosses_itself, path},
        },
    },
};

/// A given tensor may have been rounded to `f32`, which can take a zero moment below zero by this share
/// of the largest.
const TENSOR_ROUNDING: f64 = 1e-6;

impl Shape {
    /// The mass properties under `affine`, from `mass` if there is one and else from `density`.
    pub(super) fn weigh(
        &self,
        hollow: bool,
        affine: &DAffine3,
        mass: Option<f32>,
        density: f32,
    ) -> Result<MassProperties, Flaw> {
        let given = mass.map(|mass| Flaw::check(mass, Input::Mass)).transpose()?;
        if let Self::MassProperties(ready) = self {
            check_ready(ready)?;
            return Ok(mass.map_or(*ready, |mass| ready.with_mass(mass)).mapped(affine));
        }
        let matter = self.figure(Sizes::Exact)?.distribution(hollow, affine);
        Ok(match given {
            Some(mass) if matter.measure > 0.0 => matter.with_mass(mass),
            Some(mass) => self.limit(hollow)?.mapped(affine, 0.0).with_mass(mass),
            None => matter.with_mass(matter.measure * Flaw::check(density, Input::Density)?),
        })
    }

    /// The form of a shape that has no measure, or is scaled to none.
    fn limit(&self, hollow: bool) -> Result<Distribution, Flaw> {
        let figure = self.figure(Sizes::Thickened)?;
        let matter = figure.distribution(hollow, &DAffine3::IDENTITY);
        Ok(if matter.measure > 0.0 {
            matter
        } else {
            figure.distribution(true, &DAffine3::IDENTITY)
        })
    }

    pub(crate) fn figure(&self, sizes: Sizes) -> Result<Figure, Flaw> {
        let frustum = |bottom, top, height| {
            let [bottom, top, height] = sizes.of([bottom, top, height])?;
            let h = height / 2.0;
            let profile = [[0.0, -h], [bottom, -h], [top, h], [0.0, h]];
            Ok(Figure::Revolved(path(&profile.map(DVec2::from))))
        };
        let capsule = |radius, half_length| {
            let [r, h] = sizes.of([radius, half_length])?;
            Ok(Figure::Revolved(vec![
                Edge::arc(DVec2::Y * -h, r, [-FRAC_PI_2, 0.0]),
                Edge::Line(DVec2::new(r, -h), DVec2::new(r, h)),
                Edge::arc(DVec2::Y * h, r, [0.0, FRAC_PI_2]),
            ]))
        };
        match self {
            Self::Sphere(sphere) => capsule(sphere.radius, 0.0),
            Self::Capsule(it) => capsule(it.radius, it.half_length),
            Self::Cuboid(cuboid) => Ok(Figure::Cuboid(sizes.of(cuboid.half_size.into())?.into())),
            Self::Cylinder(it) => frustum(it.radius, it.radius, 2.0 * it.half_height),
            Self::Cone(cone) => frustum(cone.radius, 0.0, cone.height),
            Self::ConicalFrustum(it) => frustum(it.radius_bottom, it.radius_top, it.height),
            Self::Torus(torus) => {
                let [major, minor] = sizes.of([torus.major_radius, torus.minor_radius])?;
                // A tube fatter than its ring stops at the axis, so that no matter counts twice.
                let end = if minor > major { libm::acos(-major / minor) } else { PI };
                Ok(Figure::Revolved(vec![Edge::arc(DVec2::X * major, minor, [-end, end])]))
            }
            Self::Tetrahedron(it) => {
                let [a, b, c, d] = points(it.vertices)?;
                Ok(Figure::Polyhedron(vec![[a, c, b], [a, b, d], [a, d, c], [b, c, d]]))
            }
            Self::ConvexHull(hull) => hull.triangles().map(Figure::Polyhedron),
            Self::TriangleMesh(_) => Err(Flaw::TrianglesCannotMove),
            Self::Triangle(triangle) => {
                let [a, b, c] = points(triangle.vertices)?;
                let place = DAffine3::from_cols(b - a, c - a, DVec3::ZERO, a);
                Ok(Figure::polygon(&[DVec2::ZERO, DVec2::X, DVec2::Y], place))
            }
            Self::Plane(plane) => {
                let normal = plane.normal.as_dvec3().try_normalize();
                let tilt =
                    DQuat::from_rotation_arc(DVec3::Y, normal.ok_or(Flaw::NotFinite(Input::Size))?);
                let [x, y, z] = DVec3::AXES.map(|axis| tilt * axis);
                let place = DAffine3::from_cols(x, z, -y, DVec3::ZERO);
                Ok(Figure::polygon(&corners(sizes.of(plane.half_size.into())?), place))
            }
            Self::Segment(segment) => Ok(Figure::Path(points(segment.vertices)?.to_vec())),
            Self::Polyline(polyline) if polyline.vertices.len() < 2 => Err(Flaw::TooFewPoints),
            Self::Polyline(polyline) => {
                let vertices = polyline.vertices.iter().map(|&vertex| Ok(points([vertex])?[0]));
                vertices.collect::<Result<_, _>>().map(Figure::Path)
            }
            Self::Flat { profile, hole } => {
                let edges = outline(profile, hole.as_ref(), sizes)?;
                Ok(if profile.has_area() {
                    Figure::Flat(edges, DAffine3::IDENTITY)
                } else {
                    Figure::Wire(edges)
                })
            }
            Self::Extrusion { profile, hole, half_depth } => {
                let (edges, [half]) =
                    (outline(profile, hole.as_ref(), sizes)?, sizes.of([*half_depth])?);
                Ok(match (profile.has_area(), half == 0.0 && matches!(sizes, Sizes::Thickened)) {
                    (true, false) => Figure::Prism(edges, half),
                    (false, false) => Figure::Wall(edges, half),
                    (true, true) => Figure::Flat(edges, DAffine3::IDENTITY),
                    (false, true) => Figure::Wire(edges),
                })
            }
            Self::HalfSpace(_) | Self::Heightfield(_) | Self::MassProperties(_) => {
                Err(Flaw::Endless)
            }
        }
    }
}

fn outline(profile: &Profile, hole: Option<&Profile>, sizes: Sizes) -> Result<Vec<Edge>, Flaw> {
    let mut edges = profile.outline(sizes)?;
    if let Some(hole) = hole {
        edges.extend(hole.outline(sizes)?.into_iter().map(Edge::reversed));
        let inside_out = area_moments(&edges, edges[0].at(0.0).0).measure < 0.0;
        if profile.has_area() && (inside_out || !hole.has_area() || crosses_itself(&edges)) {
            return Err(Flaw::CrossesItself);
        }
    }
    Ok(edges)
}

fn points<const N: usize>(vertices: [Vec3; N]) -> Result<[DVec3; N], Flaw> {
    let finite = vertices.iter().all(|vertex| vertex.is_finite());
    finite.then(|| vertices.map(|vertex| vertex.as_dvec3())).ok_or(Flaw::NotFinite(Input::Size))
}

fn check_ready(ready: &MassProperties) -> Result<(), Flaw> {
    Flaw::check(ready.mass as f32, Input::Mass)?;
    if !(ready.center.is_finite() && ready.tensor.is_finite()) {
        return Err(Flaw::NotFinite(Input::MassProperties));
    }
    let (moments, _) = principal_axes(ready.tensor);
    if moments.min_element() < -TENSOR_ROUNDING * moments.max_element().abs() {
        return Err(Flaw::Negative(Input::MassProperties));
    }
    Ok(())
}
