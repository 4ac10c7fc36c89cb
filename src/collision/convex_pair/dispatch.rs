//! The entry to the routines for two convex shapes.

use bevy::math::DVec3;

use super::{points::ContactPoints, scratch::NarrowPhaseScratch};
use crate::collision::{shapes::posed::PosedConvex, tolerances::SAME_POINT};

impl NarrowPhaseScratch {
    /// The points of `a` and `b` that are within `margin` of each other.
    pub fn contact_points(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<ContactPoints> {
        let normal = self.find_candidates(a, b, margin)?;
        self.reduce(normal, margin)
    }

    /// Replaces the candidates, and returns the normal.
    pub fn find_candidates(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        margin: f64,
    ) -> Option<DVec3> {
        self.candidates.clear();
        if self.is_planar {
            self.planar_points(a, b, margin)
        } else {
            self.solid_points(a, b, margin)
        }
    }

    /// The best of the candidates.
    pub fn reduce(&mut self, normal: DVec3, margin: f64) -> Option<ContactPoints> {
        let min_distance = SAME_POINT / f64::from(self.scale);
        self.persistent_points.reduce(normal, &mut self.candidates, margin, min_distance)
    }
}

#[cfg(test)]
mod tests {
    use core::f64::consts::TAU;

    use bevy::math::{DAffine3, DQuat, DVec4};

    use super::*;
    use crate::collision::shapes::convex::{Convex, ConvexCore};

    /// A box, a cylinder or a capsule, about one unit across.
    fn random_shape(random: &mut fastrand::Rng) -> Convex {
        let [x, y, z] = [(); 3].map(|()| 0.2 + 0.6 * random.f32());
        let core = match random.u8(..4) {
            0 => ConvexCore::Cuboid([x, y, z].into()),
            1 => ConvexCore::Frustum { bottom: x, top: x, half: y },
            _ => ConvexCore::Capsule { radius: x, half: y },
        };
        Convex::new(core, &DAffine3::IDENTITY)
    }

    fn random_rotation(random: &mut fastrand::Rng) -> DQuat {
        DQuat::from_vec4(DVec4::from([(); 4].map(|()| random.f64() - 0.5))).normalize()
    }

    /// Brings `b` up to `a` from the direction `away`. Returns by how much their points miss the deepest along their normal.
    fn missed_depth(a: PosedConvex, mut b: PosedConvex, away: DVec3, is_planar: bool) -> f64 {
        let mut scratch = NarrowPhaseScratch { scale: 1.0, is_planar, ..Default::default() };
        b.center = away * (a.support_distance(away) + b.support_distance(-away));
        let contact = scratch.contact_points(a, b, 10.0).unwrap();
        let gap = -b.support_distance(-contact.normal) - a.support_distance(contact.normal);
        (contact.separation() - gap).abs()
    }

    #[test]
    fn the_points_of_two_shapes_include_the_deepest() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..20_000 {
            let shapes = [(); 2].map(|()| random_shape(&mut random));
            // Two boxes that are apart settle for a point that is nearly the deepest.
            if !shapes.iter().any(Convex::is_round) {
                continue;
            }
            let [a, b] = shapes
                .each_ref()
                .map(|shape| PosedConvex::new(shape, DVec3::ZERO, random_rotation(&mut random)));
            let missed = missed_depth(a, b, random_rotation(&mut random) * DVec3::Y, false);
            assert!(missed < 0.002, "case {case} is out by {missed}");
        }
    }

    #[test]
    fn so_do_those_of_a_capsule_and_an_ellipse_in_2d() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..5000 {
            let [x, y, radius, half] = [(); 4].map(|()| 0.2 + 0.6 * random.f32());
            let stretch = DAffine3::from_scale(DVec3::new(x.into(), y.into(), 1.0));
            let mut shapes = [
                Convex::new(ConvexCore::Capsule { radius: 1.0, half: 0.0 }, &stretch),
                Convex::new(ConvexCore::Capsule { radius, half }, &DAffine3::IDENTITY),
            ];
            random.shuffle(&mut shapes);
            let mut turn = || DQuat::from_rotation_z(TAU * random.f64());
            let [a, b] = shapes.each_ref().map(|it| PosedConvex::new(it, DVec3::ZERO, turn()));
            let missed = missed_depth(a, b, turn() * DVec3::Y, true);
            assert!(missed < 0.003, "case {case} is out by {missed}");
        }
    }
}
