//! The few forms that every primitive reduces to, and the spread of matter in each.
//!
//! Integrating along outlines replaces a formula for each shape, solid and hollow, and it also
//! covers what has no formula: a stretched shell is a shell of even thickness on the new surface.

use core::f64::consts::PI;

use bevy::math::{DAffine3, DMat3, DVec2, DVec3};

use super::{
    moments::{Distribution, Moments},
    outline::{Edge, area_moments, polygon},
};
use crate::math::geometry::tensor::{distortion, outer};

/// A bounded piece of geometry.
#[derive(Clone, Debug)]
pub(crate) enum Figure {
    /// A box with these half sizes.
    Cuboid(DVec3),
    /// The solid inside some triangles, which are all wound one way.
    Polyhedron(Vec<[DVec3; 3]>),
    /// The solid swept by an anticlockwise profile of (radius, y) as it turns about Y.
    Revolved(Vec<Edge>),
    /// The area to the left of closed edges in XY, put in place by the map.
    Flat(Vec<Edge>, DAffine3),
    /// Such an area, swept along Z by a half depth each way.
    Prism(Vec<Edge>, f64),
    /// The edges themselves.
    Wire(Vec<Edge>),
    /// The edges, swept along Z by a half depth each way.
    Wall(Vec<Edge>, f64),
    /// The lines from each point to the next.
    Path(Vec<DVec3>),
}

impl Figure {
    /// The figure, or its boundary if `hollow`, under `affine`.
    pub fn distribution(&self, hollow: bool, affine: &DAffine3) -> Distribution {
        match (self, hollow) {
            (Self::Cuboid(half), false) => Distribution {
                measure: 8.0 * half.element_product(),
                center: DVec3::ZERO,
                spread: DMat3::from_diagonal(half * half / 3.0),
            }
            .mapped_solid(affine),
            (Self::Cuboid(half), true) => triangles(box_faces(*half), affine),
            (Self::Polyhedron(faces), false) => {
                let (mut moments, origin) = (Moments::ZERO, faces[0][0]);
                faces.iter().for_each(|face| moments.add_cone(face.map(|corner| corner - origin)));
                let solid = moments.about(origin);
                Distribution { measure: solid.measure.abs(), ..solid }.mapped_solid(affine)
            }
            (Self::Polyhedron(faces), true) => triangles(faces.iter().copied(), affine),
            (Self::Revolved(profile), false) => revolved_solid(profile).mapped_solid(affine),
            (Self::Revolved(profile), true) => revolved_shell(profile, affine),
            (Self::Flat(edges, place), false) => {
                let affine = *affine * *place;
                let growth = affine.matrix3.x_axis.cross(affine.matrix3.y_axis).length();
                area(edges).mapped(&affine, growth)
            }
            (Self::Flat(edges, place), true) => swept_edges(edges, None, &(*affine * *place)),
            (Self::Prism(edges, half_depth), false) => {
                let mut solid = area(edges);
                solid.measure *= 2.0 * half_depth;
                solid.spread.z_axis.z = half_depth * half_depth / 3.0;
                solid.mapped_solid(affine)
            }
            (Self::Wire(edges), _) => swept_edges(edges, None, affine),
            (Self::Prism(edges, half_depth) | Self::Wall(edges, half_depth), _) => {
                swept_edges(edges, Some(*half_depth), affine)
            }
            (Self::Path(points), _) => {
                let origin = points.first().copied().unwrap_or_default();
                let mut moments = Moments::ZERO;
                for pair in points.windows(2) {
                    let [a, b] = [pair[0], pair[1]].map(|p| affine.matrix3 * (p - origin));
                    moments.add_simplex(a.distance(b), [a, b]);
                }
                moments.about(affine.transform_point3(origin))
            }
        }
    }

    /// A flat figure with the given corners.
    pub fn polygon(corners: &[DVec2], place: DAffine3) -> Self {
        Self::Flat(polygon(corners), place)
    }
}

/// The area of `faces` under `affine`.
pub(crate) fn triangles(
    faces: impl IntoIterator<Item = [DVec3; 3]>,
    affine: &DAffine3,
) -> Distribution {
    let (mut moments, mut origin) = (Moments::ZERO, None);
    for face in faces {
        let origin = *origin.get_or_insert(face[0]);
        moments.add_triangle(face.map(|corner| affine.matrix3 * (corner - origin)));
    }
    moments.about(affine.transform_point3(origin.unwrap_or_default()))
}

/// They are wound either way.
pub(crate) fn box_faces(half: DVec3) -> impl Iterator<Item = [DVec3; 3]> {
    let axes = DVec3::AXES.map(|axis| axis * half);
    (0..3).flat_map(move |index| {
        let [normal, u, v] = [0, 1, 2].map(|step| axes[(index + step) % 3]);
        [(normal, u - v), (normal, v - u), (-normal, u - v), (-normal, v - u)]
            .map(|(face, corner)| [face + u + v, face - u - v, face + corner])
    })
}

fn start(edges: &[Edge]) -> DVec2 {
    match edges.first() {
        Some(&(Edge::Line(point, _) | Edge::Arc { center: point, .. })) => point,
        None => DVec2::ZERO,
    }
}

fn area(edges: &[Edge]) -> Distribution {
    area_moments(edges, start(edges)).about(start(edges).extend(0.0))
}

/// A stack of discs, each of area πx² and with ∫ x² = ∫ z² = πx⁴/4.
fn revolved_solid(profile: &[Edge]) -> Distribution {
    let mut moments = Moments::ZERO;
    for edge in profile {
        edge.integrate(None, |DVec2 { x, y }, step| {
            let volume = PI * x * x * step.y;
            moments.measure += volume;
            moments.first.y += volume * y;
            moments.second +=
                DMat3::from_diagonal(DVec3::new(x * x / 4.0, y * y, x * x / 4.0)) * volume;
        });
    }
    moments.about(DVec3::ZERO)
}

fn revolved_shell(profile: &[Edge], affine: &DAffine3) -> Distribution {
    let (a, distortion) = (affine.matrix3, Some(distortion(affine.matrix3)));
    let mut meridian = Vec::new();
    for edge in profile {
        edge.integrate(distortion, |point, step| meridian.push((point, step)));
    }
    let mut moments = Moments::ZERO;
    Edge::ellipse(DVec2::ONE).integrate(distortion, |radial, turn| {
        let [outward, around] = [radial, turn].map(|v| a.x_axis * v.x + a.z_axis * v.y);
        for &(point, step) in &meridian {
            let patch = (outward * step.x + a.y_axis * step.y).cross(around * point.x);
            moments.add_simplex(patch.length(), [outward * point.x + a.y_axis * point.y]);
        }
    });
    moments.about(affine.translation)
}

/// The length of `edges`, or with a half depth the area that they sweep along Z.
fn swept_edges(edges: &[Edge], half_depth: Option<f64>, affine: &DAffine3) -> Distribution {
    let (a, origin) = (affine.matrix3, start(edges));
    let (half_sweep, distortion) = (half_depth.map(|half| a.z_axis * half), Some(distortion(a)));
    let mut moments = Moments::ZERO;
    for edge in edges {
        edge.integrate(distortion, |point, step| {
            let step = a * step.extend(0.0);
            let measure = half_sweep.map_or(step, |half| step.cross(half * 2.0)).length();
            moments.add_simplex(measure, [a * (point - origin).extend(0.0)]);
        });
    }
    let mut swept = moments.about(affine.transform_point3(origin.extend(0.0)));
    swept.spread += half_sweep.map_or(DMat3::ZERO, |half| outer(half, half / 3.0));
    swept
}
