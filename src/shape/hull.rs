//! Convex polyhedra with whole faces.

use bevy::{math::DVec3, prelude::*};

use super::point_set::PointSet;
use crate::math::{
    fingerprint::fingerprint,
    geometry::polytope::{MAX_HULL_CORNERS, Polytope},
    sort::CompactSort,
};

/// A few times the rounding of an `f32` of order one.
const ROUNDING: f32 = 1e-6;

/// A corner within this share of the hull's radius of a face's plane is on that face. Exported meshes are
/// seldom flatter.
const COPLANAR: f32 = 1e-4;

/// A point within this share of the radius of the hull is no corner. It is well over the rounding of a baked rotation.
const BURIED: f32 = 1e-5;

#[derive(Debug)]
pub(crate) struct Hull {
    /// A point inside it. The points and the faces are taken from here, since every routine for two shapes
    /// tells one side of a face from the other by where the centre is.
    pub center: Vec3,
    pub points: PointSet,
    /// No point is further than this from the centre, along each axis.
    pub half_size: Vec3,
    pub faces: Vec<HullFace>,
    /// The faces' normals, in the same order.
    pub normals: PointSet,
    pub fingerprint: u64,
}

#[derive(Debug)]
pub(crate) struct HullFace {
    /// Outward.
    pub normal: Vec3,
    /// In order around it.
    pub corners: Vec<Vec3>,
    /// The number that each corner has on every face.
    pub numbers: Vec<u8>,
}

impl Hull {
    /// From the normal and the corners of each face.
    fn new(center: Vec3, faces: Vec<(Vec3, Vec<Vec3>)>) -> Self {
        let mut points = Vec::from_iter(faces.iter().flat_map(|(_, corners)| corners).copied());
        dedup(&mut points);
        let number = |corner: &Vec3| points.partition_point(|it| bits(it) < bits(corner)) as u8;
        let faces = Vec::from_iter(faces.into_iter().map(|(normal, corners)| HullFace {
            normal,
            numbers: corners.iter().map(number).collect(),
            corners,
        }));
        Self {
            center,
            points: PointSet::new(&points),
            half_size: points.iter().fold(Vec3::ZERO, |most, point| most.max(point.abs())),
            normals: PointSet::new(&Vec::from_iter(faces.iter().map(|face| face.normal))),
            faces,
            fingerprint: fingerprint(points.iter().flat_map(|point| point.as_dvec3().to_array())),
        }
    }

    /// `None` if the points span no area.
    pub fn around(points: &[Vec3]) -> Option<Self> {
        let mut points = points.to_vec();
        dedup(&mut points);
        let sum = points.iter().map(|point| point.as_dvec3()).sum::<DVec3>();
        let center = (sum / points.len() as f64).as_vec3();
        points.iter_mut().for_each(|point| *point -= center);
        let size = points.iter().map(|point| point.length()).reduce(f32::max)?;
        let set = PointSet::new(&points);
        let support = |direction: DVec3| set.furthest(direction.as_vec3()).as_dvec3();
        let mut faces = match Polytope::spanning(&support, (COPLANAR * size).into()) {
            Ok(mut polytope) => {
                polytope.fill(&support, (BURIED * size).into());
                whole_faces(&polytope, size)
            }
            Err(normal) => {
                let all = outline(points, normal.as_vec3(), size);
                let step = all.len().div_ceil(MAX_HULL_CORNERS).max(1);
                let corners = Vec::from_iter(all.into_iter().step_by(step));
                vec![(normal.as_vec3(), corners.clone()), (-normal.as_vec3(), corners)]
            }
        };
        faces.retain(|(_, corners)| corners.len() > 2);
        (!faces.is_empty()).then(|| Self::new(center, faces))
    }

    /// A convex, anticlockwise `polygon`, swept along Z.
    pub fn prism(polygon: &[Vec2], half_depth: f32) -> Self {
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
        Self::new(Vec3::ZERO, faces)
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
}

/// The normal and the corners of each plane that the triangles of `polytope` lie in.
fn whole_faces(polytope: &Polytope, size: f32) -> Vec<(Vec3, Vec<Vec3>)> {
    let points = Vec::from_iter(polytope.corners.iter().map(|corner| corner.as_vec3()));
    let mut triangles = Vec::from_iter(polytope.triangles().map(|it @ [a, b, c]| {
        (it.map(|corner| corner.as_vec3()), (b - a).cross(c - a).normalize_and_length())
    }));
    // The largest triangle of a face has its truest normal.
    triangles.compact_sort_by(|(_, (_, one)), (_, (_, other))| other.total_cmp(one));
    let mut planes = Vec::<(Vec3, Vec<Vec3>)>::new();
    for (corners, (normal, area)) in triangles {
        let normal = normal.as_vec3();
        let holds =
            |(_, on_plane): &(Vec3, Vec<Vec3>)| corners.iter().all(|it| on_plane.contains(it));
        if area == 0.0 || planes.iter().any(holds) {
            continue;
        }
        let heights = points.iter().map(|point| normal.dot(*point));
        let (top, bottom) =
            (heights.clone().fold(f32::MIN, f32::max), heights.fold(f32::MAX, f32::min));
        // A thin plate's far side is not on its near one.
        let level = top - (COPLANAR * size).min((top - bottom) / 4.0);
        planes
            .push((normal, points.iter().copied().filter(|it| normal.dot(*it) >= level).collect()));
    }
    planes.into_iter().map(|(normal, on_plane)| (normal, outline(on_plane, normal, size))).collect()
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

fn bits(point: &Vec3) -> [u32; 3] {
    (point + 0.0).to_array().map(f32::to_bits)
}

/// Leaves each point once, in the order of their [`bits`].
fn dedup(points: &mut Vec<Vec3>) {
    points.sort_by_cached_key(bits);
    points.dedup();
}
