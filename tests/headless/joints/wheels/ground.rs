//! Tyres on meshes, on kerbs and on what moves.

use super::*;
use crate::support::scenery::wall;

/// A strip along Z, of 1 m cells.
fn strip(height: impl Fn(f32) -> f32) -> impl Bundle {
    let heights = (0..9 * 201).map(|index| height((index / 9) as f32 - 100.0));
    let field = Heightfield::new(vec2(8.0, 200.0), 9, Vec::from_iter(heights));
    (Static, Collider, Shape::from(field), Friction(1.0))
}

#[test]
fn it_rolls_over_a_level_mesh_as_over_a_plane() {
    for (seed, speed) in (0..).zip([3.0, 30.0, 15.0, 45.0, 8.0, 35.0]) {
        let (mut sim, model) = (Sim::new(), Model::random(seed));
        sim.spawn(strip(|_| 0.0));
        let place =
            Transform::from_xyz(-0.3, 0.0, -90.0).with_rotation(Quat::from_rotation_y(0.01));
        let car = model.spawn(&mut sim, place, speed);
        sim.seconds(1.0);
        let (loads, speed) = (car.slips(&sim).map(|it| it.load), car.speed(&sim));
        for _ in 0..128 {
            sim.ticks(1);
            car.slips(&sim)
                .iter()
                .zip(loads)
                .for_each(|(slip, load)| assert_close(slip.load, load, 0.02));
        }
        assert_close(car.speed(&sim), speed, 1e-3);
    }
}

#[test]
fn it_keeps_to_the_facets_of_rolling_ground() {
    for (seed, speed) in (0..).zip([10.0, 20.0, 15.0, 25.0, 8.0, 20.0]) {
        let (mut sim, model) = (Sim::new(), Model::random(seed));
        sim.spawn(strip(|z| 0.4 * (1.0 - ops::cos((z + 80.0).max(0.0) / 8.0))));
        let car = model.spawn(&mut sim, Transform::from_xyz(0.3, 0.0, -90.0), speed);
        sim.seconds(0.5);
        let energy =
            |sim: &Sim| crate::joints::energy(sim, &car.bodies()) + model.strut_energy(sim, &car);
        let start = energy(&sim);
        for tick in 0..256 {
            sim.ticks(1);
            for slip in car.slips(&sim) {
                let share = slip.load / (model.total_mass() * G / 4.0);
                assert!(
                    (0.25..2.0).contains(&share),
                    "{seed}: {share} of its weight in tick {tick}"
                );
            }
        }
        let kept = energy(&sim) / start;
        assert!((0.97..1.0).contains(&kept), "{seed}: {kept}");
    }
}

#[test]
fn it_climbs_a_kerb_at_any_speed() {
    for (seed, speed) in (0..).zip([1.0, 1.0, 1.0, 8.0, 8.0, 8.0, 20.0, 20.0, 20.0]) {
        let model = Model::random(seed);
        let (mut sim, car) = model.on_road(speed);
        let height = 0.35 * model.radius;
        sim.spawn((wall(vec3(-20.0, -1.0, 3.0), vec3(20.0, height, 200.0)), Friction(1.0)));
        car.set(&mut sim, |joint| {
            joint.motor = Some(Motor::speed(speed / model.radius, 2.0 * model.mass * model.radius));
            joint.limits = Some((-0.15, 0.2));
        });
        sim.seconds(2.5 + 5.0 / speed);
        for wheel in car.wheels {
            assert_close(sim.position(wheel).y, height + model.radius, 0.01);
        }
        assert_close(car.speed(&sim), speed, 0.02);
    }
}

#[test]
fn its_tyres_push_the_ground_back() {
    let (mut sim, model) = (Sim::new(), Model::default());
    sim.spawn((road(0.0), Transform::from_xyz(0.0, -0.5, 0.0)));
    let raft = (block(3000.0, vec3(6.0, 0.5, 30.0)), Collider, Friction(1.0));
    let raft = sim.spawn((raft, Transform::from_xyz(0.0, -0.25, 0.0)));
    let car = model.spawn(&mut sim, default(), 0.0);
    car.set(&mut sim, |joint| joint.motor = Some(Motor::speed(5.0 / model.radius, 400.0)));
    sim.seconds(2.5);
    let share = model.total_mass() / (model.total_mass() + 3000.0);
    assert_near(sim.velocity(raft), Vec3::Z * -5.0 * share, 0.01);
    assert!(
        car.slips(&sim).iter().all(|it| it.ground == Some(raft) && it.velocity.length() < 0.01)
    );
}

#[test]
fn on_a_rolling_road_it_stands_still_with_no_slip() {
    let (mut sim, model) = (Sim::new(), Model::default());
    sim.spawn((road(1.0), Conveyor(Vec3::NEG_Z * 10.0)));
    let car = model.spawn(&mut sim, default(), 0.0);
    car.set(&mut sim, |joint| joint.motor = Some(Motor::speed(10.0 / model.radius, 1e4)));
    sim.seconds(2.0);
    assert!(car.speed(&sim) < 0.02 && car.slips(&sim).iter().all(|it| it.ratio.abs() < 2e-3));
}
