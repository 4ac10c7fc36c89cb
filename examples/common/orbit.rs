//! A camera that circles a point: drag to turn, and scroll or pinch to zoom.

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

/// The mouse, or the fingers, that hold the view.
#[derive(Clone, Copy)]
struct Grip {
    count: usize,
    center: Vec2,
    spread: f32,
}

impl Grip {
    fn new(points: &[Vec2]) -> Option<Self> {
        let center = points.iter().sum::<Vec2>() / points.len() as f32;
        Some(Self { count: points.len(), center, spread: points.first()?.distance(center) + 1.0 })
    }
}

fn orbit(
    camera: Single<(&mut Transform, &mut Orbit, &Home)>,
    window: Single<&Window>,
    (buttons, touches): (Res<ButtonInput<MouseButton>>, Res<Touches>),
    scroll: Res<AccumulatedMouseScroll>,
    egui: Res<EguiWantsInput>,
    grabs: Query<(), With<Grab>>,
    mut last: Local<Option<Grip>>,
) {
    let (mut transform, mut orbit, home) = camera.into_inner();
    let over_panel = egui.is_pointer_over_area() || egui.wants_any_pointer_input();
    let is_dragging = buttons.any_pressed([MouseButton::Left, MouseButton::Right]);
    let cursor = window.cursor_position().filter(|_| is_dragging);
    let points = Vec::from_iter(touches.iter().map(|touch| touch.position()).chain(cursor));

    // A drag belongs to wherever it began, so one that leaves a slider does not turn the view.
    let is_free = !egui.is_using_pointer() && grabs.is_empty() && (last.is_some() || !over_panel);
    let grip = Grip::new(&points).filter(|_| is_free);
    if let Some((now, before)) = grip.zip(core::mem::replace(&mut *last, grip))
        && now.count == before.count
    {
        let drag = (now.center - before.center) * 0.006;
        orbit.yaw -= drag.x;
        orbit.pitch = (orbit.pitch - drag.y).clamp(-1.5, 0.1);
        orbit.distance *= before.spread / now.spread;
    }
    if !over_panel {
        let per_unit = if scroll.unit == MouseScrollUnit::Line { 0.1 } else { 0.002 };
        orbit.distance *= ops::exp(-scroll.delta.y * per_unit);
    }
    orbit.distance = orbit.distance.clamp(ZOOM[0] * home.distance, ZOOM[1] * home.distance);

    transform.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, orbit.pitch, 0.0);
    transform.translation = orbit.focus + transform.back() * orbit.distance;
}
