//! Scenes, described apart from any engine. Every surface has a friction of 0.5.

pub mod catalog;
pub mod crowds;
pub mod games;
pub mod ground;
pub mod joints;
pub mod script;

use core::f32::consts::{PI, TAU};

use bevy::prelude::*;
use ground::{Floor, Triangles};

use crate::basics::{DT, G, box_moments, random_vector};

#[derive(Clone, Copy)]
pub enum Form {
    Cuboid(Vec3),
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
    /// About Y. The peers have no such shape, and get a [`ring`] of capsules.
    Torus {
        major: f32,
        minor: f32,
    },
    /// A unit square in 2D.
    Square,
}

impl Form {
    pub const fn cube(side: f32) -> Self {
        Self::Cuboid(Vec3::splat(side))
    }

    fn volume(self) -> f32 {
        match self {
            Self::Cuboid(size) => size.element_product(),
            Self::Ball(radius) => Sphere::new(radius).volume(),
            Self::Cylinder { radius, height } => Cylinder::new(radius, height).volume(),
            Self::Capsule { radius, length } => Capsule3d::new(radius, length).volume(),
            _ => unreachable!("no scene weighs it"),
        }
    }
}

/// How many capsules stand for a torus in the peers.
pub const RING_CAPSULES: u32 = 16;

/// The ends of the capsules that stand for a torus.
pub fn ring(major: f32, capsules: u32) -> impl Iterator<Item = [Vec3; 2]> {
    let end = move |index: u32| {
        Quat::from_rotation_y(TAU * index as f32 / capsules as f32) * Vec3::X * major
    };
    (0..capsules).map(move |index| [end(index), end(index + 1)])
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

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Dynamic,
    /// Dynamic, with a mass but no collider.
    Intangible,
    Static,
    /// Moved by the engine's character controller, at [`walk_velocity`].
    Character,
}

/// Takes a character round a circle of 1.5 m, at 3 m/s.
pub fn walk_velocity(index: usize, frame: usize) -> Vec3 {
    Quat::from_rotation_y(2.0 * DT * frame as f32 + PI / 16.0 * (index % 4) as f32) * Vec3::X * 3.0
}

#[derive(Clone, Copy)]
pub struct Body {
    pub form: Form,
    pub pose: Transform,
    pub role: Role,
    pub density: f32,
    pub velocity: Vec3,
    pub spin: Vec3,
}

impl Body {
    pub fn new(form: Form, pose: Transform) -> Self {
        let (velocity, spin) = (Vec3::ZERO, Vec3::ZERO);
        Self { form, pose, role: Role::Dynamic, density: 1.0, velocity, spin }
    }

    fn at(form: Form, place: Vec3) -> Self {
        Self::new(form, Transform::from_translation(place))
    }

    fn with_mass(self, mass: f32) -> Self {
        Self { density: mass / self.form.volume(), ..self }
    }

    fn moved(self, by: Vec3) -> Self {
        Self { pose: self.pose.with_translation(self.pose.translation + by), ..self }
    }

    pub fn mass(&self) -> f32 {
        self.density * self.form.volume()
    }

    /// Its principal moments of inertia.
    pub fn moments(&self) -> Vec3 {
        self.mass()
            * match self.form {
                Form::Cuboid(size) => box_moments(size),
                Form::Cylinder { radius, height } => {
                    let across = radius * radius / 4.0 + height * height / 12.0;
                    vec3(across, radius * radius / 2.0, across)
                }
                _ => unreachable!("no scene asks"),
            }
    }

    /// Whether a game would turn on the peers' continuous collision against moving bodies for it.
    pub fn is_bullet(&self) -> bool {
        self.velocity.length() > 20.0
    }
}

#[derive(Clone, Copy)]
pub struct Joint {
    pub kind: Kind,
    /// With no first body it hangs from the world.
    pub first: Option<usize>,
    pub second: usize,
    /// Local points. The two bodies of a joint that limits their turning start turned alike.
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
    /// It breaks at this force, in N.
    Weld(f32),
    /// A [`Wheel`].
    Wheel,
}

/// A sprung strut along Y, and a driven axle along X.
pub struct Wheel;

impl Wheel {
    /// Of the share of the car that it carries.
    pub const SPRUNG_MASS: f32 = 250.0;
    pub const HERTZ: f32 = 1.5;
    pub const DAMPING_RATIO: f32 = 0.6;
    pub const TRAVEL: [f32; 2] = [-0.15, 0.3];
    /// In rad/s.
    pub const SPEED: f32 = 15.0;
    pub const TORQUE: f32 = 300.0;
}

pub struct Scene {
    pub floor: Floor,
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    pub gravity: f32,
    pub restitution: f32,
    /// In each frame, so many of the oldest bodies are despawned and then spawned again as they began.
    pub respawns: usize,
    pub blast: Option<Blast>,
    pub frames: usize,
}

/// Sets the velocity of every body near a point, straight away from it.
#[derive(Clone, Copy)]
pub struct Blast {
    pub frame: usize,
    pub center: Vec3,
    /// At the centre. It falls evenly to nothing at the radius.
    pub speed: f32,
    pub radius: f32,
}

impl Blast {
    pub fn velocity_at(&self, place: Vec3) -> Option<Vec3> {
        let (direction, distance) = (place - self.center).normalize_and_length();
        (distance < self.radius).then(|| direction * self.speed * (1.0 - distance / self.radius))
    }
}

impl Scene {
    fn new(seconds: usize, bodies: impl IntoIterator<Item = Body>) -> Self {
        Self {
            floor: Floor::Slab,
            bodies: Vec::from_iter(bodies),
            joints: Vec::new(),
            gravity: G,
            restitution: 0.0,
            respawns: 0,
            blast: None,
            frames: 64 * seconds,
        }
    }

    /// Joins the last body to `first`, at a `point` in the world.
    fn join_last(&mut self, kind: Kind, first: Option<usize>, point: Vec3) {
        let second = self.bodies.len() - 1;
        let local =
            |body: usize| self.bodies[body].pose.compute_affine().inverse().transform_point3(point);
        let anchors = [first.map_or(point, local), local(second)];
        self.joints.push(Joint { kind, first, second, anchors });
    }
}

/// The cells of a grid of `counts`, layer by layer. It is centred on the Y axis, and its lowest layer is at zero.
fn cells(counts: UVec3) -> impl Iterator<Item = Vec3> {
    let middle = (counts - 1).as_vec3().with_y(0.0) / 2.0;
    (0..counts.element_product()).map(move |index| {
        uvec3(index % counts.x, index / (counts.x * counts.z), index / counts.x % counts.z)
            .as_vec3()
            - middle
    })
}

/// A lattice of `counts` bodies, `spacing` apart, from 1 m up. Each is turned by up to `tilt` about each axis.
fn lattice(counts: UVec3, spacing: f32, tilt: f32, forms: &[Form]) -> impl Iterator<Item = Body> {
    let mut random = fastrand::Rng::with_seed(2);
    cells(counts).zip(forms.iter().cycle()).map(move |(cell, &form)| {
        let at = Vec3::Y + cell * spacing + random_vector(&mut random, -0.1, 0.1);
        let rotation = Quat::from_scaled_axis(random_vector(&mut random, -tilt, tilt));
        Body::new(form, Transform::from_translation(at).with_rotation(rotation))
    })
}
