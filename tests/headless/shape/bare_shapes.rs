//! Hulls and meshes with no asset, holes, and a material for each triangle.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, solids::*, *};

fn box_corners(size: Vec3) -> impl Iterator<Item = Vec3> {
    (0..8)
        .map(move |it| (vec3((it & 1) as f32, (it >> 1 & 1) as f32, (it >> 2) as f32) - 0.5) * size)
}

/// Two triangles at y = 0, which meet where x = z.
fn square(half: f32) -> TriangleMesh {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    TriangleMesh::new(corners.map(|(x, z)| vec3(x, 0.0, z) * half), [[0, 2, 1], [0, 3, 2]])
}

fn flaw(sim: &Sim, entity: Entity) -> Option<Flaw> {
    let Fault::Part(part, flaw) = sim.fault(entity)? else { return None };
    (part == entity).then_some(flaw)
}

#[test]
fn a_hull_of_bare_points_weighs_as_its_box_and_rests_on_bare_triangles() {
    let mut random = Random::new(1);
    for _ in 0..12 {
        let (mut sim, size, baked) = (Sim::new(), random.vector(0.3) + 0.8, random.rotation());
        sim.spawn(fixture(square(5.0), default()));
        let inner = Vec::from_iter((0..50).map(|_| random.vector(0.5) * size));
        let hull = ConvexHull::new(box_corners(size).chain(inner).map(|point| baked * point));
        let pose = Transform::from_xyz(0.0, 1.0, 0.0).with_rotation(baked.inverse());
        let body = sim.spawn((RigidBody, Collider, Shape::from(hull), Mass(3.0), pose));
        sim.seconds(3.0);
        assert_same_mass(sim.mass(body), solid_box(3.0, size).rotated(baked), 1e-5);
        assert!(is_asleep(&sim, body));
        assert_close(sim.position(body).y, size.y / 2.0, 2e-3);
    }
}

#[test]
fn a_thin_plate_collides_whatever_rotation_is_baked_into_it() {
    let mut random = Random::new(2);
    for round in 0..60 {
        let (mut sim, baked, thickness) =
            (Sim::with_meshes(), random.rotation(), random.magnitude(1e-4, 1e-3));
        sim.spawn(slab());
        let (size, pose) = (
            vec3(1.0, thickness, 0.6),
            Transform::from_xyz(0.0, 0.05, 0.0).with_rotation(baked.inverse()),
        );
        let body = sim.spawn((RigidBody, Collider, pose));
        if round % 2 == 0 {
            let mesh = sim.mesh(Mesh::from(Cuboid::from_size(size)).rotated_by(baked));
            sim.insert(body, (ShapeFromMesh, mesh));
        } else {
            sim.insert(body, Shape::from(ConvexHull::new(box_corners(size).map(|it| baked * it))));
        }
        sim.seconds(1.5);
        assert_eq!(sim.fault(body), None);
        assert!(
            is_asleep(&sim, body) && (sim.position(body).y - thickness / 2.0).abs() < 3e-4,
            "{} at {thickness}",
            sim.position(body)
        );
    }
}

#[test]
fn the_hull_of_a_mesh_with_many_inner_vertices_keeps_every_corner() {
    let mut random = Random::new(3);
    for _ in 0..6 {
        let mut sim = Sim::with_meshes();
        let corners = Vec::from_iter((0..70).map(|_| random.direction() * 0.5));
        let points = corners.iter().copied().chain((0..380).map(|_| random.vector(0.15)));
        let points = Vec::from_iter(points.map(|point| point.as_dvec3()));
        let mesh = sim.mesh(mesh_of(points.as_chunks().0));
        sim.insert_resource(Gravity::ZERO);
        sim.spawn((RigidBody, Collider, ShapeFromMesh, mesh));
        sim.ticks(1);
        for corner in corners {
            let nearest = sim
                .space(|space| space.nearest_point(corner * 2.0, 9.0, &SpatialFilter::default()));
            assert_near(nearest.unwrap().point, corner, 1e-4);
        }
    }
}

#[test]
fn a_decomposed_solid_is_solid_throughout_and_a_convex_one_is_one_hull() {
    let mut random = Random::new(4);
    let solids: [(Mesh, fn(Vec3) -> bool, bool); 3] = [
        (Sphere::new(1.0).into(), |at| at.length() < 0.9, true),
        (
            Cuboid::new(2.0, 1.0, 1.5).into(),
            |at| at.abs().cmplt(vec3(0.99, 0.49, 0.74)).all(),
            true,
        ),
        (
            Torus::new(0.2, 1.0).into(),
            |at| vec2(at.xz().length() - 0.6, at.y).length() < 0.33,
            false,
        ),
    ];
    for (mesh, is_inside, is_convex) in solids {
        let mut sim = Sim::with_meshes();
        let mesh = sim.mesh(mesh);
        let body = sim.spawn((
            RigidBody,
            Collider,
            ConvexDecomposition::new(32, 0.01),
            GravityScale(0.0),
            mesh,
        ));
        tick_until(&mut sim, |sim| sim.has::<ConvexHulls>(body));
        sim.ticks(2);
        assert_eq!(sim.get::<ConvexHulls>(body).iter().count() == 1, is_convex);
        for point in (0..3000).map(|_| random.vector(1.0)).filter(|&point| is_inside(point)) {
            let nearest =
                sim.space(|space| space.nearest_point(point, 9.0, &SpatialFilter::default()));
            assert!(nearest.unwrap().distance < 1e-4, "{point} is in no hull: {nearest:?}");
        }
    }
}

#[test]
fn bad_points_triangles_holes_and_materials_are_faults_that_name_the_cause() {
    let mut sim = Sim::new();
    let mut holed = Heightfield::new(Vec2::ONE, 2, vec![0.0; 4]);
    holed.set_hole(uvec2(1, 0), true);
    let cases: [(Shape, _); 6] = [
        (ConvexHull::new(Vec3::AXES).into(), Flaw::TooFewPoints),
        (ConvexHull::new(square(1.0).vertices).into(), Flaw::FlatHull),
        (ConvexHull::new(box_corners(Vec3::NAN)).into(), Flaw::NotFinite(bevy_tumble::Input::Size)),
        (TriangleMesh::new(Vec3::AXES, [[0, 1, 3]]).into(), Flaw::BadIndex),
        (TriangleMesh::new([Vec3::NAN; 3], [[0, 1, 2]]).into(), Flaw::BadVertex),
        (holed.into(), Flaw::BadHole),
    ];
    let mut cases =
        Vec::from_iter(cases.map(|(shape, flaw)| (sim.spawn(fixture(shape, default())), flaw)));
    cases.push((sim.spawn(solid(square(1.0), Vec3::ZERO)), Flaw::TrianglesCannotMove));
    for (shape, indices) in [
        (square(1.0).into(), vec![0]),
        (square(1.0).into(), vec![0, 1]),
        (Shape::default(), vec![0]),
    ] {
        let materials = TriangleMaterials::new([TriangleMaterial::default()], indices);
        cases.push((sim.spawn((fixture(shape, default()), materials)), Flaw::BadTriangleMaterials));
    }
    sim.ticks(2);
    for (entity, expected) in cases {
        assert_eq!(flaw(&sim, entity), Some(expected));
    }
}

#[test]
fn a_hole_drops_only_what_is_over_it_and_its_rim_holds_a_wide_ball() {
    let mut sim = Sim::new();
    let level = sim.spawn(fixture(
        Heightfield::from_fn(Vec2::splat(40.0), UVec2::splat(41), |_| 0.0),
        default(),
    ));
    let [small, wide, far] = [(0.5, 0.2), (4.5, 1.3), (12.5, 0.2)]
        .map(|(x, radius)| sim.spawn(solid(Sphere::new(radius), vec3(x, radius, 0.5))));
    sim.seconds(2.0);
    assert!(is_asleep(&sim, small) && is_asleep(&sim, wide));
    let mut shape = sim.edit::<Shape>(level);
    let Shape::Heightfield(field) = &mut *shape else { panic!() };
    [uvec2(24, 20), uvec2(20, 20)].into_iter().for_each(|cell| field.set_hole(cell, true));
    assert_eq!(Mesh::from(&*field).indices().unwrap().len(), 6 * (1600 - 2));
    sim.ticks(2);
    assert!(is_asleep(&sim, far));
    sim.seconds(2.0);
    assert!(sim.position(small).y < -10.0);
    assert_near(sim.position(wide), vec3(4.5, 1.2, 0.5), 1e-3);
    let down = |x: f32| Ray3d::new(vec3(x, 1.0, 0.5), Dir3::NEG_Y);
    let hits = [0.5, 1.5].map(|x| {
        sim.space(|space| space.cast_ray(down(x), 2.0, &SpatialFilter::default())).is_some()
    });
    assert_eq!(hits, [false, true]);
}

#[test]
fn each_cell_and_each_triangle_rubs_and_bounces_by_its_own_material() {
    let surfaces = [
        TriangleMaterial::default().with_friction(0.0).with_restitution(0.8),
        TriangleMaterial::default(),
    ];
    // The first cell has x < 0, and the first triangle has x > z.
    let floors: [(Shape, _); 2] = [
        (Heightfield::new(vec2(40.0, 40.0), 3, vec![0.0; 6]).into(), -1.0),
        (square(20.0).into(), 1.0),
    ];
    for (floor, side) in floors {
        let mut sim = Sim::new();
        sim.spawn((fixture(floor, default()), TriangleMaterials::new(surfaces, [0, 1])));
        let block = sim
            .spawn((cube(0.2, vec3(3.0 * side, 0.1, 0.0)), LinearVelocity(Vec3::X * -6.0 * side)));
        let balls = [side, -side]
            .map(|side| sim.spawn(solid(Sphere::new(0.1), vec3(12.0 * side, 1.1, 5.0))));
        sim.seconds(0.375);
        assert_close(sim.velocity(block).length(), 6.0, 1e-3);
        let mut peaks = [0.0_f32; 2];
        sim.seconds(0.125);
        for _ in 0..128 {
            sim.ticks(1);
            peaks = [0, 1].map(|it| peaks[it].max(sim.position(balls[it]).y - 0.1));
        }
        assert!((peaks[0] - 0.64).abs() < 0.01 && peaks[1] < 0.001, "{peaks:?}");
        assert_close(sim.position(block).x * -side, 36.0 / (2.0 * 0.5 * G), 0.03);
    }
}

#[test]
fn a_closed_sensor_of_bare_triangles_reports_what_is_inside() {
    let mut sim = Sim::in_space();
    let corners = [Vec3::ONE, vec3(1.0, -1.0, -1.0), vec3(-1.0, 1.0, -1.0), vec3(-1.0, -1.0, 1.0)];
    let faces = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]];
    let [closed, open] = [4, 3].map(|count| {
        sim.spawn((fixture(TriangleMesh::new(corners, faces[..count].to_vec()), default()), Sensor))
    });
    let ball = sim.spawn(solid(Sphere::new(0.1), Vec3::ZERO));
    sim.ticks(2);
    let contacts = sim.world().resource::<Contacts>();
    assert_eq!([closed, open].map(|sensor| contacts.between(sensor, ball).count()), [1, 0]);
}
