//! Which gizmos are drawn, and in what colours.

use bevy::prelude::*;

#[cfg(doc)]
use crate::prelude::*;

/// What [`TumbleGizmosPlugin`] draws, in Bevy's `GizmoConfigStore`. A colour of `None` hides its
/// item.
#[derive(Clone, Debug, GizmoConfigGroup, Reflect)]
#[reflect(Clone, Debug, Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct TumbleGizmos {
    /// Whether bodies with no [`BodyGizmos`] are drawn too. True by default.
    pub all_bodies: bool,
    /// The arrow along L. Yellow by default.
    pub momentum: Option<Color>,
    /// The arrow along ω, and its trail. Cyan by default.
    pub velocity: Option<Color>,
    /// The arrow along the held torque and that of [`Steering`]. Pink by default.
    pub torque: Option<Color>,
    /// The three principal axes. Red, green and blue by default.
    pub axes: Option<[Color; 3]>,
    /// The centre of mass of a [`RigidBody`]. White by default.
    pub center: Option<Color>,
    /// The solid box that has the same mass and inertia as a [`RigidBody`]. Grey by default.
    pub inertia_box: Option<Color>,
    /// A pivot's pin, and a hinge's line and limits. Orange by default.
    pub mount: Option<Color>,
    /// Each contact's point and normal, with the `contacts` feature. Red by default.
    pub contact: Option<Color>,
    /// Each joint's anchors, axis and limits, with the `joints` feature. Violet by default.
    #[reflect(default = "default_joint")]
    pub joint: Option<Color>,
}

impl TumbleGizmos {
    /// With every item hidden, to switch on only a few.
    pub const HIDDEN: Self = Self {
        all_bodies: true,
        momentum: None,
        velocity: None,
        torque: None,
        axes: None,
        center: None,
        inertia_box: None,
        mount: None,
        contact: None,
        joint: None,
    };
}

impl Default for TumbleGizmos {
    fn default() -> Self {
        Self {
            all_bodies: true,
            momentum: Some(Color::srgb(1.0, 0.82, 0.25)),
            velocity: Some(Color::srgb(0.3, 0.9, 1.0)),
            torque: Some(Color::srgb(1.0, 0.4, 0.85)),
            axes: Some([
                Color::srgb(0.95, 0.35, 0.33),
                Color::srgb(0.4, 0.8, 0.42),
                Color::srgb(0.36, 0.56, 1.0),
            ]),
            center: Some(Color::WHITE),
            inertia_box: Some(Color::srgb(0.6, 0.62, 0.68)),
            mount: Some(Color::srgb(1.0, 0.55, 0.15)),
            contact: Some(Color::srgb(1.0, 0.25, 0.2)),
            joint: default_joint(),
        }
    }
}

fn default_joint() -> Option<Color> {
    Some(Color::srgb(0.75, 0.5, 1.0))
}
