//! A backend for Bevy's picking.

use bevy::{
    camera::visibility::RenderLayers,
    picking::{
        PickingSystems,
        backend::{HitData, PointerHits, ray::RayMap},
    },
    prelude::*,
};

use super::{filter::SpatialFilter, hit::Hit, param::SpatialQuery};
use crate::body::inherited::Inherited;

/// Lets pointers pick colliders, in 3D and 2D, so that they get Bevy's `Pointer` events.
///
/// An event goes to the part, and bubbles up to its body. Sensors are left out, as is what is hidden or on none of the
/// camera's `RenderLayers`. Those or a `Pickable` on the part, or else on its
/// body, have their usual meaning. Every camera picks, so give `Pickable::IGNORE` to one that only draws an overlay.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// App::new().add_plugins((DefaultPlugins, TumblePlugin::default(), TumblePickingPlugin));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TumblePickingPlugin;

impl Plugin for TumblePickingPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(PreUpdate, pick.in_set(PickingSystems::Backend));
    }
}

fn pick(
    rays: Res<RayMap>,
    cameras: Query<(&Camera, Option<&Pickable>, Option<&RenderLayers>)>,
    pickables: Query<&Pickable>,
    layers: Query<&RenderLayers>,
    (visibilities, parents): (Query<&Visibility>, Query<&ChildOf>),
    space: SpatialQuery,
    mut messages: MessageWriter<PointerHits>,
) {
    let pickable = |body, part| {
        pickables.get(part).or_else(|_| pickables.get(body)).ok().copied().unwrap_or_default()
    };
    let filter = SpatialFilter::default()
        .ignoring_start()
        .matching(|body, part| pickable(body, part) != Pickable::IGNORE);
    // `InheritedVisibility` is a frame old, and a part that is not drawn has none.
    let mut inherited = Inherited::default();
    let own_visibility =
        |entity| visibilities.get(entity).ok().copied().filter(|&it| it != Visibility::Inherited);
    for (id, &ray) in rays.iter() {
        let Ok((camera, opt_out, seen_layers)) = cameras.get(id.camera) else { continue };
        if opt_out == Some(&Pickable::IGNORE) {
            continue;
        }
        let mut hits = space.cast_ray_all(ray, f32::INFINITY, &filter);
        hits.retain(|&Hit { body, part, .. }| {
            let layers = layers.get(part).or_else(|_| layers.get(body)).ok();
            layers.unwrap_or_default().intersects(seen_layers.unwrap_or_default())
                && inherited.nearest(part, &parents, own_visibility) != Some(Visibility::Hidden)
        });
        if let Some(last) =
            hits.iter().position(|hit| pickable(hit.body, hit.part).should_block_lower)
        {
            hits.truncate(last + 1);
        }
        let picks = hits.iter().map(|hit| {
            (hit.part, HitData::new(id.camera, hit.distance, Some(hit.point), Some(hit.normal)))
        });
        if !hits.is_empty() {
            messages.write(PointerHits::new(id.pointer, picks.collect(), camera.order as f32));
        }
    }
}
