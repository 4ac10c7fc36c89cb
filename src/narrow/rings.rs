//! Making the inside of a ring truly round.
//!
//! A torus, a tube or an arc is covered by straight *links*, each tangent to the true surface at its middle. So a link
//! is first turned about the ring's axis, until its middle faces the other shape. It turns no further than
//! to its own end, where the next link takes over.

use core::f64::consts::TAU;

use bevy::math::{DQuat, DVec3};

use crate::{
    collision::{body::ColliderRef, manifold::ACROSS_RING},
    geometry::points::{ContactPoint, ContactPoints},
    shape::{convex::ConvexCore, geometry::Geometry, posed::PosedConvex, tolerances::LINEAR_SLOP},
};

/// A ring's axis in the world.
pub(crate) struct PosedRing {
    center: DVec3,
    axis: DVec3,
    /// The least and the most that the link in question may turn by.
    turns: [f64; 2],
}

impl PosedRing {
    /// `None` unless `facet` is a link of a ring.
    pub fn of_link(collider: ColliderRef, facet: u32) -> Option<Self> {
        Self::new(
            &collider.piece.geometry,
            facet,
            collider.trajectory.origin,
            collider.trajectory.rotation,
        )
    }

    /// The same, on a body with the given world pose.
    pub fn new(geometry: &Geometry, facet: u32, origin: DVec3, rotation: DQuat) -> Option<Self> {
        let Geometry::Ring { rim, links, span, .. } = geometry else { return None };
        let index = (facet as usize).checked_sub(1)?;
        let pose = |convex| PosedConvex::new(convex, origin, rotation);
        let (rim, max_turn) = (pose(rim), span / 2.0 / links.len() as f64);
        let mut ring = Self {
            center: rim.center,
            axis: rim.rotation * DVec3::Y,
            turns: [-max_turn, max_turn],
        };
        // A link at the end of an arc would make it longer by turning outward.
        if *span < TAU && (index == 0 || index == links.len() - 1) {
            let neighbour = pose(&links[if index == 0 { 1 } else { index - 1 }]);
            let inward = ring.angle_to(pose(&links[index]), neighbour.center);
            ring.turns[usize::from(inward < 0.0)] = 0.0;
        }
        Some(ring)
    }

    /// For a link at the end of an arc, the same with that link free to turn outward too.
    pub fn past_end(&self) -> Option<Self> {
        let turn = self.max_turn();
        self.turns.contains(&0.0).then_some(Self { turns: [-turn, turn], ..*self })
    }

    /// The angle from the middle of a link to either of its ends.
    fn max_turn(&self) -> f64 {
        self.turns[1].max(-self.turns[0])
    }

    fn outward_at(&self, point: DVec3) -> DVec3 {
        (point - self.center).reject_from_normalized(self.axis).normalize_or_zero()
    }

    /// The angle about the axis from the middle of `link` to `focus`.
    pub fn angle_to(&self, link: PosedConvex, focus: DVec3) -> f64 {
        let (from, to) = (self.outward_at(link.center), self.outward_at(focus));
        libm::atan2(self.axis.dot(from.cross(to)), from.dot(to))
    }

    /// The most that the true surface strays from `link`, anywhere along that.
    pub fn sagitta(&self, link: PosedConvex) -> f64 {
        let turn = self.max_turn();
        (link.center.distance(self.center) + link.convex.bounding_radius()) * turn * turn / 2.0
    }

    pub fn can_turn_by(&self, angle: f64) -> bool {
        (self.turns[0]..=self.turns[1]).contains(&angle)
    }

    /// `link`, turned by as much of `angle` as it may be.
    pub fn turn_link<'a>(&self, link: PosedConvex<'a>, angle: f64) -> PosedConvex<'a> {
        let angle = angle.clamp(self.turns[0], self.turns[1]);
        let (sin, cos) = libm::sincos(angle / 2.0);
        let turn = DQuat::from_vec4((self.axis * sin).extend(cos));
        PosedConvex {
            center: self.center + turn * (link.center - self.center),
            rotation: turn * link.rotation,
            ..link
        }
    }

    /// Whether the true surface could have `normal` at `point`, as the end of a link could not.
    pub fn could_have_normal(&self, point: DVec3, normal: DVec3) -> bool {
        self.axis.cross(self.outward_at(point)).dot(normal).abs() < ACROSS_RING
    }
}

/// The point of `shape`, which is on the `side` of `contact`, that a link should face. On a ball or a circle
/// that is the centre, since the nearest point moves round as the link turns.
pub(crate) fn focus_on(shape: PosedConvex, contact: &ContactPoints, side: usize) -> DVec3 {
    let deepest = contact.deepest();
    let (point, outward) = match side {
        0 => (deepest.position, contact.normal),
        _ => (deepest.position + contact.normal * deepest.separation, -contact.normal),
    };
    let has_round_section = match shape.convex.core {
        ConvexCore::Capsule { .. } => true,
        ConvexCore::Frustum { half, .. } => {
            half == 0.0 && shape.convex.radius == 0.0 && outward.z == 0.0
        }
        _ => false,
    };
    if has_round_section && shape.convex.stretch.is_none() {
        shape.center_under(point, outward)
    } else {
        point
    }
}

/// Whether `geometry` is a ring, and a `contact` that has its solid `disc` on `side` is where the ring has no matter.
pub(crate) fn is_in_hole(
    geometry: &Geometry,
    disc: PosedConvex,
    contact: &ContactPoints,
    side: usize,
    size: f64,
) -> bool {
    let &Geometry::Ring { hole_radius, wall, .. } = geometry else { return false };
    // A torus is a disc with rounding. A point counts by where it is under that, or a tilt would put the far rim in the hole.
    let rounding = f64::from(disc.convex.radius);
    let is_near_axis = |point: &ContactPoint| {
        let along_normal = if side == 0 { -rounding } else { point.separation + rounding };
        let on_disc = point.position + contact.normal * along_normal;
        (on_disc - disc.center).cross(disc.rotation * DVec3::Y).length() < hole_radius
    };
    let is_past_wall = contact.separation() < -0.5 * wall.max(LINEAR_SLOP * size);
    is_past_wall || contact.points.iter().any(is_near_axis)
}
