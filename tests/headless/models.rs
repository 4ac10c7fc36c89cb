//! Meshes as modellers and scanners make them: concave, skinned, wound any way, or with holes.

use std::time::{Duration, Instant};

use bevy::{camera::visibility::DynamicSkinnedMeshBounds, mesh::skinning::SkinnedMesh, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{integrals::*, random::Random, scenery::*, *};

fn tick_until(sim: &mut Sim, is_done: impl Fn(&Sim) -> bool) {
    let give_up = Instant::now() + Duration::from_secs(300);
    while !is_done(sim) {
        assert!(Instant::now() < give_up, "it never arrived");
        sim.ticks(1);
    }
}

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
    let mut sim = crate::gltf::sim();
    sim.register_type::<(SkinnedMesh, DynamicSkinnedMeshBounds)>().insert_resource(Gravity::ZERO);
    let scene = WorldAssetRoot(sim.world().resource::<AssetServer>().load("figure.gltf#Scene0"));
    let body = sim.spawn((RigidBody, ShapeFromMesh, scene));
    tick_until(&mut sim, |sim| sim.mass(body).mass() > 0.0);
    let (skin, mesh) = sim.world_mut().query::<(Entity, &Mesh3d)>().single(sim.world()).unwrap();
    let drawn = faces(sim.world().resource::<Assets<Mesh>>().get(mesh).unwrap().clone());
    assert_same_mass(sim.mass(body), volume(&drawn), 1e-4);

    // Exporters put the mesh under the armature, whose scale the skinning does not apply to it twice.
    let armature = crate::scenes::named(&mut sim, "armature");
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
