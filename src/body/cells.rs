//! The cells of `big_space`. To the physics, an entity's cell is one more translation of its parent's space.

use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};
#[cfg(feature = "big_space")]
use big_space::prelude::{CellCoord, Grid};

use crate::math::geometry::pose::Pose;

/// Without the `big_space` feature there are none.
#[derive(SystemParam)]
pub(crate) struct Cells<'w, 's> {
    #[cfg(feature = "big_space")]
    cells: Query<'w, 's, (&'static CellCoord, &'static ChildOf)>,
    #[cfg(feature = "big_space")]
    grids: Query<'w, 's, &'static Grid>,
    #[cfg(not(feature = "big_space"))]
    _none: core::marker::PhantomData<(&'w (), &'s ())>,
}

impl Cells<'_, '_> {
    /// From its parent's origin to that of its cell. `None` unless it is in a grid.
    #[cfg(feature = "big_space")]
    #[inline]
    fn offset(&self, entity: Entity) -> Option<DVec3> {
        let (cell, child_of) = self.cells.get(entity).ok()?;
        Some(cell.as_dvec3(self.grids.get(child_of.parent()).ok()?))
    }

    #[cfg(not(feature = "big_space"))]
    #[inline]
    fn offset(&self, _: Entity) -> Option<DVec3> {
        None
    }

    /// The pose that the `Transform` of `entity` starts from, given that of its `parent`.
    #[inline]
    pub fn enter(&self, mut parent: Pose, entity: Entity) -> Pose {
        if let Some(offset) = self.offset(entity) {
            parent.affine.translation = parent.affine.transform_point3(offset);
        }
        parent
    }

    /// The pose of `entity` under its parent, given the one `within` its cell.
    #[inline]
    pub fn leave(&self, mut within: Pose, entity: Entity) -> Pose {
        if let Some(offset) = self.offset(entity) {
            within.affine.translation += offset;
        }
        within
    }
}
