//! Point gravity, and a game's own forces that depend on position.

use core::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{logs::warnings_about, random::Random, *};

/// That of a circular orbit of radius 100 at 30 m/s.
const STRENGTH: f32 = 100.0 * 30.0 * 30.0;

fn launch(sim: &mut Sim, at: Vec3, velocity: Vec3) -> Entity {
    let ball = Shape::from(Sphere::new(0.5));
    sim.spawn((
        RigidBody,
        ball,
        Mass(2.0),
        Transform::from_translation(at),
        LinearVelocity(velocity),
    ))
}

/// For each kilogram, about a source at the origin.
fn orbital_energy(sim: &Sim, body: Entity) -> f64 {
    sim.velocity(body).as_dvec3().length_squared() / 2.0
        - f64::from(STRENGTH) / sim.position(body).as_dvec3().length()
}

/// Calls `push` on every tick, for each body.
fn on_each_tick(sim: &mut Sim, push: fn(&mut BodyForces)) {
    let system = move |mut forces: Forces, bodies: Query<Entity, With<RigidBody>>| {
        bodies.iter().for_each(|body| push(&mut forces.get_mut(body).unwrap()));
    };
    sim.add_systems(FixedUpdate, system.after(TumbleStage::Mass).before(TumbleStage::Step));
}

/// `ORBIT_LAPS=1000` is the long run.
#[test]
fn orbits_keep_their_energy() {
    let laps = std::env::var("ORBIT_LAPS").map_or(10.0, |laps| laps.parse().unwrap());
    let (mut sim, mut random) = (Sim::in_space(), Random::new(18));
    sim.spawn(PointGravity::new(STRENGTH));
    let bodies = [30.0, 30.0, 26.0, 33.0].map(|speed| {
        let turn = random.rotation();
        launch(&mut sim, turn * Vec3::X * 100.0, turn * Vec3::Z * speed)
    });
    let (start, mut worst) = (bodies.map(|body| orbital_energy(&sim, body)), [0.0_f64; 4]);
    for _ in 0..(laps * TAU * 100.0 / 30.0) as usize {
        sim.seconds(1.0);
        for (index, body) in bodies.into_iter().enumerate() {
            worst[index] =
                worst[index].max((orbital_energy(&sim, body) / start[index] - 1.0).abs());
        }
    }
    println!("the worst errors of energy: {worst:?}");
    assert!(worst.iter().all(|&error| error < 1e-4));
}

#[test]
fn an_ellipse_closes_in_keplers_period() {
    let mut sim = Sim::in_space();
    // The period is 16 s.
    let axis = (STRENGTH * (16.0 / TAU).powi(2)).cbrt();
    let (center, start) = (vec3(5.0, -3.0, 2.0), Vec3::X * 1.4 * axis);
    sim.spawn((PointGravity::new(STRENGTH), Transform::from_translation(center)));
    let moon = launch(&mut sim, center + start, Vec3::Y * (STRENGTH / axis * 0.6 / 1.4).sqrt());
    sim.seconds(8.0);
    assert_near(sim.position(moon) - center, Vec3::NEG_X * 0.6 * axis, 1e-3);
    sim.seconds(8.0);
    assert_near(sim.position(moon) - center, start, 1e-3);
}

#[test]
fn a_long_satellite_librates_at_its_rate() {
    // The formula is for a body that is too small to disturb its own orbit.
    for size in [vec3(0.4, 0.05, 0.05), vec3(0.3, 0.1, 0.2)] {
        let (mut sim, mean_motion) = (Sim::in_space(), 0.3);
        let [yaw, pitch, roll] = (size.length_squared() - size * size).to_array();
        sim.spawn(PointGravity::new(STRENGTH));
        let pose = Transform::from_xyz(100.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(0.02));
        let motion = (LinearVelocity(Vec3::NEG_Z * 30.0), AngularVelocity(Vec3::Y * mean_motion));
        let satellite = sim.spawn((block(10.0, size), pose, motion));

        let rate = mean_motion * (3.0 * (roll - yaw) / pitch).sqrt();
        for second in 1..=60_u8 {
            sim.seconds(1.0);
            let angle =
                sim.position(satellite).normalize().cross(sim.rotation(satellite) * Vec3::X).y;
            assert!(
                (angle - 0.02 * (rate * f32::from(second)).cos()).abs() < 1e-4,
                "{angle} at {second} s"
            );
        }
    }
}

#[test]
fn spin_and_orbit_together_keep_their_angular_momentum() {
    let (mut sim, mut random) = (Sim::in_space(), Random::new(2));
    sim.spawn(PointGravity::new(100.0));
    let motion = (LinearVelocity(Vec3::Z * 4.0), AngularVelocity(random.vector(0.5)));
    let pose = Transform::from_xyz(6.0, 0.0, 0.0).with_rotation(random.rotation());
    let plank = sim.spawn((block(10.0, vec3(4.0, 0.5, 1.0)), pose, motion));
    sim.ticks(1);
    let (own, total) = (sim.momentum(plank), sim.totals(&[plank]).1);
    sim.seconds(20.0);
    assert!(sim.momentum(plank).distance(own) > 1.0);
    assert_near(sim.totals(&[plank]).1, total, 2e-5);
}

#[test]
fn two_stars_circle_their_common_centre() {
    let mut sim = Sim::in_space();
    // They are 4 m apart, and go round in 4 s.
    let (rate, total) = (PI / 2.0, 64.0 * PI * PI / 4.0);
    let stars = [(-1.0, 0.75), (3.0, 0.25)].map(|(x, share)| {
        let star = launch(&mut sim, Vec3::X * x, Vec3::Y * x * rate);
        sim.insert(star, PointGravity::new(total * share));
        star
    });
    sim.seconds(10.0);
    assert!(sim.position(stars[0]).distance(Vec3::X) < 5e-3);
    assert!(sim.position(stars[1]).distance(Vec3::X * -3.0) < 15e-3);
}

#[test]
fn inside_its_radius_it_pulls_like_a_spring() {
    let mut sim = Sim::in_space();
    sim.spawn(PointGravity::at_surface(10.0, 10.0));
    let [stone, centred] = [5.0, 0.0].map(|y| launch(&mut sim, Vec3::Y * y, Vec3::ZERO));
    sim.seconds(4.0);
    assert_close(sim.position(stone).y, 5.0 * 4_f32.cos(), 1e-3);
    assert_near(sim.position(centred), Vec3::ZERO, 1e-12);
}

#[test]
fn things_stand_and_sleep_on_a_planet_until_it_lets_go() {
    let mut sim = Sim::in_space();
    let planet = sim.spawn((
        PointGravity::at_surface(G, 20.0),
        Static,
        Collider,
        Shape::from(Sphere::new(20.0)),
    ));
    let load = sim.spawn((block(5.0, Vec3::ONE), Collider, Transform::from_xyz(-21.0, 0.0, 0.0)));
    let body = (CharacterController::default(), Shape::from(Capsule3d::new(0.3, 1.2)), Mass(80.0));
    let walker =
        sim.spawn((body, WalkVelocity(Vec3::X * 2.0), Transform::from_xyz(0.0, 20.9, 0.0)));
    sim.seconds(5.0);
    assert!(
        sim.has::<Sleeping>(load) && sim.has::<Grounded>(walker) && sim.position(walker).x > 8.0
    );
    assert_near(sim.position(load), Vec3::X * -20.5, 1e-3);
    assert_near(sim.rotation(walker) * Vec3::Y, sim.position(walker).normalize(), 0.01);
    sim.edit::<PointGravity>(planet).strength *= -1.0;
    sim.seconds(0.5);
    assert!(sim.position(load).x < -21.5);
}

#[test]
fn a_bad_source_is_named_once_and_pulls_nothing() {
    let mut sim = Sim::in_space();
    sim.spawn((PointGravity::new(f32::NAN), Name::new("broken star")));
    let moon = launch(&mut sim, Vec3::X, Vec3::ZERO);
    sim.ticks(3);
    assert_eq!((sim.position(moon), sim.fault(moon)), (Vec3::X, None));
    assert_eq!(warnings_about("broken star").len(), 1);
}

#[test]
fn a_spring_written_as_a_field_keeps_its_swing_at_any_speed_of_the_clock() {
    for speed in [1.0, 0.25, 2.0] {
        let mut sim = Sim::in_space();
        sim.world_mut().resource_mut::<TumbleClock>().speed = speed;
        on_each_tick(&mut sim, |body| body.apply_field(|position| position * (-2.0 * TAU * TAU)));
        let bob = launch(&mut sim, Vec3::X, Vec3::ZERO);
        sim.seconds(20.0);
        assert_close(sim.position(bob).x.hypot(sim.velocity(bob).x / TAU), 1.0, 6e-3);
    }
}

#[test]
fn a_spring_on_a_corner_keeps_the_energy_of_a_tumbling_body() {
    const CORNER: Vec3 = vec3(0.5, 0.3, 0.2);
    let mut random = Random::new(7);
    for _ in 0..4 {
        let mut sim = Sim::in_space();
        on_each_tick(&mut sim, |body| body.apply_field_at(CORNER, |corner| corner * -5.0));
        let pose = Transform::from_translation(random.vector(1.0)).with_rotation(random.rotation());
        let lamp = sim.spawn((block(2.0, CORNER * 2.0), pose, AngularVelocity(random.vector(2.0))));
        let energy = |sim: &Sim| {
            let stretch = sim.get::<Transform>(lamp) * CORNER;
            sim.totals(&[lamp]).2 + 2.5 * stretch.length_squared()
        };
        sim.ticks(1);
        let start = energy(&sim);
        sim.seconds(60.0);
        assert_close(energy(&sim), start, 5e-3);
    }
}

/// Across the plane of a circular orbit, an offset swings with the orbit's own period (Clohessy and Wiltshire, 1960).
#[test]
fn a_slow_approach_across_the_plane_of_a_fast_orbit_keeps_its_speed() {
    let (planet, radius) = (PointGravity::at_surface(9.81, 6e5), 7e5);
    let speed = planet.orbital_speed(radius);
    for axes in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
        for closing in [0.02, 0.002, 0.5] {
            let [down, along, across] = axes.map(|axis| Vec3::AXES[axis]);
            let mut sim = Sim::in_space();
            sim.spawn((planet, Transform::from_translation(down * radius)));
            let ship = launch(&mut sim, across * 3.0, along * speed - across * closing);
            sim.seconds(60.0);
            let rate = speed / radius;
            let expected = 3.0 * (rate * 60.0).cos() - closing / rate * (rate * 60.0).sin();
            assert_close(sim.position(ship).dot(across), expected, 1e-3);
        }
    }
}
