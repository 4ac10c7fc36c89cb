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
    /// The outline of each collider that is awake or static, with the `contacts` feature. Green by default.
    #[reflect(default = "default_collider")]
    pub collider: Option<Color>,
    /// The same for one that is asleep. Slate blue by default.
    #[reflect(default = "default_sleeping")]
    pub sleeping: Option<Color>,
    /// The same for a sensor. Pale yellow by default.
    #[reflect(default = "default_sensor")]
    pub sensor: Option<Color>,
    /// The way and the hits of each recent `SpatialQuery`. Pale pink by default.
    #[reflect(default = "default_query")]
    pub query: Option<Color>,
    /// The surface of each fluid, and the centre of each `Buoyancy`, with the `fluids` feature. Sky blue by default.
    #[reflect(default = "default_fluid")]
    pub fluid: Option<Color>,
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
        collider: None,
        sleeping: None,
        sensor: None,
        query: None,
        fluid: None,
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
            collider: default_collider(),
            sleeping: default_sleeping(),
            sensor: default_sensor(),
            query: default_query(),
            fluid: default_fluid(),
        }
    }
}

fn default_joint() -> Option<Color> {
    Some(Color::srgb(0.75, 0.5, 1.0))
}

fn default_collider() -> Option<Color> {
    Some(Color::srgb(0.45, 0.9, 0.5))
}

fn default_sleeping() -> Option<Color> {
    Some(Color::srgb(0.4, 0.48, 0.75))
}

fn default_sensor() -> Option<Color> {
    Some(Color::srgb(0.95, 0.92, 0.6))
}

fn default_query() -> Option<Color> {
    Some(Color::srgb(1.0, 0.7, 0.75))
}

fn default_fluid() -> Option<Color> {
    Some(Color::srgb(0.25, 0.65, 1.0))
}
