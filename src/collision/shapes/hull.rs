//! Convex polyhedra with whole faces.

use core::f32::consts::PI;

use arrayvec::ArrayVec;
use bevy::prelude::*;
use parry3d::transformation::try_convex_hull;

use crate::collision::{fingerprint::fingerprint, tolerances::MAX_POINTS};

/// A few times the rounding of an `f32` of order one.
const ROUNDING: f32 = 1e-6;

/// A corner within this share of the hull's radius of a face's plane is on that face. Exported meshes are
/// seldom flatter.
const COPLANAR: f32 = 1e-4;

/// On a face that leans by less than this sine, which corner is lowest is noise, and would shuffle the
/// points of a resting contact from tick to tick.
pub(crate) const UPRIGHT: f32 = 1e-3;

/// A hull keeps at most this many corners, which bounds the cost of a contact.
const MAX_CORNERS: usize = 256;

#[derive(Debug)]
pub(crate) struct Hull {
    pub(crate) points: Vec<Vec3>,
    faces: Vec<Face>,
    pub fingerprint: u64,
}

#[derive(Debug)]
struct Face {
    /// Outward.
    normal: Vec3,
    /// In order around it.
    corners: Vec<Vec3>,
}

impl Hull {
    fn new(points: Vec<Vec3>, faces: Vec<Face>) -> Self {
        let fingerprint = fingerprint(points.iter().flat_map(|point| point.as_dvec3().to_array()));
        Self { points, faces, fingerprint }
    }

    /// `None` if the points span no area.
    pub fn around(points: &[Vec3]) -> Option<Self> {
        let mut points =
            if points.len() > 16 * MAX_CORNERS { outermost(points) } else { points.to_vec() };
        dedup(&mut points);
        if points.len() > MAX_CORNERS {
            points = outermost(&points);
            dedup(&mut points);
        }
        let (corners, triangles) = try_convex_hull(&points).ok()?;
        let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
        let size = corners.iter().map(|corner| corner.distance(middle)).fold(0.0, f32::max);
        let mut faces: Vec<Face> = Vec::new();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|index| corners[index as usize]);
            let area = ((b - a) / size).cross((c - a) / size);
            let normal = area.normalize_or_zero();
            if area.length() > ROUNDING
                && faces.iter().all(|face| face.normal.dot(normal) < 1.0 - ROUNDING)
            {
                let mut face: Vec<_> = corners
                    .iter()
                    .copied()
                    .filter(|&corner| normal.dot(corner - a).abs() <= COPLANAR * size)
                    .collect();
                let (face_center, (u, v)) =
                    (face.iter().sum::<Vec3>() / face.len() as f32, normal.any_orthonormal_pair());
                let angle = |corner: &Vec3| {
                    ops::atan2(v.dot(corner - face_center), u.dot(corner - face_center))
                };
                face.sort_by(|one, other| angle(one).total_cmp(&angle(other)));
                faces.push(Face { normal, corners: face });
            }
        }
        (!faces.is_empty()).then(|| Self::new(corners, faces))
    }

    /// A convex, anticlockwise `polygon`, swept along Z.
    pub(crate) fn prism(polygon: &[Vec2], half_depth: f32) -> Self {
        let cap = |z: f32| polygon.iter().map(|corner| corner.extend(z)).collect::<Vec<_>>();
        let mut faces = vec![
            Face { normal: Vec3::Z, corners: cap(half_depth) },
            Face { normal: Vec3::NEG_Z, corners: cap(-half_depth) },
        ];
        let sides = polygon.iter().zip(polygon.iter().cycle().skip(1)).filter(|_| half_depth > 0.0);
        faces.extend(sides.map(|(a, b)| {
            let corners = vec![
                a.extend(-half_depth),
                b.extend(-half_depth),
                b.extend(half_depth),
                a.extend(half_depth),
            ];
            Face { normal: (a - b).perp().normalize_or_zero().extend(0.0), corners }
        }));
        Self::new([cap(half_depth), cap(-half_depth)].concat(), faces)
    }

    /// Up to four well-spread corners of the face that looks most nearly along `direction`.
    pub(crate) fn face(&self, direction: Vec3) -> ArrayVec<Vec3, MAX_POINTS> {
        let facing = |face: &&Face| face.normal.dot(direction);
        let Some(Face { normal, corners }) =
            self.faces.iter().max_by(|a, b| facing(a).total_cmp(&facing(b)))
        else {
            return ArrayVec::from_iter([Vec3::ZERO]);
        };
        let (all, count) = (corners.len(), corners.len().min(MAX_POINTS));
        let lean = direction - normal * normal.dot(direction);
        let lowest = furthest(corners, if lean.length() < UPRIGHT { Vec3::ZERO } else { lean });
        let first = corners.iter().position(|&corner| corner == lowest).unwrap_or(0);
        (0..count).map(|index| corners[(first + index * all / count) % all]).collect()
    }
}

fn dedup(points: &mut Vec<Vec3>) {
    points.sort_by_key(|point| (point + 0.0).to_array().map(f32::to_bits));
    points.dedup();
}

/// The furthest point in each of many evenly spread directions, taken as if the bounds were a cube.
fn outermost(points: &[Vec3]) -> Vec<Vec3> {
    let extent = Vec3::from(
        Vec3::AXES.map(|axis| axis.dot(furthest(points, axis) - furthest(points, -axis))),
    );
    let direction = |index: usize| {
        let y = 1.0 - (2 * index + 1) as f32 / MAX_CORNERS as f32;
        let around =
            Vec2::from_angle(index as f32 * PI * (3.0 - 5_f32.sqrt())) * (1.0 - y * y).sqrt();
        vec3(around.x, y, around.y) / extent.max(Vec3::splat(ROUNDING * extent.max_element()))
    };
    (0..MAX_CORNERS).map(|index| furthest(points, direction(index))).collect()
}

/// The first of `points` that lies furthest along `direction`.
pub(crate) fn furthest(points: &[Vec3], direction: Vec3) -> Vec3 {
    let further = |best: Vec3, point: Vec3| {
        if point.dot(direction) > best.dot(direction) { point } else { best }
    };
    points.iter().copied().reduce(further).unwrap_or_default()
}
