//! Drops, bounces and collisions.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

#[test]
fn a_box_dropped_flat_does_not_spin_and_one_dropped_on_a_corner_tumbles() {
    for restitution in [0.0, 0.5] {
        let mut sim = Sim::new();
        sim.spawn((slab(), Restitution(restitution)));
        let [flat, cornered] =
            [0.0, 9.0].map(|x| sim.spawn(solid(Cuboid::new(1.0, 0.5, 2.0), vec3(x, 2.0, 0.0))));
        sim.edit::<Transform>(flat).rotate_y(0.3);
        sim.edit::<Transform>(cornered).rotation = tilted();
        let mut fastest = [0.0_f32; 2];
        for _ in 0..256 {
            sim.ticks(1);
            fastest = [
                fastest[0].max(sim.spin(flat).length()),
                fastest[1].max(sim.spin(cornered).length()),
            ];
        }
        assert!(fastest[0] < 1e-3 && fastest[1] > 1.0, "{fastest:?}");
    }
}

#[test]
fn a_dropped_body_never_has_more_energy_than_it_started_with() {
    let mut random = Random::new(11);
    for round in 0..40 {
        let mut sim = Sim::new();
        let restitution = [0.0, 0.5, 0.9, 1.0][round % 4];
        sim.spawn((ground(), Restitution(restitution), Friction(random.between(0.0, 2.0))));
        let size = random.vector(0.8).abs() + 0.1;
        let shape = if round % 3 == 0 {
            Shape::from(Cylinder::new(size.x / 2.0, size.y))
        } else {
            Cuboid::from_size(size).into()
        };
        let body = sim.spawn((solid(shape, Vec3::Y * 2.0), AngularVelocity(random.vector(8.0))));
        sim.edit::<Transform>(body).rotation = random.rotation();
        sim.ticks(1);
        let start = energy(&sim, body);
        for _ in 0..400 {
            sim.ticks(1);
            assert!(
                energy(&sim, body) < start * 1.001,
                "{} of it in round {round}",
                energy(&sim, body) / start
            );
        }
    }
}

#[test]
fn a_ball_bounces_to_the_square_of_its_restitution() {
    for (radius, height) in [(0.5, 2.0), (0.1, 1.0), (0.02, 0.37), (0.01, 0.1), (0.1, 30.0)] {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let ball =
            sim.spawn((solid(Sphere::new(radius), Vec3::Y * (radius + height)), Restitution(0.8)));
        while sim.velocity(ball).y <= 0.0 {
            sim.ticks(1);
        }
        assert_close(
            energy(&sim, ball) / (sim.mass(ball).mass() * G) - radius,
            0.64 * height,
            0.005,
        );
        sim.seconds(30.0);
        assert!(is_asleep(&sim, ball));
    }
}

#[test]
fn bodies_that_collide_in_free_space_keep_their_momentum() {
    let (mut random, mut hits) = (Random::new(12), 0);
    for _ in 0..60 {
        let mut sim = Sim::in_space();
        let bodies = [(); 3].map(|()| {
            let size = random.vector(0.8).abs() + 0.3;
            let shapes = [
                Sphere::new(size.x / 2.0).into(),
                Capsule3d::new(size.x / 3.0, size.y).into(),
                Cone::new(size.x, size.y).into(),
                Shape::from(Cuboid::from_size(size)),
            ];
            let at = random.direction() * 3.0;
            let motion = (
                LinearVelocity(-at * 2.0 + random.vector(0.5)),
                AngularVelocity(random.vector(5.0)),
            );
            sim.spawn((
                solid(random.choice(shapes).unwrap(), at),
                motion,
                Restitution(random.f32()),
                Mass(random.between(0.5, 3.0)),
            ))
        });
        sim.ticks(1);
        let (before, velocity) = (sim.totals(&bodies), sim.velocity(bodies[0]));
        sim.seconds(1.0);
        let after = sim.totals(&bodies);
        assert!(
            after.0.distance(before.0) < 1e-4 && after.1.distance(before.1) < 1e-4,
            "{before:?} {after:?}"
        );
        assert!(after.2 < before.2 * 1.001);
        hits += usize::from(sim.velocity(bodies[0]) != velocity);
    }
    assert!(hits > 50);
}

#[test]
fn smooth_balls_part_at_a_right_angle_with_no_spin() {
    let mut sim = Sim::in_space();
    let ball = |at| (solid(Sphere::new(0.03), at), Restitution(1.0), Friction(0.0));
    let cue = sim.spawn((ball(vec3(-0.5, 0.0, 0.03)), LinearVelocity(Vec3::X * 3.0)));
    let object = sim.spawn(ball(Vec3::ZERO));
    sim.seconds(0.5);
    let line = vec3(0.75_f32.sqrt(), 0.0, -0.5);
    assert_near(sim.velocity(object), line * 3.0 * line.x, 0.02);
    assert!(sim.spin(cue).length() + sim.spin(object).length() < 1e-4);
}

#[test]
fn a_fast_small_body_does_not_pass_through_a_thin_wall() {
    for speed in [20.0, 300.0, 5000.0] {
        for shape in [
            Shape::from(Sphere::new(0.01)),
            Cuboid::from_length(0.02).into(),
            Capsule3d::new(0.005, 0.02).into(),
        ] {
            let mut sim = Sim::with_meshes();
            sim.insert_resource(Gravity::ZERO);
            let sheet = sim.mesh(Plane3d::new(Vec3::X, Vec2::splat(1e4)));
            sim.spawn((
                Static,
                Collider,
                Shape::from(Cuboid::new(0.001, 2e4, 2e4)),
                Transform::from_xyz(1.0, 0.0, 0.0),
            ));
            sim.spawn((
                Static,
                Collider,
                ShapeFromMesh,
                sheet,
                Transform::from_xyz(-1.0, 0.0, 0.0),
            ));
            // It ricochets between the two, and meets the second within the tick of the first.
            let bullet = sim.spawn((
                solid(shape.clone(), Vec3::Y * 0.3),
                LinearVelocity(vec3(speed, 0.1, 0.0)),
                Restitution(1.0),
                Friction(0.0),
            ));
            for _ in 0..64 {
                sim.ticks(1);
                assert!(sim.position(bullet).x.abs() < 1.0, "{shape:?} at {speed}");
            }
        }
    }
}

#[test]
fn bodies_spawned_overlapping_part_gently() {
    for size in [1.0, 0.01] {
        let mut sim = Sim::in_space();
        let [a, b] = [0.0, 0.3].map(|x| sim.spawn(cube(size, Vec3::X * x * size)));
        for _ in 0..128 {
            let before = sim.position(b);
            sim.ticks(1);
            assert!(
                sim.position(b).distance(before) < 2.0 * size * DT
                    && sim.velocity(b).length() < 0.1 * size
            );
        }
        assert!(sim.position(a).distance(sim.position(b)) > 0.99 * size);
    }
}

#[test]
fn a_body_that_touches_nothing_has_the_bits_of_one_with_no_collider() {
    let mut sim = Sim::new();
    sim.spawn((Static, Collider, Shape::from(Cuboid::from_length(1.0))));
    // One shaves past an edge at speed, and the other falls beside a face.
    let launches = [
        (Shape::from(Sphere::new(0.1)), vec3(-9.0, 0.0, 0.61), Vec3::X * 90.0),
        (Cuboid::from_length(1.0).into(), vec3(1.01, 2.0, 0.0), Vec3::ZERO),
    ];
    let pairs = launches.map(|(shape, at, velocity)| {
        let pair = [(); 2].map(|()| {
            sim.spawn((
                solid(shape.clone(), at),
                LinearVelocity(velocity),
                AngularVelocity(Vec3::X * 3.0),
            ))
        });
        sim.remove::<Collider>(pair[1]);
        pair
    });
    sim.seconds(2.0);
    for [tangible, ghost] in pairs {
        assert_eq!(sim.bits(tangible), sim.bits(ghost));
    }
}

#[test]
fn a_ball_swings_a_door_open_and_cannot_force_its_stop() {
    for (limits, opens) in [((0.0, 2.0), true), ((-2.0, 0.0), false)] {
        let mut sim = Sim::in_space();
        let hinge = Hinge::new(Dir3::Y).at(Vec3::X * -0.45).with_limits(limits.0, limits.1);
        let door = sim.spawn((solid(Cuboid::new(0.9, 2.0, 0.04), Vec3::ZERO), Mass(20.0), hinge));
        let ball = sim.spawn((
            solid(Sphere::new(0.1), vec3(0.35, 0.0, 1.0)),
            Mass(2.0),
            LinearVelocity(Vec3::NEG_Z * 10.0),
            Friction(0.0),
            Restitution(0.5),
        ));
        sim.seconds(0.25);
        if opens {
            assert_close(sim.get::<HingeRate>(door).0, 1.5 * 16.0 / (5.4027 + 2.0 * 0.64), 0.01);
        } else {
            assert_eq!(sim.get::<HingeAngle>(door).0, 0.0);
            assert_near(sim.velocity(ball), Vec3::Z * 5.0, 0.01);
        }
    }
}

#[test]
fn a_pendulum_hands_its_swing_to_the_next_and_a_locked_body_stays_upright() {
    let mut sim = Sim::new();
    let bob = |x: f32| {
        (
            solid(Sphere::new(0.1), Vec3::X * x),
            Pivot(Vec3::Y * 2.0),
            Restitution(1.0),
            Friction(0.0),
        )
    };
    let [first, second] =
        [sim.spawn((bob(-0.21), AngularVelocity(Vec3::Z * 0.5))), sim.spawn(bob(0.0))];
    let post = sim.spawn((
        solid(Capsule3d::new(0.2, 1.0), Vec3::Z * 5.0),
        LockedAxes::ROTATION_LOCKED.lock_translation_y(),
        Friction(0.0),
    ));
    sim.spawn((solid(Sphere::new(0.2), vec3(-0.5, 0.4, 5.0)), LinearVelocity(Vec3::X * 9.0)));
    sim.ticks(4);
    assert!(sim.spin(first).length() < 0.005 && sim.spin(second).z > 0.49);
    assert!(
        sim.velocity(post).x > 1.0
            && sim.rotation(post) == Quat::IDENTITY
            && sim.position(post).y == 0.0
    );
}

#[test]
fn a_box_deep_in_the_ground_comes_all_the_way_out_before_it_sleeps() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let buried = sim.spawn(cube(1.0, Vec3::NEG_Y * 4.0));
    sim.seconds(6.0);
    assert_close(sim.position(buried).y, 0.5, 0.01);
    assert!(is_asleep(&sim, buried));
}

#[test]
fn a_turret_hits_with_the_motion_of_its_ship() {
    // The ship's velocity and spin, the ball's place and velocity, and the ball's velocity after.
    let cases = [
        (Vec3::X * 20.0, Vec3::ZERO, vec3(-0.65, 3.0, 0.0), Vec3::X * 20.0, Vec3::X * 20.0),
        (Vec3::X * 20.0, Vec3::ZERO, vec3(2.0, 3.0, 0.0), Vec3::ZERO, Vec3::X * 40.0),
        (Vec3::X * 2.0, Vec3::ZERO, vec3(1.0, 3.0, 0.0), Vec3::ZERO, Vec3::X * 4.0),
        (Vec3::ZERO, Vec3::NEG_Z, vec3(0.61, 3.0, 0.0), Vec3::ZERO, Vec3::X * 6.0),
    ];
    for (velocity, spin, at, before, after) in cases {
        let mut sim = Sim::in_space();
        let ship =
            sim.spawn((cube(1.0, Vec3::ZERO), LinearVelocity(velocity), AngularVelocity(spin)));
        sim.spawn((cube(1.0, Vec3::Y * 3.0), Hinge::new(Dir3::Y), ChildOf(ship)));
        let ball = sim.spawn((
            solid(Sphere::new(0.1), at),
            Restitution(1.0),
            Friction(0.0),
            LinearVelocity(before),
        ));
        sim.seconds(0.5);
        assert_near(sim.velocity(ball), after, 0.01);
        assert_eq!(sim.velocity(ship), velocity);
    }
}

#[test]
fn a_crate_that_a_lorry_carries_as_its_child_stays_put_on_the_deck() {
    let mut sim = Sim::new();
    let deck = Shape::from(Cuboid::new(8.0, 1.0, 3.0));
    let lorry = sim.spawn((
        Kinematic,
        Collider,
        deck,
        LinearVelocity(Vec3::X * 20.0),
        AngularVelocity(Vec3::Y * 0.3),
    ));
    let cargo = sim.spawn((cube(1.0, vec3(2.0, 1.0, 0.0)), ChildOf(lorry)));
    sim.seconds(3.0);
    assert!(sim.get::<Transform>(cargo).translation.distance(vec3(2.0, 1.0, 0.0)) < 0.01);
}
