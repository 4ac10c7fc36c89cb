//! Ground that moves.

use super::*;
use crate::support::random::Random;

fn platform() -> (Kinematic, Collider, Shape, Transform) {
    (Kinematic, Collider, Cylinder::new(6.0, 1.0).into(), Transform::from_xyz(0.0, -0.5, 0.0))
}

#[test]
fn it_rides_a_lift_that_starts_and_stops_at_once() {
    let mut sim = Sim::new();
    let lift = sim.spawn(platform());
    let person = spawn_person(&mut sim);
    for speed in [2.0, 0.0, -2.0, 0.0, 1.0, -1.0] {
        sim.insert(lift, LinearVelocity(Vec3::Y * speed));
        for _ in 0..64 {
            walk(&mut sim, person, Vec3::ZERO, DT);
            let gap = feet(&sim, person).y - sim.position(lift).y - 0.5;
            assert!(gap.abs() < 0.01, "{gap} m off a lift at {speed} m/s");
        }
        assert_near(sim.get::<Grounded>(person).velocity, Vec3::Y * speed, 1e-5);
    }
}

#[test]
fn it_goes_round_with_a_turntable_and_along_with_a_belt() {
    let mut sim = Sim::new();
    let table = sim.spawn((platform(), AngularVelocity(Vec3::Y)));
    let rider = sim.spawn((person(Vec3::X * 3.0), LinearVelocity(Vec3::NEG_Z * 3.0)));
    sim.spawn((wall(vec3(10.0, -1.0, -5.0), vec3(90.0, 0.0, 5.0)), Conveyor(Vec3::X * 2.0)));
    let walker = sim.spawn((person(Vec3::X * 20.0), WalkVelocity(Vec3::X)));
    walk(&mut sim, rider, Vec3::ZERO, 10.0);
    assert_near(feet(&sim, rider), sim.rotation(table) * Vec3::X * 3.0, 0.02);
    assert!(sim.rotation(rider).angle_between(sim.rotation(table)) < 0.03);
    assert_near(sim.velocity(walker), Vec3::X * 3.0, 1e-3);
}

#[test]
fn it_walks_round_the_inside_of_a_spinning_habitat() {
    const FLOOR: f32 = 20.0;
    let (mut sim, rate) = (Sim::in_space(), (G / FLOOR).sqrt());
    let hull = Shape::from(Extrusion::new(Annulus::new(FLOOR, FLOOR + 1.0), 8.0));
    let habitat = sim.spawn((Kinematic, Collider, hull, AngularVelocity(Vec3::Z * rate)));
    let person = sim.spawn((
        person(Vec3::NEG_Y * FLOOR),
        LinearVelocity(Vec3::X * rate * (FLOOR - HALF_HEIGHT)),
    ));
    let on_floor = |sim: &Sim| sim.rotation(habitat).inverse() * feet(sim, person);
    sim.ticks(8);
    walk(&mut sim, person, Vec3::ZERO, 10.0);
    assert_near(on_floor(&sim), Vec3::NEG_Y * FLOOR, 0.01);
    assert_near(sim.rotation(person) * Vec3::Y, -sim.position(person).normalize(), 0.02);

    for speed in [4.0, -4.0] {
        let start = on_floor(&sim);
        for _ in 0..256 {
            let forward = sim.rotation(person) * Vec3::X;
            walk(&mut sim, person, forward * speed, DT);
            assert_close(on_floor(&sim).length(), FLOOR, 1e-3);
        }
        assert_close(start.xy().angle_to(on_floor(&sim).xy()) * FLOOR, speed * 4.0, 0.1);
    }
}

/// Hinged planks of `mass` that hang from x = 0 to x = 8, between two banks.
fn spawn_bridge(sim: &mut Sim, planks: usize, mass: f32, sag: f32) {
    let near = sim.spawn(wall(vec3(-10.0, -4.0, -3.0), vec3(0.0, 0.0, 3.0)));
    let far = sim.spawn(wall(vec3(8.0, -4.0, -3.0), vec3(18.0, 0.0, 3.0)));
    let knot = |index: usize| {
        let share = index as f32 / planks as f32;
        vec3(8.0 * share, -0.03 - 4.0 * sag * share * (1.0 - share), 0.0)
    };
    let (mut last, mut anchor) = (near, knot(0) - sim.position(near));
    for index in 0..planks {
        let span = knot(index + 1) - knot(index);
        let pose = Transform::from_translation(knot(index) + span / 2.0)
            .with_rotation(Quat::from_rotation_z(span.y.atan2(span.x)));
        let shape = Shape::from(Cuboid::new(span.length() - 0.04, 0.06, 1.2));
        let plank = sim.spawn((RigidBody, Collider, shape, Mass(mass), pose));
        sim.spawn(RevoluteJoint::new(last, plank, Dir3::Z).at(anchor).with_friction(0.5));
        (last, anchor) = (plank, Vec3::X * span.length() / 2.0);
    }
    sim.spawn(RevoluteJoint::new(last, far, Dir3::Z).at(anchor));
}

#[test]
fn it_crosses_a_hanging_bridge_at_its_pace() {
    let mut random = Random::new(16);
    for _ in 0..12 {
        let mut sim = Sim::new();
        let (planks, mass) = (random.between(8.0, 24.0) as usize, random.between(3.0, 30.0));
        let (sag, speed) = (random.between(0.2, 0.8), random.between(1.0, 4.0));
        spawn_bridge(&mut sim, planks, mass, sag);
        let person = sim.spawn((person(Vec3::X * -1.0), WalkVelocity(Vec3::X * speed)));
        let seconds = 10.0 / speed;
        for _ in 0..(seconds / DT).round() as usize {
            sim.ticks(1);
            let (place, pace) = (sim.position(person).x, sim.velocity(person).x);
            assert!(place < 0.0 || pace > 0.85 * speed, "{pace} of {speed} m/s at {place} m");
        }
        assert_close(sim.position(person).x + 1.0, distance_walked(speed, seconds), 0.03);
    }
}

#[test]
fn in_a_habitat_that_is_in_orbit_it_stands_by_the_weight_that_it_feels() {
    const FLOOR: f32 = 20.0;
    let (planet, rate) = (PointGravity::at_surface(G, 800.0), (G / FLOOR).sqrt());
    for down in [Vec3::X, Vec3::Y, Vec3::Z] {
        let mut sim = Sim::in_space();
        sim.spawn((planet, Transform::from_translation(down * 1000.0)));
        let orbit = down.yzx() * planet.orbital_speed(1000.0);
        let hull = (
            RigidBody,
            Collider,
            Shape::from(Extrusion::new(Annulus::new(FLOOR, FLOOR + 1.0), 8.0)),
            Mass(1e7),
        );
        let habitat = sim.spawn((hull, AngularVelocity(Vec3::Z * rate), LinearVelocity(orbit)));
        let velocity = LinearVelocity(orbit + Vec3::X * rate * (FLOOR - HALF_HEIGHT));
        let person = sim.spawn((person(Vec3::NEG_Y * FLOOR), velocity));
        sim.ticks(8);
        for _ in 0..5 {
            walk(&mut sim, person, Vec3::ZERO, 1.0);
            let to_axis = (sim.position(habitat) - sim.position(person)).with_z(0.0);
            assert_near(sim.rotation(person) * Vec3::Y, to_axis.normalize(), 0.02);
        }
        let on_floor =
            sim.rotation(habitat).inverse() * (feet(&sim, person) - sim.position(habitat));
        assert_near(on_floor, Vec3::NEG_Y * FLOOR, 0.02);
    }
}

#[test]
fn in_a_wheel_that_is_held_up_it_stands_by_gravity() {
    for holder in 0..3 {
        let mut sim = Sim::new();
        let shape = Shape::from(Extrusion::new(Annulus::new(3.0, 3.2), 2.0));
        let spin = (AngularVelocity(Vec3::Z * 0.1), Transform::from_xyz(0.0, 3.2, 0.0));
        let wheel = sim.spawn((RigidBody, Collider, shape, Mass(1e5), spin));
        match holder {
            0 => sim.insert(wheel, Hinge::new(Dir3::Z)),
            1 => _ = sim.spawn((floor(), Friction(0.0))),
            _ => {
                let post = sim.spawn((Static, spin.1));
                sim.spawn(RevoluteJoint::new(post, wheel, Dir3::Z));
            }
        }
        let person = sim.spawn(person(Vec3::Y * 0.2));
        sim.seconds(3.0);
        assert!(sim.position(person).x > 0.5);
        assert_near(sim.rotation(person) * Vec3::Y, Vec3::Y, 1e-5);
    }
}
