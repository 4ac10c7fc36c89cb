//! Jumps that come a little late or early, braking in the air, and dropping through.

use super::*;

const GRACE: f32 = 0.1;

fn spawn_with(sim: &mut Sim, at: Vec3, controller: CharacterController) -> Entity {
    let person = sim.spawn(person(at));
    sim.insert(person, controller);
    person
}

fn tick_while(sim: &mut Sim, goes_on: impl Fn(&Sim) -> bool) -> usize {
    (0..500).take_while(|_| goes_on(sim).then(|| sim.ticks(1)).is_some()).count()
}

#[test]
fn a_jump_just_after_a_ledge_counts_once() {
    for (grace, late, jumps) in
        [(GRACE, 0, true), (GRACE, 5, true), (GRACE, 9, false), (0.0, 1, false)]
    {
        let mut sim = Sim::new();
        sim.spawn(wall(vec3(-5.0, -50.0, -5.0), vec3(2.0, 0.0, 5.0)));
        let person =
            spawn_with(&mut sim, Vec3::ZERO, CharacterController::default().with_jump_grace(grace));
        walk(&mut sim, person, Vec3::X * 4.0, 0.25);
        tick_while(&mut sim, |sim| sim.has::<Grounded>(person));
        sim.ticks(late);
        for ticks in 1..=2_u8 {
            sim.insert(person, Jump(5.0));
            sim.ticks(1);
            let rise = sim.velocity(person).y;
            assert!(
                if jumps {
                    (rise - 5.0 + G * DT * f32::from(ticks)).abs() < 1e-3
                } else {
                    rise < 0.0
                },
                "{late}: {rise}"
            );
        }
    }
}

#[test]
fn a_jump_just_before_landing_waits_for_the_ground() {
    let falling_ticks = ((2.0 * 2.0 / G).sqrt() / DT) as usize;
    for (grace, early, jumps) in
        [(GRACE, 1, true), (GRACE, 4, true), (GRACE, 10, false), (0.0, 3, false)]
    {
        let mut sim = Sim::new();
        sim.spawn(floor());
        let person = spawn_with(
            &mut sim,
            Vec3::Y * 2.0,
            CharacterController::default().with_jump_grace(grace),
        );
        sim.ticks(falling_ticks - early);
        sim.insert(person, Jump(5.0));
        sim.ticks(early + 32);
        assert!(!sim.has::<Jump>(person));
        let expected = if jumps { 25.0 / (2.0 * G) } else { 0.0 };
        assert!((feet(&sim, person).y - expected).abs() < 0.03, "{early}: {}", feet(&sim, person));
    }
}

#[test]
fn it_brakes_in_the_air_to_the_speed_of_the_deck_that_it_left() {
    for (deck_speed, braking) in [(0.0, 2.0), (7.0, 2.0), (-7.0, 1.0)] {
        let (mut sim, velocity) = (Sim::new(), LinearVelocity(Vec3::X * deck_speed));
        let deck = sim.spawn((
            Kinematic,
            Collider,
            Shape::from(Cuboid::new(40.0, 1.0, 9.0)),
            Transform::from_xyz(0.0, -0.5, 0.0),
            velocity,
        ));
        let person = spawn_with(
            &mut sim,
            Vec3::ZERO,
            CharacterController::default().with_air_braking(braking),
        );
        sim.insert(person, velocity);
        walk(&mut sim, person, Vec3::X * 4.0, 0.5);
        sim.insert(person, Jump(6.0));
        sim.ticks(2);
        let start = sim.position(person).x - sim.position(deck).x;
        sim.insert(person, WalkVelocity(Vec3::ZERO));
        sim.seconds(0.75);
        let drift = sim.position(person).x - sim.position(deck).x - start;
        assert!(
            !sim.has::<Grounded>(person) && (drift - 8.0 / (braking * G)).abs() < 4.0 * DT,
            "{drift}"
        );
    }
}

#[test]
fn it_drops_through_one_platform_at_a_time_and_not_through_the_floor() {
    for (thickness, rest) in [(0.02, 0.2), (0.1, 2.0), (0.6, 0.2)] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        for height in [3.0, 6.0] {
            sim.spawn((
                wall(vec3(-2.0, height - thickness, -2.0), vec3(2.0, height, 2.0)),
                OneWay::default(),
            ));
        }
        let person = sim.spawn(person(Vec3::Y * 6.0));
        for expected in [3.0, 0.0, 0.0] {
            sim.seconds(rest);
            sim.insert(person, DropThrough);
            sim.seconds(1.0);
            assert!(!sim.has::<DropThrough>(person) && sim.has::<Grounded>(person));
            assert!((feet(&sim, person).y - expected).abs() < 2e-3, "{}", feet(&sim, person));
        }
    }
}
