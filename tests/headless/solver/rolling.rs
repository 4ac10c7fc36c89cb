//! Rolling, sliding and spinning.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{solids::*, *};

#[test]
fn round_things_roll_down_a_slope_at_their_true_rates() {
    let slope = Quat::from_rotation_z(-20_f32.to_radians());
    for (radius, on_slab) in [(0.5, false), (0.05, false), (0.5, true), (0.05, true)] {
        let (disc, upright) = (Circle::new(radius), Quat::from_rotation_x(FRAC_PI_2));
        let torus = (0.64 + 0.75 * 0.04 + 1.0_f32).recip();
        for (shape, hollow, turn, share) in [
            (Shape::from(Sphere::new(radius)), false, Quat::IDENTITY, 5.0 / 7.0),
            (Shape::from(Cylinder::new(radius, radius)), false, upright, 2.0 / 3.0),
            (Shape::from(Sphere::new(radius)), true, Quat::IDENTITY, 3.0 / 5.0),
            (Shape::from(Extrusion::new(disc, radius)), true, Quat::IDENTITY, 0.5),
            (
                Shape::from(Extrusion::new(Annulus::new(0.8 * radius, radius), radius)),
                false,
                Quat::IDENTITY,
                1.0 / 1.82,
            ),
            (Shape::from(Torus::new(0.6 * radius, radius)), false, upright, torus),
            (Shape::from(disc), false, Quat::IDENTITY, 2.0 / 3.0),
        ] {
            let mut sim = Sim::new();
            let floor = if on_slab { sim.spawn(slab()) } else { sim.spawn(ground()) };
            sim.edit::<Transform>(floor).rotate_around(Vec3::ZERO, slope);
            let body = sim.spawn(solid(shape.clone(), slope * Vec3::Y * radius));
            sim.edit::<Transform>(body).rotation = turn;
            if hollow {
                sim.insert(body, Hollow);
            } else if matches!(shape, Shape::Flat { .. }) {
                sim.insert(body, Planar);
            }
            sim.seconds(3.0);
            let (expected, along) = (share * G * 20_f32.to_radians().sin(), slope * Vec3::X);

            assert_near(sim.velocity(body), along * expected * 3.0, 2e-3);
            assert_close(sim.position(body).dot(along), expected * 4.5, 3e-3);
            assert_near(sim.spin(body), Vec3::NEG_Z * expected * 3.0 / radius, 2e-3);
        }
    }
}

#[test]
fn a_sliding_ball_ends_up_rolling_at_five_sevenths_of_its_speed() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let ball =
        sim.spawn((solid(Sphere::new(0.1), Vec3::Y * 0.1), LinearVelocity(vec3(4.2, 0.0, 5.6))));
    sim.seconds(2.0);
    assert_near(sim.velocity(ball), vec3(3.0, 0.0, 4.0), 1e-4);
}

#[test]
fn a_block_holds_just_below_the_friction_angle_and_slides_just_above_it() {
    for (degrees, slides) in [(-0.3_f32, false), (0.3, true)] {
        let mut sim = Sim::new();
        // The geometric mean is 0.4.
        let angle = 0.4_f32.atan() + degrees.to_radians();
        sim.insert_resource(Gravity(
            Quat::from_rotation_y(0.4) * Quat::from_rotation_z(angle) * Vec3::NEG_Y * G,
        ));
        sim.spawn((ground(), Friction(0.8)));
        let block = sim.spawn((solid(Cuboid::new(1.0, 0.5, 1.0), Vec3::Y * 0.25), Friction(0.2)));
        sim.seconds(5.0);
        if slides {
            assert_close(
                sim.velocity(block).length(),
                5.0 * G * (angle.sin() - 0.4 * angle.cos()),
                0.02,
            );
        } else {
            assert!(sim.position(block).xz().length() < 1e-3 && is_asleep(&sim, block));
        }
    }
}

#[test]
fn rolling_resistance_stops_a_ball_on_time_and_nothing_else_does() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let rolling = |z: f32, speed: f32| {
        (
            solid(Sphere::new(0.1), vec3(0.0, 0.1, z)),
            LinearVelocity(Vec3::X * speed),
            AngularVelocity(Vec3::NEG_Z * speed * 10.0),
        )
    };
    let [resisted, free] =
        [sim.spawn((rolling(0.0, 2.0), RollingResistance(0.02))), sim.spawn(rolling(1.0, 0.01))];
    let ticks = (1..2000).find(|_| {
        sim.ticks(1);
        sim.velocity(resisted).x < 1e-4
    });
    assert_close(ticks.unwrap() as f32 * DT, 14.27, 0.003);
    sim.seconds(1.0);
    assert!(is_asleep(&sim, resisted));
    assert_close(sim.velocity(free).x, 0.01, 1e-3);
}

#[test]
fn a_box_on_its_edge_rocks_back_or_topples() {
    for (degrees, height) in [(25_f32, 1.0), (28.0, 0.5)] {
        let mut sim = Sim::new();
        sim.spawn((ground(), Friction(1.0)));
        let tilt = Quat::from_rotation_z(-degrees.to_radians());
        let body = sim
            .spawn((solid(Cuboid::new(1.0, 2.0, 1.0), tilt * vec3(-0.5, 1.0, 0.0)), Friction(1.0)));
        sim.edit::<Transform>(body).rotation = tilt;
        sim.seconds(10.0);
        assert_close(sim.position(body).y, height, 2e-3);
        assert!(is_asleep(&sim, body));
    }
}

#[test]
fn a_fast_top_stays_up_and_precesses_until_resistance_slows_it() {
    for (friction, resistance) in [(0.0, 0.0), (0.3, 0.0), (0.3, 0.02)] {
        let mut sim = Sim::new();
        sim.spawn(ground());
        let tilt = Quat::from_rotation_x(0.2);
        let tip =
            (Shape::from(Sphere::new(0.002)), Mass(0.0), Transform::from_xyz(0.0, -0.04, 0.0));
        let top = sim.spawn((
            solid(Cylinder::new(0.05, 0.01), tilt * Vec3::Y * 0.04 + Vec3::Y * 0.002),
            children![tip],
        ));
        sim.insert(
            top,
            (
                Friction(friction),
                SpinningResistance(resistance),
                AngularVelocity(tilt * Vec3::Y * 150.0),
            ),
        );
        sim.edit::<Transform>(top).rotation = tilt;
        let (mut swept, mut last) = (0.0, Vec2::Y);
        for _ in 0..640 {
            sim.ticks(1);
            let axis = sim.rotation(top) * Vec3::Y;
            assert!(resistance > 0.0 || axis.y > 0.97);
            swept += axis.xz().angle_to(last);
            last = axis.xz();
        }
        // m·g·h over the spin's momentum. A tip that grips adds a few percent.
        if resistance == 0.0 {
            assert_close(
                swept / 10.0,
                G * 0.04 / (0.5 * 0.05 * 0.05 * 150.0),
                if friction == 0.0 { 0.015 } else { 0.06 },
            );
        } else {
            sim.seconds(15.0);
            // It lies on its tip and its rim.
            assert_close((sim.rotation(top) * Vec3::Y).y, 0.8, 0.01);
        }
    }
}

#[test]
fn a_turntable_carries_a_box() {
    let mut sim = Sim::new();
    sim.spawn((
        Kinematic,
        Collider,
        Shape::from(Cylinder::new(3.0, 0.2)),
        AngularVelocity(Vec3::Y * 0.5),
    ));
    let body = sim.spawn(cube(0.4, vec3(2.0, 0.3, 0.0)));
    sim.seconds(1.0);
    let start = sim.position(body);
    sim.seconds(6.0);
    assert_near(sim.position(body), Quat::from_rotation_y(3.0) * start, 5e-3);
    assert_near(sim.spin(body), Vec3::Y * 0.5, 1e-2);
}

#[test]
fn round_things_coast_over_the_seams_of_tiles_and_triangles() {
    let wheel = Extrusion::new(Circle::new(0.3), 0.4);
    let rollers = [
        (Shape::from(Sphere::new(0.3)), 0.3),
        (Capsule3d::new(0.3, 1.0).into(), 0.8),
        (wheel.into(), 0.3),
    ];
    for (floor, speed) in (0..3).flat_map(|floor| [0.3, 1.5, 4.0, 15.0].map(|speed| (floor, speed)))
    {
        for (shape, height) in rollers.clone() {
            let mut sim = Sim::with_meshes();
            let sheet = sim.mesh(Plane3d::new(Vec3::Y, Vec2::splat(32.0)).mesh().subdivisions(63));
            let tile = |x: i8, y| (Shape::default(), Transform::from_xyz(x.into(), -0.5, y));
            match floor {
                0 => _ = sim.spawn((Collider, ShapeFromMesh, sheet)),
                1 => (0..32).for_each(|x| _ = sim.spawn((Collider, tile(x, 0.0)))),
                _ => {
                    let deck = sim.spawn((Kinematic, Collider));
                    (0..32).for_each(|x| _ = sim.spawn((ChildOf(deck), tile(x, 0.0))));
                }
            }
            let body = sim.spawn((
                solid(shape.clone(), vec3(0.2, height, 0.13)),
                Friction(0.0),
                LockedAxes::ROTATION_LOCKED,
                LinearVelocity(Vec3::X * speed),
            ));
            for _ in 0..128 {
                sim.ticks(1);
                let rise = sim.position(body).y - height;
                assert!(rise.abs() < 0.002, "{shape:?} at {speed} on floor {floor} rose by {rise}");
            }
            let miss = sim.velocity(body).with_y(0.0).distance(Vec3::X * speed) / speed;
            assert!(miss < 0.005, "{shape:?} at {speed} on floor {floor} is off by {miss}");
        }
    }
}
