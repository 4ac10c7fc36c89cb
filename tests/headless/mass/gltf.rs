//! Mass from scenes that Bevy's own loader reads.

use std::time::{Duration, Instant};

use bevy::{
    camera::primitives::Aabb,
    gltf::{GltfMaterialName, GltfMeshName, GltfPlugin, GltfSceneName},
    mesh::MeshPlugin,
    prelude::*,
    world_serialization::WorldSerializationPlugin,
};
use bevy_tumble::prelude::*;

use crate::{
    support::{integrals::*, logs::warnings_about, *},
    sync::scenes::{load_into, named, save},
};

pub fn sim() -> Sim {
    let mut sim = Sim::with((
        AssetPlugin::default(),
        MeshPlugin,
        WorldSerializationPlugin,
        GltfPlugin::default(),
        TumblePlugin::default(),
    ));
    // What the loader spawns, for a Bevy that has no automatic registration.
    sim.register_type::<(GlobalTransform, TransformTreeChanged, Name, Mesh3d, Aabb)>()
        .register_type::<(Visibility, InheritedVisibility, ViewVisibility)>()
        .register_type::<(GltfSceneName, GltfMeshName, GltfMaterialName)>();
    sim
}

/// Ticks until the body is weighed or has a fault, and checks that it stands still until then.
fn await_loading(sim: &mut Sim, body: Entity) {
    let give_up = Instant::now() + Duration::from_secs(120);
    while sim.mass(body).mass() == 0.0 && sim.fault(body).is_none() {
        assert_eq!(sim.get::<Transform>(body), Transform::IDENTITY);
        assert!(Instant::now() < give_up, "the asset never arrived");
        sim.ticks(1);
    }
}

#[test]
fn the_sword_weighs_what_its_triangles_enclose() {
    let mut sim = sim();
    let scene = WorldAssetRoot(sim.world().resource::<AssetServer>().load("sword.gltf#Scene0"));
    let body = sim.spawn((RigidBody, ShapeFromMesh, scene, AngularVelocity(Vec3::X)));
    await_loading(&mut sim, body);
    assert_eq!(sim.fault(body), None);
    assert!(sim.spin(body).x > 0.99 && warnings_about("sword.gltf").is_empty());

    let (mut all, root) = (Vec::new(), sim.get::<GlobalTransform>(body));
    let mut parts = sim.world_mut().query::<(&Mesh3d, &GlobalTransform)>();
    for (mesh, place) in parts.iter(sim.world()) {
        let mesh = sim.world().resource::<Assets<Mesh>>().get(mesh).unwrap().clone();
        let place = place.reparented_to(&root);
        let mirrored = place.scale.element_product() < 0.0;
        all.extend(
            moved(&faces(mesh), place)
                .into_iter()
                .map(|[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] }),
        );
    }
    assert_same_mass(sim.mass(body), volume(&all), 1e-4);
}

#[test]
fn a_scene_or_a_mesh_that_fails_to_load_is_a_fault() {
    let mut sim = sim();
    let assets = sim.world().resource::<AssetServer>().clone();
    let scene =
        sim.spawn((RigidBody, ShapeFromMesh, WorldAssetRoot(assets.load("missing.gltf#Scene0"))));
    let mesh =
        sim.spawn((RigidBody, ShapeFromMesh, Mesh3d(assets.load("absent.gltf#Mesh0/Primitive0"))));
    for body in [scene, mesh] {
        await_loading(&mut sim, body);
        assert_eq!(sim.fault(body), Some(Fault::Part(body, Flaw::FailedToLoad)));
    }
}

#[test]
fn a_body_that_is_saved_with_its_scene_keeps_its_mass_and_its_spin() {
    let mut sim = sim();
    let scene = WorldAssetRoot(sim.world().resource::<AssetServer>().load("sword.gltf#Scene0"));
    let (name, spin) = (Name::new("sword body"), AngularVelocity(vec3(1.0, 2.0, 0.5)));
    let mut body = sim.spawn((RigidBody, ShapeFromMesh, Collider, scene, name, spin));
    sim.spawn((Shape::from(Sphere::new(0.05)), Transform::IDENTITY, ChildOf(body)));
    await_loading(&mut sim, body);
    // Each save has one more copy.
    for _ in 0..3 {
        let (text, mut loaded) = (save(&mut sim), self::sim());
        load_into(&mut loaded, &text);
        let copy = named(&mut loaded, "sword body");
        loaded.ticks(1);
        tick_until(&mut loaded, |sim| !sim.has::<WaitingForAssets>(copy));
        loaded.ticks(20);
        sim.ticks(21);
        assert_same_mass(loaded.mass(copy), sim.mass(body), 1e-6);
        assert_near(loaded.spin(copy), sim.spin(body), 1e-5);
        (sim, body) = (loaded, copy);
    }
}

#[test]
fn the_spawned_scene_counts_if_the_saved_one_has_no_meshes() {
    let mut sim = sim();
    let scene = WorldAssetRoot(sim.world().resource::<AssetServer>().load("sword.gltf#Scene0"));
    let whole = sim.spawn((RigidBody, ShapeFromMesh, scene.clone()));
    await_loading(&mut sim, whole);
    let bare =
        (sim.get::<Name>(sim.world().get::<Children>(whole).unwrap()[0]), Transform::IDENTITY);
    let body = sim.spawn((RigidBody, ShapeFromMesh, scene, children![bare]));
    await_loading(&mut sim, body);
    assert_eq!(sim.mass(body), sim.mass(whole));
}
