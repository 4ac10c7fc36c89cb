//! Grip that follows slip.

use bevy::{ecs::entity::MapEntities, prelude::*};

use crate::body::{Flaw, Input};

/// Makes the shapes at and below this entity grip as a tyre does, by how fast they slip beside how fast they travel.
///
/// The [`Friction`](crate::Friction) of the pair is that of a full skid. Both curves are read at one combined slip, so a tyre that
/// brakes hard has little left to steer with. At a standstill it holds as any surface does. Put it on a body that is round about its axle.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let wheel = (RigidBody, Collider, Shape::from(Cylinder::new(0.35, 0.2)), Mass(20.0), Friction(1.0));
/// let drifts = (wheel, Tire::default().with_sideways(Grip::new(0.15, 1.05, 0.6)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(TireSlip)]
#[non_exhaustive]
pub struct Tire {
    /// By the slip ratio. By default it peaks at 1.2 at a ratio of 0.06, and skids from 0.2.
    pub forward: Grip,
    /// By the slip angle, in radians. By default it peaks at 1.2 at 3°, and skids from 20°.
    pub sideways: Grip,
}

impl Tire {
    /// With the given [`forward`](Self::forward) curve.
    #[must_use]
    pub const fn with_forward(self, forward: Grip) -> Self {
        Self { forward, ..self }
    }

    /// With the given [`sideways`](Self::sideways) curve.
    #[must_use]
    pub const fn with_sideways(self, sideways: Grip) -> Self {
        Self { sideways, ..self }
    }
}

impl Default for Tire {
    /// The figures are those of Jolt Physics.
    fn default() -> Self {
        Self {
            forward: Grip::new(0.06, 1.2, 0.2),
            sideways: Grip::new(3_f32.to_radians(), 1.2, 20_f32.to_radians()),
        }
    }
}

/// A curve of a [`Tire`]: a multiple of its friction, for each slip. It runs straight from zero to a peak, and from there to one.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Grip {
    /// The slip at the peak. A lower one is sharper.
    pub peak_slip: f32,
    /// The multiple there.
    pub peak: f32,
    /// The slip from which it is one.
    pub skid_slip: f32,
}

impl Grip {
    /// From its three fields, in order.
    #[must_use]
    pub const fn new(peak_slip: f32, peak: f32, skid_slip: f32) -> Self {
        Self { peak_slip, peak, skid_slip }
    }

    pub(crate) fn values(self) -> [f32; 3] {
        [self.peak_slip, self.peak, self.skid_slip]
    }
}

impl Default for Grip {
    fn default() -> Self {
        Tire::default().forward
    }
}

/// Output, beside a [`Tire`]: how it rubs on what it pressed hardest in the last tick. It is the default in the air.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct TireSlip {
    /// The entity with the shape that it is on.
    #[entities]
    pub ground: Option<Entity>,
    /// Where they touch, in world space.
    pub point: Vec3,
    /// That of the tread over the ground there, in m/s. Its length is the figure for a squeal or a skid mark.
    pub velocity: Vec3,
    /// How much faster the tread runs than the wheel travels, as a share of that: −1 if it is locked.
    pub ratio: f32,
    /// The angle between where the wheel points and where it goes, in radians. It is never negative.
    pub angle: f32,
    /// How hard it is pressed on all that it touches, in N.
    pub load: f32,
}

/// The checked [`Tire`] of a piece.
pub(crate) struct Tread {
    /// The entity that has it.
    pub entity: Entity,
    /// The sideways one, by the sine of the slip angle, and the forward one.
    pub curves: [Grip; 2],
}

impl Tread {
    pub fn new(entity: Entity, Tire { forward, sideways }: Tire) -> Result<Self, Flaw> {
        for value in [forward.values(), sideways.values()].into_iter().flatten() {
            Flaw::check(value, Input::Tire)?;
        }
        let sine = |angle: f32| libm::sinf(angle.min(core::f32::consts::FRAC_PI_2));
        let sideways = Grip::new(sine(sideways.peak_slip), sideways.peak, sine(sideways.skid_slip));
        Ok(Self { entity, curves: [sideways, forward] })
    }
}
