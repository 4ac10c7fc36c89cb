//! What games do with a physics engine: props, projectiles, explosions, vehicles, ragdolls and crowds of characters.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;

use super::{
    Blast, Body, Form, Kind, Role, Scene, cells,
    ground::{Floor, hills},
    joints::ragdoll_heap,
    lattice,
};
use crate::basics::random_vector;

fn on_hills(seconds: usize, bodies: impl IntoIterator<Item = Body>) -> Scene {
    Scene { floor: Floor::Hills, ..Scene::new(seconds, bodies) }
}

pub fn props() -> Scene {
    let forms = [
        Form::Cuboid(vec3(0.8, 0.5, 0.6)),
        Form::Capsule { radius: 0.2, length: 0.6 },
        Form::Cylinder { radius: 0.3, height: 0.9 },
        Form::Ball(0.3),
    ];
    on_hills(6, lattice(uvec3(25, 1, 24), 2.5, 2.25, &forms).map(|body| body.moved(Vec3::Y * 2.0)))
}

/// Shafts of 30 g that come down point first at 45°, a few in each frame.
pub fn arrows() -> Scene {
    let (mut random, heading) = (fastrand::Rng::with_seed(3), vec3(1.0, -1.0, 0.0).normalize());
    let arrow = |cell: Vec3| {
        let place = cell * 2.0 - heading * (5.0 + 35.0 * random.f32());
        let pose = Transform::from_translation(place)
            .with_rotation(Quat::from_rotation_arc(Vec3::Y, heading));
        let shaft = Body::new(Form::Capsule { radius: 0.01, length: 0.7 }, pose);
        Body { velocity: heading * 40.0, ..shaft.with_mass(0.03) }
    };
    on_hills(3, cells(uvec3(10, 1, 20)).map(arrow))
}

const CRATE: Form = Form::cube(0.5);

/// 100 piles of five, dropped from 1 m.
pub fn piles() -> Scene {
    let mut random = fastrand::Rng::with_seed(4);
    let place = |cell: Vec3| {
        let at = Vec3::Y * 1.25 + cell * vec3(3.0, 0.6, 3.0);
        let tilt = Quat::from_scaled_axis(random_vector(&mut random, -0.06, 0.06));
        Body::new(CRATE, Transform::from_translation(at).with_rotation(tilt)).with_mass(10.0)
    };
    Scene::new(4, cells(uvec3(10, 5, 10)).map(place))
}

/// A block of 10 kg crates that rest on each other, `side` along each edge.
fn block(side: u32) -> impl Iterator<Item = Body> {
    cells(UVec3::splat(side))
        .map(|cell| Body::at(CRATE, cell * vec3(0.51, 0.5, 0.51) + Vec3::Y * 0.25).with_mass(10.0))
}

/// A ball that flies along X, and comes to `target` after half a second.
fn shot(mass: f32, speed: f32, target: Vec3) -> Body {
    let start = target + vec3(-0.5 * speed, 1.2, 0.0);
    Body { velocity: Vec3::X * speed, ..Body::at(Form::Ball(0.2), start).with_mass(mass) }
}

pub fn cannonball(side: u32, speed: f32) -> Scene {
    let face = side as f32 * 0.25;
    Scene::new(3, block(side).chain([shot(200.0, speed, vec3(-face, face, 0.1))]))
}

pub fn blast() -> Scene {
    let blast = Blast { frame: 32, center: vec3(0.1, 0.6, 0.05), speed: 100.0, radius: 2.0 };
    Scene { blast: Some(blast), ..Scene::new(3, block(10)) }
}

pub fn pickups() -> Scene {
    let pickup = |cell: Vec3| Body::at(Form::cube(0.1), cell * 0.5 + Vec3::Y * 0.05).with_mass(0.1);
    let crates = lattice(uvec3(5, 8, 5), 1.0, 2.25, &[CRATE]).map(|body| body.with_mass(30.0));
    Scene::new(5, cells(uvec3(8, 1, 5)).map(pickup).chain(crates))
}

/// Four static walls, half a metre thick, about a space of `size` on the floor.
fn bin(size: Vec3) -> impl Iterator<Item = Body> {
    [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().map(move |side| {
        let span = (size + vec3(1.0, 0.0, 1.0)) * (1.0 - side.abs()) + side.abs() * 0.5;
        let place = side * (size / 2.0 + 0.25) + Vec3::Y * size.y / 2.0;
        Body { role: Role::Static, ..Body::at(Form::Cuboid(span), place) }
    })
}

pub fn tori() -> Scene {
    let torus = [Form::Torus { major: 0.3, minor: 0.08 }];
    Scene::new(5, lattice(UVec3::splat(3), 1.0, 2.25, &torus).chain(bin(vec3(3.2, 4.0, 3.2))))
}

/// Cubes that fill nine tenths of a closed box, and start at up to 5 m/s along each axis.
pub fn jam() -> Scene {
    let (mut random, pitch) = (fastrand::Rng::with_seed(5), 0.518);
    let cube = |cell: Vec3| Body {
        velocity: random_vector(&mut random, -5.0, 5.0),
        ..Body::at(CRATE, (cell + Vec3::Y * 0.5) * pitch).with_mass(10.0)
    };
    let size = vec3(5.0, 2.0, 2.0) * pitch;
    let lid = Body::at(Form::Cuboid((size + 1.0).with_y(0.5)), Vec3::Y * (size.y + 0.25));
    let walls = bin(size).chain([Body { role: Role::Static, ..lid }]);
    Scene { restitution: 0.9, ..Scene::new(4, cells(uvec3(5, 2, 2)).map(cube).chain(walls)) }
}

/// Each is 1,000 kg on four 20 kg wheels, and drives toward +Z.
pub fn cars() -> Scene {
    let mut scene = on_hills(8, []);
    for cell in cells(uvec3(10, 1, 2)) {
        let place = cell * 12.0 + vec3(0.0, 2.0, -50.0);
        let chassis = scene.bodies.len();
        scene.bodies.push(Body::at(Form::Cuboid(vec3(1.5, 0.4, 3.8)), place).with_mass(1000.0));
        for corner in cells(uvec3(2, 1, 2)) {
            let at = place + corner * vec3(2.4, 0.0, 2.6) - Vec3::Y * 0.35;
            // A ball, as Box3D has no round cylinder.
            scene.bodies.push(Body::at(Form::Ball(0.42), at).with_mass(20.0));
            scene.join_last(Kind::Wheel, Some(chassis), at);
        }
    }
    scene
}

pub fn capsule_ragdolls(layer: UVec2, count: u32) -> Scene {
    ragdoll_heap(layer, count, |size| {
        let radius = size.min_element() / 2.0;
        Form::Capsule { radius, length: (size.y - 2.0 * radius).max(0.02) }
    })
}

/// 20 by 15 bricks of 10 kg, each welded to the one beside it and the one below, or the world.
pub fn wall() -> Scene {
    const WIDTH: usize = 20;
    let (size, weld) = (vec3(0.2, 0.2, 0.4), Kind::Weld(20_000.0));
    let mut scene = Scene::new(3, []);
    for (index, cell) in cells(uvec3(1, 15, WIDTH as u32)).enumerate() {
        let at = (cell + Vec3::Y * 0.5) * size;
        scene.bodies.push(Body::at(Form::Cuboid(size * 0.99), at).with_mass(10.0));
        scene.join_last(weld, index.checked_sub(WIDTH), at - Vec3::Y * size / 2.0);
        if index % WIDTH > 0 {
            scene.join_last(weld, Some(index - 1), at - Vec3::Z * size / 2.0);
        }
    }
    scene.bodies.push(shot(100.0, 40.0, vec3(0.0, 1.5, 0.1)));
    scene
}

/// The same bricks with no welds.
pub fn loose_wall() -> Scene {
    Scene { joints: Vec::new(), ..wall() }
}

/// A rope of 10 cm links that hangs in a narrow helix, and falls in a coil.
pub fn coil() -> Scene {
    let knot = |index: usize| {
        Quat::from_rotation_y(index as f32 * FRAC_PI_2 / 3.0) * Vec3::X * 0.1
            + Vec3::Y * (0.1 + 0.085 * index as f32)
    };
    let mut scene = Scene::new(5, []);
    for index in 0..100 {
        let (low, high) = (knot(index), knot(index + 1));
        let pose = Transform::from_translation(low.midpoint(high))
            .with_rotation(Quat::from_rotation_arc(Vec3::Y, (high - low).normalize()));
        let link = Form::Capsule { radius: 0.02, length: 0.06 };
        scene.bodies.push(Body::new(link, pose).with_mass(0.1));
        if index > 0 {
            scene.join_last(Kind::Ball, Some(index - 1), low);
        }
    }
    scene
}

pub fn characters() -> Scene {
    let character = |cell: Vec3| {
        let place = cell * 5.0 + Vec3::Y * (hills(cell.xz() * 5.0) + 1.1);
        let body = Body::at(Form::Capsule { radius: 0.3, length: 1.2 }, place);
        Body { role: Role::Character, ..body.with_mass(80.0) }
    };
    on_hills(6, cells(uvec3(20, 1, 10)).map(character))
}

/// The same bodies with no controllers. They topple and roll.
pub fn capsules() -> Scene {
    let mut scene = characters();
    scene.bodies.iter_mut().for_each(|body| body.role = Role::Dynamic);
    scene
}
