//! The components that make parts of meshes.

use bevy::prelude::*;

/// Makes parts of the `Mesh3d`s at and below this entity, such as those of a glTF scene, short of
/// any nested body. A [`Shape`](crate::Shape) on an entity below it replaces that entity's own mesh.
///
/// A closed mesh is weighed exactly, however it is indexed, wound or split among primitives. Lines
/// and points are skipped, a skinned mesh counts as it is drawn in its bind pose, and a morphed
/// one as it is drawn with its present weights.
///
/// An open piece beside closed ones, such as a decal, is a thin sheet. Meshes that enclose nothing
/// at all are weighed as if they were [`Hollow`](crate::Hollow), so their
/// [`Density`](crate::Density) is per area, and one warning names each. Add `Hollow` if that is what
/// you meant, or else [`FillHoles`] or a [`MeshFit`].
///
/// The body is [`WaitingForAssets`] while its meshes load, and follows their changes. A mesh that fails to load, or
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

/// Output: on a body or a level that is held still until meshes have loaded, or have been decomposed.
///
/// A dynamic body with a collider also waits for the levels that were spawned with it, so that it does not fall through them.
/// Until the first level is there, so does one that is spawned later. A level that streams in holds nothing else up.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # fn show_loading_screen() {}
/// App::new().add_systems(Update, show_loading_screen.run_if(any_with_component::<WaitingForAssets>));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct WaitingForAssets;

/// On an entity whose mesh is a part, or has been.
#[derive(Component)]
pub(crate) struct MeshPart;
