//! Bodies that join and split.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{logs::warnings_about, random::Random, *};

#[test]
fn two_whirling_masses_fly_apart_and_can_be_joined_again() {
    let mut sim = Sim::in_space();
    let body = sim.spawn((RigidBody, AngularVelocity(Vec3::Z * 2.0)));
    let [part, _] = [1.0, -1.0]
        .map(|x| sim.spawn((Mass(1.0), Transform::from_xyz(x, 0.0, 0.0), ChildOf(body))));
    sim.ticks(7);
    let heading = sim.rotation(body) * Vec3::Y;
    detach(sim.world_mut(), part).unwrap();
    assert_near(sim.velocity(part), heading * 2.0, 1e-6);
    assert_near(sim.velocity(body), heading * -2.0, 1e-6);

    attach(sim.world_mut(), body, part).unwrap();
    sim.ticks(57);
    assert_near(sim.spin(body), Vec3::Z * 2.0, 1e-6);
    assert_near(sim.center(body), Vec3::ZERO, 1e-5);
    assert!(angle_between(sim.rotation(body), Quat::from_rotation_z(2.0).as_dquat()) < 1e-5);
}

/// One of the ways that a body can come by its mass.
fn spawn_any(sim: &mut Sim, random: &mut Random) -> Entity {
    let place = Transform::from_translation(random.vector(3.0))
        .with_rotation(random.rotation())
        .with_scale(Vec3::splat(random.between(0.5, 2.0)));
    let body = sim.spawn((
        RigidBody,
        place,
        LinearVelocity(random.vector(2.0)),
        AngularVelocity(random.vector(2.0)),
    ));
    let (shape, aside) = (
        Shape::from(Cuboid::from_size(random.vector(1.0).abs() + 0.3)),
        Transform::from_translation(random.vector(1.0)),
    );
    let mesh = sim.mesh(Cone::new(0.5, 1.0));
    match random.u8(..6) {
        0 => sim.insert(body, (Mass(3.0), the_box())),
        1 => sim.insert(body, (shape, Density(4.0))),
        2 => sim.insert(body, (shape.clone(), TotalMass(5.0), children![(shape, aside)])),
        3 => sim.insert(body, (ShapeFromMesh, Mass(2.0), children![(mesh, aside)])),
        4 => sim.insert(body, (ShapeFromMesh, mesh)),
        _ => sim.insert(body, children![(shape, aside)]),
    }
    body
}

#[test]
fn docking_and_shedding_keep_mass_and_momentum_however_the_bodies_are_weighed() {
    let (mut sim, mut random) = (Sim::with_meshes(), Random::new(6));
    sim.insert_resource(Gravity::ZERO);
    for _ in 0..300 {
        let pair @ [host, module] = [(); 2].map(|()| spawn_any(&mut sim, &mut random));
        sim.ticks(2);
        let (mut before, masses) = (sim.totals(&pair), pair.map(|body| sim.mass(body).mass()));
        let check = |sim: &Sim, bodies: &[Entity], (linear, angular, _): (Vec3, Vec3, f32)| {
            let now = sim.totals(bodies);
            assert!(
                now.0.distance(linear) < 2e-4 && now.1.distance(angular) < 2e-3,
                "{now:?} {linear} {angular}"
            );
        };
        sim.push(module, |body| body.apply_angular_impulse(Vec3::X));
        before.1 += Vec3::X;
        sim.world_mut().commands().entity(host).attach(module);
        sim.world_mut().flush();
        sim.ticks(2);
        assert_close(sim.mass(host).mass(), masses[0] + masses[1], 1e-5);
        check(&sim, &[host], before);

        let spin = sim.spin(host);
        sim.world_mut().commands().entity(module).detach();
        sim.world_mut().flush();
        for (body, mass) in pair.into_iter().zip(masses) {
            assert_close(sim.mass(body).mass(), mass, 1e-4);
            assert_near(sim.spin(body), spin, 1e-5);
        }
        sim.ticks(2);
        check(&sim, &pair, before);
        pair.into_iter().for_each(|body| _ = sim.world_mut().despawn(body));
    }
}

#[test]
fn a_bullet_that_lodges_in_a_pendulum_swings_it() {
    let mut sim = Sim::in_space();
    let pendulum = sim.spawn((RigidBody, Mass(3.0), Hinge::new(Dir3::Z).at(Vec3::Y * 2.0)));
    sim.ticks(1);
    let bullet = sim.spawn((RigidBody, Mass(1.0), LinearVelocity(Vec3::X * 8.0)));
    attach(sim.world_mut(), pendulum, bullet).unwrap();
    sim.ticks(1);
    assert_near(sim.spin(pendulum), Vec3::Z, 1e-6);
}

#[test]
fn a_docking_that_cannot_be_done_changes_nothing_and_says_why() {
    let mut sim = Sim::in_space();
    let outer = sim.spawn((block(1.0, Vec3::ONE), Name::new("cannot dock")));
    let [inner, empty] = [sim.spawn((block(1.0, Vec3::ONE), ChildOf(outer))), sim.spawn(RigidBody)];
    let ornament = sim.spawn((Transform::IDENTITY, ChildOf(outer)));
    let world = sim.world_mut();
    assert_eq!(attach(world, inner, outer), Err(DockingError::WouldContainItself(outer)));
    assert_eq!(attach(world, outer, empty), Err(DockingError::NotReady(empty)));
    assert_eq!(attach(world, outer, ornament), Err(DockingError::NotARigidBody(ornament)));
    assert_eq!(detach(world, ornament), Err(DockingError::NotAPart(ornament)));
    world.commands().entity(outer).detach();
    world.flush();
    assert_eq!(warnings_about("cannot dock").len(), 1);
    assert_eq!((sim.mass(outer).mass(), sim.get::<ChildOf>(ornament)), (1.0, ChildOf(outer)));
}
