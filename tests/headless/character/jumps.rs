//! Jumping, falling and crouching.

use super::*;

/// The greatest height of its feet in the next `seconds`.
fn peak(sim: &mut Sim, person: Entity, seconds: f32) -> f32 {
    (0..(seconds / DT) as usize).fold(f32::MIN, |peak, _| {
        sim.ticks(1);
        peak.max(feet(sim, person).y)
    })
}

#[test]
fn a_jump_rises_as_its_speed_says_and_only_from_the_ground() {
    for (speed, rest) in [(1.0, 0.0), (5.0, 0.0), (5.0, 2.0), (12.0, 0.0)] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        let person = spawn_person(&mut sim);
        sim.seconds(rest);
        assert_eq!(sim.has::<Sleeping>(person), rest > 0.0);
        sim.insert(person, Jump(speed));
        sim.ticks(3);
        assert!(!sim.has::<Grounded>(person) && !sim.has::<Jump>(person));
        sim.insert(person, Jump(speed));
        assert_close(peak(&mut sim, person, 3.0), speed * speed / (2.0 * G), 0.02);
        assert!(sim.has::<Grounded>(person) && feet(&sim, person).y.abs() < 2e-3);
    }
}

#[test]
fn it_walks_off_a_cliff_into_a_parabola() {
    let mut sim = Sim::new();
    sim.spawn(wall(vec3(-5.0, -50.0, -5.0), vec3(2.0, 0.0, 5.0)));
    let person = spawn_person(&mut sim);
    sim.insert(person, WalkVelocity(Vec3::X * 4.0));
    sim.seconds(2.0);
    let at = feet(&sim, person);
    assert!(!sim.has::<Grounded>(person));
    assert_close(sim.velocity(person).x, 4.0, 0.02);
    assert_close(-at.y, G / 2.0 * ((at.x - 2.0) / 4.0).powi(2), 0.1);
}

#[test]
fn it_jumps_up_through_a_one_way_platform_and_stands_on_it() {
    let mut sim = Sim::new();
    sim.spawn(floor());
    let platform = sim.spawn((wall(vec3(-2.0, 1.9, -2.0), vec3(2.0, 2.0, 2.0)), OneWay::default()));
    let person = spawn_person(&mut sim);
    sim.insert(person, Jump(7.0));
    assert_close(peak(&mut sim, person, 2.0), 49.0 / (2.0 * G), 0.02);
    assert_eq!(sim.get::<Grounded>(person).body, platform);
    assert_close(feet(&sim, person).y, 2.0, 1e-3);
}

#[test]
fn it_crouches_through_a_tunnel_and_stands_only_where_there_is_room() {
    let mut sim = Sim::new();
    sim.spawn(floor());
    sim.spawn(wall(vec3(2.0, 1.2, -5.0), vec3(6.0, 3.0, 5.0)));
    let person = spawn_person(&mut sim);
    let mass = sim.mass(person);
    walk(&mut sim, person, Vec3::X * 2.0, 2.0);
    assert_close(feet(&sim, person).x, 2.0 - RADIUS, 5e-3);

    sim.insert(person, Crouch);
    walk(&mut sim, person, Vec3::X * 2.0, 1.0);
    sim.remove::<Crouch>(person);
    let path = walk(&mut sim, person, Vec3::ZERO, 2.0);
    assert!(sim.has::<Crouching>(person) && path.iter().all(|at| at.y.abs() < 2e-3 && at.x > 3.0));
    assert_eq!(sim.mass(person), mass);

    walk(&mut sim, person, Vec3::X * 2.0, 2.0);
    assert!(!sim.has::<Crouching>(person));
    let above = Ray3d::new(feet(&sim, person).with_y(2.0), Dir3::NEG_Y);
    let head = sim.space(|space| space.cast_ray(above, 1.0, &SpatialFilter::default())).unwrap();
    assert_close(head.point.y, 2.0 * HALF_HEIGHT, 2e-3);
}
