//! The crowded scenes, described apart from any engine. Every body has a density of one and a friction of 0.5.

use bevy::prelude::*;

use crate::engines::random_vector;

#[derive(Clone, Copy)]
pub enum Form {
    Cube(f32),
    Ball(f32),
    /// Along Y, as is a capsule.
    Cylinder {
        radius: f32,
        height: f32,
    },
    Capsule {
        radius: f32,
        length: f32,
    },
    /// The hull of [`rock`].
    Rock,
    /// A unit square in 2D, which only bevy_tumble is given.
    Square,
}

#[derive(Clone, Copy)]
pub struct Body {
    pub form: Form,
    pub pose: Transform,
}

/// A surface whose middle is at the origin.
pub enum Floor {
    Slab,
    Mesh(Triangles),
}

pub const SLAB_SIZE: Vec3 = vec3(400.0, 2.0, 400.0);

#[derive(Clone)]
pub struct Triangles {
    pub corners: Vec<Vec3>,
    pub indices: Vec<[u32; 3]>,
}

pub struct Scene {
    pub floor: Floor,
    pub bodies: Vec<Body>,
    pub restitution: f32,
    /// In each frame, so many of the oldest bodies are despawned and then spawned again as they began.
    pub respawns: usize,
    pub frames: usize,
}

impl Scene {
    fn new(seconds: usize, bodies: impl Iterator<Item = Body>) -> Self {
        let bodies = bodies.collect();
        Self { floor: Floor::Slab, bodies, restitution: 0.0, respawns: 0, frames: 64 * seconds }
    }
}

const UNIT_CUBE: &[Form] = &[Form::Cube(1.0)];

/// A lattice of `counts` bodies, `spacing` apart, from 1 m up. Each is turned by up to `tilt` about each axis.
fn lattice(counts: UVec3, spacing: f32, tilt: f32, forms: &[Form]) -> impl Iterator<Item = Body> {
    let mut random = fastrand::Rng::with_seed(2);
    let corner = Vec3::Y - (counts - 1).as_vec3().with_y(0.0) * spacing / 2.0;
    (0..counts.element_product()).map(move |index| {
        let cell =
            uvec3(index % counts.x, index / (counts.x * counts.z), index / counts.x % counts.z);
        let at = corner + cell.as_vec3() * spacing + random_vector(&mut random, -0.1, 0.1);
        let rotation = Quat::from_scaled_axis(random_vector(&mut random, -tilt, tilt));
        let form = forms[index as usize % forms.len()];
        Body { form, pose: Transform::from_translation(at).with_rotation(rotation) }
    })
}

fn raised(body: Body, by: f32) -> Body {
    Body { pose: body.pose.with_translation(body.pose.translation + Vec3::Y * by), ..body }
}

pub fn heap() -> Scene {
    Scene::new(8, lattice(uvec3(10, 20, 10), 1.9, 2.25, UNIT_CUBE))
}

pub fn stacks() -> Scene {
    Scene::new(8, lattice(uvec3(10, 20, 10), 1.5, 0.15, UNIT_CUBE))
}

pub fn mixed_heap() -> Scene {
    let forms = [Form::Cube(1.0), Form::Ball(0.5), Form::Cylinder { radius: 0.5, height: 1.0 }];
    Scene::new(8, lattice(uvec3(10, 20, 10), 1.9, 2.25, &forms))
}

pub fn bouncy_heap() -> Scene {
    Scene { restitution: 0.5, ..heap() }
}

pub fn wide_heap() -> Scene {
    Scene::new(8, lattice(uvec3(40, 20, 25), 1.9, 2.25, UNIT_CUBE))
}

pub fn flat_heap() -> Scene {
    let flatten = |Body { form, pose }| {
        let angle = pose.rotation.to_scaled_axis().z;
        let pose = Transform::from_translation(pose.translation.with_z(0.0));
        Body { form, pose: pose.with_rotation(Quat::from_rotation_z(angle)) }
    };
    Scene::new(8, lattice(uvec3(100, 20, 1), 1.9, 2.25, &[Form::Square]).map(flatten))
}

/// One cube thick, and 40 wide at its base.
pub fn pyramid() -> Scene {
    let row = |row: u32| {
        (0..40 - row).map(move |column| {
            let x = column as f32 + row as f32 / 2.0 - 19.5;
            Body { form: Form::Cube(1.0), pose: Transform::from_xyz(x, row as f32 + 0.5, 0.0) }
        })
    };
    Scene::new(4, (0..40).flat_map(row))
}

/// The pyramid is let down from just above the pebble, which is under one of its middle cubes.
pub fn pyramid_on_a_pebble() -> Scene {
    let pebble = Body { form: Form::Cube(0.04), pose: Transform::from_xyz(0.5, 0.02, 0.0) };
    Scene::new(4, pyramid().bodies.into_iter().map(|body| raised(body, 0.04)).chain([pebble]))
}

pub fn terrain() -> Scene {
    let forms = [Form::Rock, Form::Capsule { radius: 0.25, length: 0.8 }];
    let bodies = lattice(uvec3(25, 2, 20), 2.5, 2.25, &forms).map(|body| raised(body, 2.0));
    let hills = |at: Vec2| (at.x / 4.0).sin() * (at.y / 5.0).cos();
    Scene { floor: Floor::Mesh(grid(100, 1.0, hills)), ..Scene::new(6, bodies) }
}

pub fn landing() -> Scene {
    Scene::new(3, lattice(uvec3(40, 1, 25), 4.0, 2.25, UNIT_CUBE).map(|body| raised(body, 2.0)))
}

/// Each box lives for half a second, in which it lands.
pub fn churn() -> Scene {
    Scene { respawns: 78, ..Scene::new(4, lattice(uvec3(48, 1, 52), 3.0, 0.15, UNIT_CUBE)) }
}

pub fn big_box() -> Scene {
    let body = Body { form: Form::Cube(10.0), pose: Transform::from_xyz(0.1, 5.1, 0.1) };
    Scene { floor: Floor::Mesh(grid(80, 0.25, |_| 0.0)), ..Scene::new(2, [body].into_iter()) }
}

/// A square of so many `cells` a side, each `size` across.
fn grid(cells: u32, size: f32, height: impl Fn(Vec2) -> f32) -> Triangles {
    let corner = |index: u32| {
        let at =
            (uvec2(index / (cells + 1), index % (cells + 1)).as_vec2() - cells as f32 / 2.0) * size;
        vec3(at.x, height(at), at.y)
    };
    let quad = |index: u32| {
        let (near, far) = (index + index / cells, index + index / cells + cells + 1);
        [[near, near + 1, far + 1], [near, far + 1, far]]
    };
    Triangles {
        corners: (0..(cells + 1) * (cells + 1)).map(corner).collect(),
        indices: (0..cells * cells).flat_map(quad).collect(),
    }
}

/// A squashed icosahedron, about 1 m across.
pub fn rock() -> Triangles {
    let mesh = Sphere::new(0.55).mesh().ico(0).expect("an icosahedron");
    let corners = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|it| it.as_float3());
    let indices = Vec::from_iter(mesh.indices().expect("indices").iter().map(|it| it as u32));
    let squash = |&corner: &[f32; 3]| Vec3::from(corner) * vec3(1.0, 0.7, 0.85);
    Triangles {
        corners: corners.expect("positions").iter().map(squash).collect(),
        indices: indices.as_chunks().0.to_vec(),
    }
}
