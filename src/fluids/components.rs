//! What a game says of its fluids, and of how a body meets them.

use core::fmt;
use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative},
        loading::LoadedWhole,
    },
    mass::Shape,
};

/// Air, water or the like. It lifts, drags and turns each [`RigidBody`](crate::RigidBody) by the shapes of its parts.
///
/// It fills the [`Shape`] on its entity, or with none, all space. Where several overlap, the densest counts. A bad value
/// gives it a [`Fault`], or a warning if its entity is also a body or a collider, and it then acts on nothing.
///
/// Give bodies a real [`Density`](crate::Density) or [`Mass`](crate::Mass): the default density of 1 is lighter than air.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// world.spawn(Fluid::AIR.with_velocity(Vec3::X * 5.0));
/// world.spawn((Fluid::WATER, Shape::from(InfinitePlane3d::default()))); // the sea, below y = 0
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(Transform)]
#[non_exhaustive]
pub struct Fluid {
    /// In kg/m³. For the flat shapes of [`Planar`](crate::Planar) bodies it is in kg/m², as their own is.
    pub density: f32,
    /// The dynamic viscosity, in Pa·s. It matters for what is tiny or slow, and in the likes of honey, which has about 10.
    pub viscosity: f32,
    /// Its wind or its current, in the world, in m/s.
    pub velocity: Vec3,
}

impl Fluid {
    /// Still air at sea level and 15 °C. It is the default.
    pub const AIR: Self = Self::new(1.225).with_viscosity(1.8e-5);

    /// Still, fresh water.
    pub const WATER: Self = Self::new(1000.0).with_viscosity(1e-3);

    /// A still fluid of this `density` in kg/m³, with no viscosity.
    #[must_use]
    pub const fn new(density: f32) -> Self {
        Self { density, viscosity: 0.0, velocity: Vec3::ZERO }
    }

    /// With another `density`, in kg/m³.
    #[must_use]
    pub const fn with_density(self, density: f32) -> Self {
        Self { density, ..self }
    }

    /// With another `viscosity`, in Pa·s.
    #[must_use]
    pub const fn with_viscosity(self, viscosity: f32) -> Self {
        Self { viscosity, ..self }
    }

    /// With a wind or a current, in m/s.
    #[must_use]
    pub const fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        non_negative(self.density, Input::Fluid)?;
        non_negative(self.viscosity, Input::Fluid)?;
        finite(self.velocity, Input::Fluid)
    }
}

impl Default for Fluid {
    fn default() -> Self {
        Self::AIR
    }
}

/// Raises and lowers the surface of a [`Fluid`] that fills a half-space.
///
/// The function is given a world point on the calm surface, and returns the height there in metres. To move the waves, replace
/// the component on each tick. Scenes and snapshots leave it out.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn swell(mut waves: Single<&mut Waves>, time: Res<Time>) {
///     let phase = 2.0 * time.elapsed_secs_wrapped();
///     **waves = Waves::new(move |point| 0.3 * ops::sin(0.4 * point.x - phase));
/// }
/// # bevy::ecs::system::assert_is_system(swell);
/// ```
#[derive(Component, Clone)]
pub struct Waves(pub(crate) Arc<dyn Fn(Vec3) -> f32 + Send + Sync>);

impl Waves {
    /// From the function that gives the `height`.
    #[must_use]
    pub fn new(height: impl Fn(Vec3) -> f32 + Send + Sync + 'static) -> Self {
        Self(Arc::new(height))
    }
}

/// Makes a [`Fluid`] differ from place to place: air that thins with height, a gust or a whirlpool.
///
/// The function is given a world point and the `Fluid` of its entity, and returns the fluid there. To change it over time, replace
/// the component. Scenes and snapshots leave it out.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let thinning = FluidField::new(|point, air| air.with_density(air.density * ops::exp(-point.y / 8500.0)));
/// world.spawn((Fluid::AIR, thinning));
/// ```
#[derive(Component, Clone)]
pub struct FluidField(pub(crate) Arc<dyn Fn(Vec3, Fluid) -> Fluid + Send + Sync>);

impl FluidField {
    /// From the function that gives the `fluid` at a point.
    #[must_use]
    pub fn new(fluid: impl Fn(Vec3, Fluid) -> Fluid + Send + Sync + 'static) -> Self {
        Self(Arc::new(fluid))
    }
}

macro_rules! opaque_function {
    ($($name:ident),*) => {$(
        /// Two are equal if one is a clone of the other.
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                Arc::ptr_eq(&self.0, &other.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque_function!(Waves, FluidField);

/// The usual C_D of a body, in place of what its shape gives: its drag is ½·ρ·C_D·A·v², straight against the flow.
///
/// A is the area that its parts show to the flow, of which none hides another. The drag still acts where the shape puts it, so
/// a shuttlecock turns into the wind. It leaves out any [`Wing`](super::Wing), so a rudder that has stalled still steers. 0.5 by default.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct DragCoefficient(pub f32);

impl Default for DragCoefficient {
    fn default() -> Self {
        Self(0.5)
    }
}

/// The C_L of a spinning body, in place of one that grows with its spin: it curves with a force of ½·ρ·C_L·A·v², toward ω × v.
///
/// A is as for [`DragCoefficient`]. Only the direction of the spin counts, unless there is next to none.
/// Zero, the default, turns the Magnus force off.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct MagnusCoefficient(pub f32);

/// The shape that fluids meet, in place of all the parts at and below this entity. It has no mass, and does not collide.
///
/// A boat of planks floats by the air inside it, so give it the shape of its whole hull.
#[derive(Component, Clone, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(Transform)]
pub struct Displacement(pub Shape);

impl LoadedWhole for Displacement {}

/// Add it to a body to be told, after each tick, of the fluids that it displaces. It is all zero in a vacuum.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Buoyancy {
    /// The mass of them all, in kg. Its weight is the force that lifts the body.
    pub mass: f32,
    /// The centre of that mass, in the world.
    pub center: Vec3,
    /// The volume that is in a fluid which has a `Shape`, in m³.
    pub wet_volume: f32,
}
