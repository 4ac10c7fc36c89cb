//! Bodies in the cells of a `big_space` grid.

use bevy::prelude::*;
use bevy_tumble::prelude::*;
use big_space::{
    plugin::BigSpaceMinimalPlugins,
    prelude::{BigSpaceRootBundle, CellCoord, FloatingOrigin, Grid},
};

use crate::support::{space::*, *};

const EDGE: f32 = 20.0;
const FAR: CellCoord = CellCoord { x: 50_000_000, y: -3, z: 7 };

/// Returns the grid too.
fn big_space(plugin: TumblePlugin) -> (Sim, Entity) {
    let mut sim = Sim::with_only((BigSpaceMinimalPlugins, plugin));
    let grid = sim.spawn(BigSpaceRootBundle::default());
    sim.insert(grid, Grid::new(EDGE, 0.1));
    sim.spawn((FloatingOrigin, FAR, ChildOf(grid)));
    (sim, grid)
}

/// As `big_space` has it, from the far cell.
fn shown(sim: &Sim, body: Entity) -> Vec3 {
    sim.get::<GlobalTransform>(body).translation()
}

fn floor(grid: Entity) -> impl Bundle {
    (
        Static,
        Collider,
        Shape::from(Cuboid::new(200.0, 1.0, 9.0)),
        Transform::from_xyz(0.0, -0.5, 0.0),
        FAR,
        ChildOf(grid),
    )
}

#[test]
fn a_box_slides_through_cells_and_hits_one_in_another_as_it_would_with_no_grid() {
    let spawn = |sim: &mut Sim, x: f32, speed: f32| {
        sim.spawn((
            block(1.0, Vec3::ONE),
            Collider,
            Transform::from_xyz(x, 0.5, 0.0),
            LinearVelocity(Vec3::X * speed),
        ))
    };
    let mut plain = Sim::new();
    plain.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let expected = [spawn(&mut plain, 0.0, 20.0), spawn(&mut plain, 30.5, 0.0)];
    plain.seconds(5.0);

    let (mut sim, grid) = big_space(default());
    sim.spawn(floor(grid));
    let boxes = [spawn(&mut sim, 0.0, 20.0), spawn(&mut sim, -9.5, 0.0)];
    sim.insert(boxes[0], (FAR, ChildOf(grid)));
    sim.insert(boxes[1], (FAR + IVec3::X * 2, ChildOf(grid)));
    sim.seconds(5.0);
    for (body, expected) in boxes.into_iter().zip(expected) {
        assert!(shown(&sim, body).distance(plain.position(expected)) < 0.01);
        assert!(sim.has::<Sleeping>(body) && sim.get::<CellCoord>(body) != FAR);
    }
    let filter = SpatialFilter::default().with_origin(FAR.as_dvec3(&sim.get(grid)));
    let hit =
        sim.space(|it| it.cast_ray(Ray3d::new(Vec3::Y * 0.5, Dir3::X), 99.0, &filter)).unwrap();
    assert_close(hit.distance, shown(&sim, boxes[0]).x - 0.5, 1e-4);
}

#[test]
fn a_sleeper_that_is_given_in_another_cell_sleeps_on_and_one_that_is_sent_there_wakes() {
    let (mut sim, grid) = big_space(default());
    let ground = sim.spawn(floor(grid));
    let body = sim.spawn((
        block(1.0, Vec3::ONE),
        Collider,
        Transform::from_xyz(10.0, 0.5, 0.0),
        FAR,
        ChildOf(grid),
    ));
    sim.seconds(1.0);
    sim.edit::<CellCoord>(body).x += 1;
    sim.edit::<Transform>(body).translation.x -= EDGE;
    for _ in 0..4 {
        sim.ticks(1);
        assert!(sim.has::<Sleeping>(body));
    }
    sim.edit::<CellCoord>(ground).y -= 1;
    sim.seconds(4.0);
    assert_near(shown(&sim, body), vec3(10.0, 0.5 - EDGE, 0.0), 1e-3);
}

#[test]
fn a_chain_flies_through_cells_with_the_same_bits_at_any_frame_rate_and_after_a_snapshot() {
    let run = |frame_rate: f64, plugin: TumblePlugin| {
        let (mut sim, grid) = big_space(plugin);
        let links = [0.0, 1.0, 2.0].map(|y| {
            let motion = (Transform::from_xyz(0.0, y, 0.0), LinearVelocity(vec3(700.0, 0.0, y)));
            sim.spawn((
                block(1.0, Vec3::splat(0.5)),
                motion,
                WorldPosition::default(),
                FAR,
                ChildOf(grid),
            ))
        });
        links.windows(2).for_each(|it| _ = sim.spawn(DistanceJoint::new(it[0], it[1])));
        let snapshot = Snapshot::take(sim.world());
        sim.set_frame_rate(frame_rate);
        sim.ticks(frame_rate as usize);
        let places = links.map(|it| place(&sim, it));
        assert!((places[0].distance(places[1]) - 1.0).abs() < 1e-4);
        snapshot.restore(sim.world_mut());
        assert_eq!(sim.get::<CellCoord>(links[0]), FAR);
        places
    };
    let expected = run(64.0, default());
    assert!((expected[1].x - 1e9 - 700.0).abs() < 1e-3);
    assert_eq!(run(16.0, default()), expected);
    assert_eq!(run(160.0, TumblePlugin::default().with_interpolation()), expected);
}

#[test]
fn what_is_shown_moves_evenly_from_cell_to_cell() {
    let (mut sim, grid) = big_space(TumblePlugin::default().with_interpolation());
    let body = sim.spawn((
        block(1.0, Vec3::ONE),
        GravityScale(0.0),
        LinearVelocity(Vec3::X * 320.0),
        FAR,
        ChildOf(grid),
    ));
    sim.set_frame_rate(160.0);
    sim.ticks(10);
    for _ in 0..100 {
        let before = shown(&sim, body);
        sim.ticks(1);
        assert_near(shown(&sim, body) - before, Vec3::X * 2.0, 1e-3);
    }
}
