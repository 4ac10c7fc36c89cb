//! Pausing, stepping and slowing the physics alone.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::{
    joints::saving::spawn_machine,
    support::{logs::warnings_about, random::Random, *},
    sync::rollback::spawn_playground,
};

fn clock(sim: &mut Sim) -> Mut<'_, TumbleClock> {
    sim.world_mut().resource_mut()
}

/// A body of 2 kg that a system holds up with `thrust` times its weight.
fn hovering(sim: &mut Sim, thrust: f32) -> Entity {
    let body = sim.spawn(block(2.0, Vec3::ONE));
    let lift = move |mut forces: Forces| {
        forces.get_mut(body).unwrap().apply_force(Vec3::Y * 2.0 * G * thrust);
    };
    sim.add_systems(FixedUpdate, lift.before(TumbleSystems));
    body
}

#[test]
fn pauses_and_steps_do_not_change_a_run() {
    // As numbers, so that 0 and −0 are the same.
    let state = |sim: &Sim, body| Vec::from_iter(sim.bits(body).into_iter().map(f32::from_bits));
    let scenes = [spawn_playground, spawn_machine];
    for (seed, spawn) in (0..6).zip(scenes.into_iter().cycle()) {
        let mut random = Random::new(seed);
        let [(mut plain, bodies), (mut paused, twins)] = [(); 2].map(|()| {
            let mut sim = Sim::with_meshes();
            let bodies = spawn(&mut sim);
            sim.ticks(1);
            (sim, bodies)
        });
        for tick in 0..150 {
            plain.ticks(1);
            if random.between(0.0, 1.0) < 0.3 {
                clock(&mut paused).is_paused = true;
                paused.ticks(3);
                clock(&mut paused).step();
                paused.ticks(1);
            } else {
                clock(&mut paused).is_paused = false;
                paused.ticks(1);
            }
            for (&body, &twin) in bodies.iter().zip(&twins) {
                assert_eq!(
                    state(&paused, twin),
                    state(&plain, body),
                    "{body}, seed {seed}, tick {tick}"
                );
            }
        }
    }
}

#[test]
fn each_step_is_one_tick() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((block(1.0, Vec3::ONE), LinearVelocity(Vec3::X)));
    (0..3).for_each(|_| clock(&mut sim).step());
    sim.ticks(10);
    assert_near(sim.position(body), Vec3::X * 3.0 * DT, 1e-6);
}

#[test]
fn gravity_and_thrust_act_for_the_time_that_passes() {
    for speed in [0.1, 0.5, 1.0, 3.0] {
        let mut sim = Sim::new();
        let body = hovering(&mut sim, 3.0);
        clock(&mut sim).speed = speed;
        sim.seconds(1.0);
        assert_near(sim.velocity(body), Vec3::Y * 2.0 * G * speed, 1e-4);
        assert_near(sim.position(body), Vec3::Y * G * speed * speed, 1e-4);
        assert_close(sim.world().resource::<Time<Fixed>>().elapsed_secs(), 1.0, 1e-6);
    }
}

#[test]
fn no_thrust_is_banked_during_a_pause_but_an_impulse_is_kept() {
    #[derive(Resource)]
    struct Running;

    for by_condition in [false, true] {
        let mut sim = Sim::new();
        let body = hovering(&mut sim, 1.0);
        if by_condition {
            sim.configure_sets(FixedUpdate, TumbleSystems.run_if(resource_exists::<Running>));
        } else {
            clock(&mut sim).is_paused = true;
        }
        sim.push(body, |body| body.apply_impulse(Vec3::X * 2.0));
        sim.seconds(10.0);
        assert_eq!(sim.position(body), Vec3::ZERO);
        sim.insert_resource(Running);
        clock(&mut sim).is_paused = false;
        sim.seconds(1.0);
        assert_near(sim.velocity(body), Vec3::X, 1e-4);
    }
}

#[test]
fn an_impossible_speed_pauses_with_a_warning() {
    for speed in [f32::NAN, -1.0, f32::INFINITY, f32::MAX] {
        let mut sim = Sim::new();
        let body = hovering(&mut sim, 3.0);
        clock(&mut sim).speed = speed;
        sim.ticks(4);
        assert_eq!((sim.position(body), sim.fault(body)), (Vec3::ZERO, None));
        clock(&mut sim).speed = 1.0;
        sim.seconds(1.0);
        assert_near(sim.velocity(body), Vec3::Y * 2.0 * G, 1e-4);
    }
    assert!(!warnings_about("TumbleClock").is_empty());
}
