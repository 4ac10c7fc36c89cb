//! Bodies that wait for a level's meshes.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{scenery::*, solids::*, *};

/// A level whose mesh has yet to arrive.
fn loading_level(sim: &mut Sim) -> (Entity, Handle<Mesh>) {
    let handle = sim.world().resource::<Assets<Mesh>>().reserve_handle();
    let part = children![Mesh3d(handle.clone())];
    (sim.spawn((Static, Collider, ShapeFromMesh, part)), handle)
}

fn deliver(sim: &mut Sim, handle: &Handle<Mesh>) {
    let floor = mesh_of(&box_faces(vec3(-9.0, -1.0, -9.0), vec3(9.0, 0.0, 9.0)));
    sim.world_mut().resource_mut::<Assets<Mesh>>().insert(handle, floor).unwrap();
}

#[test]
fn a_crate_waits_for_the_level_that_it_was_spawned_with() {
    for (has_other_ground, ticks_later) in [(false, 0), (true, 0), (false, 5)] {
        let mut sim = Sim::with_meshes();
        if has_other_ground {
            sim.spawn(wall(vec3(20.0, -1.0, 0.0), vec3(21.0, 0.0, 1.0)));
            sim.ticks(3);
        }
        let (level, mesh) = loading_level(&mut sim);
        sim.ticks(ticks_later);
        let body = sim.spawn((cube(1.0, Vec3::Y), LinearVelocity(Vec3::X)));
        sim.ticks(30);
        assert!(sim.has::<WaitingForAssets>(level) && sim.has::<WaitingForAssets>(body));
        assert_eq!((sim.position(body), sim.fault(body)), (Vec3::Y, None));

        deliver(&mut sim, &mesh);
        sim.ticks(1);
        assert!(!sim.has::<WaitingForAssets>(level) && !sim.has::<WaitingForAssets>(body));
        assert_near(sim.velocity(body), vec3(1.0, -G * DT, 0.0), 1e-6);
        sim.seconds(1.0);
        assert_close(sim.position(body).y, 0.5, 0.01);
    }
}

#[test]
fn a_level_that_streams_in_holds_up_no_older_or_later_body() {
    let mut sim = Sim::with_meshes();
    sim.spawn(slab());
    let older = sim.spawn(cube(1.0, Vec3::Y * 3.0));
    sim.ticks(1);
    loading_level(&mut sim);
    sim.ticks(1);
    let later = sim.spawn(cube(1.0, vec3(3.0, 3.0, 0.0)));
    sim.seconds(1.5);
    for body in [older, later] {
        assert_close(sim.position(body).y, 0.5, 0.01);
    }
}

#[test]
fn a_crate_stops_waiting_for_a_level_that_is_despawned() {
    let mut sim = Sim::with_meshes();
    let (level, _mesh) = loading_level(&mut sim);
    let body = sim.spawn(cube(1.0, Vec3::ZERO));
    sim.ticks(10);
    sim.world_mut().despawn(level);
    sim.seconds(1.0);
    assert_close(sim.position(body).y, -G / 2.0, 1e-5);
}
