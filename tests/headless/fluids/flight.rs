//! Drag, lift and their torques.

use core::f32::consts::PI;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::*;

const THIN_AIR: Fluid = Fluid::new(1.21);

fn tennis_ball() -> impl Bundle {
    (RigidBody, Shape::from(Sphere::new(0.033)), Mass(0.057))
}

/// The tennis ball's drag or lift at a unit speed and a coefficient of one, over its mass.
const BALL_RATE: f32 = 0.5 * 1.21 * PI * 0.033 * 0.033 / 0.057;

#[test]
fn a_ball_falls_by_the_hyperbolic_tangent() {
    for hertz in [16, 64, 256] {
        let mut sim = filled(THIN_AIR);
        set_tick_rate(&mut sim, hertz as f32);
        let ball = sim.spawn((tennis_ball(), DragCoefficient(0.507)));
        for second in 1..=8_u8 {
            sim.ticks(hertz);
            // Its buoyancy is a three hundredth of its weight.
            assert_close(
                -sim.velocity(ball).y,
                23.08 * (G * f32::from(second) / 23.08).tanh(),
                0.004,
            );
        }
    }
}

#[test]
fn a_fast_shuttlecock_goes_as_far_as_the_logarithm() {
    for hertz in [2, 8, 30, 64, 240] {
        let mut sim = weightless(THIN_AIR);
        set_tick_rate(&mut sim, hertz as f32);
        sim.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::from_secs(1));
        let shuttle = sim.spawn((
            tennis_ball(),
            DragCoefficient(0.2185 / BALL_RATE),
            LinearVelocity(Vec3::X * 300.0),
        ));
        sim.ticks(hertz / 2);
        let spent = 1.0 + 0.2185 * 300.0 * 0.5_f32;
        assert_close(sim.position(shuttle).x, spent.ln() / 0.2185, 0.01);
        assert_close(sim.velocity(shuttle).x, 300.0 / spent, 0.01);
    }
}

#[test]
fn a_fixed_lift_coefficient_gives_a_circle() {
    for (drag, lift) in [(0.0, 0.3), (0.2, 0.3), (0.0, 6.0)] {
        let mut sim = weightless(THIN_AIR);
        let motion = (LinearVelocity(Vec3::X * 30.0), AngularVelocity(Vec3::Y * 100.0));
        let ball =
            sim.spawn((tennis_ball(), DragCoefficient(drag), MagnusCoefficient(lift), motion));
        let radius = (BALL_RATE * lift).recip();
        for place in record(&mut sim, 640, |sim| sim.position(ball)) {
            assert_close(place.distance(Vec3::NEG_Z * radius), radius, 0.005);
        }
    }
}

#[test]
fn shapes_have_their_usual_drag_coefficients() {
    // Hoerner, Fluid-Dynamic Drag (1965), chapter 3.
    for (shape, area, expected) in [
        (Shape::from(Sphere::new(0.5)), PI / 4.0, 0.47),
        (Cuboid::new(0.001, 1.0, 1.0).into(), 1.0, 1.17),
        (Cuboid::from_length(1.0).into(), 1.0, 1.05),
        (Cylinder::new(0.5, 5.0).into(), 5.0, 0.8),
    ] {
        let mut sim = weightless(Fluid::new(1.0).with_velocity(Vec3::X * 10.0));
        let body = sim.spawn((RigidBody, shape, Mass(1e3)));
        sim.ticks(1);
        assert_close(1e3 * sim.velocity(body).x / DT / (50.0 * area), expected, 0.16);
    }
}

#[test]
fn a_spinning_ball_curves_and_slows_with_no_coefficients() {
    let mut sim = weightless(THIN_AIR);
    let ball = sim.spawn((
        tennis_ball(),
        LinearVelocity(Vec3::X * 30.0),
        AngularVelocity(Vec3::Z * 200.0),
    ));
    sim.ticks(1);
    // Štěpánek (1988) measured 1 / (2.022 + 0.981·v / r·ω) on tennis balls.
    let lift = sim.velocity(ball).y / DT / (BALL_RATE * 900.0);
    assert_close(lift, 1.0 / (2.022 + 0.981 * 30.0 / (0.033 * 200.0)), 0.03);
    sim.seconds(2.0);
    assert!((150.0..198.0).contains(&sim.spin(ball).z), "{}", sim.spin(ball));
}

#[test]
fn a_bead_in_honey_sinks_and_stops_turning_by_stokes() {
    let mut sim = filled(Fluid::new(1400.0).with_viscosity(10.0));
    let bead = sim.spawn((
        RigidBody,
        Shape::from(Sphere::new(0.002)),
        Density(7800.0),
        Torque(Vec3::Y * 1e-6),
    ));
    sim.seconds(1.0);
    assert_close(-sim.velocity(bead).y, 2.0 / 9.0 * 6400.0 * G * 4e-6 / 10.0, 0.005);
    assert_close(sim.spin(bead).y, 1e-6 / (8.0 * PI * 10.0 * 8e-9), 0.005);
}

#[test]
fn a_plate_falls_broadside() {
    let mut sim = filled(Fluid::WATER);
    let plate = sim.spawn((
        floater(Cuboid::new(0.2, 0.01, 0.2), 1.5),
        Transform::from_rotation(Quat::from_rotation_z(1.2)),
    ));
    sim.seconds(20.0);
    assert!((sim.rotation(plate) * Vec3::Y).y.abs() > 0.99, "{}", sim.rotation(plate) * Vec3::Y);
    assert_close(-sim.velocity(plate).y, (2.0 * 0.5 * 0.01 * G / 1.17).sqrt(), 0.02);
}

#[test]
fn a_cone_with_a_heavy_tip_turns_into_the_wind_and_its_swings_die() {
    for hertz in [20, 64, 240] {
        let mut sim = filled(Fluid::AIR);
        set_tick_rate(&mut sim, hertz as f32);
        let tip =
            (Shape::from(Sphere::new(0.013)), Mass(0.003), Transform::from_xyz(0.0, 0.035, 0.0));
        let start = Transform::from_rotation(Quat::from_rotation_z(PI - 1.0));
        let cone = sim.spawn((
            RigidBody,
            Shape::from(Cone::new(0.033, 0.07)),
            Mass(0.002),
            start,
            children![tip],
        ));
        sim.insert(cone, LinearVelocity(Vec3::NEG_Y * 7.0));
        let angles = record(&mut sim, 6 * hertz, |sim| {
            (sim.rotation(cone) * Vec3::Y).angle_between(Vec3::NEG_Y)
        });
        let swings =
            Vec::from_iter(angles.chunks(hertz).map(|it| it.iter().copied().fold(0.0, f32::max)));
        assert!(
            swings.windows(2).all(|it| it[1] < it[0].max(0.01)) && swings[5] < 0.05,
            "{hertz} Hz: {swings:?}"
        );
    }
}

#[test]
fn a_glider_comes_down_at_the_angle_of_its_drag_to_its_lift() {
    let wing = Wing::new(10.0).with_drag(0.03, 0.04);
    let surface = |span: f32, chord: f32, x: f32, tilt: f32| {
        let place = Transform::from_xyz(x, 0.0, 0.0).with_rotation(Quat::from_rotation_z(tilt));
        (Shape::from(Cuboid::new(chord, 1e-4, span)), Mass(0.0), wing, place)
    };
    let mass = MassProperties::new(60.0, Vec3::ZERO, Mat3::from_diagonal(Vec3::splat(60.0)));
    for hertz in [20, 64] {
        let mut sim = filled(Fluid::AIR);
        set_tick_rate(&mut sim, hertz as f32);
        let parts = children![surface(10.0, 1.0, -0.25, 0.0), surface(2.0, 0.5, -4.0, -0.1)];
        let glider =
            sim.spawn((RigidBody, Shape::from(mass), LinearVelocity(Vec3::X * 12.0), parts));
        sim.ticks(150 * hertz);
        // With its mass at the wing's quarter chord, the tail carries nothing, so the wing meets the air at 0.1 rad.
        let lift = wing.lift_slope * 0.1_f32.sin() * 0.1_f32.cos();
        let drag = (0.03 + 0.04 * lift * lift) + 0.1 * 0.03;
        let velocity = sim.velocity(glider);
        assert_close(-velocity.y / velocity.x, drag / lift, 0.01);
        assert_close(
            0.5 * 1.225 * 10.0 * lift.hypot(drag) * velocity.length_squared(),
            60.0 * G,
            0.015,
        );
    }
}

#[test]
fn a_wing_loses_its_lift_past_the_stall() {
    let lift_at = |degrees: f32| {
        let mut sim = weightless(Fluid::new(1.0).with_velocity(Vec3::NEG_X * 10.0));
        let place = Transform::from_rotation(Quat::from_rotation_z(degrees.to_radians()));
        let wing = sim.spawn((block(1e4, vec3(1.0, 0.001, 6.0)), Wing::default(), place));
        sim.ticks(1);
        1e4 * sim.velocity(wing).y / DT / 300.0
    };
    assert_close(lift_at(14.0), 1.5 * PI * 28_f32.to_radians().sin() / 2.0, 0.005);
    assert!(lift_at(25.0) < 0.6 * lift_at(14.0));
}

#[test]
fn a_stalled_wing_is_a_plain_plate_whatever_the_drag_coefficient_of_its_body() {
    for degrees in [25.0_f32, 40.0, 70.0] {
        let mut sim = weightless(Fluid::new(1.0).with_velocity(Vec3::NEG_X * 10.0));
        let place = Transform::from_rotation(Quat::from_rotation_z(degrees.to_radians()));
        let [plate, wing] = [(); 2].map(|()| sim.spawn((block(1e4, vec3(1.0, 0.001, 6.0)), place)));
        sim.insert(wing, (Wing::default(), DragCoefficient(0.1)));
        sim.ticks(1);
        let expected = sim.velocity(plate);
        assert!(expected.y > 0.2 * expected.length(), "{expected}");
        assert_near(sim.velocity(wing), expected, 1e-3 * expected.length());
    }
}

#[test]
fn a_vane_on_a_hinge_and_one_on_a_joint_point_down_the_wind() {
    let mut sim = filled(Fluid::AIR.with_velocity(Vec3::Z * 8.0));
    let vane = || (block(0.1, vec3(0.4, 0.2, 0.002)), Transform::from_xyz(0.5, 0.0, 0.0));
    let hinged = sim.spawn((vane(), Hinge::new(Dir3::Y).at(Vec3::NEG_X * 0.5)));
    let (post, jointed) = (sim.spawn((Static, Transform::IDENTITY)), sim.spawn(vane()));
    sim.spawn(RevoluteJoint::new(post, jointed, Dir3::Y).at(Vec3::ZERO));
    sim.seconds(10.0);
    for body in [hinged, jointed] {
        assert_near(sim.position(body), Vec3::Z * 0.5, 0.01);
    }
}
