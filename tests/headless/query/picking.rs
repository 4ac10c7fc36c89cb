//! The backend for Bevy's picking.

use bevy::{
    camera::visibility::RenderLayers,
    picking::{
        backend::{
            PointerHits,
            ray::{RayId, RayMap},
        },
        pointer::PointerId,
    },
};

use super::*;

/// An app with a camera whose pointer is along X.
fn pointing() -> (Sim, Entity) {
    let mut sim = Sim::with((TumblePlugin::default(), TumblePickingPlugin, |app: &mut App| {
        app.init_resource::<RayMap>().add_message::<PointerHits>();
    }));
    let camera = sim.spawn(Camera::default());
    sim.world_mut()
        .resource_mut::<RayMap>()
        .map
        .insert(RayId::new(camera, PointerId::Mouse), ALONG_X);
    (sim, camera)
}

fn last_hits(sim: &mut Sim) -> PointerHits {
    sim.ticks(2);
    sim.world_mut().resource_mut::<Messages<PointerHits>>().drain().last().unwrap()
}

#[test]
fn a_pointer_picks_only_what_its_camera_sees() {
    let (mut sim, camera) = pointing();
    sim.spawn((ball_at(2.0), Visibility::Hidden));
    let hidden = sim.spawn((Transform::IDENTITY, Visibility::Hidden));
    sim.spawn((ball_at(4.0), ChildOf(hidden)));
    let overlay = sim.spawn((ball_at(6.0), RenderLayers::layer(1)));
    let shown = sim.spawn((ball_at(8.0), Visibility::Visible, ChildOf(hidden)));
    assert_eq!(last_hits(&mut sim).picks[0].0, shown);
    sim.insert(camera, RenderLayers::from_layers(&[0, 1]));
    assert_eq!(last_hits(&mut sim).picks[0].0, overlay);
}

#[test]
fn a_pointer_picks_down_to_the_first_collider_that_blocks_it() {
    let (mut sim, camera) = pointing();
    sim.spawn((ball_at(2.0), Pickable::IGNORE));
    let glass =
        sim.spawn((ball_at(4.0), Pickable { should_block_lower: false, is_hoverable: true }));
    let [wall, _behind] = [6.0, 8.0].map(|x| sim.spawn(ball_at(x)));
    let hits = last_hits(&mut sim);
    let picks =
        Vec::from_iter(hits.picks.iter().map(|(entity, hit)| (*entity, hit.depth, hit.normal)));
    assert_eq!(picks, [(glass, 3.5, Some(Vec3::NEG_X)), (wall, 5.5, Some(Vec3::NEG_X))]);

    sim.insert(camera, Pickable::IGNORE);
    sim.ticks(1);
    assert!(sim.world().resource::<Messages<PointerHits>>().is_empty());
}
