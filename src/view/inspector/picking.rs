//! Picking a body with a click, in 3D or 2D, with no picking backend.

use bevy::{camera::primitives::Aabb, prelude::*};
use bevy_egui::{EguiContext, PrimaryEguiContext};

use crate::view::components::Inspected;
use crate::{body::inherited::Inherited, mass::tree::IsBody};

/// A body with nothing drawn is picked within this many logical pixels of its origin.
const NEAR: f32 = 16.0;

pub(super) fn pick_by_click(
    mut context: Single<&mut EguiContext, With<PrimaryEguiContext>>,
    cameras: Query<(&Camera, &GlobalTransform)>,
    drawn: Query<(Entity, &Aabb, &GlobalTransform)>,
    bodies: Query<(Entity, &GlobalTransform), IsBody>,
    parents: Query<&ChildOf>,
    mut inspected: ResMut<Inspected>,
) {
    let context = context.get_mut();
    let click = context
        .input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()));
    let Some(click) = click.filter(|_| !context.is_pointer_over_egui()) else { return };
    let click = vec2(click.x, click.y) * context.zoom_factor();

    let (mut owners, mut hits) = (Inherited::default(), Vec::new());
    for (camera, view) in cameras.iter().filter(|(camera, _)| camera.is_active) {
        let Ok(ray) = camera.viewport_to_world(view, click) else { continue };
        for (entity, bounds, place) in &drawn {
            let inward = place.affine().inverse();
            let (origin, direction) =
                (inward.transform_point3(ray.origin), inward.transform_vector3(*ray.direction));
            let Some(distance) = entry(origin.into(), direction.into(), bounds) else { continue };
            let own = |entity| bodies.contains(entity).then_some(entity);
            hits.extend(owners.nearest(entity, &parents, own).map(|body| (distance, body)));
        }
        let is_near = |place: &GlobalTransform| {
            camera
                .world_to_viewport(view, place.translation())
                .is_ok_and(|it| it.distance(click) < NEAR)
        };
        hits.extend(
            bodies
                .iter()
                .filter(|(_, place)| is_near(place))
                .map(|(body, place)| (place.translation().distance(ray.origin), body)),
        );
    }
    if let Some((_, body)) = hits.into_iter().min_by(|one, other| one.0.total_cmp(&other.0)) {
        inspected.0 = Some(body);
    }
}

/// How many times `direction` a ray goes before it enters `bounds`. Bevy's own ray cast is in another
/// crate in each version that this builds with.
fn entry(origin: Vec3A, direction: Vec3A, bounds: &Aabb) -> Option<f32> {
    let [low, high] = [bounds.min(), bounds.max()].map(|corner| (corner - origin) / direction);
    let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
    (0.0 < enters && enters <= leaves).then_some(enters)
}
