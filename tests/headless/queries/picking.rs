//! The backend for Bevy's picking.

use bevy::picking::{
    backend::{
        PointerHits,
        ray::{RayId, RayMap},
    },
    pointer::PointerId,
};

use super::*;

#[test]
fn a_pointer_picks_down_to_the_first_collider_that_blocks_it() {
    let mut sim = Sim::with((TumblePlugin::default(), TumblePickingPlugin, |app: &mut App| {
        app.init_resource::<RayMap>().add_message::<PointerHits>();
    }));
    let camera = sim.spawn(Camera::default());
    sim.world_mut()
        .resource_mut::<RayMap>()
        .map
        .insert(RayId::new(camera, PointerId::Mouse), ALONG_X);
    sim.spawn((ball_at(2.0), Pickable::IGNORE));
    let glass =
        sim.spawn((ball_at(4.0), Pickable { should_block_lower: false, is_hoverable: true }));
    let [wall, _behind] = [6.0, 8.0].map(|x| sim.spawn(ball_at(x)));
    sim.ticks(2);
    let hits = sim.world_mut().resource_mut::<Messages<PointerHits>>().drain().last().unwrap();
    let picks =
        Vec::from_iter(hits.picks.iter().map(|(entity, hit)| (*entity, hit.depth, hit.normal)));
    assert_eq!(picks, [(glass, 3.5, Some(Vec3::NEG_X)), (wall, 5.5, Some(Vec3::NEG_X))]);

    sim.insert(camera, Pickable::IGNORE);
    sim.ticks(1);
    assert!(sim.world().resource::<Messages<PointerHits>>().is_empty());
}
