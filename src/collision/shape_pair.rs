//! Two pieces that are near each other, and how they move.

use bevy::math::DVec3;

use super::{
    body::{Activity, ColliderRef},
    record::ManifoldRecord,
};
use crate::shape::{
    convex::Convex, geometry::Geometry, posed::PosedConvex, tolerances::SPECULATIVE_MARGIN,
};

/// Stands for the squared radius of what cannot be pushed. Infinity would make a share of it NaN.
const IMMOVABLE: f64 = 1e100;

/// Two pieces, and how far apart they may be and still meet within the tick.
pub(crate) struct ShapePair<'a> {
    pub colliders: [ColliderRef<'a>; 2],
    /// How far the second moves relative to the first.
    pub travel: DVec3,
    /// The length of that.
    pub distance: f64,
    /// Shapes that are further apart than this at the start cannot meet.
    pub margin: f64,
    pub size: f64,
    turning_distance: f64,
    /// Those that it had when it was last collided.
    pub records: &'a [ManifoldRecord],
}

impl<'a> ShapePair<'a> {
    /// As the two bodies are heading for a tick of `dt`.
    #[inline(always)]
    pub fn new(colliders: [ColliderRef<'a>; 2], dt: f64) -> Self {
        let (a, b) = (colliders[0].trajectory, colliders[1].trajectory);
        // Either may be held up by something else while the other goes on falling.
        let alone = a.acceleration.length_squared().max(b.acceleration.length_squared());
        let acceleration = alone.max(a.acceleration.distance_squared(b.acceleration)).sqrt();
        let turning = colliders[0].turning_distance() + colliders[1].turning_distance();
        let spare = acceleration * dt * dt + turning + (a.uncertainty + b.uncertainty);
        Self {
            turning_distance: turning,
            ..Self::along(colliders, (b.velocity - a.velocity) * dt, spare)
        }
    }

    /// With the second moving by `travel` relative to the first, give or take `spare`.
    #[inline(always)]
    pub fn along(colliders: [ColliderRef<'a>; 2], travel: DVec3, spare: f64) -> Self {
        let (size, distance) = (colliders[0].size_with(colliders[1]), travel.length());
        Self {
            colliders,
            travel,
            distance,
            margin: distance + spare + SPECULATIVE_MARGIN * size,
            size,
            turning_distance: 0.0,
            records: &[],
        }
    }

    /// With the `records` that it had when it was last collided.
    pub fn with_records(self, records: &'a [ManifoldRecord]) -> Self {
        Self { records, ..self }
    }

    /// With `more` margin.
    pub fn widened(&self, more: f64) -> Self {
        Self { margin: self.margin + more, ..*self }
    }

    /// How large each side is, for choosing where their common point lies. A ball counts as smaller than any other
    /// shape, so that its anchor stays on the normal and never gives it a spin.
    #[inline]
    pub fn squared_radii(&self, is_ball: [bool; 2]) -> [f64; 2] {
        let of = |side: usize| match self.colliders[side].body.activity {
            Activity::Dynamic if is_ball[side] && !is_ball[1 - side] => 0.0,
            Activity::Dynamic => self.colliders[side].piece.bounds.half_size().length_squared(),
            _ => IMMOVABLE,
        };
        [of(0), of(1)]
    }

    /// How far the other piece moves relative to that on `side`.
    pub fn travel_over(&self, side: usize) -> DVec3 {
        if side == 0 { self.travel } else { -self.travel }
    }

    /// The furthest that turning can bring the two surfaces together.
    pub fn turning_distance(&self) -> f64 {
        self.turning_distance
    }

    /// How far their surfaces move past each other, but for falling and for hits.
    #[inline]
    pub fn own_motion(&self) -> f64 {
        self.distance + self.turning_distance
    }

    /// The same, with the hits that are expected.
    #[inline]
    pub fn motion(&self) -> f64 {
        let [a, b] = self.colliders.map(|collider| collider.trajectory.uncertainty);
        self.own_motion() + (a + b)
    }

    #[inline(always)]
    pub fn pose<'b>(&self, [first, second]: [&'b Convex; 2]) -> [PosedConvex<'b>; 2] {
        [self.colliders[0].pose(first), self.colliders[1].pose(second)]
    }

    /// Whether the two are seen along Z.
    #[inline]
    pub fn is_planar(&self) -> bool {
        let [a, b] = self.colliders.map(|collider| collider.piece);
        a.is_planar || b.is_planar || a.is_flat && b.is_flat
    }

    /// The side that is a mesh of triangles, if any.
    pub fn mesh_side(&self) -> Option<usize> {
        self.colliders.iter().position(|it| matches!(it.piece.geometry, Geometry::Triangles(..)))
    }
}

/// The side, 0 or 1, with the smaller of two [`ShapePair::squared_radii`].
pub(crate) fn smaller_side([first, second]: [f64; 2]) -> usize {
    usize::from(second < first)
}
