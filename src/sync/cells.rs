//! Moving bodies from one cell of a `big_space` grid to the next, and following a game that does.

use bevy::prelude::*;
use big_space::prelude::{CellCoord, Grid};

use crate::{
    body::{SpinStamp, ancestor::Ancestor, changes::StageTicks, scan::ChangeScan},
    step::VelocityFromTransform,
};

/// A write of a cell counts as one of the `Transform`.
pub(crate) fn notice_written_cells(
    cells: ChangeScan<CellCoord>,
    mut entities: Query<(
        &mut Transform,
        Option<&mut Ancestor>,
        Option<&mut VelocityFromTransform>,
    )>,
    stage_ticks: StageTicks,
) {
    cells.changed(stage_ticks.since_step(), |entity, _| {
        let Ok((mut transform, ancestor, animated)) = entities.get_mut(entity) else { return };
        transform.set_changed();
        if let Some(mut ancestor) = ancestor {
            ancestor.forget_pose();
        }
        // Where it had got to was in the old cell.
        if let Some(mut animated) = animated {
            *animated = default();
        }
    });
}

/// Does for each body what `big_space` would after the frame. So no digit is lost, and no result depends on the frame rate.
pub(crate) fn change_cells(
    mut bodies: Query<
        (&mut CellCoord, &mut Transform, &mut SpinStamp, &ChildOf),
        (Changed<Transform>, Without<VelocityFromTransform>),
    >,
    grids: Query<&Grid>,
) {
    for (mut cell, mut transform, mut stamp, child_of) in &mut bodies {
        let Ok(grid) = grids.get(child_of.parent()) else { continue };
        let shown = transform.translation;
        if shown.is_finite() && shown.abs().max_element() > grid.maximum_distance_from_origin() {
            let translation = stamp.precise(shown);
            let (step, _) = grid.translation_to_grid(translation);
            *cell += step;
            stamp.translation = translation - step.as_dvec3(grid);
            transform.translation = stamp.translation.as_vec3();
        }
    }
}
