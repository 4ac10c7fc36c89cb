//! Bodies and the joints between them, in no engine's terms.

use bevy::prelude::*;

use crate::engines::{Body, Form, G, box_moments, random_vector};

#[derive(Default)]
pub struct Scene {
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    pub gravity: f32,
    pub has_floor: bool,
    pub seconds: usize,
}

#[derive(Clone, Copy)]
pub struct Joint {
    pub kind: Kind,
    /// With no first body it hangs from the world.
    pub first: Option<usize>,
    pub second: usize,
    /// Local points.
    pub anchors: [Vec3; 2],
}

#[derive(Clone, Copy)]
pub enum Kind {
    Ball,
    /// It swings by 1 rad from Y, and twists by 0.5 either way.
    Limb,
    /// About Y.
    Axle,
    Rope(f32),
}

impl Scene {
    fn new(seconds: usize) -> Self {
        Self { gravity: G, seconds, ..default() }
    }

    /// Joins the last body to `first`, at a `point` in the world.
    fn join_last(&mut self, kind: Kind, first: Option<usize>, point: Vec3) {
        let second = self.bodies.len() - 1;
        let local = |body: usize| {
            self.bodies[body].transform.compute_affine().inverse().transform_point3(point)
        };
        self.joints.push(Joint {
            kind,
            first,
            second,
            anchors: [first.map_or(point, local), local(second)],
        });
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

fn solid_box(mass: f32, size: Vec3, transform: Transform) -> Body {
    Body { mass: Some(mass), moments: box_moments(size) * mass, transform, ..default() }
}

pub fn double_pendulum() -> Scene {
    let mut scene = Scene::new(60);
    scene.add_chain(Vec3::ZERO, 2, 1.0, 1.0, core::f32::consts::FRAC_PI_2);
    scene
}

pub fn loaded_chain(load: f32, angle: f32) -> Scene {
    let mut scene = Scene::new(20);
    let end = scene.add_chain(Vec3::ZERO, 20, 0.1, 0.25, angle);
    scene.bodies.push(solid_box(load, Vec3::splat(0.4), Transform::from_translation(end)));
    scene.join_last(Kind::Ball, Some(19), end);
    scene
}

pub fn satellite(speed: f32) -> Scene {
    let (mut scene, spin, at) =
        (Scene { gravity: 0.0, ..Scene::new(10) }, vec3(0.4, 0.1, -0.3), vec3(0.2, 0.3, 0.0));
    scene.bodies.push(Body { spin, ..solid_box(100.0, vec3(1.0, 1.4, 0.8), default()) });
    scene.bodies.push(Body {
        mass: Some(5.0),
        moments: vec3(0.051, 0.1, 0.051),
        transform: Transform::from_translation(at),
        velocity: spin.cross(at),
        spin: spin + Vec3::Y * speed,
        ..default()
    });
    scene.join_last(Kind::Axle, Some(0), at);
    scene
}

/// Each is let go from its own angle, from a little off straight down to level.
pub fn chains() -> Scene {
    let mut scene = Scene::new(10);
    for index in 0..200 {
        let angle = (index + 1) as f32 / 200.0 * core::f32::consts::FRAC_PI_2;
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

/// Each is 11 boxes. They lie in four layers of 25, and fall on each other.
pub fn ragdolls() -> Scene {
    let (mut scene, mut random) =
        (Scene { has_floor: true, ..Scene::new(6) }, fastrand::Rng::with_seed(1));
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
    for doll in 0..100 {
        let place = vec3(
            (doll % 5) as f32 * 0.8,
            0.4 + (doll / 25) as f32 * 0.6,
            (doll / 5 % 5) as f32 * 1.9,
        ) + random_vector(&mut random, -0.08, 0.08);
        let turn = Quat::from_rotation_y((doll / 25) as f32 * 0.4)
            * Quat::from_rotation_x(core::f32::consts::FRAC_PI_2);
        let frame =
            Transform::from_translation(Quat::from_rotation_y((doll / 25) as f32 * 0.4) * place)
                .with_rotation(turn);
        let first = scene.bodies.len();
        for &(parent, center, size, joint_height) in &parts {
            let pose = frame * Transform::from_translation(center.extend(0.0));
            scene.bodies.push(Body {
                collider: Some(Form::Cuboid(size)),
                ..solid_box(1000.0 * size.element_product(), size, pose)
            });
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
    let (mut scene, down) = (Scene::new(5), Quat::from_rotation_x(0.5) * Vec3::NEG_Y * 0.1);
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
