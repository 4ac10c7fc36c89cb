//! The character, and the camera that is its head.

use bevy::prelude::*;
use bevy_egui::input::EguiWantsInput;
use bevy_tumble::prelude::*;

pub const HALF_HEIGHT: f32 = 0.9;
const RADIUS: f32 = 0.3;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (look, walk).chain());
}

/// In radians, relative to the body, which turns with what it stands on.
#[derive(Component, Default)]
struct Gaze {
    yaw: f32,
    pitch: f32,
}

fn spawn(mut commands: Commands) {
    let head =
        (Camera3d::default(), AmbientLight { brightness: 700.0, ..default() }, Gaze::default());
    commands.spawn((
        CharacterController::default(),
        Shape::from(Capsule3d::new(RADIUS, 2.0 * (HALF_HEIGHT - RADIUS))),
        Mass(80.0),
        BodyGizmos::default().without_outline(),
        Transform::from_xyz(0.0, HALF_HEIGHT, 6.0),
        Visibility::default(),
        children![(head, Transform::from_xyz(0.0, 0.7, 0.0))],
    ));
}

/// From -1 to 1.
fn axis(keys: &ButtonInput<KeyCode>, less: KeyCode, more: KeyCode) -> f32 {
    f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
}

fn look(
    head: Single<(&mut Transform, &mut Gaze, &ChildOf)>,
    crouching: Query<(), With<Crouching>>,
    window: Single<&Window>,
    (keys, buttons): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (egui, time): (Res<EguiWantsInput>, Res<Time>),
    mut grip: Local<Option<Vec2>>,
) {
    let (mut transform, mut gaze, body) = head.into_inner();
    let is_dragging = buttons.get_pressed().len() > 0 && !egui.wants_any_pointer_input();
    let cursor = window.cursor_position().filter(|_| is_dragging);
    let drag = cursor
        .zip(core::mem::replace(&mut *grip, cursor))
        .map_or(Vec2::ZERO, |(now, before)| now - before);
    let arrows = vec2(
        axis(&keys, KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(&keys, KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    let turn = drag * 0.004 + arrows * 1.5 * time.delta_secs();
    *gaze = Gaze { yaw: gaze.yaw - turn.x, pitch: (gaze.pitch - turn.y).clamp(-1.5, 1.5) };
    transform.rotation = Quat::from_euler(EulerRot::YXZ, gaze.yaw, gaze.pitch, 0.0);
    let eye_height = if crouching.contains(body.parent()) { 0.0 } else { 0.7 };
    transform.translation.y.smooth_nudge(&eye_height, 12.0, time.delta_secs());
}

fn walk(
    player: Single<(Entity, &Transform, &mut WalkVelocity, Has<Crouching>)>,
    gaze: Single<&Gaze>,
    keys: Res<ButtonInput<KeyCode>>,
    mut commands: Commands,
) {
    let (entity, transform, mut velocity, is_crouching) = player.into_inner();
    let wanted = vec3(
        axis(&keys, KeyCode::KeyA, KeyCode::KeyD),
        0.0,
        axis(&keys, KeyCode::KeyW, KeyCode::KeyS),
    );
    let speed = if is_crouching { 2.0 } else { 4.0 };
    velocity.0 =
        transform.rotation * Quat::from_rotation_y(gaze.yaw) * wanted.normalize_or_zero() * speed;

    let mut player = commands.entity(entity);
    if keys.just_pressed(KeyCode::Space) {
        player.insert(Jump(4.5));
    }
    if keys.just_pressed(KeyCode::KeyC) {
        player.insert(Crouch);
    }
    if keys.just_released(KeyCode::KeyC) {
        player.remove::<Crouch>();
    }
}
