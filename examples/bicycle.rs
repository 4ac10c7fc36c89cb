//! A bicycle with nobody steering. Between two speeds it rights itself, by nothing but its wheels, its fork and its masses.
//!
//! It is the benchmark of Meijaard, Papadopoulos, Ruina and Schwab (2007), with X forward and Y up.

mod common;

use core::{f32::consts::FRAC_PI_2, ops::RangeInclusive};

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Expired, Look, Orbit, Paint};
use egui_plot::{Line, Plot, PlotPoints, Span, VLine};

/// In m/s.
const STABLE_SPEEDS: RangeInclusive<f64> = 4.292..=6.024;
const REAR_RADIUS: f32 = 0.3;

pub(crate) fn main() -> AppExit {
    common::app("bicycle")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Controls { speed: 5.0, lean: default() })
        .add_systems(
            Startup,
            (common::stage(Orbit { yaw: -0.9, ..Orbit::new(Vec3::ZERO, 4.5) }, None), spawn_road),
        )
        .add_systems(PreUpdate, spawn_bicycle.run_if(not(any_with_component::<Frame>)))
        .add_systems(FixedUpdate, (pedal.before(TumbleSystems), record.after(TumbleSystems)))
        .add_systems(Update, follow)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource)]
struct Controls {
    speed: f32,
    lean: History<1>,
}

/// On every body and joint of the bicycle.
#[derive(Component)]
struct Bicycle;

#[derive(Component)]
struct Frame;

/// On the joint of the rear wheel.
#[derive(Component)]
struct Driven;

fn spawn_road(mut commands: Commands) {
    commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default()), Friction(1.0)));
}

/// A weightless tube, between two points as they are from the body's centre of mass.
fn tube(from: Vec3, to: Vec3, radius: f32, color: Color) -> impl Bundle {
    let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
    let place = Transform::from_translation(from.midpoint(to)).with_rotation(turn);
    (
        Shape::from(Capsule3d::new(radius, from.distance(to))),
        Mass(0.0),
        Collider,
        place,
        Paint(color),
    )
}

fn spawn_bicycle(mut commands: Commands, controls: Res<Controls>) {
    let mut body = |mass: f32, center: Vec3, moments: Vec3, product: f32| {
        let mut tensor = Mat3::from_diagonal(moments);
        (tensor.x_axis.y, tensor.y_axis.x) = (product, product);
        let mass = Shape::from(MassProperties::new(mass, Vec3::ZERO, tensor));
        let motion =
            (Transform::from_translation(center), LinearVelocity(Vec3::X * controls.speed));
        commands.spawn((Bicycle, RigidBody, mass, motion, Visibility::default())).id()
    };
    let (rider, fork_center) = (vec3(0.3, 0.9, 0.0), vec3(0.9, 0.7, 0.0));
    let (rear_hub, front_hub) = (Vec3::Y * REAR_RADIUS, vec3(1.02, 0.35, 0.0));
    let frame = body(85.0, rider, vec3(9.2, 2.8, 11.0), -2.4);
    let fork = body(4.0, fork_center, vec3(0.05892, 0.00708, 0.06), 0.00756);
    let rear = body(2.0, rear_hub, vec3(0.0603, 0.0603, 0.12), 0.0);
    let front = body(3.0, front_hub, vec3(0.1405, 0.1405, 0.28), 0.0);

    // The steering axis leans back by 18°, and meets the road 8 cm ahead of the front wheel.
    let axis = Quat::from_rotation_z(18_f32.to_radians()) * Dir3::Y;
    let [head, stem] = [0.86, 1.08].map(|length| Vec3::X * 1.1 + axis * length);
    let (crank, saddle) = (vec3(0.42, 0.28, 0.0), vec3(0.26, 0.88, 0.0));
    for [from, to] in
        [[rear_hub, crank], [rear_hub, saddle], [crank, saddle], [crank, head], [saddle, head]]
    {
        commands.entity(frame).with_child(tube(from - rider, to - rider, 0.016, common::RED));
    }
    let sack = tube(vec3(-0.08, 0.1, 0.0), vec3(0.06, 0.14, 0.0), 0.13, common::SAND);
    commands.entity(frame).insert((Frame, IgnoreCollisions::new([front]))).with_child(sack);
    let grip = Vec3::Z * 0.28;
    for [from, to] in [[front_hub, head], [head, stem], [stem - grip, stem + grip]] {
        commands.entity(fork).with_child(tube(
            from - fork_center,
            to - fork_center,
            0.014,
            common::STEEL,
        ));
    }
    commands.spawn((
        Bicycle,
        RevoluteJoint::new(frame, fork, axis).at(head - rider).with_limits(-1.5, 1.5),
    ));

    for (wheel, holder, radius) in [(rear, frame, REAR_RADIUS), (front, fork, front_hub.y)] {
        // The benchmark's wheels are knife edges that do not slip.
        let edge =
            (Shape::from(Torus::new(radius - 2e-4, radius)), Mass(0.0), Collider, Friction(1.0));
        let look = (Look(Torus::new(radius - 0.035, radius).into()), Paint(common::CYAN));
        let upright = Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2));
        let spoke =
            (Shape::from(Cuboid::new(1.9 * radius, 0.012, 0.012)), Mass(0.0), Paint(common::STEEL));
        let spin = AngularVelocity(Vec3::NEG_Z * controls.speed / radius);
        commands.entity(wheel).insert((spin, children![(edge, look, upright), spoke]));
        let joint = WheelJoint::new(holder, wheel, Dir3::Y, Dir3::NEG_Z);
        commands.spawn((Bicycle, joint)).insert_if(Driven, || wheel == rear);
    }
}

/// In radians, to its right.
fn lean(frame: &Transform) -> f32 {
    ops::asin(-frame.back().y)
}

fn pedal(
    controls: Res<Controls>,
    frame: Single<&Transform, With<Frame>>,
    mut wheel: Single<&mut WheelJoint, With<Driven>>,
) {
    let is_up = lean(&frame).abs() < 1.0;
    wheel.motor = Some(Motor::speed(if is_up { controls.speed / REAR_RADIUS } else { 0.0 }, 30.0));
}

fn record(mut controls: ResMut<Controls>, frame: Single<&Transform, With<Frame>>, time: Res<Time>) {
    controls.lean.record(time.elapsed_secs_f64(), [lean(&frame).to_degrees()]);
}

fn follow(
    frame: Single<&Transform, With<Frame>>,
    mut orbit: Single<&mut Orbit>,
    mut gizmos: Gizmos,
) {
    orbit.focus = (frame.translation + frame.right() * 0.2).with_y(0.55);
    let middle = Isometry3d::new(orbit.focus.round().with_y(0.0), Quat::from_rotation_x(FRAC_PI_2));
    gizmos.grid(middle, UVec2::splat(24), Vec2::ONE, Color::srgb(0.2, 0.24, 0.32));
}

/// How fast a small lean grows, in each second, by the benchmark's linear equations for lean and steering.
fn growth(speed: f64) -> f64 {
    // Each entry of M·s² + v·C·s + g·K₀ + v²·K₂, from its constant term up.
    let (g, square) = (9.81, speed * speed);
    let [lean, steer] = [
        [-80.95 * g, 0.0, 80.81722],
        [-0.803295 * g + 2.654315 * square, 1.685404 * speed, 0.297842],
    ];
    let by_steer = [-2.599517 * g + 76.597346 * square, 33.866414 * speed, 2.319413];
    let by_lean = [-2.599517 * g, -0.850356 * speed, 2.319413];
    // Routh and Hurwitz's test of whether every root of its determinant is left of `rate`.
    let is_above = |rate: f64| {
        let [a, b, c, d] = [lean, steer, by_steer, by_lean]
            .map(|[p, q, r]| [p + (q + r * rate) * rate, q + 2.0 * r * rate, r]);
        let mut k = [0.0; 5];
        (0..9).for_each(|it| k[it / 3 + it % 3] += a[it / 3] * b[it % 3] - c[it / 3] * d[it % 3]);
        k.iter().all(|&it| it > 0.0) && k[1] * (k[2] * k[3] - k[1] * k[4]) > k[0] * k[3] * k[3]
    };
    (1..16).fold(0.0, |rate, step| {
        rate + if is_above(rate) { -8.0 } else { 8.0 } / f64::from(1 << step)
    })
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    frame: Single<Entity, With<Frame>>,
    parts: Query<Entity, With<Bicycle>>,
    mut commands: Commands,
) -> Result {
    let [red, green, blue] = widgets::AXIS_COLORS;
    common::panel(contexts.ctx_mut()?, "Bicycle", egui::Align2::LEFT_TOP, 310.0, |ui| {
        ui.label("Nothing steers or balances it. In the green range it rights itself. Below that it weaves more and more, and above it slowly capsizes.");
        ui.add(widgets::slider(&mut controls.speed, 2.0..=9.0).text("speed, m/s"));
        ui.horizontal(|ui| {
            if ui.button("Shove it").clicked() {
                let shove = |In(frame): In<Entity>,
                             poses: Query<&Transform>,
                             mut forces: Forces|
                 -> Result {
                    forces.get_mut(frame)?.apply_impulse(poses.get(frame)?.back() * 35.0);
                    Ok(())
                };
                commands.run_system_cached_with(shove, *frame);
            }
            if ui.button("Start again").clicked() {
                parts.iter().for_each(|entity| _ = commands.entity(entity).insert(Expired));
            }
        });
        ui.label("How fast a lean grows, 1/s, at each speed in m/s");
        let speeds = (40..=180).map(|it| f64::from(it) / 20.0);
        let curve = PlotPoints::from_iter(speeds.map(|speed| [speed, growth(speed)]));
        Plot::new("growth").height(170.0).sense(egui::Sense::hover()).allow_scroll(false).show(
            ui,
            |plot| {
                plot.span(Span::new("", STABLE_SPEEDS).fill(green.gamma_multiply(0.2)));
                plot.line(Line::new("growth", curve).color(blue).width(2.0));
                plot.vline(VLine::new("speed", controls.speed).color(egui::Color32::WHITE));
            },
        );
        controls.lean.plot(ui, "Lean, °", 150.0, -10.0..=10.0, [("lean", red)]);
    });
    Ok(())
}
