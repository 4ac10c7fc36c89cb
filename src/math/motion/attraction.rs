//! The pull of a point or a ball on a rigid body, and the torque that comes of its gradient.
//!
//! They are those of MacCullagh's potential, −G·M·(m/r + (tr I − 3·n·I·n) / (2·r³)), so spin and orbit together keep their energy.

use core::ops::Add;

use crate::math::{
    rotation::inertia::Inertia,
    simd::{
        real::Real,
        vector::{Basis, Quaternion, Vector},
    },
};

/// A body as a tick begins. Its `center` of mass is in its own axes.
#[derive(Clone, Copy)]
pub(crate) struct Attracted<R> {
    pub rotation: Quaternion<R>,
    pub momentum: Vector<R>,
    pub inertia: Inertia<R>,
    pub center: Vector<R>,
    pub velocity: Vector<R>,
    pub mass: R,
}

/// The same halfway through the tick. A pull that is taken there is the leapfrog, which keeps the energy.
pub(crate) struct Midway<R> {
    /// From where its origin was to its centre of mass.
    lead: Vector<R>,
    axes: Basis<R>,
    /// Its principal moments less the least, so that a ball or a cube gets no torque at all.
    moments: Vector<R>,
    inverse_mass: R,
    /// tr I / m.
    size_squared: R,
}

#[derive(Clone, Copy)]
pub(crate) struct Pull<R> {
    pub acceleration: Vector<R>,
    pub torque: Vector<R>,
}

impl<R: Real> Attracted<R> {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn midway(&self, dt: R) -> Midway<R> {
        let spin = self.inertia.at(self.rotation).velocity(self.momentum);
        let turned = self.rotation + self.rotation.spun_by(spin * (dt * dt.constant(0.25)));
        let Vector { x, y, z } = self.inertia.inverse_moments;
        let (moments, inverse_mass) =
            (Vector::new(moment(x), moment(y), moment(z)), self.mass.recip());
        Midway {
            lead: self.rotation.basis().to_world(self.center)
                + self.velocity * (dt * dt.constant(0.5)),
            axes: self.inertia.at(turned.normalized()).axes,
            moments: moments - Vector::splat(moments.min_element()),
            inverse_mass,
            size_squared: moments.element_sum() * inverse_mass,
        }
    }
}

/// A dead axis counts as that of a thin rod.
#[cfg_attr(inline_lanes, inline(always))]
fn moment<R: Real>(inverse: R) -> R {
    R::select(inverse.is_zero(), inverse, inverse.recip())
}

impl<R: Real> Midway<R> {
    /// That of a ball with a `strength` of G·M and a `radius`, from whose centre the body's origin was at `offset`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn pull(&self, offset: Vector<R>, strength: R, radius: R) -> Pull<R> {
        let (offset, zero) = (offset + self.lead, radius.constant(0.0));
        let square = offset.dot(offset);
        let distance = square.sqrt();
        let per_reach = R::select(square.is_zero(), zero, distance.max(radius).recip());
        // Inside the ball it is shorter than one.
        let outward = offset * per_reach;
        let field = strength * per_reach * per_reach;

        // There the gradient is the same in all directions. Within the body's own size, the series does not hold.
        let has_tide = radius.less(distance) & self.size_squared.less(square);
        let gradient = R::select(has_tide, field * per_reach, zero);
        let turned = self.axes.to_world(self.axes.to_local(outward).mul_elements(self.moments));
        let along = self.moments.element_sum() - outward.dot(turned) * radius.constant(5.0);
        let tide = (outward * along + turned * radius.constant(2.0)) * self.inverse_mass;
        Pull {
            acceleration: outward * -field - tide * (gradient * per_reach * radius.constant(1.5)),
            torque: outward.cross(turned) * (gradient * radius.constant(3.0)),
        }
    }
}

impl<R: Real> Pull<R> {
    /// In as many lanes as `any` has.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn none(any: R) -> Self {
        let zero = Vector::splat(any.constant(0.0));
        Self { acceleration: zero, torque: zero }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn scaled(self, scale: R) -> Self {
        Self { acceleration: self.acceleration * scale, torque: self.torque * scale }
    }
}

impl<R: Real> Add for Pull<R> {
    type Output = Self;

    #[cfg_attr(inline_lanes, inline(always))]
    fn add(self, other: Self) -> Self {
        Self {
            acceleration: self.acceleration + other.acceleration,
            torque: self.torque + other.torque,
        }
    }
}
