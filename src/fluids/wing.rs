//! Parts that fly.

use core::f32::consts::PI;

use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};

use super::resistance::{Law, Medium};
use crate::{
    body::{Flaw, Input},
    math::geometry::tensor::{cross_matrix, outer},
};

/// A wing has stalled wholly at this many times its stall angle.
const STALLED: f64 = 1.5;

/// Makes the [`Shape`](crate::Shape) or the mesh of this entity a wing, a fin, a sail or a rudder.
///
/// It lies across the direction in which the shape is thinnest, and its area is what it shows along that. At an angle of attack α it has
/// a lift coefficient C_L = `lift_slope` · sin α · cos α, square to the flow and a quarter of the chord from the leading edge. Past the
/// stall it is the plain plate that it would be without this. Tilt the part to give it an incidence, or to steer.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let wing = (Shape::from(Cuboid::new(10.0, 0.1, 1.0)), Mass(60.0), Wing::new(10.0));
/// world.spawn((RigidBody, Mass(200.0), children![(wing, Transform::from_rotation(Quat::from_rotation_x(0.05)))]));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Wing {
    /// What the lift coefficient gains for a radian of attack. An endless wing has 2π.
    pub lift_slope: f32,
    /// In radians. The lift fades from there, until it is gone at one and a half times as much. 15° by default.
    pub stall_angle: f32,
    /// The drag coefficient when it has no lift. 0.02 by default.
    pub drag: f32,
    /// Lift adds this times C_L² to the drag coefficient.
    pub induced_drag: f32,
}

impl Wing {
    /// With the lift slope and the induced drag of an elliptic wing whose span is `aspect_ratio` times its mean chord. The default has 6.
    #[must_use]
    pub const fn new(aspect_ratio: f32) -> Self {
        Self {
            lift_slope: 2.0 * PI * aspect_ratio / (aspect_ratio + 2.0),
            stall_angle: PI / 12.0,
            drag: 0.02,
            induced_drag: 1.0 / (PI * aspect_ratio),
        }
    }

    /// With another `lift_slope`, for a radian.
    #[must_use]
    pub const fn with_lift_slope(self, lift_slope: f32) -> Self {
        Self { lift_slope, ..self }
    }

    /// With another `stall_angle`, in radians.
    #[must_use]
    pub const fn with_stall_angle(self, stall_angle: f32) -> Self {
        Self { stall_angle, ..self }
    }

    /// With the drag coefficient `drag` + `induced_drag` · C_L².
    #[must_use]
    pub const fn with_drag(self, drag: f32, induced_drag: f32) -> Self {
        Self { drag, induced_drag, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Flaw> {
        let values = [self.lift_slope, self.stall_angle, self.drag, self.induced_drag];
        values.into_iter().try_for_each(|value| Flaw::check(value, Input::Wing).map(drop))
    }
}

impl Default for Wing {
    fn default() -> Self {
        Self::new(6.0)
    }
}

/// A [`Wing`] as it lies in its body.
#[derive(Clone, Copy)]
pub(super) struct Airfoil {
    pub wing: Wing,
    pub normal: DVec3,
    pub area: f64,
}

impl Airfoil {
    /// Changes the `law` of the plain part, as far as the flow is attached to it.
    pub fn attach(&self, law: &mut Law<f64>, medium: Medium<f64>) {
        let (heading, speed) = DVec3::from(law.travel).normalize_and_length();
        let (Wing { lift_slope, stall_angle, drag, induced_drag }, sine) =
            (self.wing, heading.dot(self.normal));
        let past_stall =
            libm::asin(sine.abs().min(1.0)) / f64::from(stall_angle).max(f64::MIN_POSITIVE);
        let attached = ((STALLED - past_stall) / (STALLED - 1.0)).clamp(0.0, 1.0);

        let (slope, across) = (f64::from(lift_slope), self.normal - heading * sine);
        let drag = f64::from(drag)
            + f64::from(induced_drag) * (slope * sine).powi(2) * across.length_squared();
        // The first term does nothing at this velocity. It tells the implicit step how fast the lift grows with the angle.
        let pull = outer(across * slope, across)
            + cross_matrix(heading.cross(self.normal) * (slope * sine))
            + DMat3::IDENTITY * drag;
        let pull =
            pull * (medium.density / 2.0 * self.area * speed) + DMat3::IDENTITY * medium.damping;
        law.pull = (DMat3::from(law.pull) * (1.0 - attached) + pull * attached).into();
    }
}
