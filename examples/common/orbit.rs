//! A camera that circles a point: drag to turn, scroll to zoom.

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
};
use bevy_egui::input::EguiWantsInput;
use bevy_tumble::Grab;

/// The least and the most distance, as shares of that at home. Any further would be lost in the fog.
const ZOOM: [f32; 2] = [0.03, 2.5];

pub fn plugin(app: &mut App) {
    app.add_systems(Update, orbit);
}

#[derive(Component, Clone, Copy)]
pub struct Orbit {
    pub focus: Vec3,
    pub distance: f32,
    pub yaw: f32,
    pub pitch: f32,
}

/// The view that a camera started with.
#[derive(Component, Clone, Copy, Deref)]
pub struct Home(pub Orbit);

pub fn go_home(camera: Single<(&mut Orbit, &Home)>) {
    let (mut orbit, home) = camera.into_inner();
    *orbit = home.0;
}

impl Orbit {
    pub fn new(focus: Vec3, distance: f32) -> Self {
        Self { focus, distance, yaw: 0.5, pitch: -0.3 }
    }
}

fn orbit(
    camera: Single<(&mut Transform, &mut Orbit, &Home)>,
    window: Single<&Window>,
    buttons: Res<ButtonInput<MouseButton>>,
    scroll: Res<AccumulatedMouseScroll>,
    egui: Res<EguiWantsInput>,
    grabs: Query<(), With<Grab>>,
    mut grip: Local<Option<Vec2>>,
) {
    let (mut transform, mut orbit, home) = camera.into_inner();
    let over_panel = egui.is_pointer_over_area() || egui.wants_any_pointer_input();
    let drag_buttons = [MouseButton::Left, MouseButton::Right];

    // A drag belongs to wherever it began, so one that leaves a slider does not turn the view.
    if !buttons.any_pressed(drag_buttons) || egui.is_using_pointer() || !grabs.is_empty() {
        *grip = None;
    } else if buttons.any_just_pressed(drag_buttons) && !over_panel {
        *grip = window.cursor_position();
    }
    if let (Some(last), Some(cursor)) = (grip.as_mut(), window.cursor_position()) {
        let drag = (cursor - core::mem::replace(last, cursor)) * 0.006;
        orbit.yaw -= drag.x;
        orbit.pitch = (orbit.pitch - drag.y).clamp(-1.5, 0.1);
    }
    if !over_panel {
        let per_unit = if scroll.unit == MouseScrollUnit::Line { 0.1 } else { 0.002 };
        let distance = orbit.distance * ops::exp(-scroll.delta.y * per_unit);
        orbit.distance = distance.clamp(ZOOM[0] * home.distance, ZOOM[1] * home.distance);
    }

    transform.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, orbit.pitch, 0.0);
    transform.translation = orbit.focus + transform.back() * orbit.distance;
}
