//! Parts whose mass leaves with its momentum.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::{
    support::{random::Random, *},
    sync::rollback::{restore, snapshot},
};

/// A ship, and its tank `at` a point.
fn spawn_ship(sim: &mut Sim, at: Vec3, spin: Vec3) -> [Entity; 2] {
    let ship = sim.spawn((block(100.0, vec3(1.0, 2.0, 3.0)), AngularVelocity(spin)));
    let tank = (Draining::default(), Shape::from(Sphere::new(0.5)), Mass(300.0));
    let tank = sim.spawn((tank, Transform::from_translation(at), ChildOf(ship)));
    sim.ticks(1);
    [ship, tank]
}

#[test]
fn a_ship_that_burns_its_fuel_spins_on_at_the_same_rate() {
    for is_hinged in [false, true] {
        let mut sim = Sim::in_space();
        let [ship, tank] = spawn_ship(&mut sim, Vec3::X * 2.0, Vec3::Y);
        if is_hinged {
            sim.insert(ship, (Hinge::new(Dir3::Y).at(Vec3::Z), AngularVelocity(Vec3::Y * 1.5)));
            sim.ticks(1);
        }
        let spin = sim.spin(ship);
        for mass in (0..300_u16).rev() {
            sim.insert(tank, Mass(mass.into()));
            sim.ticks(1);
        }
        assert!(spin.y > 0.5);
        assert_near(sim.spin(ship), spin, 1e-4);
    }
}

#[test]
fn no_point_of_the_rest_changes_its_velocity() {
    let mut random = Random::new(18);
    for _ in 0..20 {
        let mut sim = Sim::in_space();
        let [ship, tank] = spawn_ship(&mut sim, random.vector(2.0), random.vector(3.0));
        sim.world_mut().resource_mut::<TumbleClock>().is_paused = true;
        let point = random.vector(3.0);
        let (before, pose) = (sim.push(ship, |body| body.velocity_at(point)), sim.position(ship));
        // The level sinks as well.
        sim.insert(tank, (Mass(random.between(0.0, 299.0)), Shape::from(Sphere::new(0.3))));
        sim.edit::<Transform>(tank).translation.y -= 0.2;
        sim.ticks(1);
        assert_near(sim.push(ship, |body| body.velocity_at(point)), before, 1e-4);
        assert!(sim.position(ship).distance(pose) < 1e-5);
    }
}

#[test]
fn a_boom_that_is_drawn_in_meanwhile_still_speeds_it_up() {
    let mut sim = Sim::in_space();
    let hub =
        sim.spawn((RigidBody, Shape::from(Sphere::new(1.0)), Mass(10.0), Draining::default()));
    let weights =
        [-2.0, 2.0].map(|x| sim.spawn((Mass(1.0), Transform::from_xyz(x, 0.0, 0.0), ChildOf(hub))));
    // Only the hub is to drain.
    weights.iter().for_each(|&weight| sim.insert(weight, Draining::default()));
    sim.insert(hub, AngularVelocity(Vec3::Y));
    sim.ticks(1);
    // I·dω = −ω·dI, where only the weights' share of dI counts.
    let mut expected = 1.0;
    for step in 1..=400_u16 {
        let share = f32::from(step) / 400.0;
        let (mass, reach) = (10.0 - 5.0 * share, 2.0 - share);
        sim.insert(hub, Mass(mass));
        weights.iter().for_each(|&weight| {
            sim.edit::<Transform>(weight).translation *= reach / (reach + 1.0 / 400.0)
        });
        sim.ticks(1);
        expected *= 1.0 + 4.0 * reach / 400.0 / (0.4 * mass + 2.0 * reach * reach);
    }
    assert_close(sim.spin(hub).y, expected, 5e-3);
}

#[test]
fn a_snapshot_replays_a_burn_to_the_same_bits() {
    let mut sim = Sim::in_space();
    let [ship, tank] = spawn_ship(&mut sim, Vec3::ONE, vec3(1.0, 2.0, 0.5));
    let burn = |sim: &mut Sim| {
        for mass in [250.0, 200.0, 100.0] {
            sim.insert(tank, Mass(mass));
            sim.ticks(1);
        }
        sim.bits(ship)
    };
    let saved = snapshot(sim.world_mut());
    let first = burn(&mut sim);
    restore(sim.world_mut(), &saved);
    assert_eq!(burn(&mut sim), first);
}
