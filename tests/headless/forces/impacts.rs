//! The impulse of a hit that a game finds for itself.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

#[test]
fn a_cube_that_lands_on_a_corner_tumbles() {
    let mut sim = Sim::in_space();
    let cube = sim.spawn((block(1.0, Vec3::ONE), LinearVelocity(Vec3::NEG_Y * 2.0)));
    let hit = |sim: &mut Sim| {
        let impact =
            Impact::new(sim.position(cube) + vec3(0.5, -0.5, 0.5), Dir3::Y).with_restitution(1.0);
        sim.forces(|forces| forces.apply_contact_impulse(cube, None, impact))
    };
    assert_eq!(hit(&mut sim), Err(ForcesError::NotReady(cube)));
    sim.ticks(1);
    assert_near(hit(&mut sim).unwrap(), Vec3::Y, 1e-6);
    assert_eq!(hit(&mut sim), Ok(Vec3::ZERO));
    sim.ticks(1);
    assert_near(sim.velocity(cube), Vec3::NEG_Y, 1e-6);
    assert_near(sim.spin(cube), vec3(-3.0, 0.0, 3.0), 1e-6);
}

#[test]
fn a_skidding_ball_grips_only_as_far_as_friction_allows() {
    for (friction, speed) in [(1.0, 5.0), (0.1, 6.7)] {
        let mut sim = Sim::in_space();
        let ball = sim.spawn((
            RigidBody,
            Shape::from(Sphere::new(0.5)),
            LinearVelocity(vec3(7.0, -2.0, 0.0)),
        ));
        sim.ticks(1);
        let impact = Impact::new(sim.position(ball) - Vec3::Y * 0.5, Dir3::Y)
            .with_restitution(0.5)
            .with_friction(friction);
        sim.forces(|forces| forces.apply_contact_impulse(ball, None, impact)).unwrap();
        sim.ticks(1);
        assert_near(sim.velocity(ball), vec3(speed, 1.0, 0.0), 1e-6);
    }
}

#[test]
fn a_hit_keeps_momentum_and_never_adds_energy() {
    let (mut sim, mut random, mut hits) = (Sim::in_space(), Random::new(5), 0);
    for round in 0..2000 {
        let pair = [(); 2].map(|()| {
            let shape = solid_box(random.magnitude(0.1, 10.0), random.vector(1.0).abs() + 0.05)
                .translated(random.vector(0.3));
            let place =
                Transform::from_translation(random.vector(1.0)).with_rotation(random.rotation());
            sim.spawn((
                RigidBody,
                Shape::from(shape),
                place,
                LinearVelocity(random.vector(3.0)),
                AngularVelocity(random.vector(5.0)),
            ))
        });
        sim.ticks(1);
        let elastic = round % 4 == 0;
        let impact = Impact::new(random.vector(1.0), Dir3::new(random.direction()).unwrap())
            .with_restitution(if round % 2 == 0 { 1.0 } else { random.f32() })
            .with_friction(if elastic { 0.0 } else { random.magnitude(0.05, 20.0) });
        let before = sim.totals(&pair);
        let impulse = sim
            .forces(|forces| forces.apply_contact_impulse(pair[0], Some(pair[1]), impact))
            .unwrap();
        sim.ticks(1);
        let after = sim.totals(&pair);

        let normal = impulse.dot(*impact.normal);
        assert!(
            (impulse - impact.normal * normal).length()
                <= normal * (impact.friction * 1.001 + 1e-5)
        );
        assert!(after.0.distance(before.0) < 1e-4 && after.1.distance(before.1) < 1e-4);
        assert!(
            after.2 <= before.2 * (1.0 + 1e-5) && (!elastic || after.2 >= before.2 * (1.0 - 1e-5))
        );
        hits += usize::from(impulse != Vec3::ZERO);
        pair.into_iter().for_each(|body| _ = sim.world_mut().despawn(body));
    }
    assert!(hits > 800);
}

#[test]
fn a_ball_swings_a_door_and_a_kinematic_bat_drives_a_ball() {
    let mut sim = Sim::in_space();
    let door =
        sim.spawn((block(20.0, vec3(0.9, 2.0, 0.0)), Hinge::new(Dir3::Y).at(Vec3::X * -0.45)));
    let bat = sim.spawn((Kinematic, LinearVelocity(Vec3::Z * 3.0)));
    let [thrown, struck] = [Vec3::NEG_Z * 10.0, Vec3::ZERO]
        .map(|velocity| sim.spawn((RigidBody, Mass(1.0), LinearVelocity(velocity))));
    sim.ticks(1);
    let impact = Impact::new(Vec3::X * 0.45, Dir3::Z).with_friction(0.5);
    sim.forces(|forces| forces.apply_contact_impulse(thrown, Some(door), impact)).unwrap();
    sim.forces(|forces| {
        forces.apply_contact_impulse(struck, Some(bat), impact.with_restitution(1.0))
    })
    .unwrap();
    sim.ticks(1);
    assert_near(sim.spin(door), Vec3::Y * 9.0 / (5.4 + 0.81), 1e-5);
    assert_eq!((sim.velocity(struck), sim.velocity(bat)), (Vec3::Z * 6.0, Vec3::Z * 3.0));
}
