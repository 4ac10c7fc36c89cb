//! Convex polyhedra with whole faces.

use core::f32::consts::PI;

use bevy::prelude::*;
use parry3d::transformation::try_convex_hull;

use crate::collision::fingerprint::fingerprint;

/// A hull keeps at most this many corners, which bounds the cost of a contact.
const MAX_CORNERS: usize = 256;

#[derive(Debug)]
pub(crate) struct Hull {
    pub(crate) points: Vec<Vec3>,
    /// An outward normal, and the corners in order around it.
    faces: Vec<(Vec3, Vec<Vec3>)>,
    pub fingerprint: u64,
}

impl Hull {
    fn new(points: Vec<Vec3>, faces: Vec<(Vec3, Vec<Vec3>)>) -> Self {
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
        let mut faces: Vec<(Vec3, Vec<Vec3>)> = Vec::new();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|index| corners[index as usize]);
            let area = ((b - a) / size).cross((c - a) / size);
            let normal = area.normalize_or_zero();
            if area.length() > 1e-6 && faces.iter().all(|face| face.0.dot(normal) < 1.0 - 1e-6) {
                let mut face: Vec<_> = corners
                    .iter()
                    .copied()
                    .filter(|&corner| normal.dot(corner - a).abs() <= 1e-4 * size)
                    .collect();
                let (hub, (u, v)) =
                    (face.iter().sum::<Vec3>() / face.len() as f32, normal.any_orthonormal_pair());
                let angle = |corner: &Vec3| ops::atan2(v.dot(corner - hub), u.dot(corner - hub));
                face.sort_by(|one, other| angle(one).total_cmp(&angle(other)));
                faces.push((normal, face));
            }
        }
        (!faces.is_empty()).then(|| Self::new(corners, faces))
    }

    /// A convex, anticlockwise `polygon`, swept along Z.
    pub(crate) fn prism(polygon: &[Vec2], half_depth: f32) -> Self {
        let cap = |z: f32| polygon.iter().map(|corner| corner.extend(z)).collect::<Vec<_>>();
        let mut faces = vec![(Vec3::Z, cap(half_depth)), (Vec3::NEG_Z, cap(-half_depth))];
        let sides = polygon.iter().zip(polygon.iter().cycle().skip(1)).filter(|_| half_depth > 0.0);
        faces.extend(sides.map(|(a, b)| {
            let corners = vec![
                a.extend(-half_depth),
                b.extend(-half_depth),
                b.extend(half_depth),
                a.extend(half_depth),
            ];
            ((a - b).perp().normalize_or_zero().extend(0.0), corners)
        }));
        Self::new([cap(half_depth), cap(-half_depth)].concat(), faces)
    }

    /// Up to four well-spread corners of the face that looks most nearly along `direction`.
    pub(crate) fn face(&self, direction: Vec3) -> ([Vec3; 4], usize) {
        let facing = |face: &&(Vec3, Vec<Vec3>)| face.0.dot(direction);
        let Some((normal, corners)) =
            self.faces.iter().max_by(|a, b| facing(a).total_cmp(&facing(b)))
        else {
            return ([Vec3::ZERO; 4], 1);
        };
        let (all, count) = (corners.len(), corners.len().min(4));
        let lean = direction - normal * normal.dot(direction);
        let lowest = furthest(corners, if lean.length() < 1e-3 { Vec3::ZERO } else { lean });
        let first = corners.iter().position(|&corner| corner == lowest).unwrap_or(0);
        (core::array::from_fn(|index| corners[(first + index * all / count) % all]), count)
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
        vec3(around.x, y, around.y) / extent.max(Vec3::splat(1e-6 * extent.max_element()))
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
