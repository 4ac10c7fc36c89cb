//! Terrain, as a grid of heights.

use bevy::{prelude::*, reflect::serde::ReflectDeserializeWithRegistry};

use crate::body::loading::require_fields;
#[cfg(any(feature = "contacts", feature = "mesh"))]
use crate::body::{Flaw, Input};

/// Terrain: heights along Y over a grid in XZ, centred on its entity. It is a [`Shape`](crate::Shape) for a
/// collider that nothing can push, and takes far less memory than a mesh would.
///
/// Each cell is two triangles, which meet on its diagonal from +X to +Z. With the `mesh` feature, `Mesh::from(&heightfield)` draws the same.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let hills = Heightfield::from_fn(Vec2::splat(200.0), UVec2::splat(129), |at| ops::sin(at.x / 10.0));
/// world.spawn((Static, Shape::from(hills)));
/// ```
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq, DeserializeWithRegistry)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Heightfield {
    /// Its whole extent along X and Z, in metres.
    pub size: Vec2,
    /// The number of heights in a row.
    pub columns: u32,
    /// In metres. Each row runs toward +X, and the rows follow each other toward +Z.
    pub heights: Vec<f32>,
    /// The cells that have no triangles, row by row.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub(crate) holes: Vec<UVec2>,
}

require_fields!(Heightfield);

impl Heightfield {
    /// From rows of `columns` heights each.
    #[must_use]
    pub const fn new(size: Vec2, columns: u32, heights: Vec<f32>) -> Self {
        Self { size, columns, heights, holes: Vec::new() }
    }

    /// With so many `points` along X and Z, each at the `height` of its local x and z.
    #[must_use]
    pub fn from_fn(size: Vec2, points: UVec2, mut height: impl FnMut(Vec2) -> f32) -> Self {
        let grid =
            (0..points.y).flat_map(|row| (0..points.x).map(move |column| uvec2(column, row)));
        let heights = grid
            .map(|point| height(place(size, point, points.saturating_sub(UVec2::ONE))))
            .collect();
        Self::new(size, points.x, heights)
    }

    /// Opens or closes a hole, as for the mouth of a cave. The `cell` is counted along X and Z, from the corner with the first
    /// height. One that is outside the grid is a [`Fault`](crate::Fault).
    pub fn set_hole(&mut self, cell: UVec2, is_hole: bool) {
        match self.find_hole(cell) {
            Err(place) if is_hole => self.holes.insert(place, cell),
            Ok(place) if !is_hole => _ = self.holes.remove(place),
            _ => {}
        }
    }

    /// Whether a `cell` has been [opened](Self::set_hole).
    #[inline]
    #[must_use]
    pub fn is_hole(&self, cell: UVec2) -> bool {
        self.find_hole(cell).is_ok()
    }

    #[inline]
    fn find_hole(&self, cell: UVec2) -> Result<usize, usize> {
        self.holes.binary_search_by_key(&(cell.y, cell.x), |hole| (hole.y, hole.x))
    }
}

/// The local x and z of a `point` of a grid.
fn place(size: Vec2, point: UVec2, cells: UVec2) -> Vec2 {
    ((point.as_dvec2() / cells.as_dvec2() - 0.5) * size.as_dvec2()).as_vec2()
}

/// All but `check` need a heightfield that has passed it.
#[cfg(any(feature = "contacts", feature = "mesh"))]
impl Heightfield {
    pub(crate) fn check(&self) -> Result<(), Flaw> {
        let (count, columns) = (self.heights.len(), self.columns as usize);
        if columns < 2 || count / columns < 2 || !count.is_multiple_of(columns) {
            return Err(Flaw::BadGrid);
        }
        if Flaw::check(self.size.x, Input::Size)? * Flaw::check(self.size.y, Input::Size)? == 0.0 {
            return Err(Flaw::CannotCollide);
        }
        let is_finite = self.heights.iter().all(|height| height.is_finite());
        if is_finite { self.check_holes() } else { Err(Flaw::NotFinite(Input::Size)) }
    }

    pub(crate) fn check_holes(&self) -> Result<(), Flaw> {
        let is_sound = self.holes.iter().all(|hole| hole.cmplt(self.cells()).all())
            && self.holes.is_sorted_by_key(|hole| (hole.y, hole.x));
        if is_sound { Ok(()) } else { Err(Flaw::BadHole) }
    }

    /// How many there are along X and Z.
    pub(crate) fn cells(&self) -> UVec2 {
        uvec2(self.columns, self.heights.len() as u32 / self.columns) - 1
    }

    /// The corner with the height at `index`.
    pub(crate) fn vertex(&self, index: u32) -> Vec3 {
        self.vertex_at(uvec2(index % self.columns, index / self.columns))
    }

    /// The corner that is so many steps along X and Z.
    #[inline]
    pub(crate) fn vertex_at(&self, point: UVec2) -> Vec3 {
        let at = place(self.size, point, self.cells());
        vec3(at.x, self.heights[(point.y * self.columns + point.x) as usize], at.y)
    }

    /// The indices of a triangle's corners, anticlockwise from above. They are numbered cell by cell.
    pub(crate) fn triangle(&self, number: u32) -> [u32; 3] {
        let cell = number / 2;
        let near = cell + cell / (self.columns - 1);
        let far = near + self.columns;
        if number.is_multiple_of(2) { [near, far, near + 1] } else { [near + 1, far, far + 1] }
    }
}

/// It has smooth normals, and UVs that span it once. A malformed heightfield gives an empty mesh.
#[cfg(feature = "mesh")]
impl From<&Heightfield> for Mesh {
    fn from(field: &Heightfield) -> Self {
        use bevy::mesh::{Indices, PrimitiveTopology};

        let (vertices, triangles) = match field.check() {
            Ok(()) => (field.heights.len() as u32, 2 * field.cells().element_product()),
            Err(_) => (0, 0),
        };
        let positions = Vec::from_iter((0..vertices).map(|index| field.vertex(index)));
        let uvs = Vec::from_iter(positions.iter().map(|at| at.xz() / field.size + 0.5));
        let cell_of =
            |number: u32| uvec2(number / 2 % field.cells().x, number / 2 / field.cells().x);
        let solid = (0..triangles).filter(|&number| !field.is_hole(cell_of(number)));
        let indices = solid.flat_map(|number| field.triangle(number));
        Self::new(PrimitiveTopology::TriangleList, default())
            .with_inserted_attribute(Self::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Self::ATTRIBUTE_UV_0, uvs)
            .with_inserted_indices(Indices::U32(indices.collect()))
            .with_computed_smooth_normals()
    }
}
