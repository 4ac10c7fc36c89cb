//! Many bodies under parents, which the SIMD lanes step.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

/// A body of any kind that the lanes take: slow or fast, bare or rigid, with forces or without.
fn spawn_body(sim: &mut Sim, seed: u64, place: Transform) -> Entity {
    let mut random = Random::new(seed);
    let speed = if seed.is_multiple_of(7) { 90.0 } else { 3.0 };
    let body = sim.spawn((place, AngularVelocity(random.direction() * speed)));
    if seed % 4 < 2 {
        sim.insert(body, the_box());
    } else {
        sim.insert(body, (lopsided(), LinearVelocity(random.vector(3.0))));
    }
    if seed % 2 == 1 {
        sim.insert(
            body,
            (Torque(random.vector(1.0)), LocalTorque(random.vector(1.0)), AngularDamping(0.2)),
        );
        sim.insert(body, (Force(random.vector(3.0)), LocalForce(random.vector(3.0))));
    }
    body
}

fn random_pose(random: &mut Random) -> Transform {
    Transform::from_translation(random.vector(3.0)).with_rotation(random.rotation())
}

#[test]
fn children_of_any_parents_move_as_roots_at_the_same_world_poses() {
    let (mut sim, mut random) = (Sim::new(), Random::new(31));
    let parents =
        [0.5, 1.0, 3.0].map(|scale| random_pose(&mut random).with_scale(Vec3::splat(scale)));
    let parents = parents.map(|pose| (pose, sim.spawn(pose)));
    let twins: Vec<_> = (0..400)
        .map(|seed| {
            // Long runs of siblings, and then a different parent in every lane.
            let (above, parent) = parents[if seed < 200 { 0 } else { random.usize(..3) }];
            let local = random_pose(&mut random);
            let child = spawn_body(&mut sim, seed, local);
            sim.insert(child, ChildOf(parent));
            (above, child, spawn_body(&mut sim, seed, above * local))
        })
        .collect();
    sim.ticks(32);
    for (above, child, root) in twins {
        let world = above * sim.get::<Transform>(child);
        assert!(angle_between(world.rotation, sim.rotation(root).as_dquat()) < 3e-4);
        assert!(world.translation.distance(sim.position(root)) < 1e-3);
        assert_near(sim.momentum(child), sim.momentum(root), 1e-4);
        assert_near(sim.spin(child), sim.spin(root), 5e-4);
    }
}

/// A write of L sends no body off the lanes, but a write of ω with it does.
#[test]
fn a_child_of_a_tumbling_parent_gets_the_same_bits_in_a_lane_as_alone() {
    let [in_lanes, alone] = [false, true].map(|is_rewritten| {
        let (mut sim, mut random) = (Sim::new(), Random::new(32));
        let root = sim.spawn((lopsided(), AngularVelocity(vec3(1.0, 2.0, 3.0))));
        let middle = sim.spawn((the_box(), AngularVelocity(Vec3::Z), ChildOf(root)));
        let children: Vec<_> = (0..300)
            .map(|seed| {
                let child = spawn_body(&mut sim, seed, random_pose(&mut random));
                sim.insert(child, ChildOf(if random.bool() { root } else { middle }));
                child
            })
            .collect();
        for _ in 0..16 {
            sim.ticks(1);
            for &child in children.iter().filter(|_| is_rewritten) {
                sim.insert(
                    child,
                    (sim.get::<AngularMomentum>(child), sim.get::<AngularVelocity>(child)),
                );
            }
        }
        for &child in &children {
            // Its outputs fit the pose that its parents have carried it to.
            let (world, inertia) =
                (sim.get::<GlobalTransform>(child), sim.get::<InverseInertiaLocal>(child));
            assert_near(
                sim.spin(child),
                inertia.angular_velocity(world.rotation(), sim.momentum(child)),
                2e-5,
            );
        }
        Vec::from_iter(children.iter().map(|&child| sim.bits(child)))
    });
    assert!(in_lanes == alone);
}
