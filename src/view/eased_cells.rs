//! Interpolation across the cells of a `big_space` grid.

use bevy::prelude::*;
use bevy_transform_interpolation::{TransformEasingSystems, TranslationEasingState};
use big_space::{
    plugin::BigSpaceSystems,
    prelude::{CellCoord, Grid},
};

use super::shown_pose::ShownPose;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedFirst, record_cells.after(TransformEasingSystems::UpdateStart))
        .add_systems(FixedLast, follow_cells.after(TransformEasingSystems::UpdateEnd))
        .add_systems(
            PostUpdate,
            keep_cells
                .after(BigSpaceSystems::RecenterLargeTransforms)
                .before(BigSpaceSystems::LocalFloatingOrigins),
        );
}

fn record_cells(mut bodies: Query<(&mut ShownPose, &CellCoord)>) {
    bodies.iter_mut().for_each(|(mut shown, &cell)| shown.cell = Some(cell));
}

/// Gives the start of the tick in the cell that it has ended in.
fn follow_cells(
    mut bodies: Query<(&mut ShownPose, &mut TranslationEasingState, &CellCoord, &ChildOf)>,
    grids: Query<&Grid>,
) {
    for (mut shown, mut easing, &cell, child_of) in &mut bodies {
        if let Some(old) = shown.cell.replace(cell).filter(|&old| old != cell)
            && let (Some(start), Ok(grid)) = (&mut easing.start, grids.get(child_of.parent()))
        {
            *start += (old - cell).as_dvec3(grid).as_vec3();
        }
    }
}

/// A pose that is only shown may be in the last cell still. Moving it there would count as a game's write.
fn keep_cells(
    mut bodies: Query<(&mut CellCoord, &mut Transform, &ShownPose, &ChildOf), Changed<CellCoord>>,
    grids: Query<&Grid>,
) {
    for (mut cell, mut transform, shown, child_of) in &mut bodies {
        if let (Some(old), Some(shown), Ok(grid)) =
            (shown.cell, shown.pose, grids.get(child_of.parent()))
            && grid.imprecise_translation_to_grid(shown.translation)
                == (*cell - old, transform.translation)
        {
            (*cell, transform.translation) = (old, shown.translation);
        }
    }
}
