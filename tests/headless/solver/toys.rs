//! The classic toys, against their closed forms or their rolling equations.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{
    random::Random,
    rolling::{Roller, disc_contact, ellipsoid_contact},
    solids::*,
    *,
};

/// Enough for every toy that must not slip.
const ROUGH: Friction = Friction(2.0);

/// The tensor of a solid ellipsoid of 1 kg.
fn ellipsoid_tensor(half_sizes: Vec3) -> Mat3 {
    let squares = half_sizes * half_sizes / 5.0;
    Mat3::from_diagonal(squares.yzx() + squares.zxy())
}

/// An ellipsoid about `center`, whose mass is 1 kg at the origin with any tensor.
fn weighted(half_sizes: Vec3, center: Vec3, tensor: Mat3) -> impl Bundle {
    let surface = Transform::from_translation(center).with_scale(half_sizes);
    (
        RigidBody,
        Collider,
        children![
            (Shape::from(Sphere::new(1.0)), Mass(0.0), surface),
            Shape::from(MassProperties::new(1.0, Vec3::ZERO, tensor)),
        ],
    )
}

/// A pose and velocities with which `contact`, in the body's frame, is at rest on the ground.
fn rolling_on(contact: Vec3, rotation: Quat, spin: Vec3) -> impl Bundle {
    let lever = rotation * contact;
    (
        Transform::from_xyz(0.0, -lever.y, 0.0).with_rotation(rotation),
        LinearVelocity(lever.cross(spin)),
        AngularVelocity(spin),
    )
}

/// The angle of the body's Y from the vertical.
fn tilt(sim: &Sim, body: Entity) -> f32 {
    let axis = sim.rotation(body) * Vec3::Y;
    axis.xz().length().atan2(axis.y)
}

#[test]
fn a_ball_on_a_turntable_circles_at_two_sevenths_of_its_rate() {
    for (radius, out, rate) in [(0.05, 0.3, 7.0), (0.02, 0.15, -4.0), (0.3, 1.2, 2.5)] {
        let mut sim = Sim::new();
        let table = (Kinematic, Collider, Shape::from(Cylinder::new(3.0 * out, 0.1)), ROUGH);
        sim.spawn((table, Transform::from_xyz(0.0, -0.05, 0.0), AngularVelocity(Vec3::Y * rate)));
        let start = vec3(out, radius, 0.0);
        let surface = (Vec3::Y * rate).cross(start);
        let ball = sim.spawn((
            solid(Sphere::new(radius), start),
            ROUGH,
            LinearVelocity(surface * 2.0 / 7.0),
            AngularVelocity((surface * 5.0 / 7.0).cross(Vec3::Y) / radius),
        ));
        sim.seconds(30.0);
        let miss =
            sim.position(ball).distance(Quat::from_rotation_y(30.0 * rate * 2.0 / 7.0) * start);
        assert!(miss < 0.01 * out, "a ball of {radius} at {rate} rad/s is {miss} off");
    }
}

/// A rough floor, and the height of its top. A deck is a dynamic slab that has settled on the ground.
fn floor(is_deck: bool) -> (Sim, f32) {
    let mut sim = Sim::new();
    if !is_deck {
        sim.spawn((ground(), ROUGH));
        return (sim, 0.0);
    }
    sim.spawn((ground(), ROUGH, Transform::from_xyz(0.0, -0.5, 0.0)));
    let deck = solid(Cuboid::new(20.0, 0.5, 20.0), Vec3::NEG_Y * 0.25);
    let deck = sim.spawn((deck, ROUGH, SleepingDisabled));
    sim.seconds(2.0);
    let top = sim.position(deck).y + 0.25;
    (sim, top)
}

#[test]
fn eulers_disk_keeps_its_tilt_and_its_rate() {
    let mut random = Random::new(32);
    let drawn = (0..24).map(|_| {
        let radius = random.magnitude(0.01, 0.3);
        let (thickness, hair) = (random.magnitude(0.005, 0.3), random.magnitude(1e-6, 1e-3));
        (radius, radius * thickness, random.between(0.15, 0.8), radius * hair)
    });
    let known = [(0.15, 0.002, 0.4, 0.0), (0.015, 0.0015, 0.15, 0.0), (0.04, 0.012, 0.7, 0.0)];
    let on_ground = known.into_iter().chain(drawn).map(|case| (case, false));
    for ((radius, thickness, angle, gap), is_deck) in on_ground.chain(known.map(|it| (it, true))) {
        let case = format!("{radius} by {thickness} at {angle}, {gap} up, on a deck: {is_deck}");
        let (mut sim, top) = floor(is_deck);
        let (rotation, (sin, cos)) = (Quat::from_rotation_z(-angle), f32::sin_cos(angle));
        let (half, contact) = (thickness / 2.0, vec3(radius, -thickness / 2.0, 0.0));
        // With the centre still, ω runs through the contact. For a thin disc the rate is √(4g / (R·sin α)).
        let (axial, across) = (radius * radius / 2.0, radius * radius / 4.0 + half * half / 3.0);
        let rate = (G * radius * (radius * cos - half * sin)
            / (sin * (across * radius * cos - axial * half * sin)))
            .sqrt();
        let spin = rotation * contact * -rate * sin / radius;
        let disk = sim.spawn(solid(Cylinder::new(radius, thickness), Vec3::ZERO));
        sim.insert(disk, (ROUGH, rolling_on(contact, rotation, spin)));
        sim.edit::<Transform>(disk).translation.y += top + gap;

        for tick in 0..640 {
            sim.ticks(1);
            let error = tilt(&sim, disk) / angle - 1.0;
            assert!(error.abs() < 0.01, "{case}: its tilt is off by {error} at tick {tick}");
        }
        assert_close(sim.spin(disk).length(), spin.length(), 0.01);
    }
}

#[test]
fn a_rattleback_reverses_on_time_and_keeps_its_energy() {
    for (half_sizes, skew, rate, is_deck) in [
        (vec3(0.08, 0.012, 0.018), 0.12, 4.0, false),
        (vec3(0.08, 0.012, 0.018), 0.12, 4.0, true),
        (vec3(0.08, 0.012, 0.018), 0.12, -4.0, false),
        (vec3(0.2, 0.02, 0.035), -0.2, 2.0, false),
        (vec3(0.2, 0.02, 0.035), -0.2, 2.0, true),
    ] {
        let (mut sim, top) = floor(is_deck);
        let frame = Mat3::from_rotation_y(skew);
        let tensor = frame * ellipsoid_tensor(half_sizes) * frame.transpose();
        let (rotation, spin) =
            (Quat::from_rotation_x(0.05) * Quat::from_rotation_z(0.005), Vec3::Y * rate);
        let [up, own_spin] = [Vec3::Y, spin].map(|it| (rotation.inverse() * it).as_dvec3());
        let contact = move |up| ellipsoid_contact(half_sizes.as_dvec3(), up);
        let body = sim.spawn((
            weighted(half_sizes, Vec3::ZERO, tensor),
            ROUGH,
            rolling_on(contact(up).as_vec3(), rotation, spin),
        ));
        sim.edit::<Transform>(body).translation.y += top;
        let mut reference = Roller::new(tensor.as_dmat3(), contact, up, own_spin);

        sim.ticks(1);
        reference.advance(DT.into());
        let above_rest = |sim: &Sim| energy(sim, body) - G * (top + half_sizes.y);
        let start = above_rest(&sim);
        let (mut reversal, mut true_reversal) = (None, None);
        for tick in 2..20 * 64 {
            sim.ticks(1);
            reference.advance(DT.into());
            let now = Some(tick as f32 * DT);
            reversal = reversal.or(now.filter(|_| sim.spin(body).y * rate < 0.0));
            true_reversal =
                true_reversal.or(now.filter(|_| reference.yaw_rate() as f32 * rate < 0.0));
            let change = above_rest(&sim) / start - 1.0;
            assert!((-0.02..0.005).contains(&change), "its energy changed by {change} at {now:?}");
        }
        assert_close(reversal.unwrap(), true_reversal.unwrap(), 0.02);
    }
}

#[test]
fn a_tippe_top_inverts_and_keeps_jelletts_integral() {
    for (radius, rate) in [(0.02, 200.0), (0.1, -90.0)] {
        let mut sim = Sim::new();
        sim.spawn((ground(), Friction(0.3)));
        // It inverts if the ratio of the moments is within offset / radius of 1.
        let center = Vec3::Y * 0.3 * radius;
        let tensor = Mat3::from_diagonal(vec3(0.38, 0.4, 0.38) * radius * radius);
        let rotation = Quat::from_rotation_x(0.1);
        let top = sim.spawn((
            weighted(Vec3::splat(radius), center, tensor),
            Friction(0.3),
            Transform::from_translation(Vec3::Y * radius - rotation * center)
                .with_rotation(rotation),
            AngularVelocity(rotation * Vec3::Y * rate),
        ));
        let jellett =
            |sim: &Sim| sim.momentum(top).dot(Vec3::Y * radius - sim.rotation(top) * center);
        sim.ticks(1);
        let start = jellett(&sim);
        for _ in 0..20 * 64 {
            sim.ticks(1);
            assert_close(jellett(&sim), start, 0.005);
        }
        assert!(tilt(&sim, top) > 3.0, "it leans by {}", tilt(&sim, top));
    }
}

#[test]
fn an_egg_rises_if_it_is_spun_fast() {
    for (rate, rises) in [(120.0, true), (15.0, false)] {
        let mut sim = Sim::new();
        sim.spawn((ground(), Friction(0.2)));
        let (half_sizes, rotation) =
            (vec3(0.02, 0.03, 0.02), Quat::from_rotation_z(FRAC_PI_2 - 0.05));
        let contact =
            ellipsoid_contact(half_sizes.as_dvec3(), (rotation.inverse() * Vec3::Y).as_dvec3());
        let egg = sim.spawn((
            weighted(half_sizes, Vec3::ZERO, ellipsoid_tensor(half_sizes)),
            Friction(0.2),
            rolling_on(contact.as_vec3(), rotation, Vec3::Y * rate),
        ));
        sim.ticks(1);
        let start = energy(&sim, egg);
        sim.seconds(10.0);
        assert_close(sim.position(egg).y, if rises { 0.03 } else { 0.02 }, 0.02);
        assert!(energy(&sim, egg) < start * (1.0 + 1e-5));
    }
}

#[test]
fn a_rolling_coin_stays_up_above_its_critical_speed() {
    for (radius, share) in [(0.3, 1.3), (0.3, 0.7), (0.015, 1.3), (0.015, 0.7)] {
        let mut sim = Sim::new();
        sim.spawn((ground(), ROUGH));
        let (thickness, lean) = (radius / 100.0, 0.05);
        let speed = share * (G * radius / 3.0).sqrt();
        let (rotation, own_spin) =
            (Quat::from_rotation_x(FRAC_PI_2 - lean), Vec3::Y * speed / radius);
        let up = (rotation.inverse() * Vec3::Y).as_dvec3();
        let contact = move |up| disc_contact(radius.into(), thickness.into(), up);
        let coin = sim.spawn(solid(Cylinder::new(radius, thickness), Vec3::ZERO));
        sim.insert(coin, (ROUGH, rolling_on(contact(up).as_vec3(), rotation, rotation * own_spin)));
        let across = radius * radius / 4.0 + thickness * thickness / 12.0;
        let tensor = Mat3::from_diagonal(vec3(across, radius * radius / 2.0, across));
        let mut reference = Roller::new(tensor.as_dmat3(), contact, up, own_spin.as_dvec3());

        let (mut most, mut true_most) = (0.0_f32, 0.0_f32);
        for _ in 0..640 {
            sim.ticks(1);
            reference.advance(DT.into());
            most = most.max(FRAC_PI_2 - tilt(&sim, coin));
            true_most = true_most.max(reference.up.y.asin() as f32);
        }
        assert_eq!(most < 4.0 * lean, share > 1.0, "at {share} of that speed it leant by {most}");
        assert_close(most, true_most, 0.02);
    }
}

#[test]
fn a_very_fast_top_stays_calm() {
    for (rate, friction) in [(400.0, 0.0), (400.0, 0.5), (-1000.0, 0.5)] {
        let mut sim = Sim::new();
        sim.spawn((ground(), Friction(friction)));
        let (rotation, stem, tip_radius) = (Quat::from_rotation_x(0.2), Vec3::Y * 0.04, 0.002);
        let tip =
            (Shape::from(Sphere::new(tip_radius)), Mass(0.0), Transform::from_translation(-stem));
        let top = sim.spawn((
            solid(Cylinder::new(0.05, 0.01), rotation * stem + Vec3::Y * tip_radius),
            Friction(friction),
            AngularVelocity(rotation * Vec3::Y * rate),
            children![tip],
        ));
        sim.edit::<Transform>(top).rotation = rotation;
        for tick in 0..640 {
            sim.ticks(1);
            let gap = (sim.position(top) - sim.rotation(top) * stem).y - tip_radius;
            assert!(gap.abs() < 1e-4, "at {rate} rad/s its tip is {gap} up after {tick} ticks");
            assert!(tilt(&sim, top) < 0.22);
        }
    }
}

#[test]
fn a_flipped_coin_almost_never_lands_on_its_edge() {
    let (mut sim, mut random) = (Sim::new(), Random::new(1));
    sim.spawn(ground());
    let coins = Vec::from_iter((0..300).map(|index| {
        let place =
            vec3((index % 20) as f32 * 5.0, random.between(0.1, 0.4), (index / 20) as f32 * 5.0);
        let coin = sim.spawn((
            solid(Cylinder::new(0.012, 0.002), place),
            (RollingResistance(0.01), SpinningResistance(0.01)),
            LinearVelocity(random.vector(0.3) + Vec3::Y),
            AngularVelocity(Vec3::X * random.between(20.0, 60.0) + random.vector(3.0)),
        ));
        sim.edit::<Transform>(coin).rotation = Quat::from_rotation_x(random.between(-3.0, 3.0));
        coin
    }));
    sim.seconds(20.0);
    let on_edge = coins.iter().filter(|&&coin| tilt(&sim, coin).cos().abs() < 0.5).count();
    let awake = coins.iter().filter(|&&coin| !is_asleep(&sim, coin)).count();
    assert!(on_edge < 3 && awake == 0, "{on_edge} are on edge, and {awake} awake");
}
