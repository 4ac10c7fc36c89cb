//! Meshes that a game edits as it runs.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

#[derive(Resource, Default)]
struct Masses(Vec<f32>);

#[test]
fn an_edit_in_the_fixed_schedule_counts_in_that_tick_at_any_frame_rate() {
    for hertz in [10.0, 64.0, 240.0] {
        let mut sim = Sim::with_meshes();
        let mesh = sim.mesh(Cuboid::from_length(1.0));
        sim.spawn((RigidBody, ShapeFromMesh, mesh.clone()));
        let grow = move |mut meshes: ResMut<Assets<Mesh>>, masses: Res<Masses>| {
            let length = 1.0 + masses.0.len() as f32;
            meshes.insert(&mesh.0, Cuboid::new(length, 1.0, 1.0).into()).unwrap();
        };
        let record =
            |mass: Single<&ComputedMass>, mut masses: ResMut<Masses>| masses.0.push(mass.mass());
        sim.init_resource::<Masses>()
            .add_systems(FixedUpdate, (grow.before(TumbleSystems), record.after(TumbleSystems)));
        sim.set_frame_rate(hertz);
        sim.ticks(hertz as usize / 2);
        let masses = &sim.world().resource::<Masses>().0;
        assert!(masses.len() > 30);
        for (tick, &mass) in masses.iter().enumerate() {
            assert_close(mass, 1.0 + tick as f32, 1e-6);
        }
    }
}
