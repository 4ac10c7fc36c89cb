//! Lines for the surfaces of fluids, and for buoyancy.

use bevy::prelude::*;

use super::{gizmo_config::TumbleGizmos, marker_size::marker_size};
use crate::{
    fluids::{Buoyancy, region::Fluids},
    mass::ComputedMass,
};

/// A half-space is shown by a grid of this many unit squares each way from its origin.
const GRID_REACH: i8 = 10;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        PostUpdate,
        draw.after(TransformSystems::Propagate).run_if(resource_exists::<Fluids>),
    );
}

fn draw(
    fluids: Res<Fluids>,
    bodies: Query<(Entity, &Buoyancy)>,
    masses: Query<&ComputedMass>,
    mut gizmos: Gizmos<TumbleGizmos>,
) {
    let Some(color) = gizmos.config_ext.fluid.filter(|_| gizmos.config.enabled) else { return };
    for region in &fluids.0 {
        for edge in region.creases() {
            gizmos.line(edge[0].as_vec3(), edge[1].as_vec3(), color);
        }
        let Some(level) = region.level() else { continue };
        let (u, v) = level.normal.any_orthonormal_pair();
        for (across, along) in [(u, v), (v, u)] {
            for row in -GRID_REACH..=GRID_REACH {
                let start = region.affine.translation + across * f64::from(row);
                let calm = (-GRID_REACH..=GRID_REACH).map(|step| start + along * f64::from(step));
                gizmos.linestrip(
                    calm.map(|it| (it + level.normal * region.swell(it)).as_vec3()),
                    color,
                );
            }
        }
    }
    for (body, buoyancy) in bodies.iter().filter(|(_, it)| it.mass > 0.0) {
        let size = marker_size([body; 2], &masses).unwrap_or(0.5);
        gizmos.sphere(buoyancy.center, 0.15 * size, color).resolution(12);
    }
}
