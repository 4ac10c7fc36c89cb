//! The components that give a surface rules of its own. Like `Friction`, the nearest at or above a shape applies to it.

use bevy::prelude::*;

use super::components::{Friction, Restitution, RollingResistance};
use crate::body::loading::LoadedWhole;

/// How the coefficients of two surfaces make that of their contact.
///
/// A surface that has a rule wins over one that has none. Of two rules, the later in this list wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum CoefficientCombine {
    /// (a + b) / 2. The default.
    #[default]
    Average,
    /// √(a·b), as for friction with no rule.
    GeometricMean,
    /// The smaller.
    Min,
    /// a·b.
    Multiply,
    /// The larger, as for restitution with no rule.
    Max,
}

impl CoefficientCombine {
    pub(crate) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Average => (a + b) / 2.0,
            Self::GeometricMean => (a * b).sqrt(),
            Self::Min => a.min(b),
            Self::Multiply => a * b,
            Self::Max => a.max(b),
        }
    }
}

/// The rule for the [`Friction`] of the contacts of the shapes at and below this entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct FrictionCombine(pub CoefficientCombine);

/// The rule for the [`Restitution`] of the contacts of the shapes at and below this entity.
///
/// ```
/// # use bevy_tumble::prelude::*;
/// let nothing_bounces_on_sand = (Restitution(0.0), RestitutionCombine(CoefficientCombine::Min));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct RestitutionCombine(pub CoefficientCombine);

/// A game's own number for what the shapes at and below this entity are made of, for [`MaterialPairs`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct SurfaceMaterial(pub u32);

/// Coefficients for the contacts of two [`SurfaceMaterial`]s, in either order. They win over any rule.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// const BALL: SurfaceMaterial = SurfaceMaterial(0);
/// const CUSHION: SurfaceMaterial = SurfaceMaterial(1);
/// let pairs = MaterialPairs::default().with_restitution(BALL, BALL, 0.95).with_restitution(BALL, CUSHION, 0.7);
/// App::new().insert_resource(pairs);
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct MaterialPairs {
    pub(super) pairs: Vec<MaterialPair>,
}

impl LoadedWhole for MaterialPairs {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(super) struct MaterialPair {
    pub materials: [u32; 2],
    pub friction: Option<f32>,
    pub restitution: Option<f32>,
}

impl MaterialPair {
    /// The one that it pairs `material` with, if it has that.
    pub fn other_than(&self, material: u32) -> Option<u32> {
        let side = self.materials.iter().position(|&it| it == material)?;
        Some(self.materials[1 - side])
    }
}

impl MaterialPairs {
    /// With the friction between `a` and `b`.
    #[must_use]
    pub fn with_friction(mut self, a: SurfaceMaterial, b: SurfaceMaterial, friction: f32) -> Self {
        self.set_friction(a, b, Some(friction));
        self
    }

    /// With the restitution between `a` and `b`.
    #[must_use]
    pub fn with_restitution(
        mut self,
        a: SurfaceMaterial,
        b: SurfaceMaterial,
        restitution: f32,
    ) -> Self {
        self.set_restitution(a, b, Some(restitution));
        self
    }

    /// `None` leaves it to the two surfaces.
    pub fn set_friction(&mut self, a: SurfaceMaterial, b: SurfaceMaterial, friction: Option<f32>) {
        self.entry(a, b).friction = friction;
    }

    /// `None` leaves it to the two surfaces.
    pub fn set_restitution(
        &mut self,
        a: SurfaceMaterial,
        b: SurfaceMaterial,
        restitution: Option<f32>,
    ) {
        self.entry(a, b).restitution = restitution;
    }

    fn entry(&mut self, a: SurfaceMaterial, b: SurfaceMaterial) -> &mut MaterialPair {
        let known = self.pairs.iter().position(|pair| pair.other_than(a.0) == Some(b.0));
        let index = known.unwrap_or_else(|| {
            self.pairs.push(MaterialPair { materials: [a.0, b.0], ..default() });
            self.pairs.len() - 1
        });
        &mut self.pairs[index]
    }
}

/// Makes the surface of the shapes at and below this entity run at this velocity, in m/s, while they stay where they are.
///
/// It is along the axes of each shape's own entity, and scale does not apply. Friction drags along whatever touches it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let belt = (Static, Collider, Shape::from(Cuboid::new(8.0, 0.2, 1.0)), Conveyor(Vec3::X * 2.0));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Conveyor(pub Vec3);

/// Makes the shapes at and below this entity stop only what comes from this side, which is +Y by default.
///
/// The direction is along the axes of each shape's own entity. What comes from elsewhere goes through unannounced, and
/// is held once it is clear. To drop a character through, give it [`DropThrough`](crate::DropThrough). For any other body, change its
/// `CollisionLayers` until it has sunk in.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct OneWay(pub Dir3);

impl Default for OneWay {
    fn default() -> Self {
        Self(Dir3::Y)
    }
}

/// Makes whatever touches the shapes at and below this entity leave them at no less than this speed, in m/s.
///
/// Unlike restitution, it adds energy. The kick is along the normal, and the bumper's own body gets the opposite impulse.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Bumper(pub f32);

/// A surface for each triangle of this entity's own mesh or [`TriangleMesh`](crate::TriangleMesh), or for each cell of its
/// [`Heightfield`](crate::Heightfield). It is a [`Fault`](crate::Fault) on anything else, or if the counts do not match.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// let (grass, ice) = (TriangleMaterial::default(), TriangleMaterial::default().with_friction(0.0));
/// let two_cells = Heightfield::new(vec2(20.0, 10.0), 3, vec![0.0; 6]);
/// let shore = (Static, Collider, Shape::from(two_cells), TriangleMaterials::new([grass, ice], [0, 1]));
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct TriangleMaterials {
    /// The surfaces to choose from.
    pub materials: Vec<TriangleMaterial>,
    /// An index into `materials` for each triangle, in the order of the mesh's indices, or for each cell, row by row.
    pub indices: Vec<u8>,
}

impl LoadedWhole for TriangleMaterials {}

impl TriangleMaterials {
    /// From the `materials`, and the index of the one that each triangle or cell has.
    #[must_use]
    pub fn new(
        materials: impl IntoIterator<Item = TriangleMaterial>,
        indices: impl IntoIterator<Item = u8>,
    ) -> Self {
        Self { materials: materials.into_iter().collect(), indices: indices.into_iter().collect() }
    }
}

/// One surface of [`TriangleMaterials`]. Each value that it has takes the place of the component of that name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct TriangleMaterial {
    /// In place of the entity's [`Friction`].
    pub friction: Option<Friction>,
    /// In place of the entity's [`Restitution`].
    pub restitution: Option<Restitution>,
    /// In place of the entity's [`RollingResistance`].
    pub rolling_resistance: Option<RollingResistance>,
    /// In place of the entity's [`SurfaceMaterial`].
    pub surface_material: Option<SurfaceMaterial>,
}

impl TriangleMaterial {
    /// With this coefficient of friction.
    #[must_use]
    pub const fn with_friction(self, friction: f32) -> Self {
        Self { friction: Some(Friction(friction)), ..self }
    }

    /// With this restitution.
    #[must_use]
    pub const fn with_restitution(self, restitution: f32) -> Self {
        Self { restitution: Some(Restitution(restitution)), ..self }
    }

    /// With this rolling resistance.
    #[must_use]
    pub const fn with_rolling_resistance(self, resistance: f32) -> Self {
        Self { rolling_resistance: Some(RollingResistance(resistance)), ..self }
    }

    /// With this material, for [`MaterialPairs`].
    #[must_use]
    pub const fn with_surface_material(self, material: SurfaceMaterial) -> Self {
        Self { surface_material: Some(material), ..self }
    }
}
