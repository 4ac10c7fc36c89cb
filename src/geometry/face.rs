//! The face, the edge or the corner of a convex core that lies furthest along a direction.
//!
//! A base may be several faces that are almost in one plane. Any of their corners may be the one that holds the shape up, so
//! all of them are found.

use core::{f64::consts::TAU, iter::successors};

use bevy::math::{DVec2, DVec3, Vec2Swizzles, Vec3Swizzles};

use super::support::Support;
use crate::{
    math::geometry::polytope::greatest,
    shape::{convex::ConvexCore, hull::Hull, tolerances::MAX_POINTS},
};

/// A face is *level* with a direction if its normal has this cosine with it: 0.02 rad. That is far more than a resting body tilts
/// by as it sinks.
const LEVEL: f64 = 1.0 - 2e-4;

/// A polygon whose normal has a lower cosine with the direction is seen from its side, and only an edge of it counts.
const STEEP: f64 = 0.3;

/// A stretched capsule touches along its side, and not at one end, when it leans by less than this sine.
const CAPSULE_SIDE: f64 = 0.01;

/// A level cap bears weight on so many points of its rim, which follow that to 0.5%. A tilted one has four.
const CAP_CORNERS: u8 = 32;

/// A side of an outline is straight if nothing is beyond it by this share of its length. One that is not, and is shorter than the
/// other share of the shape's radius, is a part of a curve.
const STRAIGHT: f64 = 1e-6;
const SHORTEST_SIDE: f64 = 0.01;
const MAX_WRAPS: usize = 16;

#[derive(Clone, Copy, Default)]
pub(crate) struct Corner {
    /// In the world, before the rounding.
    pub position: DVec3,
    pub number: u8,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Face<'a> {
    /// In order around it, either way. There is at least one.
    pub corners: &'a [Corner],
    /// Outward. It is zero for a corner, and for an edge but in 2D.
    pub normal: DVec3,
}

/// The faces that were last found. It is kept from one shape to the next, for its memory.
#[derive(Default)]
pub(crate) struct Faces {
    corners: Vec<Corner>,
    /// Where the corners of each face end, and its normal.
    ends: Vec<(usize, DVec3)>,
}

impl Faces {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Face<'_>> {
        let mut start = 0;
        self.ends.iter().map(move |&(end, normal)| Face {
            corners: &self.corners[core::mem::replace(&mut start, end)..end],
            normal,
        })
    }

    pub fn corners(&self) -> &[Corner] {
        &self.corners
    }

    /// The face that looks most nearly along `direction`.
    #[inline]
    pub fn best(&self, direction: DVec3) -> Face<'_> {
        match self.ends[..] {
            [(_, normal)] => Face { corners: &self.corners, normal },
            _ => greatest(self.iter(), |face| face.normal.dot(direction)).0,
        }
    }

    /// Replaces them by those of `shape` that lie furthest along the unit `direction`.
    pub fn find(&mut self, shape: &Support, direction: DVec3) {
        self.corners.clear();
        self.ends.clear();
        let local = shape.linear.mul_transpose_vec3(direction);
        let unit = || if shape.is_rigid { local } else { local.normalize_or(DVec3::Y) };
        match *shape.core {
            _ if shape.is_ball() => self.add(shape, direction, [(DVec3::ZERO, 0)]),
            ConvexCore::Capsule { radius, half }
                if half > 0.0 && (radius == 0.0 || unit().y.abs() < CAPSULE_SIDE) =>
            {
                let side = local.with_y(0.0).normalize_or_zero() * f64::from(radius);
                self.add(
                    shape,
                    direction,
                    [(-half, 0), (half, 1)].map(|(y, it)| (side.with_y(y.into()), it)),
                );
            }
            ConvexCore::Capsule { .. } | ConvexCore::HalfSpace => {
                self.add(shape, direction, [(shape.core.support(local), 0)]);
            }
            _ if shape.is_planar => self.add_side(shape, direction),
            ConvexCore::Cuboid(half) => {
                self.add_cuboid_face(shape, direction, half.as_dvec3(), local)
            }
            ConvexCore::Frustum { bottom, top, half } => {
                self.add_frustum_face(shape, direction, [bottom, top, half].map(f64::from), unit());
            }
            ConvexCore::Triangle(corners) => {
                self.add(shape, direction, corners.map(|it| it.as_dvec3()).into_iter().zip(0..));
            }
            ConvexCore::Hull(ref hull) => self.add_hull_faces(shape, direction, hull, unit()),
        }
    }

    /// Adds the corner of a hull that is on none of the faces, and that the least tilt would bring out along `direction`, if it is
    /// within `reach` of that. The next face of a flat hull may be long, and all but level.
    #[inline]
    pub fn add_next_corner(&mut self, shape: &Support, direction: DVec3, reach: f64) {
        let ConvexCore::Hull(hull) = shape.core else { return };
        if self.corners.len() > MAX_POINTS {
            return;
        }
        let top = greatest(self.corners.iter().map(|it| it.position), |it| it.dot(direction)).0;
        let local = shape.linear.mul_transpose_vec3(direction).as_vec3();
        let near =
            hull.points.indices_beyond(local, (direction.dot(top - shape.center) - reach) as f32);
        let (mut next, same) = ((f64::NEG_INFINITY, None), STRAIGHT * shape.bounding_radius());
        for index in near {
            let position = shape.center + shape.linear * hull.points.get(index).as_dvec3();
            if self.corners.iter().all(|it| it.position.distance_squared(position) > same * same) {
                let slope = (position - top).normalize_or_zero().dot(direction);
                if slope > next.0 {
                    next = (slope, Some(Corner { position, number: index as u8 }));
                }
            }
        }
        // Seen along Z, a corner may be inside the outline.
        let is_on_outline = |corner: &Corner| {
            let is_edge_to = |other: &Corner| {
                let across = (corner.position - other.position).cross(DVec3::Z).normalize_or_zero();
                let excess = |it: DVec3| (shape.furthest(it) - corner.position).dot(it);
                excess(across).min(excess(-across)) <= same
            };
            self.corners.iter().any(is_edge_to)
        };
        if let Some(corner) = next.1.filter(|it| !shape.is_planar || is_on_outline(it)) {
            self.corners.push(corner);
            self.ends.push((self.corners.len(), DVec3::ZERO));
        }
    }

    /// Makes a lone corner or edge a flat patch that reaches `half_width` each way, square to `direction`.
    pub fn widen(&mut self, direction: DVec3, half_width: f64, is_planar: bool) {
        let across = |along: DVec3| along.cross(direction).normalize_or_zero() * half_width;
        let [from, to] = match self.corners[..] {
            [Corner { position, .. }] => {
                let half =
                    across(if is_planar { DVec3::Z } else { direction.any_orthonormal_vector() });
                [position - half, position + half]
            }
            [from, to] if !is_planar => [from.position, to.position],
            _ => return,
        };
        let side = if is_planar { DVec3::ZERO } else { across(to - from) };
        let corners = [from - side, to - side, to + side, from + side];
        let corners = corners.into_iter().take(if is_planar { 2 } else { 4 }).zip(0..);
        self.corners = corners.map(|(position, number)| Corner { position, number }).collect();
        self.ends.clear();
        self.close(direction, is_planar);
    }

    /// Adds a face with these `corners` of the core.
    #[inline]
    fn add(
        &mut self,
        shape: &Support,
        direction: DVec3,
        corners: impl IntoIterator<Item = (DVec3, u8)>,
    ) {
        self.push(shape, corners);
        self.close(direction, shape.is_planar);
    }

    #[inline]
    fn push(&mut self, shape: &Support, corners: impl IntoIterator<Item = (DVec3, u8)>) {
        for (local, number) in corners {
            self.corners.push(Corner { position: shape.center + shape.linear * local, number });
        }
    }

    /// Makes a face of the corners that are in none yet.
    #[inline]
    fn close(&mut self, direction: DVec3, is_planar: bool) {
        let start = self.ends.last().map_or(0, |&(end, _)| end);
        let corners = &self.corners[start..];
        if corners.len() < 3 && !is_planar {
            return self.ends.push((self.corners.len(), DVec3::ZERO));
        }
        let from_first = |corner: &Corner| corner.position - corners[0].position;
        let area = match corners {
            [_, to] if is_planar => DVec3::Z.cross(from_first(to)),
            _ => corners[1..]
                .windows(2)
                .map(|side| from_first(&side[0]).cross(from_first(&side[1])))
                .sum(),
        };
        let mut normal = area.normalize_or_zero() * area.dot(direction).signum();
        if corners.len() > 2 && normal.dot(direction) < STEEP {
            let count = corners.len();
            let (top, _) = greatest(0..count, |index| from_first(&corners[index]).dot(direction));
            let rise = |it: Corner| {
                (it.position - corners[top].position).normalize_or(-direction).dot(direction)
            };
            let (next, _) =
                greatest([1, count - 1].map(|step| corners[(top + step) % count]), rise);
            let edge = [corners[top], next];
            self.corners.truncate(start);
            self.corners.extend_from_slice(&edge);
            normal = DVec3::ZERO;
        }
        self.ends.push((self.corners.len(), normal));
    }

    /// A corner's number has a bit for each axis along which it is on the positive side.
    #[inline]
    fn add_cuboid_face(&mut self, shape: &Support, direction: DVec3, half: DVec3, local: DVec3) {
        let axis = local.abs().max_position();
        let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
        let outward = shape.linear.col(axis) * local[axis].signum();
        let middle = shape.center + outward * half[axis];
        let (along, across) = (shape.linear.col(u) * half[u], shape.linear.col(v) * half[v]);
        let base = u8::from(local[axis] > 0.0) << axis;
        self.corners.extend_from_slice(&[
            Corner { position: middle + along + across, number: base | 1 << u | 1 << v },
            Corner { position: middle - along + across, number: base | 1 << v },
            Corner { position: middle - along - across, number: base },
            Corner { position: middle + along - across, number: base | 1 << u },
        ]);
        if shape.is_rigid { self.ends.push((4, outward)) } else { self.close(direction, false) }
    }

    /// The lowest point of the bottom rim is corner zero, and that of the top rim is corner one.
    fn add_frustum_face(
        &mut self,
        shape: &Support,
        direction: DVec3,
        [bottom, top, half]: [f64; 3],
        local: DVec3,
    ) {
        let outward = local.xz().normalize_or(DVec2::X);
        let on_rim = |radial: DVec2, y: f64| DVec3::new(radial.x, y, radial.y);
        let side = on_rim(outward * 2.0 * half, bottom - top).normalize_or(on_rim(outward, 0.0));
        let (cap, y) = if local.y > 0.0 { (top, half) } else { (bottom, -half) };
        if cap == 0.0 || local.y.abs() <= local.dot(side) {
            let ends = [(on_rim(outward * bottom, -half), 0), (on_rim(outward * top, half), 1)];
            return self.add(
                shape,
                direction,
                ends.into_iter().take(if half > 0.0 { 2 } else { 1 }),
            );
        }
        // Which point of a level rim is lowest is noise, so its corners turn with the shape.
        let (first, count, turn, number) = match local.y.abs() > LEVEL {
            true => (
                DVec2::X,
                CAP_CORNERS,
                DVec2::from(libm::sincos(TAU / f64::from(CAP_CORNERS))).yx(),
                8,
            ),
            false => (outward, 4, DVec2::Y, 0),
        };
        let around = successors(Some(first * cap), |it| Some(it.rotate(turn))).zip(0..count);
        let corners = around.map(|(radial, index)| {
            (on_rim(radial, y), number + 2 * index + u8::from(local.y > 0.0))
        });
        self.add(shape, direction, corners);
    }

    fn add_hull_faces(&mut self, shape: &Support, direction: DVec3, hull: &Hull, local: DVec3) {
        let (best, local) = (hull.normals.furthest_index(local.as_vec3()), local.as_vec3());
        let is_level = hull.faces[best].normal.dot(local) > LEVEL as f32;
        let level = is_level.then(|| hull.normals.indices_beyond(local, LEVEL as f32));
        let others = level.into_iter().flatten().filter(|&index| index != best);
        for face in [best].into_iter().chain(others).filter_map(|index| hull.faces.get(index)) {
            self.push(
                shape,
                face.corners.iter().map(|it| it.as_dvec3()).zip(face.numbers.iter().copied()),
            );
            if shape.is_rigid && f64::from(face.normal.dot(local)) >= STEEP {
                self.ends.push((
                    self.corners.len(),
                    (shape.linear * face.normal.as_dvec3()).normalize(),
                ));
            } else {
                self.close(direction, false);
            }
        }
    }

    /// Adds the flatter of the two sides of an outline that meet at its furthest point, or only that point on a curve.
    fn add_side(&mut self, shape: &Support, direction: DVec3) {
        let (top, tangent) = (shape.offset(direction), DVec3::Z.cross(direction));
        // A chord from the top is pushed out until nothing is beyond it, as in wrapping a gift.
        let side_toward = |sign: f64| {
            let mut chord = shape.offset(tangent * sign) - top;
            for _ in 0..MAX_WRAPS {
                let outward = chord.cross(DVec3::Z) * sign;
                let next = shape.offset(outward) - top;
                if outward.dot(next) <= STRAIGHT * chord.length_squared() {
                    return (chord.dot(tangent) * sign > 0.0).then_some(chord);
                }
                chord = next;
                if shape.is_round() && chord.length() < SHORTEST_SIDE * shape.bounding_radius() {
                    break;
                }
            }
            None
        };
        let rise =
            |side: Option<DVec3>| side.map_or(-2.0, |it| it.normalize_or_zero().dot(direction));
        let (side, _) = greatest([side_toward(1.0), side_toward(-1.0)], rise);
        let is_reversed = side.is_some_and(|side| side.dot(tangent) < 0.0);
        for (offset, is_end) in [(Some(DVec3::ZERO), is_reversed), (side, !is_reversed)] {
            let position = offset.map(|offset| shape.center + top + offset);
            self.corners
                .extend(position.map(|position| Corner { position, number: is_end.into() }));
        }
        self.close(direction, true);
    }
}
