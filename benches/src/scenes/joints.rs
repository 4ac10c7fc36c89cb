//! Mechanisms.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;

use super::{Body, Form, Joint, Kind, Role, Scene, ground::Floor};
use crate::basics::random_vector;

impl Scene {
    fn in_the_air(seconds: usize) -> Self {
        Self { floor: Floor::None, ..Self::new(seconds, []) }
    }

    /// Rods on ball joints from `top`, each `length` long and a 25th as thick, at `angle` from straight down. Returns the end.
    fn add_chain(&mut self, top: Vec3, count: usize, mass: f32, length: f32, angle: f32) -> Vec3 {
        let rotation = Quat::from_rotation_z(angle);
        let step = rotation * Vec3::NEG_Y * length;
        for index in 0..count {
            let transform = Transform::from_translation(top + step * (index as f32 + 0.5))
                .with_rotation(rotation);
            self.bodies.push(solid_box(mass, vec3(0.04, 1.0, 0.04) * length, transform));
            self.join_last(
                Kind::Ball,
                (index > 0).then(|| self.bodies.len() - 2),
                top + step * index as f32,
            );
        }
        top + step * count as f32
    }
}

fn intangible(mass: f32, form: Form, pose: Transform) -> Body {
    Body { role: Role::Intangible, ..Body::new(form, pose).with_mass(mass) }
}

fn solid_box(mass: f32, size: Vec3, pose: Transform) -> Body {
    intangible(mass, Form::Cuboid(size), pose)
}

pub fn double_pendulum() -> Scene {
    let mut scene = Scene::in_the_air(60);
    scene.add_chain(Vec3::ZERO, 2, 1.0, 1.0, FRAC_PI_2);
    scene
}

pub fn loaded_chain(load: f32, angle: f32) -> Scene {
    let mut scene = Scene::in_the_air(20);
    let end = scene.add_chain(Vec3::ZERO, 20, 0.1, 0.25, angle);
    scene.bodies.push(solid_box(load, Vec3::splat(0.4), Transform::from_translation(end)));
    scene.join_last(Kind::Ball, Some(19), end);
    scene
}

pub fn satellite(speed: f32) -> Scene {
    let (mut scene, spin, at) = (
        Scene { gravity: 0.0, ..Scene::in_the_air(10) },
        vec3(0.4, 0.1, -0.3),
        vec3(0.2, 0.3, 0.0),
    );
    scene.bodies.push(Body { spin, ..solid_box(100.0, vec3(1.0, 1.4, 0.8), default()) });
    let disk = Form::Cylinder { radius: 0.2, height: 0.049 };
    scene.bodies.push(Body {
        velocity: spin.cross(at),
        spin: spin + Vec3::Y * speed,
        ..intangible(5.0, disk, Transform::from_translation(at))
    });
    scene.join_last(Kind::Axle, Some(0), at);
    scene
}

/// Each is let go from its own angle, from a little off straight down to level.
pub fn chains() -> Scene {
    let mut scene = Scene::in_the_air(10);
    for index in 0..200 {
        let angle = (index + 1) as f32 / 200.0 * FRAC_PI_2;
        scene.add_chain(
            vec3((index % 10) as f32 * 6.0, 0.0, (index / 10) as f32),
            10,
            1.0,
            0.25,
            angle,
        );
    }
    scene
}

pub fn ragdolls() -> Scene {
    ragdoll_heap(uvec2(5, 5), 100, Form::Cuboid)
}

/// Figures of 11 parts, each of which is the `form` that fills a box. They lie in layers of `layer`, and fall on each other.
pub fn ragdoll_heap(layer: UVec2, count: u32, form: fn(Vec3) -> Form) -> Scene {
    let (mut scene, mut random) = (Scene::new(6, []), fastrand::Rng::with_seed(1));
    // Each has its parent, its centre, its size, and the height of its joint.
    let mut parts = vec![
        (None, vec2(0.0, 1.0), vec3(0.3, 0.2, 0.2), 0.0),
        (Some(0), vec2(0.0, 1.3), vec3(0.32, 0.36, 0.2), 1.11),
        (Some(1), vec2(0.0, 1.63), vec3(0.18, 0.24, 0.2), 1.5),
    ];
    for side in [-1.0, 1.0] {
        let first = parts.len();
        parts.extend([
            (Some(1), vec2(0.24 * side, 1.3), vec3(0.09, 0.28, 0.09), 1.45),
            (Some(first), vec2(0.24 * side, 0.98), vec3(0.08, 0.32, 0.08), 1.15),
            (Some(0), vec2(0.09 * side, 0.68), vec3(0.14, 0.4, 0.14), 0.89),
            (Some(first + 2), vec2(0.09 * side, 0.24), vec3(0.11, 0.44, 0.11), 0.47),
        ]);
    }
    for doll in 0..count {
        let level = (doll / layer.element_product()) as f32;
        let (column, row) = ((doll % layer.x) as f32, (doll / layer.x % layer.y) as f32);
        let place = vec3(column * 0.8, 0.4 + level * 0.6, row * 1.9)
            + random_vector(&mut random, -0.08, 0.08);
        let yaw = Quat::from_rotation_y(level * 0.4);
        let frame = Transform::from_translation(yaw * place)
            .with_rotation(yaw * Quat::from_rotation_x(FRAC_PI_2));
        let first = scene.bodies.len();
        for &(parent, center, size, joint_height) in &parts {
            let pose = frame * Transform::from_translation(center.extend(0.0));
            scene.bodies.push(Body { density: 1000.0, ..Body::new(form(size), pose) });
            if let Some(parent) = parent {
                scene.join_last(
                    Kind::Limb,
                    Some(first + parent),
                    frame * vec3(center.x, joint_height, 0.0),
                );
            }
        }
    }
    scene
}

/// Knots 10 cm apart, on ropes since Rapier has no rod. It hangs by its top edge, and is let go from half a radian.
pub fn net() -> Scene {
    const SIDE: usize = 50;
    let (mut scene, down) = (Scene::in_the_air(5), Quat::from_rotation_x(0.5) * Vec3::NEG_Y * 0.1);
    for index in 0..SIDE * SIDE {
        let at = Vec3::X * 0.1 * (index % SIDE) as f32 + down * (index / SIDE + 1) as f32;
        scene.bodies.push(solid_box(0.05, Vec3::splat(0.03), Transform::from_translation(at)));
        let rope = |first: Option<usize>| Joint {
            kind: Kind::Rope(0.1),
            first,
            second: index,
            anchors: [first.map_or(at - down, |_| Vec3::ZERO), Vec3::ZERO],
        };
        scene.joints.push(rope(index.checked_sub(SIDE)));
        scene.joints.extend((index % SIDE > 0).then(|| rope(Some(index - 1))));
    }
    scene
}
