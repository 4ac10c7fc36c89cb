//! The wet volume and its centre, against the pressure on the triangles of Bevy's own meshes.

use core::f32::consts::PI;

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use super::*;
use crate::support::{
    integrals::{Face, faces, moved, volume},
    random::Random,
};

/// The volume under y = 0 and its first moment, by the divergence theorem at many points of each face.
fn under_water(faces: &[Face]) -> (f64, DVec3) {
    let steps = (600.0 / (faces.len() as f64).sqrt()) as usize + 1;
    let (mut volume, mut first) = (0.0, DVec3::ZERO);
    for &[a, b, c] in faces {
        let [u, v] = [b - a, c - a].map(|side| side / steps as f64);
        for (i, j) in (0..steps).flat_map(|i| (0..steps - i).map(move |j| (i, j))) {
            for third in [1.0, 2.0].into_iter().take(steps - i - j) {
                let point = a + u * (i as f64 + third / 3.0) + v * (j as f64 + third / 3.0);
                let column = point.y.min(0.0) * u.cross(v).y / 2.0;
                volume += column;
                first += point.with_y(point.y / 2.0) * column;
            }
        }
    }
    (volume, first)
}

fn solid(random: &mut Random, kind: usize) -> (Shape, Mesh) {
    let [a, b, c] = [(); 3].map(|()| random.between(0.3, 1.0));
    macro_rules! both {
        ($it:expr $(, $step:ident($($size:expr),*))*) => {
            (Shape::from($it), Mesh::from($it.mesh()$(.$step($($size),*))*))
        };
    }
    match kind % 9 {
        0 => both!(Sphere::new(a), uv(128, 64)),
        1 => both!(Cuboid::new(a, b, c)),
        2 => both!(Cylinder::new(a, b), resolution(256)),
        3 => both!(Capsule3d::new(a, b), longitudes(128), latitudes(64)),
        4 => both!(Cone::new(a, b), resolution(256)),
        5 => both!(ConicalFrustum { radius_top: a, radius_bottom: b, height: c }, resolution(256)),
        6 => both!(Torus::new(a, a + b), major_resolution(128), minor_resolution(96)),
        7 => both!(Extrusion::new(Annulus::new(a, a + b), c), resolution(256)),
        _ => both!(Tetrahedron::default()),
    }
}

#[test]
fn seeded_solids_meshes_and_compounds_are_lifted_by_what_is_under_water() {
    let mut sim = Sim::with_meshes();
    set_tick_rate(&mut sim, 4096.0);
    sim.spawn((Fluid::WATER, Shape::from(InfinitePlane3d::default())));
    for seed in 0..72 {
        let mut random = Random::new(seed as u64);
        let place =
            Transform::from_translation(random.vector(0.3)).with_rotation(random.rotation());
        let (body, mut all) =
            (sim.spawn((RigidBody, Density(500.0), Buoyancy::default(), place)), Vec::new());
        for index in 0..1 + seed / 36 * 2 {
            let (shape, mesh) = solid(&mut random, seed + 4 * index);
            let scale = if seed % 2 == 0 { Vec3::ONE } else { random.vector(0.5) + 1.0 };
            let local =
                Transform { translation: random.vector(0.2), rotation: random.rotation(), scale };
            all.extend(moved(&moved(&faces(mesh.clone()), local), place));
            let part = sim.spawn((local, ChildOf(body)));
            if seed % 4 == 3 {
                let mesh = sim.mesh(mesh);
                sim.insert(part, (ShapeFromMesh, mesh));
            } else {
                sim.insert(part, shape);
            }
        }
        sim.ticks(1);
        assert_eq!(sim.fault(body), None);
        let (whole, (wet, first)) = (volume(&all).mass(), under_water(&all));
        let (wet, center) = (wet as f32, sim.center(body));
        let (found, turning) =
            (sim.get::<Buoyancy>(body), (first.as_vec3() - center * wet).cross(Vec3::Y));
        let lift = (sim.velocity(body).y * 4096.0 / G + 1.0) * sim.mass(body).mass() / 1000.0;
        let errors = [
            found.wet_volume - wet,
            (found.center * found.wet_volume - first.as_vec3()).length(),
            lift - wet,
            (sim.momentum(body) * 4096.0 / (1000.0 * G) - turning).length(),
        ];
        assert!(
            errors.iter().all(|it| it.abs() < 0.003 * whole),
            "seed {seed}: {errors:?} of {whole}"
        );
        sim.world_mut().despawn(body);
    }
}

#[test]
fn flat_shapes_displace_their_wet_area() {
    let (mut sim, _) = sea();
    let segment = |radius: f32, depth: f32| {
        radius * radius * (depth / radius).acos() - depth * (radius * radius - depth * depth).sqrt()
    };
    let cases = [
        (Shape::from(Circle::new(1.0)), segment(1.0, 0.25)),
        (Annulus::new(0.5, 1.0).into(), segment(1.0, 0.25) - segment(0.5, 0.25)),
        (Capsule2d::new(0.5, 2.0).into(), 0.75 + PI / 8.0),
        (Rhombus::new(2.0, 2.0).into(), 0.5625),
    ];
    set_tick_rate(&mut sim, 4096.0);
    for (shape, area) in cases {
        let body = sim.spawn((
            floater(shape, 0.5),
            Planar,
            Buoyancy::default(),
            Transform::from_xyz(0.0, 0.25, 0.0),
        ));
        sim.ticks(1);
        assert_close(sim.get::<Buoyancy>(body).mass, 1000.0 * area, 0.002);
    }
}

#[test]
fn a_fluid_fills_its_own_shape_and_the_densest_counts() {
    let mut sim = weightless(Fluid::new(1.0));
    let tank = Shape::from(Cuboid::from_length(10.0));
    sim.spawn((Fluid::new(800.0), tank.clone(), Transform::from_xyz(0.0, -4.75, 0.0)));
    sim.spawn((Fluid::WATER, tank, Transform::from_xyz(0.0, -5.0, 0.0)));
    let corner = [[0.0, 0.0], [9.0, 0.0], [9.0, 2.0], [2.0, 2.0], [2.0, 9.0], [0.0, 9.0]];
    let bent = Extrusion::new(Polygon::new(corner.map(Vec2::from)), 4.0);
    sim.spawn((Fluid::WATER, Shape::from(bent), Transform::from_xyz(50.0, 0.0, 0.0)));
    sim.spawn((Fluid::WATER, Shape::from(Sphere::new(1e3)), Transform::from_xyz(0.0, 0.0, 5e3)));
    let layers = 500.0 + 0.25 * 800.0;
    for (place, mass) in [
        (Vec3::ZERO, layers + 0.25),
        (vec3(5.0, 0.0, 5.0), layers / 4.0 + 0.8125),
        (vec3(0.0, -3.0, 0.0), 1000.0),
        (vec3(20.0, 0.0, 0.0), 1.0),
        (vec3(52.0, 2.0, 0.0), 750.25),
        (vec3(54.0, 4.0, 0.0), 1.0),
        (vec3(1e3 + 0.25, 0.0, 5e3), 250.75),
    ] {
        let cube = sim.spawn((
            block(1.0, Vec3::ONE),
            Buoyancy::default(),
            Transform::from_translation(place),
        ));
        sim.ticks(1);
        assert_close(sim.get::<Buoyancy>(cube).mass, mass, 1e-3);
    }
}

/// A ball of fluid has a thousand faces that cut the body, and the two tanks share all of theirs, exactly or to a rounding.
#[test]
fn many_faces_and_shared_faces_cut_a_body_truly() {
    for seed in 0..12 {
        let (mut sim, mut random) = (weightless(Fluid::new(0.0)), Random::new(seed));
        let pose = Transform::from_rotation(random.rotation());
        let volume = if seed % 3 == 0 {
            sim.spawn((Fluid::WATER, Shape::from(Sphere::new(0.5)), pose));
            PI / 6.0
        } else {
            let scale = Vec3::splat(if seed % 3 == 1 { 1.0 } else { 4.0 });
            sim.spawn((Fluid::WATER, Shape::from(Cuboid::from_length(0.5)), pose));
            let tank = Shape::from(Cuboid::from_size(0.5 / scale));
            sim.spawn((Fluid::new(800.0), tank, pose.with_scale(scale)));
            0.125
        };
        let turned = Transform::from_rotation(random.rotation());
        let body = sim.spawn((block(1e6, Vec3::splat(1.2)), Buoyancy::default(), turned));
        sim.ticks(1);
        assert_close(sim.get::<Buoyancy>(body).mass, 1000.0 * volume, 0.003);
    }
}

#[test]
fn a_balloon_rises_to_where_the_air_is_as_thin_as_itself() {
    let mut sim = Sim::new();
    sim.spawn((
        Fluid::AIR,
        FluidField::new(|point, air| air.with_density(air.density * (-point.y / 100.0).exp())),
    ));
    let balloon = sim.spawn((RigidBody, Shape::from(Sphere::new(0.2)), Density(1.0)));
    sim.seconds(200.0);
    assert_close(sim.position(balloon).y, 100.0 * 1.225_f32.ln(), 0.005);
}
