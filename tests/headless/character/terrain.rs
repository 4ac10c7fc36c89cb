//! Floors, slopes, stairs and walls.

use super::*;
use crate::support::random::Random;

#[test]
fn it_speeds_up_and_stops_with_its_grip() {
    let mut sim = Sim::new();
    sim.spawn((floor(), Friction(0.0)));
    let person = spawn_person(&mut sim);
    let velocity = vec3(2.4, 0.0, -3.2);
    walk(&mut sim, person, velocity + Vec3::Y * 9.0, 2.0);
    assert_near(sim.velocity(person), velocity, 1e-3);
    assert_near(feet(&sim, person), velocity.normalize() * distance_walked(4.0, 2.0), 2e-3);
    walk(&mut sim, person, Vec3::ZERO, 1.5);
    assert_near(feet(&sim, person), velocity * 2.0, 2e-3);
    assert!(sim.has::<Sleeping>(person));
}

/// A slope that rises along X from x = 2.
fn ramp(angle: f32) -> Fixture {
    fixture(
        InfinitePlane3d::default(),
        Transform::from_xyz(2.0, 0.0, 0.0).with_rotation(Quat::from_rotation_z(angle)),
    )
}

#[test]
fn it_walks_up_and_down_a_slope_and_stands_on_it_without_creeping() {
    for degrees in [5.0_f32, 20.0, 35.0, 45.0] {
        let (mut sim, angle) = (Sim::new(), degrees.to_radians());
        sim.spawn(floor());
        sim.spawn(ramp(angle));
        let person = spawn_person(&mut sim);
        sim.insert(person, SleepingDisabled);
        walk(&mut sim, person, Vec3::X * 4.0, 2.0);
        assert_close(feet(&sim, person).x, distance_walked(4.0, 2.0), 0.01);

        let stop = *walk(&mut sim, person, Vec3::ZERO, 1.0).last().unwrap();
        assert_close(
            stop.y,
            (stop.x - 2.0) * angle.tan() + RADIUS * (angle.cos().recip() - 1.0),
            5e-3,
        );
        assert_near(
            sim.get::<Grounded>(person).normal,
            Quat::from_rotation_z(angle) * Vec3::Y,
            1e-3,
        );
        let later = *walk(&mut sim, person, Vec3::ZERO, 10.0).last().unwrap();
        assert!(later.distance(stop) < 1e-4, "it crept by {} at {degrees}°", later - stop);

        walk(&mut sim, person, Vec3::X * -8.0, 1.5);
        assert!(feet(&sim, person).y.abs() < 2e-3);
    }
}

#[test]
fn a_steeper_slope_is_a_wall_that_it_slides_down() {
    for degrees in [48.0_f32, 60.0, 80.0] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        sim.spawn(ramp(degrees.to_radians()));
        let person = spawn_person(&mut sim);
        let path = walk(&mut sim, person, Vec3::X * 4.0, 3.0);
        assert!(
            path.iter().all(|at| at.y.abs() < 0.01),
            "it got to {} at {degrees}°",
            feet(&sim, person)
        );

        sim.insert(person, Transform::from_xyz(3.0, 2.5 + degrees.to_radians().tan(), 0.0));
        sim.seconds(4.0);
        assert!(
            feet(&sim, person).y.abs() < 0.01,
            "it stuck at {} at {degrees}°",
            feet(&sim, person)
        );
    }
}

/// The corners of ten steps that rise along X from x = 1, and of a landing.
fn stairs(rise: f32, tread: f32) -> impl Iterator<Item = [Vec3; 2]> {
    (0..10_u8).map(f32::from).map(move |step| {
        let end = if step < 9.0 { 1.0 + (step + 1.0) * tread } else { 40.0 };
        [vec3(1.0 + step * tread, 0.0, -30.0), vec3(end, (step + 1.0) * rise, 30.0)]
    })
}

#[test]
fn it_climbs_and_descends_any_stairs_without_leaving_them() {
    for seed in 0..100 {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(seed));
        let (rise, tread, speed, heading) = match seed {
            0..6 => (0.18, 0.28, 4.0, 0.0),
            _ => (
                random.between(0.08, 0.3),
                random.between(0.25, 0.5),
                random.between(1.0, 8.0),
                random.between(-0.8, 0.8),
            ),
        };
        sim.spawn(floor());
        if seed % 2 == 0 {
            stairs(rise, tread).for_each(|[from, to]| _ = sim.spawn(wall(from, to)));
        } else {
            spawn_level(
                &mut sim,
                &Vec::from_iter(stairs(rise, tread).flat_map(|[from, to]| box_faces(from, to))),
            );
        }
        let person = spawn_person(&mut sim);
        match seed % 3 {
            1 => sim.insert(person, Shape::from(Cylinder::new(RADIUS, 2.0 * HALF_HEIGHT))),
            2 => sim.insert(person, Shape::from(Cuboid::new(0.5, 2.0 * HALF_HEIGHT, 0.5))),
            _ => {}
        }
        let case =
            format!("seed {seed}: steps of {rise} by {tread} at {speed} m/s and {heading} rad");
        let velocity = Quat::from_rotation_y(heading) * Vec3::X * speed;
        let seconds = (9.0 / velocity.x / DT).round() * DT;

        let mut path = walk(&mut sim, person, velocity, seconds);
        let top = feet(&sim, person);
        assert!((top.y - 10.0 * rise).abs() < 2e-3, "{case}: it ended at {top}");
        assert!(
            top.xz().length() > 0.97 * distance_walked(speed, seconds),
            "{case}: it only got to {top}"
        );
        path.extend(walk(&mut sim, person, -velocity, seconds + 1.0));
        assert!(feet(&sim, person).y.abs() < 2e-3, "{case}");
        for at in path {
            let highest_underfoot =
                ((at.x + RADIUS * 1.05 - 1.0) / tread).ceil().clamp(0.0, 10.0) * rise;
            assert!(at.y < highest_underfoot + 2e-3, "{case}: it was launched to {at}");
        }
    }
}

#[test]
fn it_takes_a_kerb_in_its_stride_at_any_angle() {
    for seed in 0..60 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let (rise, speed, heading) =
            (random.between(0.08, 0.3), random.between(1.0, 8.0), random.between(0.0, 1.4));
        sim.spawn(floor());
        sim.spawn(wall(vec3(1.0, 0.0, -50.0), vec3(50.0, rise, 50.0)));
        let person = spawn_person(&mut sim);
        if seed % 2 == 0 {
            sim.insert(person, Shape::from(Cuboid::new(0.5, 2.0 * HALF_HEIGHT, 0.5)));
        }
        let velocity = Quat::from_rotation_y(heading) * Vec3::X * speed;
        let seconds = (3.0 / velocity.x / DT).round() * DT;
        walk(&mut sim, person, velocity, seconds);
        let across = distance_walked(speed, seconds) * velocity.x / speed;
        let end = feet(&sim, person);
        assert!(
            (end.y - rise).abs() < 2e-3 && end.x > 0.97 * across,
            "seed {seed}: {rise} m at {speed} m/s and {heading} rad ended at {end}, not {across}"
        );
    }
}

#[test]
fn it_slides_along_a_wall_or_a_step_that_is_too_high() {
    for height in [0.36, 0.6, 3.0] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        sim.spawn((wall(vec3(1.0, 0.0, -50.0), vec3(2.0, height, 50.0)), Friction(1.0)));
        let person = spawn_person(&mut sim);
        let path = walk(&mut sim, person, vec3(3.0, 0.0, 2.0), 3.0);
        assert!(
            path.iter().all(|at| at.x < 1.005 - RADIUS && at.y.abs() < 2e-3),
            "{} for {height}",
            feet(&sim, person)
        );
        assert_near(sim.velocity(person), Vec3::Z * 2.0, 0.02);
    }
}

#[test]
fn it_stays_on_random_hills() {
    for seed in 0..6 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        let height = |at: Vec2| if at.length() < 2.0 { 0.0 } else { random.between(-0.3, 0.3) };
        sim.spawn(fixture(
            Heightfield::from_fn(Vec2::splat(80.0), UVec2::splat(81), height),
            default(),
        ));
        let person = spawn_person(&mut sim);
        for _ in 0..6 {
            let velocity = random.vector(6.0).with_y(0.0);
            walk(&mut sim, person, velocity, 1.0);
            assert_near(sim.velocity(person).with_y(0.0), velocity, 0.02);
        }
    }
}

#[test]
fn it_takes_stairs_whichever_way_is_up() {
    let mut sim = Sim::new();
    let frame = Transform::from_xyz(3.0, -2.0, 5.0).with_rotation(tilted());
    sim.insert_resource(Gravity(frame.down() * G));
    let level = sim.spawn(frame);
    sim.spawn((floor(), ChildOf(level)));
    stairs(0.18, 0.28).for_each(|[from, to]| _ = sim.spawn((wall(from, to), ChildOf(level))));
    let person = sim.spawn(person(frame * Vec3::Y * 1.0 - Vec3::Y * HALF_HEIGHT));
    sim.seconds(1.0);
    assert_near(sim.rotation(person) * Vec3::Y, *frame.up(), 1e-5);
    walk(&mut sim, person, frame.right() * 4.0, 2.0);
    assert_near(feet(&sim, person), frame * vec3(distance_walked(4.0, 2.0), 1.8, 0.0), 0.01);
}

#[test]
fn it_takes_stairs_and_jumps_in_pixels_in_2d() {
    const PIXELS: f32 = 50.0;
    let mut sim = Sim::new();
    sim.insert_resource(Gravity::planar(Vec2::NEG_Y * G * PIXELS));
    let steps = stairs(0.18, 0.28).flat_map(|[from, to]| [vec2(from.x, to.y), to.xy()]);
    let outline = [vec2(-20.0, 0.0), vec2(1.0, 0.0)].into_iter().chain(steps);
    sim.spawn(fixture(Polyline2d::new(outline.map(|corner| corner * PIXELS)), default()));
    let capsule = Shape::from(Capsule2d::new(RADIUS * PIXELS, 1.2 * PIXELS));
    let start = Transform::from_xyz(0.0, HALF_HEIGHT * PIXELS, 7.0);
    let person = sim.spawn((CharacterController::default(), Planar, capsule, start));
    sim.ticks(8);
    walk(&mut sim, person, Vec3::X * 4.0 * PIXELS, 2.0);
    assert_near(
        sim.position(person) - start.translation,
        vec3(distance_walked(4.0, 2.0), 1.8, 0.0) * PIXELS,
        0.01,
    );
    walk(&mut sim, person, Vec3::X * -4.0 * PIXELS, 2.5);
    sim.insert(person, Jump(G * 0.5 * PIXELS));
    sim.seconds(0.5);
    assert_close(sim.position(person).y - start.translation.y, G / 8.0 * PIXELS, 0.02);
}

#[test]
fn any_shape_keeps_its_speed_down_the_stairs_of_a_mesh() {
    let shapes: [Shape; 3] = [
        Cuboid::new(0.6, 1.8, 0.6).into(),
        Cylinder::new(RADIUS, 1.8).into(),
        person(Vec3::ZERO).1,
    ];
    for (shape, speed) in
        shapes.iter().flat_map(|shape| [2.0, 3.5, 6.0, 10.0].map(|speed| (shape, speed)))
    {
        for is_sheet in [false, true] {
            let mut sim = Sim::with_meshes();
            let steps = (0..=12).flat_map(|step| {
                let (end, top) = (0.28 * step as f32, -0.18 * step as f32);
                let (start, end) = (
                    if step == 0 { -20.0 } else { end - 0.28 },
                    if step == 12 { 40.0 } else { end },
                );
                if !is_sheet {
                    return box_faces(vec3(start, -3.0, -2.0), vec3(end, top, 2.0));
                }
                let profile =
                    [vec2(start, top), vec2(end, top), vec2(end, -0.18 * (step + 1) as f32)];
                let [near, far] = [-2.0, 2.0].map(|z| profile.map(|it| it.extend(z).as_dvec3()));
                (0..2)
                    .flat_map(|it| {
                        [[near[it], far[it], far[it + 1]], [near[it], far[it + 1], near[it + 1]]]
                    })
                    .collect()
            });
            spawn_level(&mut sim, &Vec::from_iter(steps));
            let walker = sim.spawn(person(Vec3::X * -4.0));
            sim.insert(walker, (shape.clone(), WalkVelocity(Vec3::X * speed)));
            sim.seconds(0.5);
            while sim.position(walker).x < 5.0 {
                sim.ticks(1);
                let now = sim.velocity(walker).x;
                assert!(
                    now > 0.95 * speed,
                    "{shape:?} has {now} of {speed} at {}",
                    feet(&sim, walker)
                );
            }
        }
    }
}
