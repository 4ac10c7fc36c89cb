//! The triangles of a mesh or a heightfield that nothing can push.

use bevy::math::{DAffine3, DQuat, DVec3, UVec2, uvec2};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

use super::convex::{Convex, ConvexCore};
use crate::{
    collision::aabb::to_aabb,
    mass::Heightfield,
    math::{fingerprint::fingerprint, geometry::bounds::Bounds},
};

/// The direction of the ray that tells inside from outside. It is positive, and slanted to miss a model's seams.
const RAY: DVec3 = DVec3::new(0.5377, 0.8622, 0.3188);

/// A leaf of a heightfield's tree is a tile of this many cells each way.
const TILE: u32 = 4;

/// In the mesh's own space, and shared by all its instances.
pub(crate) struct TriangleMesh {
    source: Source,
    pub tree: Bvh,
    inside: Inside,
    pub bounds: Bounds,
    pub fingerprint: u64,
}

enum Source {
    /// Each is a leaf of the tree.
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only a mesh has a list"))]
    List {
        triangles: Vec<[DVec3; 3]>,
        /// For each that was left out, how many had been kept before it.
        gaps: Vec<u32>,
    },
    Grid(Heightfield),
}

/// What tells that a point is inside a mesh.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only a mesh has an inside"))]
pub(crate) enum Inside {
    /// It is open.
    Nothing,
    /// A ray leaves it more often than it enters, or the other way round if it is wound inward.
    Winding,
    /// A ray crosses it an odd number of times. That serves where its triangles are wound either way.
    Parity,
}

impl TriangleMesh {
    /// It leaves out the triangles that have no area. `None` if none is left.
    #[cfg(feature = "mesh")]
    pub fn new(all: impl Iterator<Item = [DVec3; 3]>, inside: Inside) -> Option<Self> {
        let (mut triangles, mut gaps) = (Vec::new(), Vec::new());
        for corners @ [a, b, c] in all {
            if (b - a).cross(c - a) == DVec3::ZERO {
                gaps.push(triangles.len() as u32);
            } else {
                triangles.push(corners);
            }
        }
        (!triangles.is_empty()).then(|| Self {
            tree: tree_of(triangles.iter().map(|&corners| Bounds::of(corners))),
            bounds: Bounds::of(triangles.as_flattened().iter().copied()),
            fingerprint: fingerprint(triangles.as_flattened().iter().flat_map(DVec3::to_array)),
            source: Source::List { triangles, gaps },
            inside,
        })
    }

    /// `field` must have passed its check.
    pub fn from_heightfield(field: Heightfield) -> Self {
        let bounds_of = |leaf: u32| {
            let [first, end] = tile_cells(&field, leaf);
            let points = (first.y..=end.y)
                .flat_map(|row| row * field.columns + first.x..=row * field.columns + end.x);
            Bounds::of(points.map(|index| field.vertex(index).as_dvec3()))
        };
        let tiles = Vec::from_iter((0..tile_counts(&field).element_product()).map(bounds_of));
        let heights = field.heights.iter().map(|&height| f64::from(height));
        Self {
            tree: tree_of(tiles.iter().copied()),
            bounds: tiles.into_iter().fold(Bounds::EMPTY, Bounds::union),
            fingerprint: fingerprint(heights.chain([field.columns.into()])),
            source: Source::Grid(field),
            inside: Inside::Nothing,
        }
    }

    pub fn corners(&self, index: u32) -> [DVec3; 3] {
        match &self.source {
            Source::List { triangles, .. } => triangles[index as usize],
            Source::Grid(field) => {
                field.triangle(index).map(|corner| field.vertex(corner).as_dvec3())
            }
        }
    }

    /// The number that a triangle has in the game's own mesh.
    pub fn source_index(&self, index: u32) -> u32 {
        match &self.source {
            Source::List { gaps, .. } => index + gaps.partition_point(|&kept| kept <= index) as u32,
            Source::Grid(_) => index,
        }
    }

    /// Visits each triangle of one leaf of the tree whose bounds are `wanted`, given that the leaf's own are.
    pub fn for_each_in_leaf(
        &self,
        leaf: u32,
        wanted: impl Fn(Bounds) -> bool,
        mut visit: impl FnMut(u32),
    ) {
        let Source::Grid(field) = &self.source else { return visit(leaf) };
        let ([first, end], row_length) = (tile_cells(field, leaf), field.cells().x);
        let row = |row: u32| 2 * (row * row_length + first.x)..2 * (row * row_length + end.x);
        (first.y..end.y)
            .flat_map(row)
            .filter(|&index| wanted(Bounds::of(self.corners(index))))
            .for_each(visit);
    }

    /// The triangles that may reach into the world `bounds`, in no order.
    pub fn triangles_in(&self, bounds: Bounds, mesh_to_world: &DAffine3) -> Vec<u32> {
        let (local, mut found) = (bounds.mapped(&mesh_to_world.inverse()), Vec::new());
        for leaf in self.tree.intersect_aabb(&to_aabb(local)) {
            self.for_each_in_leaf(leaf, |bounds| bounds.overlaps(local), |index| found.push(index));
        }
        found
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let crosses_node = |node: &BvhNode| {
            let [low, high] = [node.mins(), node.maxs()].map(|it| (it.as_dvec3() - point) / RAY);
            low.max_element().max(0.0) <= high.min_element()
        };
        let crossing = |index: u32| {
            let [a, b, c] = self.corners(index).map(|corner| corner - point);
            let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|normal| normal.dot(RAY) > 0.0);
            let is_from_behind = a.dot(b.cross(c)) > 0.0;
            i32::from(sides == [is_from_behind; 3]) * if is_from_behind { 1 } else { -1 }
        };
        let exits = || self.tree.leaves(crosses_node).map(crossing).sum::<i32>();
        match self.inside {
            Inside::Nothing => false,
            Inside::Winding => exits() != 0,
            Inside::Parity => exits() % 2 != 0,
        }
    }

    /// One triangle in its body's frame. It is centred on itself, to keep its precision far from the origin.
    pub fn triangle(&self, index: u32, mesh_to_body: &DAffine3) -> Convex {
        let corners = self.corners(index).map(|corner| mesh_to_body.transform_point3(corner));
        let center = corners.iter().sum::<DVec3>() / 3.0;
        let core = ConvexCore::Triangle(corners.map(|corner| (corner - center).as_vec3()));
        Convex { core, stretch: None, radius: 0.0, rotation: DQuat::IDENTITY, center }
    }
}

/// Parry's other builder takes quadratic time on a long strip.
fn tree_of(leaves: impl Iterator<Item = Bounds>) -> Bvh {
    Bvh::from_iter(BvhBuildStrategy::Binned, leaves.map(to_aabb).enumerate())
}

fn tile_counts(field: &Heightfield) -> UVec2 {
    field.cells().map(|cells| cells.div_ceil(TILE))
}

/// The first cell of a tile, and one past its last.
fn tile_cells(field: &Heightfield, tile: u32) -> [UVec2; 2] {
    let row_length = tile_counts(field).x;
    let first = uvec2(tile % row_length, tile / row_length) * TILE;
    [first, (first + TILE).min(field.cells())]
}
