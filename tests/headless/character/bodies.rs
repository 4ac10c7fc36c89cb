//! What a character and other bodies do to each other.

use super::*;

fn crate_at(mass: f32, size: Vec3, at: Vec3) -> impl Bundle {
    (block(mass, size), Collider, Transform::from_translation(at))
}

#[test]
fn it_pushes_what_its_grip_can_move() {
    // Friction holds a crate back with half of its weight, and the feet push with 2.5 times 80 kg.
    for (mass, moves) in [(5.0, true), (300.0, true), (500.0, false)] {
        let mut sim = Sim::new();
        sim.spawn(floor());
        let load = sim.spawn(crate_at(mass, vec3(2.0, 1.0, 2.0), vec3(1.5, 0.5, 0.0)));
        let person = spawn_person(&mut sim);
        walk(&mut sim, person, Vec3::X, 3.0);
        assert_near(sim.velocity(load), if moves { Vec3::X } else { Vec3::ZERO }, 0.02);
        assert!(feet(&sim, person).y.abs() < 2e-3);
    }
}

#[test]
fn it_weighs_on_what_it_stands_on() {
    let mut sim = Sim::new();
    let ground = sim.spawn(wall(vec3(-9.0, -2.0, -9.0), vec3(9.0, -0.2, 9.0)));
    let pallet = sim.spawn(crate_at(20.0, vec3(2.0, 0.2, 2.0), Vec3::Y * -0.1));
    let person = spawn_person(&mut sim);
    walk(&mut sim, person, Vec3::ZERO, 2.0);
    let load: Vec3 =
        sim.world().resource::<Contacts>().between(pallet, ground).map(|it| it.impulse).sum();
    assert_near(load / DT, Vec3::Y * (MASS + 20.0) * G, 0.01);
}

#[test]
fn a_raft_recoils_from_its_steps() {
    let mut sim = Sim::new();
    sim.spawn((wall(vec3(-50.0, -2.0, -50.0), vec3(50.0, -0.2, 50.0)), Friction(0.0)));
    let raft = sim.spawn(crate_at(240.0, vec3(12.0, 0.2, 12.0), Vec3::Y * -0.1));
    let person = spawn_person(&mut sim);
    walk(&mut sim, person, Vec3::X * 2.0, 1.0);
    assert_near(sim.velocity(person), Vec3::X * 1.5, 1e-3);
    assert_near(sim.velocity(raft), Vec3::X * -0.5, 1e-3);
}

#[test]
fn it_is_knocked_back_and_shoved_aside() {
    let mut sim = Sim::new();
    sim.spawn(floor());
    let person = spawn_person(&mut sim);
    let ball = (
        RigidBody,
        Collider,
        Shape::from(Sphere::new(0.3)),
        Mass(MASS),
        Restitution(1.0),
        GravityScale(0.0),
    );
    sim.spawn((ball, Transform::from_xyz(0.0, 1.0, -1.0), LinearVelocity(Vec3::Z * 10.0)));
    walk(&mut sim, person, Vec3::ZERO, 1.0);
    assert_near(feet(&sim, person), Vec3::Z * 100.0 / (2.0 * 2.5 * G), 0.05);

    let blade = Shape::from(Cuboid::new(1.0, 2.0, 20.0));
    let ram = sim.spawn((
        Kinematic,
        Collider,
        blade,
        Transform::from_xyz(-1.0, 1.1, 0.0),
        LinearVelocity(Vec3::X * 2.0),
    ));
    walk(&mut sim, person, Vec3::NEG_X, 2.0);
    assert_close(feet(&sim, person).x - sim.position(ram).x, 0.5 + RADIUS, 0.01);
}
