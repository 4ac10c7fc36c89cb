//! Cutting a concave mesh into convex hulls, off the main thread.

use std::{
    panic::catch_unwind,
    sync::{Arc, OnceLock},
};

use bevy::{
    math::DVec3,
    platform::collections::HashMap,
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
    tasks::{AsyncComputeTaskPool, TaskPool},
};
use parry3d::transformation::{
    vhacd::{VHACD, VHACDParameters},
    voxelization::VoxelSet,
};

use crate::{
    body::loading::{LoadedWhole, require_fields},
    mass::{ConvexHull, mesh::ShapeFromMesh},
    math::{
        fingerprint::fingerprint,
        geometry::{bounds::Bounds, triangles::Triangles},
    },
    shape::{hull::Hull, tolerances::MAX_LENGTH},
};

/// Makes each mesh of this entity's [`ShapeFromMesh`] collide as several convex hulls while its body can be pushed, so
/// that a mug holds a ball.
///
/// The hulls are found on another thread, by V-HACD, once for each mesh. The body waits for them as it does for an
/// asset, which may take seconds. They then appear here as [`ConvexHulls`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn spawn_mug(mut commands: Commands, assets: Res<AssetServer>) {
///     let scene = WorldAssetRoot(assets.load("mug.glb#Scene0"));
///     commands.spawn((RigidBody, Collider, ConvexDecomposition::default(), TotalMass(0.3), scene));
/// }
/// # bevy::ecs::system::assert_is_system(spawn_mug);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[require(ShapeFromMesh)]
#[non_exhaustive]
pub struct ConvexDecomposition {
    /// The number of voxels along the longest side of a mesh, taken as 8 to 256. 64 by default.
    pub resolution: u32,
    /// A piece is cut again while its hull has more empty space than this share of the whole mesh's, taken as
    /// 0.001 to 1. It is 0.01 by default.
    pub concavity: f32,
}

impl Default for ConvexDecomposition {
    fn default() -> Self {
        Self::new(64, 0.01)
    }
}

impl ConvexDecomposition {
    /// From its two settings.
    #[must_use]
    pub const fn new(resolution: u32, concavity: f32) -> Self {
        Self { resolution, concavity }
    }

    fn parameters(self) -> VHACDParameters {
        let concavity = if self.concavity > 0.001 { self.concavity.min(1.0) } else { 0.001 };
        VHACDParameters { resolution: self.resolution.clamp(8, 256), concavity, ..default() }
    }

    /// A hash of all that the hulls of `triangles` depend on.
    fn fingerprint(self, triangles: &Triangles) -> u64 {
        let VHACDParameters { resolution, concavity, .. } = self.parameters();
        let corners = triangles.iter().flatten().flat_map(|corner| corner.to_array());
        fingerprint(corners.chain([resolution.into(), concavity.into()]))
    }
}

/// The result of a [`ConvexDecomposition`], which the plugin puts beside it.
///
/// Save it with the entity, or spawn a copy of it, and the body does not wait. It is replaced if the meshes or the
/// settings are not those that it was made from.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct ConvexHulls {
    pub(super) meshes: Vec<MeshHulls>,
}

impl ConvexHulls {
    /// The corners of each hull, in the space of its mesh.
    pub fn iter(&self) -> impl Iterator<Item = &[Vec3]> {
        self.meshes.iter().flat_map(|mesh| &mesh.hulls).map(Vec::as_slice)
    }
}

#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct MeshHulls {
    /// The fingerprint of the mesh and the settings.
    source: u64,
    hulls: Vec<Vec<Vec3>>,
}

require_fields!(MeshHulls);

impl LoadedWhole for ConvexHulls {}

/// The hulls of one mesh, as they are saved and as they collide.
pub(super) struct Decomposed {
    pub saved: MeshHulls,
    pub hulls: Vec<Arc<Hull>>,
}

impl Decomposed {
    fn new(saved: MeshHulls) -> Self {
        let hulls =
            saved.hulls.iter().filter_map(|corners| Hull::around(corners)).map(Arc::new).collect();
        Self { saved, hulls }
    }
}

/// The decomposition of one mesh, which may still be under way.
pub(super) struct DecompositionJob {
    settings: ConvexDecomposition,
    source: u64,
    result: Arc<OnceLock<Decomposed>>,
}

impl DecompositionJob {
    /// It does no work if `saved` has the result.
    pub fn start(
        settings: ConvexDecomposition,
        triangles: &Triangles,
        saved: Option<&ConvexHulls>,
    ) -> Self {
        let job = Self { settings, source: settings.fingerprint(triangles), result: default() };
        if job.result(saved).is_none() {
            let positions = Vec::from_iter(triangles.positions.iter().copied().map(Vec3::from));
            let (indices, bounds) = (triangles.indices.to_vec(), Bounds::of(triangles.points()));
            let (source, result) = (job.source, job.result.clone());
            let work = async move {
                let hulls = decompose(&positions, &indices, bounds, settings.parameters());
                _ = result.set(Decomposed::new(MeshHulls { source, hulls }));
            };
            AsyncComputeTaskPool::get_or_init(TaskPool::default).spawn(work).detach();
        }
        job
    }

    pub fn has_settings(&self, settings: ConvexDecomposition) -> bool {
        self.settings.parameters() == settings.parameters()
    }

    /// `None` while it is under way, unless `saved` has it.
    pub fn result(&self, saved: Option<&ConvexHulls>) -> Option<&Decomposed> {
        let is_usable = |mesh: &&MeshHulls| {
            let is_in_range =
                |corner: &Vec3| corner.abs().cmple(Vec3::splat(MAX_LENGTH as f32)).all();
            mesh.source == self.source && mesh.hulls.iter().flatten().all(is_in_range)
        };
        self.result.get().or_else(|| {
            let saved = saved?.meshes.iter().find(is_usable)?;
            Some(self.result.get_or_init(|| Decomposed::new(saved.clone())))
        })
    }
}

/// The corners of each hull. There are none if the mesh is too thin to have voxels.
fn decompose(
    positions: &[Vec3],
    indices: &[[u32; 3]],
    bounds: Bounds,
    parameters: VHACDParameters,
) -> Vec<Vec<Vec3>> {
    // Parry's tolerances suit a mesh about one unit across.
    let (center, half_size) = (bounds.center().as_vec3(), bounds.half_size().as_vec3());
    let scale = half_size.max_element();
    let to_unit = |position: &Vec3| (position - center).clamp(-half_size, half_size) / scale;
    let points = Vec::from_iter(positions.iter().map(to_unit));
    // It asserts much of its input, and the body would wait for ever on a task that had panicked.
    let parts = catch_unwind(|| {
        if is_convex(&points, indices, parameters.concavity) {
            return vec![
                indices.as_flattened().iter().map(|&index| points[index as usize]).collect(),
            ];
        }
        let cut = VHACD::decompose(&parameters, &points, indices, true);
        let mut parts = cut.compute_primitive_intersections(&points, indices);
        parts
            .iter_mut()
            .zip(cut.voxel_parts())
            .for_each(|(surface, voxels)| surface.extend(inner_corners(voxels)));
        parts
    });
    let hulls = parts.into_iter().flatten().filter_map(|points| Hull::around(&points));
    hulls
        .map(|hull| hull.corners().into_iter().map(|corner| corner * scale + center).collect())
        .collect()
}

/// Whether a mesh fills all but this `share` of its hull. V-HACD would cut it anyway, for the steps of its voxels.
fn is_convex(points: &[Vec3], indices: &[[u32; 3]], share: f32) -> bool {
    let volume = |[a, b, c]: [DVec3; 3]| a.dot(b.cross(c));
    let own: f64 =
        indices.iter().map(|it| volume(it.map(|index| points[index as usize].as_dvec3()))).sum();
    ConvexHull::new(points.iter().copied()).triangles().is_ok_and(|hull| {
        own.abs() >= (1.0 - f64::from(share)) * hull.into_iter().map(volume).sum::<f64>()
    })
}

/// Enough corners of the voxels inside a part for its hull to reach those of its neighbours.
fn inner_corners(part: &VoxelSet) -> impl Iterator<Item = Vec3> {
    let mut columns = HashMap::<_, [Vec3; 2]>::new();
    for voxel in part.voxels().iter().filter(|voxel| !voxel.is_on_surface) {
        let center = part.get_voxel_point(voxel);
        let [low, high] = columns.entry((voxel.coords.x, voxel.coords.y)).or_insert([center; 2]);
        (*low, *high) = (low.min(center), high.max(center));
    }
    let half = part.scale / 2.0;
    columns.into_values().flat_map(move |[low, high]| {
        let sides = [vec2(half, half), vec2(-half, half), vec2(-half, -half), vec2(half, -half)];
        sides.into_iter().flat_map(move |side| [low + side.extend(-half), high + side.extend(half)])
    })
}
