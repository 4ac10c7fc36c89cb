//! What the kernel holds of a manifold. With lanes for its numbers, each type holds eight.
//!
//! The first side is the larger body, and the second is the smaller, on which the points lie. Each manifold has a frame: its normal
//! n and two tangents t and u, at its deepest point. There the six components of the bodies' relative motion fall into two sets:
//!
//! - The *pressing* part is along n, about t and about u. A point at a·t + b·u parts at (1, b, −a) times it.
//! - The *sliding* part is along t, along u and about n. It is what friction works against.
//!
//! Impulses fall into the same two sets, so the bodies are read and written only once for the whole manifold. A number that is
//! named as a question is one or zero.

use crate::{
    math::simd::{
        real::Real,
        vector::{Basis, Symmetric, Vector},
    },
    shape::tolerances::MAX_POINTS,
    solver::lanes::{Lanes, Spatial, Wide, impl_wide},
};

/// A relative motion or an impulse, in a manifold's frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parts<R> {
    pub pressing: Vector<R>,
    pub sliding: Vector<R>,
}

/// The surface of one side, as its body was turned when the tick began.
///
/// Along a direction d, a point is at its centre, plus its `rim_radius` times S·d / √(d·S·d), plus the `radius` times d. That is
/// exact for a corner, a ball, the rim of a wheel, a torus and an ellipsoid.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outline<R> {
    /// From the pivot.
    pub centers: [Vector<R>; MAX_POINTS],
    pub rim_radii: [R; MAX_POINTS],
    /// The matrix S.
    pub rim: Symmetric<R>,
    pub radius: R,
}

/// What the points are on. Directions are as they would be with neither body moved since the tick began.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features<R> {
    pub outlines: [Outline<R>; 2],
    /// From the first side's centre to the second's.
    pub gaps: [Vector<R>; MAX_POINTS],
    pub is_used: [R; MAX_POINTS],
    pub normal: Vector<R>,
    /// It is the axle if the second side is a wheel.
    pub tangent: Vector<R>,
    /// Whether the normal turns with the first side.
    pub is_flat: R,
    /// While the two first centres are nearer than this across the `axis`, the normal is that way, times `radial_share`, and keeps
    /// its part along the axis. Two balls have no axis, and a ring has its own.
    pub reach: R,
    pub axis: Vector<R>,
    pub radial_share: R,
    /// Zero if the two are seen along Z, and else one.
    pub depth: R,
}

/// How the two answer a push, throughout the tick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Law<R> {
    pub inverse_masses: [Vector<R>; 2],
    /// A response under this counts as none.
    pub least_response: R,
    pub size: R,
    pub friction: R,
    /// What belts add to the velocity of the second surface over the first.
    pub belt: Vector<R>,
    /// The limits of rolling and of spinning resistance, for a unit normal impulse.
    pub rolling_arm: R,
    pub spinning_arm: R,
    pub is_wheel: R,
    /// A point that closes faster than this is an [impact](crate::solver::impacts).
    pub hit_speed: R,
    pub is_bouncy: R,
    /// The speed at which a point may part or close under its load, and still be at rest.
    pub tremor: R,
    /// The most speed that a point gives in a substep. It is finite if it is [pinched](crate::solver::pinching).
    pub max_push: R,
    /// As [`Softness::compliance`](crate::solver::softness::Softness::compliance), or zero if it is rigid.
    pub compliance: R,
    /// The share of an overlap that is pushed out in a substep, and the furthest that that may be.
    pub bias_rate: R,
    pub max_bias: R,
    /// How deep a rigid point rests, so that it still counts as touching.
    pub rest_depth: R,
    /// How often its points and its friction take turns in a pass. It is zero if it is solved [directly](super::direct).
    pub turns: R,
    /// Whether friction allows for the [bend](Linearization::slip_bend).
    pub grips: R,
}

/// The law of a [tyre](super::tire). Each pair is for t, which is along the axle, and for u. With all zeros it changes nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct TireLaw<R> {
    pub peak_slips: [R; 2],
    /// How far each peak is over one, and the share of that which is lost for each peak slip past it.
    pub excesses: [R; 2],
    pub falloffs: [R; 2],
    /// Whether the tyre is the first side.
    pub is_first: R,
    /// As it was last [read](Constraint::read_tire): how far its limit is over that of a skid, as a share of that, and the speed at which
    /// it creeps under that force.
    pub gains: [R; 2],
    pub creeps: [R; 2],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Side<R> {
    /// From the pivot to the frame's origin.
    pub lever: Vector<R>,
    pub inverse_tensor: Symmetric<R>,
}

/// A manifold with its bodies at their [poses](crate::solver::rows::Pose).
#[derive(Clone, Copy, Default)]
pub(crate) struct Linearization<R> {
    /// n, t and u.
    pub frame: Basis<R>,
    pub sides: [Side<R>; 2],
    /// The relative motion that belts, driven spins and base velocities add.
    pub driven: Parts<R>,
    /// The b and the −a of each point's place.
    pub arms: [[R; 2]; MAX_POINTS],
    pub separations: [R; MAX_POINTS],
    /// The effective mass of each point. It is zero if there is no such point, or it cannot give way.
    pub masses: [R; MAX_POINTS],
    /// The speed that a unit impulse at one point gives another. Only those up to the diagonal are set.
    pub couplings: [[R; MAX_POINTS]; MAX_POINTS],
    /// The change of each part of the motion that an impulse of that part makes, and of the sliding one that a pressing one does.
    pub pressing_response: Symmetric<R>,
    pub sliding_response: Symmetric<R>,
    pub cross_response: Basis<R>,
    /// The speed that each point gains in half a drift only because the bodies turn, and the same for the sliding motion.
    pub bends: [R; MAX_POINTS],
    pub slip_bend: Vector<R>,
}

/// Those on the second body. All but the last two are of one substep.
#[derive(Clone, Copy, Default)]
pub(crate) struct Impulses<R> {
    pub normal: [R; MAX_POINTS],
    /// The most that each may start the next substep with.
    pub limits: [R; MAX_POINTS],
    /// Along t and u at the `center`, and about n.
    pub friction: Vector<R>,
    /// As a point's arms.
    pub center: [R; 2],
    /// About n, t and u.
    pub resistance: Vector<R>,
    /// In the world, and in all the substeps so far.
    pub total: Vector<R>,
    /// Over zero once any pass has left an impulse, even if a later one takes it back.
    pub standing: R,
}

/// All of a manifold that its impulses depend on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Constraint<R> {
    pub law: Law<R>,
    pub tire: TireLaw<R>,
    pub linear: Linearization<R>,
    pub impulses: Impulses<R>,
    /// How far the pressing motion has gone since the poses, and how far the second pivot has from the first.
    pub pressed: Vector<R>,
    pub shift: Vector<R>,
}

impl_wide!(Parts { pressing, sliding });
impl_wide!(Outline { centers, rim_radii, rim, radius });
impl_wide!(Features {
    outlines,
    gaps,
    is_used,
    normal,
    tangent,
    is_flat,
    reach,
    axis,
    radial_share,
    depth
});
impl_wide!(Law {
    inverse_masses,
    least_response,
    size,
    friction,
    belt,
    rolling_arm,
    spinning_arm,
    is_wheel,
    hit_speed,
    is_bouncy,
    tremor,
    max_push,
    compliance,
    bias_rate,
    max_bias,
    rest_depth,
    turns,
    grips
});
impl_wide!(TireLaw { peak_slips, excesses, falloffs, is_first, gains, creeps });
impl_wide!(Side { lever, inverse_tensor });
impl_wide!(Linearization {
    frame,
    sides,
    driven,
    arms,
    separations,
    masses,
    couplings,
    pressing_response,
    sliding_response,
    cross_response,
    bends,
    slip_bend
});
impl_wide!(Impulses { normal, limits, friction, center, resistance, total, standing });
impl_wide!(Constraint { law, tire, linear, impulses, pressed, shift });

impl<R: Real> Linearization<R> {
    /// What a `pressing` motion does along the normal at one `point`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn at_point(&self, point: usize, pressing: Vector<R>) -> R {
        pressing.x + pressing.y * self.arms[point][0] + pressing.z * self.arms[point][1]
    }

    /// The pressing impulse of an `impulse` along the normal at one `point`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pressing(&self, point: usize, impulse: R) -> Vector<R> {
        Vector::new(impulse, impulse * self.arms[point][0], impulse * self.arms[point][1])
    }

    /// From the frame's origin to one `point`, across the normal.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn offset(&self, point: usize) -> Vector<R> {
        self.frame.z * self.arms[point][0] - self.frame.y * self.arms[point][1]
    }

    /// A relative velocity at the origin and a relative spin, in the frame.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn parts_of(&self, at_origin: Vector<R>, spin: Vector<R>) -> Parts<R> {
        let (linear, angular) = (self.frame.to_local(at_origin), self.frame.to_local(spin));
        Parts {
            pressing: Vector::new(linear.x, angular.y, angular.z),
            sliding: Vector::new(linear.y, linear.z, angular.x),
        }
    }

    /// An impulse and its moment about the origin, along the world's axes.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn in_world(&self, Parts { pressing, sliding }: Parts<R>) -> Spatial<R> {
        Spatial {
            linear: self.frame.to_world(Vector::new(pressing.x, sliding.x, sliding.y)),
            angular: self.frame.to_world(Vector::new(sliding.z, pressing.y, pressing.z)),
        }
    }
}

impl<R: Real> Constraint<R> {
    /// Both end at one point, since only then do the impulses keep angular momentum.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn levers(&self) -> [Vector<R>; 2] {
        [self.linear.sides[0].lever + self.shift, self.linear.sides[1].lever]
    }

    /// The motion of the second body less that of the first, given their rows. It lacks what is driven.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn relative_motion(&self, [a, b]: &[Spatial<R>; 2]) -> Parts<R> {
        let ([first, second], levers) = (&self.linear.sides, self.levers());
        let spins = [first.inverse_tensor.times(a.angular), second.inverse_tensor.times(b.angular)];
        let at_origin = b.linear - a.linear + spins[1].cross(levers[1]) - spins[0].cross(levers[0]);
        self.linear.parts_of(at_origin, spins[1] - spins[0])
    }

    /// What `impulse` adds to the row of each body.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pushes(&self, Spatial { linear, angular }: Spatial<R>) -> [Spatial<R>; 2] {
        let ([first, second], levers) = (self.law.inverse_masses, self.levers());
        [
            Spatial {
                linear: -linear.mul_elements(first),
                angular: linear.cross(levers[0]) - angular,
            },
            Spatial {
                linear: linear.mul_elements(second),
                angular: levers[1].cross(linear) + angular,
            },
        ]
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn separation(&self, point: usize) -> R {
        self.linear.separations[point]
            + self.linear.at_point(point, self.pressed)
            + self.law.rest_depth
    }
}

/// One over `response`, or zero if that is no more than `least`.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn effective_mass<R: Real>(response: R, least: R) -> R {
    R::select(least.less(response), response.recip(), response.constant(0.0))
}

/// Whether a number that is named as a question is one.
#[cfg_attr(inline_lanes, inline(always))]
pub(crate) fn is_set<R: Real>(flag: R) -> R::Mask {
    flag.constant(0.0).less(flag)
}
