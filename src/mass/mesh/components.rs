//! The components that make parts of meshes.

use bevy::prelude::*;

/// Makes parts of the `Mesh3d`s at and below this entity, such as those of a glTF scene, short of
/// any nested body. A [`Shape`](crate::Shape) on an entity below it replaces that entity's own mesh.
///
/// A closed mesh is weighed exactly, however it is indexed, wound or split among primitives. Lines
/// and points are skipped, and a skinned mesh counts as it is drawn in its bind pose.
///
/// A mesh that encloses nothing is weighed as if it were [`Hollow`](crate::Hollow), so its
/// [`Density`](crate::Density) is per area, and one warning names it. Add `Hollow` if that is what
/// you meant, or else [`FillHoles`] or a [`MeshFit`].
///
/// The body waits while its meshes load, and follows their changes. A mesh that fails to load, or
/// that lacks `RenderAssetUsages::MAIN_WORLD`, is a [`Fault`](crate::Fault).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn spawn_ship(mut commands: Commands, assets: Res<AssetServer>) {
///     let scene = WorldAssetRoot(assets.load("ship.glb#Scene0"));
///     commands.spawn((RigidBody, ShapeFromMesh, TotalMass(2000.0), scene));
/// }
/// # bevy::ecs::system::assert_is_system(spawn_ship);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(Transform)]
pub struct ShapeFromMesh;

/// Replaces all the meshes of this entity's [`ShapeFromMesh`] with one simple shape around them.
///
/// It lies along the entity's axes or the meshes' principal axes, whichever fits closer.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(ShapeFromMesh)]
#[non_exhaustive]
pub enum MeshFit {
    /// A box. The default.
    #[default]
    Cuboid,
    /// A capsule along the longest axis of that box.
    Capsule,
}

/// Weighs the open meshes of this entity's [`ShapeFromMesh`] as solids, such as a scan with holes underneath.
///
/// Each hole is capped by triangles that meet at the middle of its rim. That is exact if the rim is flat.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(ShapeFromMesh)]
pub struct FillHoles;

/// On an entity whose mesh is a part, or has been.
#[derive(Component)]
pub(crate) struct MeshPart;
