//! The triangles of a mesh or a heightfield that nothing can push.

use std::sync::OnceLock;

use bevy::math::{DAffine3, DQuat, DVec3, IVec2, UVec2, Vec3, Vec3Swizzles, uvec2};
use parry3d::partitioning::{Bvh, BvhNode};

use super::{
    aabb::{for_each_overlap, to_aabb, tree_of},
    convex::{Convex, ConvexCore},
    tolerances::MAX_LENGTH,
    twins::Twins,
};
use crate::{
    body::Flaw,
    mass::Heightfield,
    math::{
        fingerprint::fingerprint,
        geometry::{bounds::Bounds, triangles::Triangles},
    },
};

/// The direction of the ray that tells inside from outside. It is positive, and slanted to miss a model's seams.
const RAY: DVec3 = DVec3::new(0.5377, 0.8622, 0.3188);

/// A leaf of a heightfield's tree is a tile of this many cells each way.
const TILE: u32 = 4;

/// A vertex of a heightfield is within this share of the whole grid's size of its true place.
const GRID_ROUNDING: f64 = 1e-7;

/// An edit of more than one leaf in so many builds the tree afresh.
const LEAVES_PER_EDIT: usize = 8;

/// Two arrays are compared so many items at a time, which the compiler makes vector instructions of.
const COMPARED_AT_ONCE: usize = 256;

/// The search for the triangles of a vertex passes over so many at a time.
const TRIANGLES_PER_RUN: usize = 256;

/// In the mesh's own space, and shared by all its instances.
#[derive(Clone)]
pub(crate) struct CollisionMesh {
    source: Source,
    pub tree: Bvh,
    twins: Twins,
    /// The first and the last vertex of each run of triangles, once one has been moved.
    vertex_spans: OnceLock<Vec<[u32; 2]>>,
    /// Finding it takes long, so it is set only for a sensor or a one-way surface.
    pub inside: OnceLock<Inside>,
    pub bounds: Bounds,
    /// The sum of a hash of each leaf.
    pub fingerprint: u64,
}

#[derive(Clone)]
enum Source {
    /// Each that has an area is a leaf of the tree.
    List(Triangles<'static>),
    Grid(Heightfield),
}

impl Source {
    fn leaf_count(&self) -> u32 {
        match self {
            Self::List(list) => list.indices.len() as u32,
            Self::Grid(field) => tile_counts(field).element_product(),
        }
    }

    /// Its bounds and its hash. `None` if it is a triangle with no area.
    fn leaf(&self, leaf: u32) -> Option<(Bounds, u64)> {
        fn of(points: impl Iterator<Item = DVec3> + Clone) -> (Bounds, u64) {
            (Bounds::of(points.clone()), fingerprint(points.flat_map(|point| point.to_array())))
        }
        match self {
            Self::List(list) => {
                let corners @ [a, b, c] = list.corners(list.indices[leaf as usize]);
                ((b - a).cross(c - a) != DVec3::ZERO).then(|| of(corners.into_iter()))
            }
            Self::Grid(field) => {
                let [first, end] = tile_cells(field, leaf);
                let row = |row: u32| row * field.columns + first.x..=row * field.columns + end.x;
                let vertices = (first.y..=end.y).flat_map(row);
                let (bounds, hash) = of(vertices.map(|index| field.vertex(index).as_dvec3()));
                let cells =
                    (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| uvec2(x, y)));
                let holes = cells
                    .take_while(|_| !field.holes.is_empty())
                    .filter(|&cell| field.is_hole(cell));
                Some((
                    bounds,
                    holes.fold(hash, |hash, cell| hash ^ fingerprint(cell.as_dvec2().to_array())),
                ))
            }
        }
    }
}

/// What tells that a point is inside a mesh.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Inside {
    /// It is open.
    Nothing,
    /// A ray leaves it more often than it enters, or the other way round if it is wound inward.
    #[cfg(feature = "mesh")]
    Winding,
    /// A ray crosses it an odd number of times. That serves where its triangles are wound either way.
    Parity,
}

impl CollisionMesh {
    /// `None` if no triangle has an area.
    pub fn new(Triangles { positions, indices }: Triangles) -> Option<Self> {
        let (positions, indices) = (positions.into_owned().into(), indices.into_owned().into());
        let list = Triangles { positions, indices };
        Some(Self::of(Source::List(list))).filter(|mesh| !mesh.tree.is_empty())
    }

    /// `field` must have passed its check.
    pub fn from_heightfield(field: Heightfield) -> Self {
        Self::of(Source::Grid(field))
    }

    fn of(source: Source) -> Self {
        let (mut bounds, mut fingerprint) = (Bounds::EMPTY, 0_u64);
        let leaves = (0..source.leaf_count()).filter_map(|leaf| {
            let (own, hash) = source.leaf(leaf)?;
            (bounds, fingerprint) = (bounds.union(own), fingerprint.wrapping_add(hash));
            Some((leaf as usize, to_aabb(own)))
        });
        let tree = tree_of(leaves.collect());
        let (twins, vertex_spans, inside) = Default::default();
        Self { source, tree, twins, vertex_spans, inside, bounds, fingerprint }
    }

    /// Makes it `new` in place, if that is the same grid with a few other holes and heights, all finite. Returns whether it did.
    pub fn follow_heights(&mut self, new: &Heightfield) -> bool {
        let Source::Grid(old) = &self.source else { return false };
        if (old.size, old.columns, old.heights.len()) != (new.size, new.columns, new.heights.len())
        {
            return false;
        }
        let changed = differences(&old.heights, &new.heights);
        let (cells, row_length) = (old.cells(), tile_counts(old).x);
        let tiles_at = |&index: &usize| {
            let point = uvec2(index as u32 % new.columns, index as u32 / new.columns);
            let [low, high] =
                [point.saturating_sub(UVec2::ONE), point.min(cells - 1)].map(|cell| cell / TILE);
            [low.y, high.y]
                .into_iter()
                .flat_map(move |y| [low.x, high.x].map(|x| y * row_length + x))
        };
        let holes = old.holes.iter().filter(|&&cell| !new.is_hole(cell));
        let holes = holes.chain(new.holes.iter().filter(|&&cell| !old.is_hole(cell)));
        let hole_tiles = holes.map(|cell| cell.y / TILE * row_length + cell.x / TILE);
        changed.iter().all(|&index| new.heights[index].is_finite())
            && new.check_holes().is_ok()
            && self.edit(changed.iter().flat_map(tiles_at).chain(hole_tiles).collect(), |source| {
                let Source::Grid(field) = source else { return };
                field.holes.clone_from(&new.holes);
                changed.iter().for_each(|&index| field.heights[index] = new.heights[index]);
            })
    }

    /// Whether it is a list of these triangles, among so many vertices.
    pub fn has_indices(&self, indices: &[[u32; 3]], vertex_count: usize) -> bool {
        matches!(&self.source, Source::List(list)
            if list.positions.len() == vertex_count && *list.indices == *indices)
    }

    /// Gives some `vertices`, in rising order, new positions, if only a few of them move and those stay in range. Returns whether
    /// it did.
    pub fn follow_vertices(&mut self, vertices: impl Iterator<Item = (usize, [f32; 3])>) -> bool {
        let Source::List(old) = &self.source else { return false };
        let moved = Vec::from_iter(vertices.filter(|&(vertex, new)| old.positions[vertex] != new));
        if !moved.iter().flat_map(|it| it.1).all(|it| it.abs() <= MAX_LENGTH as f32) {
            return false;
        }
        let any_moves = |[first, last]: [u32; 2]| {
            let next = moved.partition_point(|it| it.0 < first as usize);
            moved.get(next).is_some_and(|it| it.0 <= last as usize)
        };
        let runs = old.indices.chunks(TRIANGLES_PER_RUN);
        let spans = self.vertex_spans.get_or_init(|| {
            let widen = |[first, last]: [u32; 2], &it: &u32| [first.min(it), last.max(it)];
            runs.clone().map(|run| run.as_flattened().iter().fold([u32::MAX, 0], widen)).collect()
        });
        let suspects = (0..).step_by(TRIANGLES_PER_RUN).zip(runs).zip(spans);
        let leaves = suspects
            .filter(|&(_, &span)| any_moves(span))
            .flat_map(|((start, run), _)| (start..).zip(run))
            .filter(|(_, corners)| corners.iter().any(|&it| any_moves([it; 2])));
        self.edit(leaves.map(|(leaf, _)| leaf).collect(), |source| {
            let Source::List(list) = source else { return };
            let positions = list.positions.to_mut();
            moved.iter().for_each(|&(vertex, new)| positions[vertex] = new);
        }) && !self.tree.is_empty()
    }

    /// Makes a `change` that bears only on these `leaves`, unless they are too many. Returns whether it did.
    fn edit(&mut self, mut leaves: Vec<u32>, change: impl FnOnce(&mut Source)) -> bool {
        leaves.sort_unstable();
        leaves.dedup();
        if leaves.len() * LEAVES_PER_EDIT > self.source.leaf_count() as usize {
            return false;
        }
        let mut vacated = Bounds::EMPTY;
        for (bounds, hash) in leaves.iter().filter_map(|&leaf| self.source.leaf(leaf)) {
            (vacated, self.fingerprint) =
                (vacated.union(bounds), self.fingerprint.wrapping_sub(hash));
        }
        change(&mut self.source);
        (self.inside, self.twins) = (OnceLock::new(), Twins::default());
        for leaf in leaves {
            let Some((bounds, hash)) = self.source.leaf(leaf) else {
                self.tree.remove(leaf);
                continue;
            };
            (self.bounds, self.fingerprint) =
                (self.bounds.union(bounds), self.fingerprint.wrapping_add(hash));
            self.tree.insert(to_aabb(bounds), leaf);
        }
        self.shrink_bounds(vacated);
        true
    }

    /// Makes its bounds tight again, now that it may have left those that are `vacated`. They must not depend on history.
    fn shrink_bounds(&mut self, vacated: Bounds) {
        let (old, mut found) = (self.bounds, Bounds::EMPTY);
        let is_in_doubt = [vacated.min.cmpeq(old.min), vacated.max.cmpeq(old.max)];
        for (bounds, _) in (0..self.source.leaf_count()).filter_map(|leaf| self.source.leaf(leaf)) {
            found = found.union(bounds);
            if !(is_in_doubt[0] & found.min.cmpne(old.min)
                | is_in_doubt[1] & found.max.cmpne(old.max))
            .any()
            {
                return;
            }
        }
        self.bounds = found;
    }

    /// The number of its triangles, with any that have no area or are in a hole, and how many of them share a material.
    pub fn triangle_counts(&self) -> (usize, usize) {
        match &self.source {
            Source::List(list) => (list.indices.len(), 1),
            Source::Grid(field) => (2 * field.cells().element_product() as usize, 2),
        }
    }

    #[inline(always)]
    pub fn corners(&self, index: u32) -> [DVec3; 3] {
        match &self.source {
            Source::List(list) => list.corners(list.indices[index as usize]),
            Source::Grid(field) => {
                field.triangle(index).map(|corner| field.vertex(corner).as_dvec3())
            }
        }
    }

    /// The third corner of the triangle that shares the edge from the corner `side` of the triangle `index` to the next. `None`
    /// if that edge is open, or is shared by several.
    #[inline(always)]
    pub fn far_corner(&self, index: u32, side: usize) -> Option<DVec3> {
        let field = match &self.source {
            Source::List(list) => {
                let vertex = self.twins.far_vertex(list, &self.tree, index, side)?;
                return Some(Vec3::from(list.positions[vertex as usize]).as_dvec3());
            }
            Source::Grid(field) => field,
        };
        // For each edge of each half of a cell: the steps to the cell across it, and to the far corner.
        const STEPS: [[[[i32; 2]; 2]; 3]; 2] = [
            [[[-1, 0], [-1, 1]], [[0, 0], [1, 1]], [[0, -1], [1, -1]]],
            [[[0, 0], [0, 0]], [[0, 1], [0, 2]], [[1, 0], [2, 0]]],
        ];
        let cells = field.cells();
        let own = uvec2(index / 2 % cells.x, index / 2 / cells.x);
        let [cell, corner] =
            STEPS[index as usize % 2][side].map(|step| own.wrapping_add_signed(IVec2::from(step)));
        (cell.cmplt(cells).all() && !field.is_hole(cell))
            .then(|| field.vertex_at(corner).as_dvec3())
    }

    /// Whether each edge of each triangle is shared with just one other.
    pub fn is_closed(&self) -> bool {
        matches!(self.source, Source::List(_))
            && self
                .tree
                .leaves(|_| true)
                .all(|index| (0..3).all(|side| self.far_corner(index, side).is_some()))
    }

    /// Visits each triangle of one leaf of the tree whose bounds are `wanted`, given that the leaf's own are. It may leave out
    /// those that are not `within` some bounds.
    #[inline]
    pub fn for_each_in_leaf(
        &self,
        leaf: u32,
        within: Bounds,
        wanted: impl Fn(Bounds) -> bool,
        mut visit: impl FnMut(u32),
    ) {
        let Source::Grid(field) = &self.source else { return visit(leaf) };
        let cell_at = |point: DVec3, slack: f64| {
            let cells = field.cells().as_dvec2();
            ((point.xz() / field.size.as_dvec2() + 0.5 + slack) * cells)
                .clamp(-cells, cells)
                .as_uvec2()
        };
        let (low, high) =
            (cell_at(within.min, -GRID_ROUNDING), cell_at(within.max, GRID_ROUNDING) + 1);
        let [first, end] = tile_cells(field, leaf);
        for_each_in_cells(field, [first.max(low), end.min(high)], wanted, visit);
    }

    /// Visits the triangles that may reach into `bounds`, which are in its own space, in no order.
    #[inline]
    pub fn for_each_in(&self, bounds: Bounds, mut visit: impl FnMut(u32)) {
        for_each_overlap(&self.tree, to_aabb(bounds), |leaf, _| {
            self.for_each_in_leaf(leaf, bounds, |it| it.overlaps(bounds), &mut visit);
        });
    }

    /// The triangles that may reach into the world `bounds`, in no order.
    pub fn triangles_in(&self, bounds: Bounds, mesh_to_world: &DAffine3) -> Vec<u32> {
        let mut found = Vec::new();
        self.for_each_in(bounds.mapped(&mesh_to_world.inverse()), |index| found.push(index));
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
        match self.inside.get() {
            None | Some(Inside::Nothing) => false,
            #[cfg(feature = "mesh")]
            Some(Inside::Winding) => exits() != 0,
            Some(Inside::Parity) => exits() % 2 != 0,
        }
    }

    /// One triangle in its body's frame. It is centred on itself, to keep its precision far from the origin.
    pub fn triangle(&self, index: u32, mesh_to_body: &DAffine3) -> Convex {
        let ([a, b, c], place) = (self.corners(index), |it| mesh_to_body.transform_point3(it));
        let [a, b, c] = [place(a), place(b), place(c)];
        let center = (a + b + c) / 3.0;
        let core = ConvexCore::Triangle([
            (a - center).as_vec3(),
            (b - center).as_vec3(),
            (c - center).as_vec3(),
        ]);
        Convex { core, stretch: None, radius: 0.0, rotation: DQuat::IDENTITY, center }
    }
}

/// `triangles`, if none reaches further than a collider may.
pub(crate) fn check_range(triangles: Triangles) -> Result<Triangles, Flaw> {
    // Looking at every position is quicker than finding which are used.
    let coordinates = triangles.positions.as_flattened().iter();
    let is_any_far = coordinates.fold(false, |any, it| any | (it.abs() > MAX_LENGTH as f32));
    let is_in_range =
        !is_any_far || triangles.points().all(|point| point.abs().max_element() <= MAX_LENGTH);
    if is_in_range { Ok(triangles) } else { Err(Flaw::OutOfRange) }
}

/// The indices at which two arrays of one length differ.
fn differences(old: &[f32], new: &[f32]) -> Vec<usize> {
    let blocks = old.chunks(COMPARED_AT_ONCE).zip(new.chunks(COMPARED_AT_ONCE)).enumerate();
    let differs =
        |old: &[f32], new: &[f32]| old.iter().zip(new).fold(false, |any, (a, b)| any | (a != b));
    let indices =
        blocks.filter(|(_, (old, new))| differs(old, new)).flat_map(|(block, (old, _))| {
            block * COMPARED_AT_ONCE..block * COMPARED_AT_ONCE + old.len()
        });
    indices.filter(|&index| old[index] != new[index]).collect()
}

/// Visits the triangles whose bounds are `wanted`, of the cells from `first` up to `end`.
fn for_each_in_cells(
    field: &Heightfield,
    [first, end]: [UVec2; 2],
    wanted: impl Fn(Bounds) -> bool,
    mut visit: impl FnMut(u32),
) {
    let cells = (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| uvec2(x, y)));
    for cell in cells.filter(|&cell| !field.is_hole(cell)) {
        let vertex = |step: UVec2| field.vertex_at(cell + step).as_dvec3();
        let diagonal = Bounds::of([UVec2::X, UVec2::Y].map(vertex));
        for (half, corner) in [(0, UVec2::ZERO), (1, UVec2::ONE)] {
            if wanted(diagonal.with(vertex(corner))) {
                visit(2 * (cell.y * (field.columns - 1) + cell.x) + half);
            }
        }
    }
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
