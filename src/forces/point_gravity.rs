//! Gravity toward a point.

use bevy::prelude::*;

/// Makes an entity attract every other [`RigidBody`](crate::RigidBody), as a planet does. Orbits close, and the near end
/// of a long body is pulled harder, which turns it.
///
/// It adds to [`Gravity`](crate::Gravity), so set that to zero, and [`GravityScale`](crate::GravityScale) multiplies both. The pull is toward the
/// entity's origin, or its centre of mass if it is a `RigidBody`. Nothing pulls back on it: for two stars that circle each
/// other, give each one. A value that is not finite, or a negative radius, switches it off with a warning.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let planet = PointGravity::at_surface(9.81, 50.0);
/// world.spawn(planet);
/// let velocity = LinearVelocity(Vec3::Z * planet.orbital_speed(100.0));
/// world.spawn((RigidBody, Shape::from(Cuboid::default()), Transform::from_xyz(100.0, 0.0, 0.0), velocity));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(Transform)]
#[non_exhaustive]
pub struct PointGravity {
    /// G·M, in m³/s²: the acceleration times the square of the distance. A negative one repels.
    pub strength: f32,
    /// In metres, whatever the entity's scale. Within it the pull falls evenly to zero at the centre, as inside a solid ball.
    pub radius: f32,
}

impl PointGravity {
    /// That of a point, with a `strength` of G·M in m³/s².
    #[must_use]
    pub const fn new(strength: f32) -> Self {
        Self { strength, radius: 0.0 }
    }

    /// That of a ball of this `radius`, with an `acceleration` at its surface in m/s².
    #[must_use]
    pub const fn at_surface(acceleration: f32, radius: f32) -> Self {
        Self { strength: acceleration * radius * radius, radius }
    }

    /// The speed of a circular orbit at `distance` from the centre, in m/s.
    #[must_use]
    pub fn orbital_speed(&self, distance: f32) -> f32 {
        let reach = distance.max(self.radius);
        (self.strength / reach).sqrt() * distance / reach
    }

    pub(super) fn is_usable(&self) -> bool {
        self.strength.is_finite() && (0.0..f32::INFINITY).contains(&self.radius)
    }
}
