//! A quick test that shows most pairs whose volumes overlap to be apart.

use bevy::{math::DVec3, prelude::*};

use super::{colliders::Piece, trajectory::Trajectory, volume::BoundingShape};

/// Well over the rounding of the test, as a share of the lengths in it.
const ROUNDING: f32 = 1e-5;

/// A box about a piece, along its body's axes, as the tick begins.
#[derive(Clone, Copy)]
pub(crate) struct OrientedBounds {
    center: DVec3,
    axes: Mat3A,
    half_size: Vec3A,
    /// How far it moves in the tick, and how much further it may reach in any direction.
    travel: Vec3A,
    spare: f32,
}

impl OrientedBounds {
    /// `None` for a piece that is endless, or that may be seen along Z.
    #[inline]
    pub fn new(piece: &Piece, shape: &BoundingShape, body: &Trajectory, dt: f64) -> Option<Self> {
        (!piece.is_flat && !piece.geometry.is_half_space()).then(|| Self {
            center: body.origin + body.rotation * piece.bounds.center(),
            axes: Mat3A::from_quat(body.rotation.as_quat()),
            half_size: piece.bounds.half_size().as_vec3a(),
            travel: (body.velocity * dt).as_vec3a(),
            spare: shape.spare(body, dt) as f32,
        })
    }

    /// Whether a face or two crossed edges part the two by more than they can close in the tick.
    #[inline]
    pub fn stays_clear_of(&self, other: &Self) -> bool {
        let (to_own, between) = (self.axes.transpose(), (other.center - self.center).as_vec3a());
        // Column j is the other's axis j, along its own axes.
        let (cosines, offset) = (to_own * other.axes, to_own * between);
        let (rows, own, theirs) = (cosines.transpose(), self.half_size, other.half_size);
        let rounding = ROUNDING * (between.abs() + own + theirs).element_sum();
        let margin = Vec3A::splat((other.travel - self.travel).length() + self.spare + other.spare);
        let is_clear = |gaps: Vec3A, margins: Vec3A| (gaps - rounding).cmpgt(margins).any();
        if is_clear(offset.abs() - own - cosines.abs() * theirs, margin)
            || is_clear((rows * offset).abs() - theirs - rows.abs() * own, margin)
        {
            return true;
        }
        // Its own axis i, crossed with each of the other's.
        [(0, 1, 2), (1, 2, 0), (2, 0, 1)].into_iter().any(|(i, u, v)| {
            let (along_i, along_u, along_v) = (rows.col(i), rows.col(u), rows.col(v));
            let distances = (along_u * offset[v] - along_v * offset[u]).abs();
            let own_extents = along_v.abs() * own[u] + along_u.abs() * own[v];
            let their_extents =
                theirs.yzx() * along_i.abs().zxy() + theirs.zxy() * along_i.abs().yzx();
            let sines = (along_u * along_u + along_v * along_v).map(f32::sqrt);
            is_clear(distances - own_extents - their_extents, margin * sines)
        })
    }
}

#[cfg(test)]
mod tests {
    use parry3d::{math::Pose, query::distance, shape::Cuboid};

    use super::*;

    #[test]
    fn it_clears_no_boxes_that_are_within_reach_and_all_that_are_twice_as_far() {
        let (mut random, mut cleared) = (fastrand::Rng::with_seed(9), 0);
        let mut vector = || vec3(random.f32(), random.f32(), random.f32());
        for _ in 0..5000 {
            let boxes = [(); 2].map(|()| {
                (vector() * 2.0, Quat::from_scaled_axis(vector() * 6.0), vector() * 0.6 + 0.01)
            });
            let [one, other] = boxes.map(|(center, rotation, half_size)| OrientedBounds {
                center: center.as_dvec3(),
                axes: Mat3A::from_quat(rotation),
                half_size: half_size.into(),
                travel: Vec3A::ZERO,
                spare: 0.05,
            });
            let [a, b] = boxes.map(|(center, rotation, half)| {
                (Pose::from_parts(center, rotation), Cuboid::new(half))
            });
            let gap = distance(&a.0, &a.1, &b.0, &b.1).unwrap();
            let is_clear = one.stays_clear_of(&other);
            assert!(if is_clear { gap > 0.099 } else { gap < 0.2 }, "{gap}: {boxes:?}");
            cleared += usize::from(is_clear);
        }
        assert!((1000..4000).contains(&cleared));
    }
}
