//! The contact of a shape with one face of another, along a normal that is already known.

use bevy::math::{DQuat, DVec3};

use super::{
    points::{ContactPoint, ContactPoints, sides},
    scratch::NarrowPhaseScratch,
};
use crate::collision::{
    shapes::{convex::Convex, posed::PosedConvex},
    tolerances::SAME_NORMAL,
};

impl NarrowPhaseScratch {
    /// The points of `shape` against the plane with `normal` that `ground` just reaches, as if that were endless.
    pub fn points_over_plane(
        &mut self,
        ground: PosedConvex,
        normal: DVec3,
        shape: PosedConvex,
        margin: f64,
    ) -> Option<ContactPoints> {
        self.plane_candidates(ground, normal, shape)?;
        self.reduce(normal, margin)
    }

    /// Those points, cut to the outline of the face of `ground` that lies in the plane. `None` if no face does.
    pub fn points_over_face(
        &mut self,
        ground: PosedConvex,
        normal: DVec3,
        shape: PosedConvex,
        margin: f64,
    ) -> Option<ContactPoints> {
        self.plane_candidates(ground, normal, shape)?;
        if self.is_planar {
            let along = DVec3::Z.cross(normal);
            for outward in [along, -along] {
                clip(&mut self.candidates, outward, ground.support_distance(outward));
            }
        } else {
            ground.face_normal(normal).filter(|face| face.dot(normal) > SAME_NORMAL)?;
            if !self.clip_to_level_faces(ground, shape, normal) {
                clip_to_outline(&mut self.candidates, &ground.feature(normal), normal);
            }
        }
        self.reduce(normal, margin)
    }

    /// In 2D, the normal of the side of `ground` that starts at its corner `point` and faces about along `hint`.
    pub fn side_normal(&mut self, ground: PosedConvex, point: DVec3, hint: DVec3) -> Option<DVec3> {
        // A probe above the middle of that side is nearer to it than to any other.
        let inward = (ground.center - point).reject_from_normalized(hint).with_z(0.0) / 2.0;
        let probe = PosedConvex {
            convex: &Convex::POINT,
            center: point + inward + hint * inward.length(),
            rotation: DQuat::IDENTITY,
        };
        Some(self.contact_points(ground, probe, 2.0 * inward.length())?.normal)
    }

    /// The same points that a half-space would give, in order around the shape's face if it has only one there.
    fn plane_candidates(
        &mut self,
        ground: PosedConvex,
        normal: DVec3,
        shape: PosedConvex,
    ) -> Option<DVec3> {
        let height = normal.dot(shape.center) - ground.support_distance(normal);
        let plane = PosedConvex::half_space(shape.center - normal * height, normal);
        self.find_candidates(plane, shape, height.abs() + shape.convex.bounding_radius())
    }
}

/// Cuts a convex `polygon` to the outline of the face with these `corners`, as seen along `normal`.
pub(super) fn clip_to_outline(polygon: &mut Vec<ContactPoint>, corners: &[DVec3], normal: DVec3) {
    for (corner, outward) in sides(corners, normal) {
        clip(polygon, outward, outward.dot(corner));
    }
}

/// Cuts a convex `polygon`, which may be only a segment or a point, to where `outward` · p ≤ `level`.
fn clip(polygon: &mut Vec<ContactPoint>, outward: DVec3, level: f64) {
    let Some(&(mut previous)) = polygon.last() else { return };
    let count = polygon.len();
    for index in 0..count {
        let current = polygon[index];
        let [before, after] = [previous, current].map(|point| outward.dot(point.position) - level);
        if (before > 0.0) != (after > 0.0) {
            let share = before / (before - after);
            polygon.push(ContactPoint {
                position: previous.position.lerp(current.position, share),
                separation: previous.separation
                    + (current.separation - previous.separation) * share,
            });
        }
        if after <= 0.0 {
            polygon.push(current);
        }
        previous = current;
    }
    polygon.drain(..count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_a_tilted_square_keeps_the_separation_of_each_point_that_is_left() {
        let at = |x: f64, z: f64| ContactPoint {
            position: DVec3::new(x, 0.0, z),
            separation: 0.1 * x + 0.2 * z,
        };
        let mut square = vec![at(0.0, 0.0), at(1.0, 0.0), at(1.0, 1.0), at(0.0, 1.0)];
        clip(&mut square, DVec3::new(1.0, 0.0, 1.0), 1.5);
        let expected = [at(0.0, 0.0), at(1.0, 0.0), at(1.0, 0.5), at(0.5, 1.0), at(0.0, 1.0)];
        assert_eq!(square.len(), expected.len());
        for (point, expected) in square.iter().zip(expected) {
            assert!(
                point.position == expected.position
                    && (point.separation - expected.separation).abs() < 1e-15
            );
        }
        clip(&mut square, DVec3::X, -1.0);
        assert!(square.is_empty());
    }
}
