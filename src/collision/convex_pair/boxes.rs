//! The points of contact of two boxes, by separating axes and clipping.
//!
//! It is the commonest pair, and parry's general clipping of two faces takes several times as long.

use bevy::{math::DVec3, prelude::*};

use super::points::ContactPoint;
use crate::{collision::shapes::posed::PosedConvex, math::geometry::tensor::rotation_matrix};

/// Two edges that are nearer to parallel than this sine are left to the faces.
const PARALLEL: f64 = 1e-3;

/// A box in the world.
pub(crate) struct OrientedBox {
    center: DVec3,
    axes: [DVec3; 3],
    half: [f64; 3],
}

impl OrientedBox {
    pub fn new(placed: PosedConvex, half: Vec3) -> Self {
        let m = rotation_matrix(placed.rotation);
        Self {
            center: placed.center,
            axes: [m.x_axis, m.y_axis, m.z_axis],
            half: half.as_dvec3().into(),
        }
    }

    /// From the centre to the side of `axis` that faces along `direction`.
    fn toward(&self, axis: usize, direction: DVec3) -> DVec3 {
        self.axes[axis] * self.half[axis].copysign(self.axes[axis].dot(direction))
    }

    /// The middle of the edge along `axis` that lies furthest along `direction`.
    fn edge(&self, axis: usize, direction: DVec3) -> DVec3 {
        self.center
            + self.toward((axis + 1) % 3, direction)
            + self.toward((axis + 2) % 3, direction)
    }
}

/// Of the normals of faces and of crossed edges, the one that parts two boxes most widely.
pub(crate) struct SeparatingAxis {
    /// Toward the second.
    pub normal: DVec3,
    pub separation: f64,
}

/// Adds points on the first box, each with its separation.
///
/// An axis must part them by `bias` more to beat an earlier one, so that a stack keeps to its faces.
pub(crate) fn box_points(
    boxes @ [a, b]: &[OrientedBox; 2],
    margin: f64,
    bias: f64,
    points: &mut Vec<ContactPoint>,
) -> Option<SeparatingAxis> {
    let between = b.center - a.center;
    let along = |axes: &[DVec3; 3], v: DVec3| [axes[0].dot(v), axes[1].dot(v), axes[2].dot(v)];
    let cosines = [along(&b.axes, a.axes[0]), along(&b.axes, a.axes[1]), along(&b.axes, a.axes[2])];
    let offsets = [along(&a.axes, between), along(&b.axes, between)];

    let (mut face_separation, mut side, mut axis) = (f64::NEG_INFINITY, 0, 0);
    for (own, other) in [(0, 1), (1, 0)] {
        for i in 0..3 {
            let cosine = |j: usize| if own == 0 { cosines[i][j] } else { cosines[j][i] };
            let extent: f64 = (0..3).map(|j| boxes[other].half[j] * cosine(j).abs()).sum();
            let separation = offsets[own][i].abs() - boxes[own].half[i] - extent;
            if separation > face_separation + bias {
                (face_separation, side, axis) = (separation, own, i);
            }
        }
        if face_separation > margin {
            return None;
        }
    }
    let (mut separation, mut edges) = (face_separation + bias, None);
    for (i, u, v) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
        for (j, p, q) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let offset = offsets[0][v] * cosines[u][j] - offsets[0][u] * cosines[v][j];
            let extent = a.half[u] * cosines[v][j].abs()
                + a.half[v] * cosines[u][j].abs()
                + b.half[p] * cosines[i][q].abs()
                + b.half[q] * cosines[i][p].abs();
            let sine = (1.0 - cosines[i][j] * cosines[i][j]).sqrt();
            if sine > PARALLEL && offset.abs() - extent > separation * sine {
                (separation, edges) = ((offset.abs() - extent) / sine, Some((i, j)));
            }
        }
    }
    if separation > margin {
        return None;
    }

    let facing = |direction: DVec3| direction * direction.dot(between).signum();
    let Some((i, j)) = edges else {
        let normal = facing(boxes[side].axes[axis]);
        clip_faces(boxes, side, normal, points);
        return Some(SeparatingAxis { normal, separation: face_separation });
    };
    // Crossed edges often belong to faces that all but meet, and one point would let those rock.
    let normal = facing(a.axes[i].cross(b.axes[j]).normalize());
    let flatness =
        |block: &OrientedBox| DVec3::from(along(&block.axes, normal)).abs().max_element();
    clip_faces(boxes, usize::from(flatness(b) > flatness(a)), normal, points);
    points.retain(|point| point.separation >= separation - bias);
    if points.iter().all(|point| point.separation > separation + bias) {
        let (start, cosine) = (a.edge(i, normal), cosines[i][j]);
        let apart = b.edge(j, -normal) - start;
        let run = (a.axes[i] - b.axes[j] * cosine).dot(apart) / (1.0 - cosine * cosine);
        let position = start + a.axes[i] * run.clamp(-a.half[i], a.half[i]);
        points.push(ContactPoint { position, separation });
    }
    Some(SeparatingAxis { normal, separation })
}

/// Cuts the other box's nearest face to the outline that the face of `side` has, seen along `normal`.
fn clip_faces(
    boxes: &[OrientedBox; 2],
    side: usize,
    normal: DVec3,
    points: &mut Vec<ContactPoint>,
) {
    let (own, other) = (&boxes[side], &boxes[1 - side]);
    let outward = if side == 0 { normal } else { -normal };
    let nearest = |block: &OrientedBox| {
        let [x, y, z] = block.axes;
        DVec3::new(x.dot(normal), y.dot(normal), z.dot(normal)).abs().max_position()
    };
    let (axis, far) = (nearest(own), nearest(other));
    let (face, n) = (own.center + own.toward(axis, outward), own.axes[axis]);
    let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];

    // In these coordinates x and y are where a point lands on the face, and z is its separation.
    let per_separation = n / n.dot(outward);
    let (x, y) = (own.axes[u], own.axes[v]);
    let (to_x, to_y) = (x - per_separation * x.dot(outward), y - per_separation * y.dot(outward));
    let local =
        |vector: DVec3| DVec3::new(to_x.dot(vector), to_y.dot(vector), per_separation.dot(vector));
    let span = |axis: usize| local(other.axes[axis % 3] * other.half[axis % 3]);
    let middle = local(other.center + other.toward(far, -outward) - face);
    let (p, q) = (span(far + 1), span(far + 2));

    let (mut outline, mut spare) = (Outline::default(), Outline::default());
    [p + q, q - p, -p - q, p - q].into_iter().for_each(|corner| outline.push(middle + corner));
    outline.clip(&mut spare, |it| own.half[u] - it.x);
    spare.clip(&mut outline, |it| own.half[u] + it.x);
    outline.clip(&mut spare, |it| own.half[v] - it.y);
    spare.clip(&mut outline, |it| own.half[v] + it.y);
    let rise = if side == 0 { DVec3::ZERO } else { outward };
    points.extend(outline.corners().iter().map(|it| ContactPoint {
        position: face + x * it.x + y * it.y + rise * it.z,
        separation: it.z,
    }));
}

/// A convex polygon. Each of four cuts adds at most one corner to a quadrilateral.
#[derive(Default)]
struct Outline {
    corners: [DVec3; 8],
    count: usize,
}

impl Outline {
    fn corners(&self) -> &[DVec3] {
        &self.corners[..self.count]
    }

    fn push(&mut self, corner: DVec3) {
        if let Some(slot) = self.corners.get_mut(self.count) {
            (*slot, self.count) = (corner, self.count + 1);
        }
    }

    /// Makes `kept` the part where `inside` is not negative.
    fn clip(&self, kept: &mut Self, inside: impl Fn(DVec3) -> f64) {
        kept.count = 0;
        let Some(&(mut last)) = self.corners().last() else { return };
        for &corner in self.corners() {
            let (before, after) = (inside(last), inside(corner));
            if (before < 0.0) != (after < 0.0) {
                kept.push(last + (corner - last) * (before / (before - after)));
            }
            if after >= 0.0 {
                kept.push(corner);
            }
            last = corner;
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::{DMat3, DQuat};
    use parry3d::{math::Pose, query::contact, shape::Cuboid};

    use super::*;

    #[test]
    fn overlapping_boxes_are_as_deep_as_parry_finds_them() {
        let (mut random, mut overlaps) = (fastrand::Rng::with_seed(1), 0);
        let mut vector = || vec3(random.f32(), random.f32(), random.f32());
        for _ in 0..5000 {
            let placed = [1.0, 0.1].map(|tilt| {
                (
                    vector() * 1.5,
                    Quat::from_scaled_axis((vector() - 0.5) * 6.0 * tilt),
                    vector() * 0.6 + 0.1,
                )
            });
            let boxes = placed.map(|(center, rotation, half)| {
                let m = DMat3::from_quat(DQuat::normalize(rotation.as_dquat()));
                let axes = [m.x_axis, m.y_axis, m.z_axis];
                OrientedBox { center: center.as_dvec3(), axes, half: half.as_dvec3().into() }
            });
            let [(a, one), (b, other)] = placed.map(|(center, rotation, half)| {
                (Pose::from_parts(center, rotation), Cuboid::new(half))
            });
            let expected = contact(&a, &one, &b, &other, 0.0).unwrap().map_or(0.0, |it| it.dist);
            let mut points = Vec::new();
            let normal =
                box_points(&boxes, 0.0, 1e-6, &mut points).map_or(DVec3::ZERO, |axis| axis.normal);
            let depth = points.iter().fold(0.0, |least, point| point.separation.min(least));
            if expected > -0.1 {
                overlaps += usize::from(expected < 0.0);
                assert!(
                    (depth - f64::from(expected)).abs() < 1e-3,
                    "{depth} for {expected}: {placed:?}"
                );
            }
            for ContactPoint { position: point, separation } in
                points.into_iter().filter(|point| point.separation < 0.0 && expected > -0.1)
            {
                for (block, point) in boxes.iter().zip([point, point + normal * separation]) {
                    let beyond =
                        |i: usize| block.axes[i].dot(point - block.center).abs() - block.half[i];
                    let outside = beyond(0).max(beyond(1)).max(beyond(2));
                    assert!(outside.abs() < 1e-6, "a point is {outside} off its box: {placed:?}");
                }
            }
        }
        assert!(overlaps > 300);
    }
}
