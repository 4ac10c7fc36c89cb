//! Entities that a game clones, or gives new ids.

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

fn cube_at(at: Vec3) -> (Shape, Mass, Transform) {
    (Shape::default(), Mass(1.0), Transform::from_translation(at))
}

#[test]
fn a_cloned_part_joins_its_body_as_a_new_one_does() {
    for seed in 0..10 {
        let mut random = Random::new(seed);
        let [first, second] =
            [(); 2].map(|()| Vec3::from([(); 3].map(|()| random.between(-4.0, 4.0))));
        let [cloned, spawned] = [true, false].map(|clones| {
            let mut sim = Sim::in_space();
            let body = sim.spawn((block(1.0, Vec3::ONE), AngularVelocity(Vec3::Y * seed as f32)));
            let part = sim.spawn((cube_at(first), ChildOf(body)));
            sim.ticks(3);
            if clones {
                let clone = sim.world_mut().entity_mut(part).clone_and_spawn();
                sim.edit::<Transform>(clone).translation = second;
            } else {
                sim.spawn((cube_at(second), ChildOf(body)));
            }
            sim.ticks(3);
            assert_near(sim.get::<ComputedMass>(body).center(), (first + second) / 3.0, 1e-5);
            sim.bits(body)
        });
        assert_eq!(cloned, spawned, "seed {seed}");
    }
}

#[test]
fn a_clone_of_a_whole_body_moves_as_it_does() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((
        block(1.0, Vec3::ONE),
        AngularVelocity(Vec3::ONE),
        children![cube_at(Vec3::X * 2.0)],
    ));
    sim.ticks(3);
    let clone = sim.world_mut().entity_mut(body).clone_and_spawn_with_opt_out(|cloner| {
        cloner.linked_cloning(true);
    });
    sim.seconds(1.0);
    assert_near(sim.position(clone), sim.position(body), 1e-5);
    assert_near(sim.spin(clone), sim.spin(body), 1e-5);
}

/// Netcode crates ask for this trait, and not for the method of `Component`.
#[test]
fn every_component_that_holds_an_entity_can_map_it() {
    fn assert_maps<T: MapEntities + core::fmt::Debug>(mut value: T, old: Entity) {
        let names =
            |value: &T, entity: Entity| format!("{value:?}").contains(&format!("{entity:?}"));
        let new = Entity::from_raw_u32(777_777).unwrap();
        assert!(names(&value, old), "{value:?}");
        MapEntities::map_entities(&mut value, &mut (old, new));
        assert!(names(&value, new) && !names(&value, old), "{value:?}");
    }

    let mut sim = Sim::new();
    let ground = sim.spawn(scenery::wall(vec3(-9.0, -1.0, -9.0), vec3(9.0, 0.0, 9.0)));
    let walker = sim.spawn((CharacterController::default(), cube_at(Vec3::Y * 0.5)));
    let door = sim.spawn((
        block(1.0, Vec3::ONE),
        Hinge::new(Dir3::Y),
        Transform::from_xyz(5.0, 3.0, 0.0),
        ChildOf(ground),
    ));
    let body = sim.spawn(block(1.0, Vec3::ONE));
    let part = sim.spawn((cube_at(Vec3::X), ChildOf(body)));
    let joint = sim.spawn(FixedJoint::new(ground, body));
    sim.ticks(8);

    assert_maps(sim.get::<Grounded>(walker), ground);
    assert_maps(sim.get::<MountAnchor>(door), ground);
    assert_maps(sim.get::<PartOf>(part), body);
    assert_maps(sim.get::<JointState>(joint), body);
    assert_maps(Fault::NotABody(body), body);
    assert_maps(Steering::track(Dir3::X, body, 1.0), body);
    assert_maps(FixedJoint::new(ground, body), body);
    assert_maps(SphericalJoint::new(ground, body), body);
    assert_maps(DistanceJoint::new(ground, body), body);
    assert_maps(RevoluteJoint::new(ground, body, Dir3::X), body);
    assert_maps(PrismaticJoint::new(ground, body, Dir3::X), body);
    assert_maps(GearJoint::new(ground, body, 2.0), body);
}
