//! A fast clock gives what ordinary ticks would.

use core::f64::consts::TAU;

use bevy::{math::DVec3, prelude::*};
use bevy_tumble::prelude::*;

use crate::{
    support::{euler, random::Random, space::*, *},
    sync::rollback::spawn_playground,
};

fn earth() -> Sim {
    let mut sim = Sim::in_space();
    sim.spawn((EARTH, Static, Collider, Shape::from(Sphere::new(EARTH.radius))));
    sim
}

fn orbital_energy(sim: &Sim, body: Entity) -> f64 {
    sim.velocity(body).as_dvec3().length_squared() / 2.0
        - f64::from(EARTH.strength) / place(sim, body).length()
}

#[test]
fn a_year_in_orbit_keeps_its_energy_and_that_of_the_tumble() {
    let (mut sim, mut random) = (earth(), Random::new(1));
    let ships = [(1e5, 1.0), (4e5, 1.2)].map(|(altitude, share)| {
        let spin = AngularVelocity(random.direction() * 0.7);
        sim.spawn((ship(random.rotation(), altitude, share), spin, Collider))
    });
    sim.ticks(1);
    let energies = |sim: &Sim| {
        ships.map(|it| {
            [
                orbital_energy(sim, it),
                euler::energy(&sim.get(it), sim.rotation(it), sim.momentum(it)),
            ]
        })
    };
    let (start, runs) = (energies(&sim), 20_200);
    let seconds = warp(&mut sim, 1e5, runs);
    assert!(seconds > 365.25 * 86_400.0, "{seconds}");
    for (now, then) in energies(&sim).as_flattened().iter().zip(start.as_flattened()) {
        assert!((now / then - 1.0).abs() < 1e-5, "{now} for {then}");
    }
}

#[test]
fn a_low_orbit_stays_round_and_on_time_whether_or_not_the_tide_turns_the_ship() {
    for spin in [0.0, 0.005, 2.0] {
        let mut sim = earth();
        let ship = sim.spawn((
            ship(Quat::IDENTITY, 1e5, 1.0),
            AngularVelocity(Vec3::ONE * spin),
            Collider,
        ));
        let (radius, mut seconds) = (f64::from(EARTH.radius) + 1e5, 0.0);
        for _ in 0..100 {
            seconds += warp(&mut sim, 1e4, 1);
            let angle = seconds * (f64::from(EARTH.strength) / radius.powi(3)).sqrt();
            let expected = DVec3::new(angle.cos(), 0.0, angle.sin()) * radius;
            assert!((place(&sim, ship).length() - radius).abs() < 3.0);
            assert!(place(&sim, ship).distance(expected) < 50.0);
        }
        assert_eq!(seconds, 1e6 * f64::from(DT));
    }
}

#[test]
fn seeded_flights_end_where_ticks_take_them() {
    for seed in 0..48 {
        let [(mut slow, body), (mut fast, twin)] = [(); 2].map(|()| {
            let mut sim = Sim::in_space();
            let body = crate::flight::prediction::spawn_flight(&mut sim, seed);
            sim.ticks(1);
            (sim, body)
        });
        let start = place(&slow, body);
        slow.ticks(1500);
        assert!(skip(&mut fast, 1500) <= 2, "seed {seed}");
        let (error, travel) =
            (place(&fast, twin).distance(place(&slow, body)), place(&slow, body).distance(start));
        assert!(error < 2e-4 * travel.max(1.0), "seed {seed} is off by {error} in {travel}");
        let turn = angle_between(fast.rotation(twin), slow.rotation(body).as_dquat());
        assert!(turn < 5e-3, "seed {seed} is off by {turn} rad");
    }
}

#[test]
fn what_is_in_motion_gets_the_very_ticks_of_a_slow_clock_up_to_the_budget() {
    for (speed, budget, expected) in [(3.0, 64, 3), (1000.0, 20, 20), (5.0, 0, 1)] {
        let [(mut slow, bodies), (mut fast, twins)] = [(); 2].map(|()| {
            let mut sim = Sim::with_meshes();
            let bodies = spawn_playground(&mut sim);
            sim.ticks(1);
            (sim, bodies)
        });
        fast.world_mut().resource_mut::<TumbleClock>().max_ticks = budget;
        assert_eq!(warp(&mut fast, speed, 4), f64::from(4.0 * expected as f32 * DT));
        slow.ticks(4 * expected);
        for (&body, &twin) in bodies.iter().zip(&twins) {
            assert_eq!(fast.bits(twin), slow.bits(body));
        }
    }
}

#[test]
fn a_satellite_with_a_running_wheel_keeps_its_momentum() {
    let mut sim = Sim::in_space();
    let hull = sim.spawn((block(100.0, vec3(1.0, 2.0, 3.0)), AngularVelocity(vec3(0.4, 0.8, 0.0))));
    let wheel = sim.spawn((RigidBody, Shape::from(Cylinder::new(0.3, 0.1)), Mass(5.0)));
    sim.spawn(RevoluteJoint::new(hull, wheel, Dir3::Y).with_motor(Motor::speed(60.0, 1.0)));
    sim.ticks(1);
    let before = sim.totals(&[hull, wheel]).1;
    assert_eq!(warp(&mut sim, 1000.0, 30), 30.0);
    assert_near(sim.totals(&[hull, wheel]).1, before, 2e-5);
}

#[test]
fn a_fast_body_meets_what_is_in_its_way() {
    for seed in 0..40 {
        let (mut sim, mut random) = (Sim::in_space(), Random::new(seed));
        let (heading, speed) = (random.rotation(), random.magnitude(1.0, 3000.0));
        let (forward, seconds) = (heading * Vec3::Y, random.between(20.0, 3000.0));
        let meeting = WorldPosition((forward * speed * seconds).as_dvec3());
        let facing =
            Transform::from_rotation(heading * Quat::from_rotation_x(core::f32::consts::PI));
        let plate = Shape::from(Cuboid::new(30.0, 0.1, 30.0));
        let target = match seed % 5 {
            0 => sim.spawn((Static, Collider, plate, facing, meeting)),
            1 => sim.spawn((
                Static,
                Collider,
                Shape::from(InfinitePlane3d::default()),
                facing,
                meeting,
            )),
            2 => sim.spawn((Static, Sensor, Collider, plate, facing, meeting)),
            kind => {
                let across = heading * Vec3::X * speed * 0.5;
                let start = WorldPosition(meeting.0 - across.as_dvec3() * f64::from(seconds));
                let target = sim.spawn((
                    RigidBody,
                    Collider,
                    Shape::from(Sphere::new(8.0)),
                    start,
                    LinearVelocity(across),
                ));
                if kind == 3 {
                    sim.insert(target, Kinematic);
                }
                target
            }
        };
        let shot = sim.spawn((block(1.0, Vec3::ONE), Collider, LinearVelocity(forward * speed)));
        sim.world_mut().entity_mut(shot).observe(
            |hit: On<CollisionStart>, mut commands: Commands| {
                commands.entity(hit.contact.bodies[1]).insert(Name::new("struck"));
            },
        );
        let mut passed = 0.0;
        for _ in 0..12 {
            passed += if passed < f64::from(seconds) { warp(&mut sim, 1e5, 1) } else { 0.0 };
        }
        assert!(sim.has::<Name>(target), "seed {seed}, after {passed} s of {seconds}");
    }
}

#[test]
fn an_orbit_that_dips_into_the_planet_ends_on_its_ground() {
    let mut sim = earth();
    let ship = sim.spawn((ship(tilted(), 4e5, 0.9), Collider));
    for _ in 0..100 {
        warp(&mut sim, 1e5, 1);
        assert!(place(&sim, ship).length() > f64::from(EARTH.radius));
    }
    assert!(sim.velocity(ship).length() < 7000.0);
}

#[test]
fn two_ships_that_meet_head_on_half_an_orbit_later_collide() {
    let mut sim = earth();
    let [one, _] = [(0.0, 1.0), (0.5, -1.0)].map(|(angle, share)| {
        sim.spawn((
            ship(Quat::from_rotation_y(angle), 3e5, share),
            Collider,
            AngularVelocity(Vec3::ONE),
        ))
    });
    let (mut seconds, speed) = (0.0, sim.velocity(one).length());
    while seconds < 2700.0 && sim.velocity(one).length() > 0.99 * speed {
        seconds += warp(&mut sim, 1e4, 1);
    }
    assert!((sim.velocity(one).length() / speed - 1.0).abs() > 0.01, "{seconds}");
}

#[test]
fn a_body_that_falls_into_air_is_slowed_to_its_terminal_speed() {
    let mut sim = Sim::new();
    sim.spawn((Fluid::new(1.2), Shape::from(InfinitePlane3d::default())));
    let shape = (RigidBody, Shape::from(Sphere::new(0.5)), Mass(10.0), DragCoefficient(0.5));
    let ball = sim.spawn((shape, Transform::from_xyz(0.0, 5e4, 0.0)));
    assert!(warp(&mut sim, 1e4, 1) > 100.0);
    warp(&mut sim, 1e4, 20);
    let area = core::f32::consts::PI / 4.0;
    let weight = (10.0 - 1.2 * area * 2.0 / 3.0) * G;
    assert_close(-sim.velocity(ball).y, (2.0 * weight / (1.2 * 0.5 * area)).sqrt(), 0.01);
}

#[test]
fn a_moon_that_has_its_own_satellite_goes_round_in_keplers_period() {
    let (mut sim, lunar) = (earth(), PointGravity::at_surface(1.62, 1.737e6));
    let (distance, low) = (3.844e8, 2e6);
    let velocity = Vec3::Z * EARTH.orbital_speed(distance);
    let start = DVec3::X * f64::from(distance);
    let ball = (RigidBody, Shape::from(Sphere::new(1.0)));
    let moon = sim.spawn((lunar, ball.clone(), WorldPosition(start), LinearVelocity(velocity)));
    let orbiting = LinearVelocity(velocity + Vec3::Y * lunar.orbital_speed(low));
    let probe = sim.spawn((ball, WorldPosition(start + DVec3::X * f64::from(low)), orbiting));
    let period = TAU * f64::from(distance) / f64::from(velocity.z);
    let mut seconds = 0.0;
    while seconds < period / 4.0 {
        seconds += warp(&mut sim, 1e5, 1);
        assert_close(place(&sim, probe).distance(place(&sim, moon)) as f32, low, 2e-3);
    }
    let angle = TAU * seconds / period;
    assert!(place(&sim, moon).distance(DVec3::new(angle.cos(), 0.0, angle.sin()) * start.x) < 1e3);
    assert!(sim.world().resource::<TumbleClock>().achieved_speed() == 1e5);
}

#[test]
fn an_animated_lift_spreads_its_move_over_the_ticks_of_a_run() {
    let mut sim = Sim::new();
    let lift = sim.spawn((
        VelocityFromTransform::default(),
        Collider,
        Shape::from(Cuboid::new(4.0, 1.0, 4.0)),
    ));
    let load = sim.spawn((block(1.0, Vec3::ONE), Collider, Transform::from_xyz(0.0, 1.0, 0.0)));
    let raise =
        move |mut poses: Query<&mut Transform>| poses.get_mut(lift).unwrap().translation.y += 0.25;
    sim.ticks(2);
    sim.add_systems(FixedUpdate, raise.before(TumbleSystems));
    warp(&mut sim, 16.0, 8);
    assert_near(sim.velocity(load), Vec3::Y, 0.01);
    assert_near(sim.position(load), Vec3::Y * 3.0, 0.005);
}
