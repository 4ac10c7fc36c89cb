//! The impulse of one hit between two bodies.

use bevy::{
    math::{DMat2, DMat3, DVec2, DVec3},
    prelude::*,
};

use crate::math::geometry::tensor::{cross_matrix, trace};

/// A point whose response along the normal is under this share of its whole response cannot give way.
const IMMOVABLE: f64 = 1e-9;

/// The share of the whole response that is added along each tangent, so that the matrix has an inverse.
const REGULARIZATION: f64 = 1e-7;

/// Where and how two bodies hit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The way that the first body is pushed, in world space.
    pub normal: Dir3,
    /// The share of the closing speed that comes back, from 0 to 1. 0 by default.
    pub restitution: f32,
    /// The Coulomb coefficient, 0 or more. 0 by default.
    pub friction: f32,
}

impl Impact {
    /// A hit with no bounce and no friction.
    #[must_use]
    pub const fn new(point: Vec3, normal: Dir3) -> Self {
        Self { point, normal, restitution: 0.0, friction: 0.0 }
    }

    /// With the given [`restitution`](Self::restitution).
    #[must_use]
    pub const fn with_restitution(self, restitution: f32) -> Self {
        Self { restitution, ..self }
    }

    /// With the given [`friction`](Self::friction).
    #[must_use]
    pub const fn with_friction(self, friction: f32) -> Self {
        Self { friction, ..self }
    }
}

/// One side of a hit, all in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImpactBody {
    /// The point that it turns about, in metres: its centre of mass, or its mount.
    pub center: Vec3,
    /// The velocity of that point, in m/s.
    pub linear_velocity: Vec3,
    /// In rad/s.
    pub angular_velocity: Vec3,
    /// In 1/kg, along each axis. It is zero along a locked one, and along all for a mounted body.
    pub inverse_mass: Vec3,
    /// As in [`InverseInertiaWorld`](crate::InverseInertiaWorld).
    pub inverse_inertia: Mat3,
}

impl ImpactBody {
    /// The fixed world.
    pub const FIXED: Self = Self {
        center: Vec3::ZERO,
        linear_velocity: Vec3::ZERO,
        angular_velocity: Vec3::ZERO,
        inverse_mass: Vec3::ZERO,
        inverse_inertia: Mat3::ZERO,
    };

    fn at(&self, point: DVec3) -> Response {
        let arm = point - self.center.as_dvec3();
        let velocity =
            self.linear_velocity.as_dvec3() + self.angular_velocity.as_dvec3().cross(arm);
        Response::new(velocity, arm, self.inverse_mass.as_dvec3(), self.inverse_inertia.as_dmat3())
    }
}

/// The impulse, in N·s, that `first` gets at the point of `impact`. `second` gets its opposite.
///
/// It is zero if they are already parting, and it never adds energy, whatever the friction.
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_tumble::math::{Impact, ImpactBody, contact_impulse};
///
/// // A 1 kg unit cube lands on one corner.
/// let cube = ImpactBody {
///     linear_velocity: Vec3::NEG_Y * 2.0,
///     inverse_mass: Vec3::ONE,
///     inverse_inertia: Mat3::IDENTITY * 6.0,
///     ..ImpactBody::FIXED
/// };
/// let impact = Impact::new(Vec3::new(0.5, -0.5, 0.5), Dir3::Y).with_restitution(1.0);
/// assert_eq!(contact_impulse(&cube, &ImpactBody::FIXED, impact), Vec3::Y);
/// ```
#[must_use]
pub fn contact_impulse(first: &ImpactBody, second: &ImpactBody, impact: Impact) -> Vec3 {
    let point = impact.point.as_dvec3();
    first.at(point).against(second.at(point), impact).as_vec3()
}

/// The velocity of a point of a body, and the matrix K that takes an impulse there to its change.
#[derive(Clone, Copy)]
pub(crate) struct Response {
    velocity: DVec3,
    mobility: DMat3,
}

impl Response {
    pub const FIXED: Self = Self { velocity: DVec3::ZERO, mobility: DMat3::ZERO };

    pub fn new(velocity: DVec3, arm: DVec3, inverse_mass: DVec3, inverse_inertia: DMat3) -> Self {
        let cross = cross_matrix(arm);
        Self {
            velocity,
            mobility: DMat3::from_diagonal(inverse_mass) - cross * inverse_inertia * cross,
        }
    }

    /// By the algebraic law of Chatterjee and Ruina (J. Appl. Mech. 65, 1998): the frictionless bounce,
    /// plus as much as the friction cone allows of the step from a sliding stop to a sticking one.
    /// Newton's law with friction, the usual choice, can add energy.
    pub fn against(self, other: Self, impact: Impact) -> DVec3 {
        let (k, velocity) = (self.mobility + other.mobility, self.velocity - other.velocity);
        let n = impact.normal.as_dvec3().normalize_or_zero();
        let (closing, along) = (-velocity.dot(n), n.dot(k * n));
        if !(closing > 0.0 && along > trace(k) * IMMOVABLE) {
            return DVec3::ZERO;
        }
        let stop = closing / along;
        let bounce = stop * (1.0 + f64::from(impact.restitution).clamp(0.0, 1.0));

        // Impulses along these leave the normal velocity alone.
        let (t, b) = n.any_orthonormal_pair();
        let [u, v] = [t, b].map(|tangent| tangent - n * (n.dot(k * tangent) / along));
        let restrict = |velocity: DVec3| DVec2::new(t.dot(velocity), b.dot(velocity));
        // The small term gives a held body, which may be unable to slide at all, an answer.
        let sliding = DMat2::from_cols(restrict(k * u), restrict(k * v))
            + DMat2::IDENTITY * (trace(k) * REGULARIZATION);
        let tangential = sliding.inverse() * -restrict(velocity + k * n * stop);
        let to_stick = u * tangential.x + v * tangential.y;

        let friction = f64::from(impact.friction).clamp(0.0, f32::MAX.into());
        let excess = tangential.length() - friction * to_stick.dot(n);
        let share = if excess > friction * bounce { friction * bounce / excess } else { 1.0 };
        n * bounce + to_stick * share
    }
}
