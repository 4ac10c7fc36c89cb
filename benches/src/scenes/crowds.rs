//! Crowds of bodies, each with a density of one.

use bevy::prelude::*;

use super::{
    Body, Form, Scene,
    ground::{Floor, grid, hills},
    lattice,
};

const UNIT_CUBE: &[Form] = &[Form::cube(1.0)];

pub fn heap() -> Scene {
    Scene::new(8, lattice(uvec3(10, 20, 10), 1.9, 2.25, UNIT_CUBE))
}

pub fn stacks() -> Scene {
    Scene::new(8, lattice(uvec3(10, 20, 10), 1.5, 0.15, UNIT_CUBE))
}

pub fn mixed_heap() -> Scene {
    let forms = [Form::cube(1.0), Form::Ball(0.5), Form::Cylinder { radius: 0.5, height: 1.0 }];
    Scene::new(8, lattice(uvec3(10, 20, 10), 1.9, 2.25, &forms))
}

pub fn bouncy_heap() -> Scene {
    Scene { restitution: 0.5, ..heap() }
}

pub fn wide_heap() -> Scene {
    Scene::new(8, lattice(uvec3(40, 20, 25), 1.9, 2.25, UNIT_CUBE))
}

pub fn flat_heap() -> Scene {
    let flatten = |Body { form, pose, .. }| {
        let angle = pose.rotation.to_scaled_axis().z;
        let pose = Transform::from_translation(pose.translation.with_z(0.0));
        Body::new(form, pose.with_rotation(Quat::from_rotation_z(angle)))
    };
    Scene::new(8, lattice(uvec3(100, 20, 1), 1.9, 2.25, &[Form::Square]).map(flatten))
}

pub fn flat_pyramid() -> Scene {
    let mut scene = pyramid();
    scene.bodies.iter_mut().for_each(|body| body.form = Form::Square);
    scene
}

/// One cube thick, and 40 wide at its base.
pub fn pyramid() -> Scene {
    let row = |row: u32| {
        (0..40 - row).map(move |column| {
            let x = column as f32 + row as f32 / 2.0 - 19.5;
            Body::new(Form::cube(1.0), Transform::from_xyz(x, row as f32 + 0.5, 0.0))
        })
    };
    Scene::new(4, (0..40).flat_map(row))
}

/// The pyramid is let down from just above the pebble, which is under one of its middle cubes.
pub fn pyramid_on_a_pebble() -> Scene {
    let pebble = Body::new(Form::cube(0.04), Transform::from_xyz(0.5, 0.02, 0.0));
    Scene::new(
        4,
        pyramid().bodies.into_iter().map(|body| body.moved(Vec3::Y * 0.04)).chain([pebble]),
    )
}

pub fn terrain() -> Scene {
    let forms = [Form::Rock, Form::Capsule { radius: 0.25, length: 0.8 }];
    let bodies = lattice(uvec3(25, 2, 20), 2.5, 2.25, &forms).map(|body| body.moved(Vec3::Y * 2.0));
    Scene { floor: Floor::Mesh(grid(100, 1.0, hills)), ..Scene::new(6, bodies) }
}

pub fn landing() -> Scene {
    Scene::new(
        3,
        lattice(uvec3(40, 1, 25), 4.0, 2.25, UNIT_CUBE).map(|body| body.moved(Vec3::Y * 2.0)),
    )
}

/// Each box lives for half a second, in which it lands.
pub fn churn() -> Scene {
    Scene { respawns: 78, ..Scene::new(4, lattice(uvec3(48, 1, 52), 3.0, 0.15, UNIT_CUBE)) }
}

pub fn big_box() -> Scene {
    let body = Body::new(Form::cube(10.0), Transform::from_xyz(0.1, 5.1, 0.1));
    Scene { floor: Floor::Mesh(grid(80, 0.25, |_| 0.0)), ..Scene::new(2, [body]) }
}
