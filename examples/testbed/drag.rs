//! Pulling a body with the mouse.

use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;
use bevy_tumble::prelude::*;

/// The most acceleration that the hand gives what it holds, in m/s².
const STRENGTH: f32 = 500.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, |mut commands: Commands| _ = commands.spawn(Hand::default()))
        .add_systems(Update, drag);
}

/// It stays this far along the ray under the pointer.
#[derive(Component, Default)]
#[require(Transform)]
struct Hand(f32);

fn drag(
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    (buttons, egui): (Res<ButtonInput<MouseButton>>, Res<EguiWantsInput>),
    hand: Single<(Entity, &mut Hand, &mut Transform)>,
    bodies: Query<(&GlobalTransform, &ComputedMass), With<RigidBody>>,
    held: Query<Entity, With<Grab>>,
    space: SpatialQuery,
    mut commands: Commands,
) {
    if !buttons.pressed(MouseButton::Left) {
        return held.iter().for_each(|body| _ = commands.entity(body).try_remove::<Grab>());
    }
    let ray = window.cursor_position().and_then(|at| camera.0.viewport_to_world(camera.1, at).ok());
    let (Some(ray), (holder, mut hand, mut pose)) = (ray, hand.into_inner()) else { return };
    if buttons.just_pressed(MouseButton::Left)
        && !egui.is_pointer_over_area()
        && let Some(hit) = space.cast_ray(ray, f32::INFINITY, &SpatialFilter::default())
        && let Ok((body, mass)) = bodies.get(hit.body)
    {
        hand.0 = hit.distance;
        let point = body.affine().inverse().transform_point3(hit.point);
        commands.entity(hit.body).try_insert(Grab::new(holder, STRENGTH * mass.mass()).at(point));
    }
    pose.translation = ray.get_point(hand.0);
}
