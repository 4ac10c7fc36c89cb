//! The time of each stage.

use bevy::{
    diagnostic::{DiagnosticsPlugin, DiagnosticsStore},
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::support::*;

#[test]
fn each_stage_that_the_docs_list_gets_one_measurement_a_tick() {
    let mut sim = Sim::with((TumblePlugin::default(), DiagnosticsPlugin));
    sim.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    sim.spawn((block(1.0, Vec3::ONE), Collider, Transform::from_xyz(0.0, 0.5, 0.0)));
    sim.ticks(5);
    let store = sim.world().resource::<DiagnosticsStore>();
    let docs = include_str!("../../../docs/architecture.md");
    let listed: Vec<_> = docs.split('`').filter(|word| word.starts_with("bevy_tumble/")).collect();
    assert_eq!((listed.len(), store.iter().count()), (10, 10));
    for diagnostic in store.iter() {
        assert!(listed.contains(&diagnostic.path().as_str()), "{}", diagnostic.path());
        assert_eq!(diagnostic.history_len(), 5);
        assert!(diagnostic.values().sum::<f64>() > 0.0, "{} was never timed", diagnostic.path());
    }
}
