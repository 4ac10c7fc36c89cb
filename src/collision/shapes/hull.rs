//! Convex polyhedra with whole faces.

use core::f32::consts::PI;

use arrayvec::ArrayVec;
use bevy::prelude::*;
use parry3d::transformation::try_convex_hull;

use super::point_set::PointSet;
use crate::{
    collision::tolerances::MAX_POINTS,
    math::{fingerprint::fingerprint, sort::CompactSort},
};

/// A few times the rounding of an `f32` of order one.
const ROUNDING: f32 = 1e-6;

/// A corner within this share of the hull's radius of a face's plane is on that face. Exported meshes are
/// seldom flatter.
const COPLANAR: f32 = 1e-4;

/// On a face that leans by less than this sine, which corner is lowest is noise, and would shuffle the
/// points of a resting contact from tick to tick.
pub(crate) const UPRIGHT: f32 = 1e-3;

/// A face is *level* with a direction if its normal has this cosine with it: 0.02 rad. That is far more than a resting body tilts
/// by as it sinks.
pub(crate) const LEVEL: f32 = 1.0 - 2e-4;

/// A hull keeps at most this many corners, which bounds the cost of a contact.
const MAX_CORNERS: usize = 256;

#[derive(Debug)]
pub(crate) struct Hull {
    /// A point inside it. The points and the faces are taken from here, since every routine for two shapes
    /// tells one side of a face from the other by where the centre is.
    pub center: Vec3,
    pub points: PointSet,
    /// No point is further than this from the centre, along each axis.
    pub half_size: Vec3,
    pub faces: Vec<Face>,
    /// Those of the faces.
    normals: PointSet,
    pub fingerprint: u64,
}

#[derive(Debug)]
pub(crate) struct Face {
    /// Outward.
    pub normal: Vec3,
    /// In order around it.
    pub corners: Vec<Vec3>,
}

impl Hull {
    fn new(points: Vec<Vec3>, faces: Vec<Face>) -> Self {
        let fingerprint = fingerprint(points.iter().flat_map(|point| point.as_dvec3().to_array()));
        Self {
            center: Vec3::ZERO,
            points: PointSet::new(&points),
            half_size: points.iter().fold(Vec3::ZERO, |most, point| most.max(point.abs())),
            normals: PointSet::new(&Vec::from_iter(faces.iter().map(|face| face.normal))),
            faces,
            fingerprint,
        }
    }

    /// `None` if the points span no area.
    pub fn around(points: &[Vec3]) -> Option<Self> {
        let mut points = points.to_vec();
        dedup(&mut points);
        if points.len() > MAX_CORNERS {
            points = outermost(&points);
            dedup(&mut points);
        }
        let center = points.iter().sum::<Vec3>() / points.len() as f32;
        points.iter_mut().for_each(|point| *point -= center);
        let size = points.iter().map(|point| point.length()).fold(0.0, f32::max);
        let normal = widest_plane(&points, size)?;
        let is_flat = points.iter().all(|point| normal.dot(*point).abs() <= COPLANAR * size / 2.0);
        let normals = if is_flat { vec![normal, -normal] } else { face_normals(&points, size)? };
        let face = |normal: Vec3| {
            let level = normal.dot(furthest(&points, normal)) - COPLANAR * size;
            let on_plane = points.iter().copied().filter(|point| normal.dot(*point) >= level);
            Face { normal, corners: outline(on_plane.collect(), normal, size) }
        };
        let faces: Vec<_> =
            normals.into_iter().map(face).filter(|it| it.corners.len() > 2).collect();
        let mut corners: Vec<_> = faces.iter().flat_map(|face| face.corners.clone()).collect();
        dedup(&mut corners);
        (!faces.is_empty()).then(|| Self { center, ..Self::new(corners, faces) })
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

    /// In the space of the points that it was made around.
    #[cfg(feature = "mesh")]
    pub fn corners(&self) -> Vec<Vec3> {
        let mut corners = Vec::from_iter(
            self.faces.iter().flat_map(|face| &face.corners).map(|it| it + self.center),
        );
        dedup(&mut corners);
        corners
    }

    /// The faces that are level with the unit `direction`, or none if [`face`](Self::face) has all of their corners.
    pub(crate) fn level_faces(&self, direction: Vec3) -> Vec<&Face> {
        let level = self.normals.indices_beyond(direction, LEVEL);
        match Vec::from_iter(level.filter_map(|index| self.faces.get(index))) {
            faces if matches!(faces[..], [only] if only.corners.len() <= MAX_POINTS) => Vec::new(),
            faces => faces,
        }
    }

    /// Up to four well-spread corners of the face that looks most nearly along `direction`.
    pub(crate) fn face(&self, direction: Vec3) -> ArrayVec<Vec3, MAX_POINTS> {
        let Face { normal, corners } = &self.faces[self.normals.furthest_index(direction)];
        let (all, count) = (corners.len(), corners.len().min(MAX_POINTS));
        let lean = direction - normal * normal.dot(direction);
        let lowest = furthest(corners, if lean.length() < UPRIGHT { Vec3::ZERO } else { lean });
        let first = corners.iter().position(|&corner| corner == lowest).unwrap_or(0);
        (0..count).map(|index| corners[(first + index * all / count) % all]).collect()
    }
}

/// The normal of the plane through the origin and two well-spread `points`. `None` if all are in a line.
fn widest_plane(points: &[Vec3], size: f32) -> Option<Vec3> {
    let longest = |vector: &dyn Fn(Vec3) -> Vec3| {
        let vectors = points.iter().map(|&point| vector(point / size));
        vectors.max_by(|one, other| one.length_squared().total_cmp(&other.length_squared()))
    };
    let along = longest(&|point| point)?;
    longest(&|point| along.cross(point)).filter(|it| it.length() > ROUNDING).map(Vec3::normalize)
}

/// The outward normals of the hull of `points`, which are around the origin and not flat. Parry's hull of flat
/// points may lack a corner.
fn face_normals(points: &[Vec3], size: f32) -> Option<Vec<Vec3>> {
    let (corners, triangles) = try_convex_hull(points).ok()?;
    let mut normals = Vec::<Vec3>::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| (corners[index as usize] / size).as_dvec3());
        let area = (b - a).cross(c - a);
        let normal = (area.normalize_or_zero() * area.dot(a).signum()).as_vec3();
        if area.length() > ROUNDING.into()
            && normals.iter().all(|it| it.distance(normal) > COPLANAR)
        {
            normals.push(normal);
        }
    }
    Some(normals)
}

/// The corners of the convex polygon around `points`, as seen along `normal`, by Andrew's monotone chain.
fn outline(mut points: Vec<Vec3>, normal: Vec3, size: f32) -> Vec<Vec3> {
    // Slanted, so that the sides of a square face do not tie.
    let (u, v) = normal.any_orthonormal_pair();
    let along = 0.8 * u + 0.6 * v;
    points.compact_sort_by(|one, other| along.dot(*one).total_cmp(&along.dot(*other)));
    let mut corners = Vec::<Vec3>::new();
    for _ in 0..2 {
        let start = corners.len();
        for &point in &points {
            while let [.., a, b] = corners[start..]
                && normal.dot(((b - a) / size).cross((point - a) / size))
                    <= ROUNDING * (point - a).length() / size
            {
                corners.pop();
            }
            corners.push(point);
        }
        corners.pop();
        points.reverse();
    }
    corners
}

fn dedup(points: &mut Vec<Vec3>) {
    points.sort_by_cached_key(|point| (point + 0.0).to_array().map(f32::to_bits));
    points.dedup();
}

/// The furthest point in each of many evenly spread directions, taken as if the bounds were a cube.
fn outermost(points: &[Vec3]) -> Vec<Vec3> {
    let points = PointSet::new(points);
    let extent =
        Vec3::from(Vec3::AXES.map(|axis| axis.dot(points.furthest(axis) - points.furthest(-axis))));
    let direction = |index: usize| {
        let y = 1.0 - (2 * index + 1) as f32 / MAX_CORNERS as f32;
        // The platform's own sine differs from one machine to the next.
        let (sine, cosine) = libm::sincosf(index as f32 * PI * (3.0 - 5_f32.sqrt()));
        let around = vec2(cosine, sine) * (1.0 - y * y).sqrt();
        vec3(around.x, y, around.y) / extent.max(Vec3::splat(ROUNDING * extent.max_element()))
    };
    (0..MAX_CORNERS).map(|index| points.furthest(direction(index))).collect()
}

/// The first of `points` that lies furthest along `direction`.
pub(crate) fn furthest(points: &[Vec3], direction: Vec3) -> Vec3 {
    let further = |best: Vec3, point: Vec3| {
        if point.dot(direction) > best.dot(direction) { point } else { best }
    };
    points.iter().copied().reduce(further).unwrap_or_default()
}
