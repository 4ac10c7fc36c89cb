//! Where two convex pieces touch, now or on their way.

use bevy::math::DVec3;

use crate::collision::{
    contacts::MAX_POINTS,
    shapes::convex::{ConvexCore, PosedConvex},
};

/// Conservative advancement converges quickly, but only linearly on a graze.
const MAX_ADVANCES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ContactPoints {
    /// From the first piece toward the second.
    pub normal: DVec3,
    /// A point on the first piece, and the gap along the normal from there to the second.
    points: [(DVec3, f64); MAX_POINTS],
    count: usize,
}

impl ContactPoints {
    /// Keeps the deepest of `points` and those that span the most with it, if they are `apart`. `None` if there are none.
    pub(crate) fn new(
        normal: DVec3,
        points: &mut Vec<(DVec3, f64)>,
        margin: f64,
        apart: f64,
    ) -> Option<Self> {
        points.retain(|&(point, separation)| {
            separation <= margin && separation.is_finite() && point.is_finite()
        });
        let mut touch = Self { normal, points: [*points.first()?; MAX_POINTS], count: 0 };
        let chosen;
        let mut kept = &points[..];
        if points.len() > MAX_POINTS {
            let first = best(points, |_, separation| -separation)?;
            let second = best(points, |point, _| point.distance_squared(first.0))?;
            let across = normal.cross(second.0 - first.0);
            chosen = [
                first,
                second,
                best(points, |point, _| across.dot(point - first.0))?,
                best(points, |point, _| across.dot(first.0 - point))?,
            ];
            kept = &chosen;
        }
        for &(point, separation) in kept {
            if touch.points().iter().all(|other| other.0.distance_squared(point) > apart * apart) {
                touch.points[touch.count] = (point, separation);
                touch.count += 1;
            }
        }
        normal.is_normalized().then_some(touch)
    }

    pub fn points(&self) -> &[(DVec3, f64)] {
        &self.points[..self.count]
    }

    pub fn separation(&self) -> f64 {
        self.points().iter().fold(f64::INFINITY, |least, point| least.min(point.1))
    }
}

/// The first of `points` with the highest `score`.
fn best(points: &[(DVec3, f64)], score: impl Fn(DVec3, f64) -> f64) -> Option<(DVec3, f64)> {
    let scored = points.iter().map(|point| (score(point.0, point.1), point));
    scored.reduce(|best, it| if it.0 > best.0 { it } else { best }).map(|it| *it.1)
}

/// Finds touches, with buffers that it keeps from one pair to the next.
#[derive(Default)]
pub(crate) struct NarrowPhaseScratch {
    pub(crate) solid: parry3d::query::ContactManifold<(), ()>,
    pub(crate) flat: parry2d::query::ContactManifold<(), ()>,
    pub(crate) points: Vec<(DVec3, f64)>,
    /// Whether the pair is seen along Z.
    pub is_flat: bool,
    /// Lengths are multiplied by this for parry, whose tolerances suit bodies about one unit across.
    pub scale: f32,
}

impl NarrowPhaseScratch {
    /// The points of `a` and `b` that are within `margin` of each other.
    pub fn touch(&mut self, a: PosedConvex, b: PosedConvex, margin: f64) -> Option<ContactPoints> {
        self.points.clear();
        let normal = if self.is_flat {
            self.flat_points(a, b, margin)
        } else {
            self.solid_points(a, b, margin)
        }?;
        ContactPoints::new(normal, &mut self.points, margin, 1e-3 / f64::from(self.scale))
    }

    /// The touch that `b` makes as it moves by `travel`, and the share of that at which it is taken.
    ///
    /// A contact holds `b` off a whole plane, so one taken where `b` starts would turn it aside from
    /// an edge that it was going to miss. A hit counts only if it would get `slop` deep, which is also
    /// what lets a box slide over the seam between two tiles.
    pub fn sweep(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        start: ContactPoints,
        travel: DVec3,
        margin: f64,
        slop: f64,
    ) -> Option<(ContactPoints, f64)> {
        let (mut touch, mut time) = (start, 0.0);
        for _ in 0..MAX_ADVANCES {
            let (closing, separation) = (-travel.dot(touch.normal), touch.separation());
            if closing <= 0.01 * travel.length() {
                return (time == 0.0).then_some((touch, time));
            }
            if separation <= -0.5 * slop || time + separation / closing > 1.0 {
                break;
            }
            time += (separation + slop) / closing;
            touch = self.touch(a, b.moved(travel * time), margin)?;
        }
        Some((touch, time))
    }

    /// Whether `touch` is only the edge of a surface that `b` is resting on, and sunk into a little.
    pub fn is_seam(
        &mut self,
        a: PosedConvex,
        b: PosedConvex,
        touch: &ContactPoints,
        slop: f64,
    ) -> bool {
        let endless = matches!(
            (&a.convex.core, &b.convex.core),
            (ConvexCore::HalfSpace, _) | (_, ConvexCore::HalfSpace)
        );
        let pressed = b.moved(touch.normal * -(touch.separation() + slop));
        !endless
            && touch.separation() > -0.5 * slop
            && self
                .touch(a, pressed, slop)
                .is_some_and(|deeper| deeper.normal.dot(touch.normal) < 0.5)
    }
}
