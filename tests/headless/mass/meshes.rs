//! Mass from meshes, however they were exported.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::support::{integrals::*, logs::warnings_about, *};

const SIZE: Vec3 = vec3(1.0, 2.0, 3.0);

fn mesh(topology: PrimitiveTopology, positions: Vec<Vec3>) -> Mesh {
    Mesh::new(topology, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
}

/// A mesh with no indices.
fn soup(faces: &[Face]) -> Mesh {
    mesh(
        PrimitiveTopology::TriangleList,
        faces.iter().flatten().map(|corner| corner.as_vec3()).collect(),
    )
}

fn reversed(faces: &[Face]) -> Vec<Face> {
    faces.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

fn box_faces() -> Vec<Face> {
    faces(Cuboid::from_size(SIZE))
}

#[track_caller]
fn weigh(mesh: impl Into<Mesh>, extra: impl Bundle) -> MassProperties {
    let mut sim = Sim::with_meshes();
    let mesh = sim.mesh(mesh);
    sim.weigh((ShapeFromMesh, mesh, extra))
}

fn weigh_children(
    meshes: impl IntoIterator<Item = (Mesh, Transform)>,
    extra: impl Bundle,
) -> MassProperties {
    let mut sim = Sim::with_meshes();
    let children: Vec<_> =
        meshes.into_iter().map(|(mesh, place)| (sim.mesh(mesh), place)).collect();
    sim.weigh((ShapeFromMesh, Children::spawn(children), extra))
}

#[test]
fn a_turned_box_mesh_has_its_products_of_inertia() {
    let turned =
        Mesh::from(Cuboid::from_size(SIZE)).rotated_by(Quat::from_rotation_z(30_f32.to_radians()));
    let tensor = weigh(turned, Mass(6.0)).tensor();
    assert_near(tensor.diagonal(), vec3(6.125, 5.375, 2.5), 1e-6);
    assert_close(tensor.x_axis.y, 0.649_519, 1e-5);
}

#[test]
fn a_closed_mesh_is_exact_however_it_was_exported() {
    let expected = solid_box(6.0, SIZE);
    assert_same_mass(weigh(Cuboid::from_size(SIZE), ()), expected, 1e-6);
    assert_same_mass(weigh(soup(&box_faces()), ()), expected, 1e-6);
    assert_same_mass(weigh(soup(&reversed(&box_faces())), ()), expected, 1e-6);
    let far = vec3(1e5, -2e5, 3e4);
    assert_same_mass(
        weigh(Mesh::from(Cuboid::from_size(SIZE)).translated_by(far), ()),
        expected.translated(far),
        1e-6,
    );

    // One strip for each face, with restarts between.
    let corners = (0..8).map(|bits| {
        (vec3((bits & 1) as f32, (bits >> 1 & 1) as f32, (bits >> 2) as f32) - 0.5) * SIZE
    });
    let strips =
        [[0, 2, 1, 3], [4, 5, 6, 7], [0, 1, 4, 5], [2, 6, 3, 7], [0, 4, 2, 6], [1, 3, 5, 7]];
    let indices = Indices::U16(strips.map(Vec::from).join(&u16::MAX));
    let strip =
        mesh(PrimitiveTopology::TriangleStrip, corners.collect()).with_inserted_indices(indices);
    assert_same_mass(weigh(strip, ()), expected, 1e-6);

    let mut t_junction = box_faces();
    let [a, b, c] = t_junction.swap_remove(0);
    t_junction.extend([[a, a.midpoint(b), c], [a.midpoint(b), b, c]]);
    assert_same_mass(weigh(soup(&t_junction), ()), expected, 1e-6);

    for curved in [Mesh::from(Torus::new(0.5, 1.3)), Sphere::new(2.0).mesh().uv(20, 11)] {
        assert_same_mass(weigh(curved.clone(), ()), volume(&faces(curved)), 1e-5);
    }
}

#[test]
fn a_surface_spread_over_primitives_and_mirrored_nodes_closes() {
    let place =
        Transform::from_xyz(1.0, 2.0, 3.0).with_rotation(tilted()).with_scale(vec3(-2.0, 1.0, 0.5));
    let split = box_faces().chunks(5).map(|faces| (soup(faces), place)).collect::<Vec<_>>();
    assert_same_mass(weigh_children(split, ()), volume(&moved(&box_faces(), place)), 1e-5);

    let mut half = moved(&box_faces(), Transform::from_xyz(0.5, 0.0, 0.0));
    half.retain(|face| face.iter().any(|corner| corner.x > 0.0));
    let halves = [1.0, -1.0].map(|x| (soup(&half), Transform::from_scale(vec3(x, 1.0, 1.0))));
    assert_same_mass(weigh_children(halves, Mass(5.0)), solid_box(5.0, vec3(2.0, 2.0, 3.0)), 1e-6);
}

#[test]
fn a_reversed_surface_is_a_cavity_inside_another_and_a_solid_beside_it() {
    let (outer, solid) = (box_faces(), solid_box(6.0, SIZE));
    let inside = reversed(&moved(&outer, Transform::from_scale(Vec3::splat(0.5))));
    let beside = reversed(&moved(&outer, Transform::from_xyz(4.0, 0.0, 0.0)));
    for (other, expected) in [
        (inside, solid + solid_box(-0.75, SIZE / 2.0)),
        (beside, solid + solid.translated(Vec3::X * 4.0)),
    ] {
        assert_same_mass(weigh(soup(&[&outer[..], &other].concat()), ()), expected, 1e-6);
        let apart = [soup(&outer), soup(&other)].map(|mesh| (mesh, Transform::IDENTITY));
        assert_same_mass(weigh_children(apart, ()), expected, 1e-6);
    }
}

#[test]
fn lines_and_points_are_skipped() {
    let meshes = [
        soup(&box_faces()),
        mesh(PrimitiveTopology::LineStrip, vec![Vec3::ZERO, Vec3::X * 9.0, Vec3::Y]),
        mesh(PrimitiveTopology::PointList, vec![Vec3::ONE; 3]),
    ];
    assert_same_mass(
        weigh_children(meshes.map(|mesh| (mesh, Transform::IDENTITY)), ()),
        solid_box(6.0, SIZE),
        1e-6,
    );
}

#[test]
fn an_open_or_flat_mesh_is_a_shell_with_one_warning() {
    let sheet = faces(Plane3d::new(Vec3::ONE, Vec2::ONE));
    // Its holes balance, so its volume is the same from any reference point.
    let sieve: Vec<_> = (faces(Sphere::new(1.0).mesh().ico(0).unwrap()).into_iter())
        .flat_map(|[a, b, c]| {
            [[a, b, c], [b, c, a], [c, a, b]].map(|[a, b, c]| [a, a.midpoint(b), a.midpoint(c)])
        })
        .collect();
    let cases = [
        box_faces()[2..].to_vec(),
        [sheet.clone(), reversed(&sheet)].concat(),
        sheet,
        faces(Cylinder::default().mesh().without_caps()),
        sieve,
    ];
    for (case, faces) in cases.into_iter().enumerate() {
        let (mut sim, name) = (Sim::with_meshes(), format!("open mesh {case}"));
        let mesh = sim.mesh(soup(&faces));
        for scale in [Vec3::splat(2.0), SIZE] {
            let place = Transform::from_scale(scale);
            let body = sim.weigh((ShapeFromMesh, mesh.clone(), place, Name::new(name.clone())));
            assert_same_mass(body, area(&moved(&faces, place)), 1e-5);
        }
        assert_eq!(warnings_about(&name).len(), 1);
    }
    assert_same_mass(
        weigh(soup(&box_faces()[2..]), (Hollow, Name::new("meant to be open"))),
        area(&box_faces()[2..]),
        1e-6,
    );
    assert!(warnings_about("meant to be open").is_empty());
}

#[test]
fn a_fitted_box_or_capsule_hugs_the_meshes() {
    let place = Transform::from_xyz(1.0, 2.0, 3.0).with_rotation(tilted());
    let expected = solid_box(6.0, SIZE).transformed(&place);
    assert_same_mass(weigh(soup(&moved(&box_faces(), place)), MeshFit::Cuboid), expected, 1e-5);
    let ends = [&box_faces()[..2], &box_faces()[2..4]].map(|faces| (soup(faces), place));
    assert_same_mass(weigh_children(ends, MeshFit::Cuboid), expected, 1e-5);

    let capsule = Capsule3d::new(0.3, 2.0);
    let expected = Shape::from(capsule).mass_properties(1.0).unwrap().transformed(&place);
    assert_same_mass(
        weigh(Mesh::from(capsule).transformed_by(place), MeshFit::Capsule),
        expected,
        1e-4,
    );
}

#[test]
fn a_body_waits_for_its_mesh_and_follows_its_changes() {
    let mut sim = Sim::with_meshes();
    let handle = sim.world().resource::<Assets<Mesh>>().reserve_handle();
    let body = sim.spawn((RigidBody, ShapeFromMesh, AngularVelocity(Vec3::X), Mass(1.0)));
    let part = sim.spawn((Mesh3d(handle.clone()), ChildOf(body)));
    sim.ticks(10);
    assert_eq!((sim.fault(body), sim.get::<Transform>(body)), (None, Transform::IDENTITY));

    for size in [SIZE, SIZE * 2.0] {
        sim.world_mut()
            .resource_mut::<Assets<Mesh>>()
            .insert(&handle, Cuboid::from_size(size).into())
            .unwrap();
        sim.ticks(2);
        assert_same_mass(sim.mass(body), solid_box(1.0, size), 1e-6);
        assert_near(sim.momentum(body), Vec3::X * 13.0 / 12.0, 1e-6);
    }
    sim.remove::<Mesh3d>(part);
    sim.ticks(1);
    assert_eq!(sim.mass(body), MassProperties::point(1.0, Vec3::ZERO));
}

#[test]
fn a_shared_mesh_is_integrated_once() {
    let mut sim = Sim::with_meshes();
    let mesh = sim.mesh(Cuboid::from_size(SIZE));
    let first = sim.weigh((ShapeFromMesh, mesh.clone()));
    // A second integration would find this.
    *sim.world_mut().resource_mut::<Assets<Mesh>>().get_mut_untracked(&mesh).unwrap() =
        Sphere::new(9.0).into();
    assert_eq!(sim.weigh((ShapeFromMesh, mesh)), first);
}

#[test]
fn a_mesh_that_cannot_be_read_is_a_fault_that_says_why() {
    let mut render_only = soup(&box_faces());
    render_only.asset_usage = RenderAssetUsages::RENDER_WORLD;
    for (bad, flaw) in [
        (render_only, Flaw::MeshNotInMainWorld),
        (soup(&box_faces()).with_inserted_indices(Indices::U32(vec![0, 1, 36])), Flaw::BadIndex),
        (mesh(PrimitiveTopology::TriangleList, vec![Vec3::X, Vec3::Y, Vec3::NAN]), Flaw::BadVertex),
    ] {
        let mut sim = Sim::with_meshes();
        let mesh = sim.mesh(bad);
        let body = sim.spawn((RigidBody, ShapeFromMesh, mesh.clone()));
        sim.ticks(1);
        assert_eq!(sim.fault(body), Some(Fault::Part(body, flaw)));
        sim.world_mut().resource_mut::<Assets<Mesh>>().insert(&mesh, soup(&box_faces())).unwrap();
        sim.ticks(2);
        assert_eq!((sim.fault(body), sim.mass(body).mass()), (None, 6.0));
    }
}
