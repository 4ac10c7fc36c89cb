//! Meshes as modellers and scanners make them: concave, skinned, wound any way, or with holes.

use bevy::{
    camera::visibility::DynamicSkinnedMeshBounds,
    mesh::{
        morph::{MeshMorphWeights, MorphAttributes, MorphWeights},
        skinning::SkinnedMesh,
    },
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::support::{integrals::*, logs::warnings_about, random::Random, scenery::*, *};

/// 8 cm wide and 10 cm tall, with its wall and its base 8 mm thick.
fn mug() -> Mesh {
    let outline =
        [(0.0, 0.0), (0.04, 0.0), (0.04, 0.1), (0.032, 0.1), (0.032, 0.008), (0.0, 0.008)];
    let corner = |(radius, y): (f64, f64), side: u8| {
        let (sin, cos) = (f64::from(side % 16) * core::f64::consts::TAU / 16.0).sin_cos();
        bevy::math::dvec3(radius * sin, y, radius * cos)
    };
    let quads = outline.windows(2).flat_map(|edge| {
        (0..16).map(move |side| {
            [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(end, next)| corner(edge[end], side + next))
        })
    });
    mesh_of(&Vec::from_iter(quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])))
}

#[test]
fn a_mug_holds_a_ball_and_its_saved_hulls_spare_the_wait() {
    let mut saved = None::<String>;
    for _ in 0..2 {
        let mut sim = Sim::with_meshes();
        sim.spawn(fixture(InfinitePlane3d::default(), default()));
        let mesh = sim.mesh(mug());
        let mug =
            sim.spawn((RigidBody, Collider, ConvexDecomposition::default(), TotalMass(0.3), mesh));
        sim.insert(mug, Transform::from_xyz(0.0, 0.01, 0.0));
        if let Some(text) = &saved {
            sim.insert(mug, ron::from_str::<ConvexHulls>(text).unwrap());
            sim.ticks(1);
            assert!(sim.position(mug).y < 0.01, "it waited");
        }
        tick_until(&mut sim, |sim| sim.has::<ConvexHulls>(mug));
        saved = ron::to_string(&sim.get::<ConvexHulls>(mug)).ok();

        let ball = sim.spawn((RigidBody, Collider, Shape::from(Sphere::new(0.02)), Mass(0.03)));
        sim.insert(ball, Transform::from_xyz(0.0, 0.15, 0.0));
        sim.seconds(1.0);
        sim.insert(mug, LinearVelocity(Vec3::X * 0.7));
        sim.seconds(1.0);
        let inside = sim.position(ball) - sim.position(mug);
        assert!(
            sim.position(mug).x > 0.02
                && sim.position(mug).y.abs() < 1e-3
                && sim.fault(mug).is_none()
        );
        assert!(
            inside.xz().length() < 0.013 && (0.027..0.04).contains(&inside.y),
            "the ball is at {inside}"
        );
    }
}

#[test]
fn a_skinned_figure_weighs_what_is_drawn_and_not_what_its_nodes_say() {
    let mut sim = crate::mass::gltf::sim();
    sim.register_type::<(SkinnedMesh, DynamicSkinnedMeshBounds)>().insert_resource(Gravity::ZERO);
    let scene = WorldAssetRoot(sim.world().resource::<AssetServer>().load("figure.gltf#Scene0"));
    let body = sim.spawn((RigidBody, ShapeFromMesh, scene));
    tick_until(&mut sim, |sim| sim.mass(body).mass() > 0.0);
    let (skin, mesh) = sim.world_mut().query::<(Entity, &Mesh3d)>().single(sim.world()).unwrap();
    let drawn = faces(sim.world().resource::<Assets<Mesh>>().get(mesh).unwrap().clone());
    assert_same_mass(sim.mass(body), volume(&drawn), 1e-4);

    // Exporters put the mesh under the armature, whose scale the skinning does not apply to it twice.
    let armature = crate::sync::scenes::named(&mut sim, "armature");
    sim.insert(skin, ChildOf(armature));
    sim.ticks(1);
    assert_same_mass(sim.mass(body), volume(&drawn), 1e-4);

    sim.edit::<Transform>(armature).scale *= 2.0;
    sim.ticks(1);
    assert_same_mass(
        sim.mass(body),
        volume(&moved(&drawn, Transform::from_scale(Vec3::splat(2.0)))),
        1e-4,
    );
}

fn two_solids(random: &mut Random) -> Vec<Face> {
    let [ring, ball] =
        [Mesh::from(Torus::new(0.4, 1.0)), Sphere::new(0.7).mesh().ico(2).unwrap()].map(faces);
    let mut place = |x| Transform::from_xyz(x, 1.0, 0.0).with_rotation(random.rotation());
    [moved(&ring, place(-3.0)), moved(&ball, place(2.0))].concat()
}

#[test]
fn a_closed_mesh_is_a_solid_however_its_triangles_are_wound() {
    let mut sim = Sim::with_meshes();
    for seed in 0..12 {
        let mut random = Random::new(seed);
        let (true_faces, share) = (two_solids(&mut random), random.magnitude(0.005, 0.9));
        let mixed = true_faces
            .iter()
            .map(|&[a, b, c]| if random.f32() < share { [a, c, b] } else { [a, b, c] });
        let mesh = sim.mesh(mesh_of(&Vec::from_iter(mixed)));
        assert_same_mass(sim.weigh((ShapeFromMesh, mesh)), volume(&true_faces), 1e-4);
    }
}

#[test]
fn a_scan_with_holes_is_a_solid_once_they_are_filled() {
    let mut sim = Sim::with_meshes();
    for seed in 0..12 {
        let mut random = Random::new(seed);
        let whole = two_solids(&mut random);
        let holes = [(); 5].map(|()| whole[random.usize(..whole.len())][0]);
        let holed = whole.iter().filter(|face| face.iter().all(|corner| !holes.contains(corner)));
        let mesh = sim.mesh(mesh_of(&Vec::from_iter(holed.copied())));
        assert_same_mass(sim.weigh((FillHoles, mesh)), volume(&whole), 0.01);
    }
    // A flat hole is capped exactly.
    let whole = box_faces(vec3(1.0, 2.0, 3.0), vec3(1.1, 2.2, 3.3));
    let open = whole.iter().filter(|face| face.iter().any(|corner| corner.y > 2.1));
    let mesh = sim.mesh(mesh_of(&Vec::from_iter(open.copied())));
    assert_same_mass(sim.weigh((FillHoles, mesh)), volume(&whole), 1e-4);
}

/// A closed box whose top is cut in two, so that its edges do not pair up.
fn box_with_t_junctions(from: Vec3, to: Vec3) -> Vec<Face> {
    let mut faces = box_faces(from, to);
    let [a, b, c] = faces.swap_remove(0);
    faces.extend([[a, a.midpoint(b), c], [a.midpoint(b), b, c]]);
    faces
}

#[test]
fn closed_pieces_are_solids_though_a_decal_is_beside_them() {
    for seed in 0..24 {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(seed));
        let seat = box_with_t_junctions(vec3(-0.25, 0.4, -0.25), vec3(0.25, 0.45, 0.25));
        let back = box_faces(vec3(-0.25, 0.46, 0.2), vec3(0.25, 0.9, 0.25));
        let decal = faces(Rectangle::from_length(random.between(0.05, 0.25)));
        let decal = moved(&decal, Transform::from_xyz(0.0, 0.7, 0.199));
        let primitives = match seed % 3 {
            0 => vec![[&seat[..], &back, &decal].concat()],
            1 => vec![seat.clone(), back.clone(), decal],
            _ => vec![[&seat[..5], &back].concat(), [&seat[5..], &decal].concat()],
        };
        let meshes = Vec::from_iter(primitives.iter().map(|it| sim.mesh(mesh_of(it))));
        let scale = Transform::from_scale(Vec3::splat(random.magnitude(0.01, 100.0)));
        let name = Name::new("chair with a decal");
        let chair = sim.weigh((ShapeFromMesh, scale, name, Children::spawn(meshes)));
        assert_same_mass(chair, volume(&moved(&[seat, back].concat(), scale)), 5e-3);
    }
    assert!(warnings_about("chair with a decal").is_empty());
}

#[test]
fn a_large_open_piece_beside_a_small_solid_is_a_sheet_and_warns() {
    let mut sim = Sim::with_meshes();
    let (sail, bolt) = (faces(Rectangle::new(4.0, 4.0)), box_faces(Vec3::Z, Vec3::Z + 0.1));
    let mesh = sim.mesh(mesh_of(&[&sail[..], &bolt].concat()));
    let boat = sim.weigh((ShapeFromMesh, mesh, Name::new("sail with a bolt")));
    // It is a thousandth of 4 m thick.
    assert_same_mass(boat, area(&sail).with_mass(16.0 * 0.004) + volume(&bolt), 1e-4);
    assert_eq!(warnings_about("sail with a bolt").len(), 1);
}

#[test]
fn a_part_that_is_scaled_to_nothing_is_absent_until_it_grows_again() {
    for is_mesh in [false, true] {
        let mut sim = Sim::with_meshes();
        sim.spawn(fixture(InfinitePlane3d::default(), default()));
        let (cube, place) = (sim.mesh(Cuboid::default()), Transform::from_xyz(0.0, 1.5, 0.0));
        let body = sim.spawn((RigidBody, Collider, ShapeFromMesh, cube.clone(), place));
        let leg = sim.spawn((Mass(3.0), Transform::from_xyz(0.0, -1.0, 0.0), ChildOf(body)));
        if is_mesh {
            sim.insert(leg, cube)
        } else {
            sim.insert(leg, Shape::default())
        }
        sim.ticks(5);
        for scale in (0..40).map(|step| 0.3_f32.powi(step)).chain([0.0]) {
            sim.edit::<Transform>(leg).scale = Vec3::splat(scale);
            sim.ticks(1);
            assert_eq!(sim.fault(body), None, "at a scale of {scale}");
        }
        sim.seconds(1.0);
        assert_same_mass(sim.mass(body), solid_box(1.0, Vec3::ONE), 1e-6);
        assert_close(sim.position(body).y, 0.5, 0.01);
        // An animation may flatten it too.
        for scale in [vec3(1.0, 0.0, 1.0), Vec3::Y, Vec3::ONE] {
            sim.insert(leg, Transform::from_xyz(0.0, 1.0, 0.0).with_scale(scale));
            sim.ticks(1);
            assert_eq!(sim.fault(body), None, "at a scale of {scale}");
        }
        assert_close(sim.mass(body).mass(), 4.0, 1e-6);
    }
}

#[test]
fn a_morphed_mesh_weighs_and_collides_as_it_is_drawn() {
    let mut sim = Sim::with_meshes();
    sim.spawn(fixture(InfinitePlane3d::default(), default()));
    let cube = faces(Cuboid::default());
    let stretch = |axis: Vec3| {
        let shifts = cube.iter().flatten().map(move |corner| corner.as_vec3() * axis);
        shifts.map(|shift| MorphAttributes::new(shift, Vec3::ZERO, Vec3::ZERO))
    };
    let mesh =
        mesh_of(&cube).with_morph_targets(stretch(Vec3::X).chain(stretch(Vec3::Y)).collect());
    let mesh = sim.mesh(mesh);
    let [plain, own, shared] = [0.0, 5.0, 10.0]
        .map(|x| sim.spawn((RigidBody, Collider, ShapeFromMesh, Transform::from_xyz(x, 1.0, 0.0))));
    sim.insert(plain, mesh.clone());
    sim.insert(own, (mesh.clone(), MeshMorphWeights::Value { weights: vec![1.0, -0.5] }));
    sim.insert(shared, MorphWeights::new(vec![0.0, 0.5], None).unwrap());
    sim.spawn((mesh, MeshMorphWeights::Reference(shared), ChildOf(shared)));
    sim.seconds(1.0);
    for (body, size) in
        [(plain, Vec3::ONE), (own, vec3(2.0, 0.5, 1.0)), (shared, vec3(1.0, 1.5, 1.0))]
    {
        assert_same_mass(sim.mass(body), solid_box(size.element_product(), size), 1e-6);
        assert_close(sim.position(body).y, size.y / 2.0, 0.01);
    }
    sim.edit::<MorphWeights>(shared).weights_mut()[0] = 1.0;
    sim.ticks(1);
    assert_close(sim.mass(shared).mass(), 3.0, 1e-6);
}
