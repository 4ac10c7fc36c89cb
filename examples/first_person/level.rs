//! A yard with a gallery, and three ways up to it.

use bevy::{light::CascadeShadowConfigBuilder, prelude::*};
use bevy_tumble::prelude::*;

use super::{
    common::{self, Paint},
    hands::Portable,
};

const GALLERY_HEIGHT: f32 = 2.16;
const STONE: Color = Color::srgb(0.3, 0.33, 0.41);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, (spawn_yard, spawn_moving_things))
        .add_systems(FixedUpdate, move_lift.before(TumbleSystems));
}

/// A box between two corners.
fn block(name: &'static str, color: Color, from: [f32; 3], to: [f32; 3]) -> impl Bundle {
    let (from, to) = (Vec3::from(from), Vec3::from(to));
    let shape = Shape::from(Cuboid::from_corners(from, to));
    (Name::new(name), Collider, shape, Paint(color), Transform::from_translation(from.midpoint(to)))
}

fn spawn_yard(mut commands: Commands) {
    commands.spawn((
        DirectionalLight { illuminance: 5000.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 30.0, ..default() }.build(),
        Transform::from_xyz(2.0, 6.0, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    for (name, color, from, to) in [
        ("the floor", Color::srgb(0.2, 0.22, 0.28), [-9.0, -1.0, -10.0], [9.0, 0.0, 9.0]),
        ("a wall", STONE, [-9.5, 0.0, -10.0], [-9.0, 4.0, 9.0]),
        ("a wall", STONE, [9.0, 0.0, -10.0], [9.5, 4.0, 9.0]),
        ("a wall", STONE, [-9.5, 0.0, -10.5], [9.5, 4.0, -10.0]),
        ("a wall", STONE, [-9.5, 0.0, 9.0], [9.5, 4.0, 9.5]),
        ("the gallery", common::STEEL, [-9.0, 2.06, -10.0], [9.0, GALLERY_HEIGHT, -6.0]),
        ("a wall", common::STEEL, [-9.0, 0.0, -6.2], [-0.6, 2.06, -6.0]),
        ("a wall", common::STEEL, [0.6, 0.0, -6.2], [9.0, 2.06, -6.0]),
        ("a low shelf", common::GREEN, [-9.0, 1.2, 2.0], [-6.0, 1.3, 5.0]),
    ] {
        commands.spawn((Static, block(name, color, from, to)));
    }
    for step in (1..=12_u8).map(f32::from) {
        let (near, top) = (-2.36 - 0.28 * step, GALLERY_HEIGHT * step / 12.0);
        commands.spawn((
            Static,
            block("the stairs", common::SAND, [-3.4, 0.0, near - 0.28], [-1.6, top, near]),
        ));
    }
    let slope = Quat::from_rotation_x(ops::asin(GALLERY_HEIGHT / 6.0));
    let middle = vec3(6.5, GALLERY_HEIGHT, -6.0) + slope * vec3(0.0, -0.05, 3.0);
    commands.spawn((
        (Static, Collider, Name::new("the ramp"), Paint(common::SAND)),
        (
            Shape::from(Cuboid::new(2.0, 0.1, 6.0)),
            Transform::from_translation(middle).with_rotation(slope),
        ),
    ));
}

fn spawn_moving_things(mut commands: Commands) {
    commands.spawn((
        VelocityFromTransform::default(),
        block("the lift", common::BLUE, [2.0, 0.0, -5.98], [4.0, 0.1, -4.0]),
    ));

    let hinge = Hinge::new(Dir3::Y)
        .at(Vec3::X * -0.52)
        .with_limits(-1.7, 1.7)
        .with_spring(Spring::new(0.3, 0.7));
    commands.spawn((
        RigidBody,
        Mass(20.0),
        hinge,
        block("the door", common::RED, [-0.55, 0.03, -6.12], [0.55, 2.02, -6.08]),
    ));

    for level in 0..3_u8 {
        for place in 0..3 - level {
            let at = vec3(0.9 + 0.27 * f32::from(2 * place + level), 0.5 * f32::from(level), 1.0);
            let body = block("a crate", common::GOLD, at.into(), (at + 0.5).into());
            commands.spawn((RigidBody, Mass(8.0), Portable, body));
        }
    }
}

/// It waits at each end.
fn move_lift(mut lift: Single<&mut Transform, With<VelocityFromTransform>>, time: Res<Time>) {
    let phase = 0.5 - 0.7 * ops::cos(time.elapsed_secs() * 0.6);
    lift.translation.y =
        0.05.lerp(GALLERY_HEIGHT - 0.05, EaseFunction::SmoothStep.sample_clamped(phase));
}
