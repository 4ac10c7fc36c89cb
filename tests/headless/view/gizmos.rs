//! The lines that are handed to the renderer.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{scenery::*, *};

/// How many ends of lines are on the left of the origin, and how many on the right.
fn line_ends_on_each_side(sim: &Sim) -> [usize; 2] {
    let assets = sim.world().resource::<Assets<GizmoAsset>>();
    let ends = || assets.iter().flat_map(|(_, lines)| &lines.buffer().list_positions);
    [-1.0, 1.0].map(|side| ends().filter(|end| end.x * side > 0.0).count())
}

#[test]
fn one_body_can_be_left_out_of_the_outlines() {
    let assets = |app: &mut App| _ = app.init_resource::<Assets<GizmoAsset>>();
    let mut sim = Sim::with((assets, TumblePlugin::default(), TumbleGizmosPlugin));
    let mut store = sim.world_mut().resource_mut::<GizmoConfigStore>();
    let (_, shown) = store.config_mut::<TumbleGizmos>();
    *shown = TumbleGizmos::HIDDEN;
    shown.collider = Some(Color::WHITE);
    let [left, right] = [-3.0, 3.0]
        .map(|x| sim.spawn(fixture(Cuboid::default(), Transform::from_xyz(x, 0.0, 0.0))));
    sim.insert(right, BodyGizmos::default());
    sim.ticks(1);
    // A box has twelve edges.
    assert_eq!(line_ends_on_each_side(&sim), [24, 24]);

    sim.insert(left, BodyGizmos::default().without_outline());
    sim.ticks(1);
    assert_eq!(line_ends_on_each_side(&sim), [0, 24]);
}

#[test]
fn a_pool_is_outlined_by_its_edges() {
    let assets = |app: &mut App| _ = app.init_resource::<Assets<GizmoAsset>>();
    let mut sim = Sim::with((assets, TumblePlugin::default(), TumbleGizmosPlugin));
    sim.spawn((Fluid::WATER, Shape::from(Cuboid::default()), Transform::from_xyz(3.0, 0.0, 0.0)));
    sim.ticks(1);
    assert_eq!(line_ends_on_each_side(&sim), [0, 24]);
}
