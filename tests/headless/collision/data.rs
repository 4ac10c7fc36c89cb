//! What a game can read of a contact.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::*, solids::*, *};

fn started(sim: &mut Sim, body: Entity) -> Vec<Contact> {
    let mut messages = sim.world_mut().resource_mut::<Messages<ContactStarted>>();
    messages.drain().filter_map(|it| it.seen_from(body)).collect()
}

/// Ticks until `body` has begun to touch something.
fn first_hit(sim: &mut Sim, body: Entity) -> Contact {
    let hit = (0..640).find_map(|_| {
        sim.ticks(1);
        started(sim, body).pop()
    });
    hit.expect("no contact began")
}

#[test]
fn the_floor_and_the_wall_of_one_mesh_are_two_contacts() {
    for shape in [Shape::from(Capsule3d::new(0.3, 1.2)), Cuboid::new(0.6, 1.8, 0.6).into()] {
        let mut sim = Sim::with_meshes();
        let floor = box_faces(vec3(-9.0, -1.0, -9.0), vec3(9.0, 0.0, 9.0));
        let level = spawn_level(
            &mut sim,
            &[floor, box_faces(vec3(2.0, 0.0, -9.0), vec3(3.0, 3.0, 9.0))].concat(),
        );
        let body = sim.spawn((
            solid(shape, Vec3::Y * 0.9),
            LockedAxes::ROTATION_LOCKED,
            Mass(80.0),
            Friction(0.0),
        ));
        assert_near(first_hit(&mut sim, body).normal, Vec3::Y, 1e-4);

        sim.insert(body, (Force(Vec3::X * 2000.0), SleepingDisabled));
        let hit = first_hit(&mut sim, body);
        assert_near(hit.normal, Vec3::NEG_X, 1e-4);
        assert_close(hit.approach_speed, (2.0 * 25.0 * 1.7_f32).sqrt(), 0.02);
        for _ in 0..64 {
            sim.ticks(1);
            let contacts = Vec::from_iter(sim.world().resource::<Contacts>().between(body, level));
            assert!(
                contacts.len() == 2 && contacts.iter().any(|it| it.normal.y > 0.7),
                "{contacts:?}"
            );
            assert!(started(&mut sim, body).is_empty());
        }
    }
}

#[test]
fn the_figures_of_a_landing_do_not_depend_on_the_phase_of_the_tick() {
    let mut random = Random::new(0);
    for height in [3.119, 3.049].into_iter().chain((0..40).map(|_| random.magnitude(0.3, 30.0))) {
        let mut sim = Sim::new();
        sim.spawn(slab());
        let body =
            sim.spawn((solid(Capsule3d::new(0.3, 1.2), Vec3::Y * (0.9 + height)), Mass(80.0)));
        let (landing, speed) = (first_hit(&mut sim, body), (2.0 * G * height).sqrt());
        assert!(
            (landing.approach_speed - speed).abs() < 1.01 * G * DT / 4.0,
            "{landing:?} from {height} m"
        );
        // It has also been held up for the rest of the tick.
        let stopped = landing.impulse.y / 80.0;
        assert!(
            (0.99 * speed..1.01 * speed + G * DT).contains(&stopped),
            "{stopped} of {speed} m/s from {height} m"
        );
    }
}

#[test]
fn the_point_of_a_contact_keeps_up_with_a_fast_body() {
    let mut sim = Sim::new();
    sim.spawn((ground(), Friction(0.0)));
    let bodies = [cube(1.0, Vec3::Y * 0.5), solid(Sphere::new(0.5), vec3(0.0, 0.5, 3.0))]
        .map(|body| sim.spawn((body, LinearVelocity(Vec3::X * 100.0))));
    for _ in 0..16 {
        sim.ticks(1);
        for body in bodies {
            let contact = sim.world().resource::<Contacts>().of(body).next().unwrap();
            assert_near(contact.point - sim.position(body), Vec3::Y * -0.5, 0.01);
        }
    }
}

#[test]
fn a_pair_has_a_manifold_for_each_piece_with_its_points_and_depths() {
    let mut sim = Sim::new();
    let floor = sim.spawn(slab());
    let leg = |x| (Shape::default(), Transform::from_xyz(x, 0.5, 0.0));
    let bench = sim.spawn((RigidBody, Collider, children![leg(-2.0), leg(2.0)]));
    let bystander = sim.spawn(cube(1.0, vec3(0.0, 0.5, 5.0)));
    for is_sleeping in [false, true] {
        sim.seconds(0.4);
        assert_eq!(is_asleep(&sim, bench), is_sleeping);
        let contacts = sim.world().resource::<Contacts>();
        assert_eq!(contacts.manifolds_between(bench, bystander).count(), 0);
        assert_eq!(contacts.manifolds_of(floor).count(), 3);
        let manifolds = Vec::from_iter(contacts.manifolds_between(bench, floor));
        assert_eq!(manifolds.len(), 2);
        for manifold in manifolds {
            assert_close(manifold.impulse.y, G * DT, 0.01);
            assert_eq!(manifold.points().count(), 4);
            for ManifoldPoint { point, depth, .. } in manifold.points() {
                assert_near(
                    (point - sim.position(manifold.parts[0])).abs(),
                    Vec3::splat(0.5),
                    0.01,
                );
                assert!(
                    (depth + sim.position(bench).y).abs() < 2e-5,
                    "{depth} at {}",
                    sim.position(bench)
                );
            }
        }
    }
}

#[test]
fn observers_on_a_part_and_on_its_body_hear_what_the_messages_say() {
    #[derive(Resource, Default)]
    struct Heard(Vec<(&'static str, Entity, Contact)>);
    let mut sim = Sim::in_space();
    sim.init_resource::<Heard>();
    let floor = sim.spawn((slab(), Restitution(1.0)));
    let body = sim.spawn((
        RigidBody,
        Collider,
        Transform::from_xyz(0.0, 1.0, 0.0),
        LinearVelocity(Vec3::Y * -3.0),
    ));
    let part = sim.spawn((Shape::from(Sphere::new(0.5)), ChildOf(body)));
    for entity in [floor, body, part] {
        sim.world_mut()
            .entity_mut(entity)
            .observe(|on: On<CollisionStart>, mut heard: ResMut<Heard>| {
                heard.0.push(("start", on.entity, on.contact))
            })
            .observe(|on: On<CollisionEnd>, mut heard: ResMut<Heard>| {
                heard.0.push(("end", on.entity, on.contact))
            });
    }
    let hit = first_hit(&mut sim, body);
    sim.ticks(8);
    for entity in [floor, body, part] {
        let heard =
            Vec::from_iter(sim.world().resource::<Heard>().0.iter().filter(|it| it.1 == entity));
        assert_eq!(Vec::from_iter(heard.iter().map(|it| it.0)), ["start", "end"]);
        assert_eq!(Some(heard[0].2), hit.seen_from(entity));
    }
}

#[test]
fn cones_that_tumble_over_each_other_report_no_false_depth() {
    for seed in 0..200 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(ground());
        let bodies = [0.25, 0.7].map(|level| {
            let (radius, height) = (random.between(0.1, 0.2), random.between(0.1, 0.3));
            let radius_top = radius * if random.bool() { 0.0 } else { random.between(0.2, 0.8) };
            let shape = match radius_top {
                0.0 => Shape::from(Cone { radius, height }),
                _ => ConicalFrustum { radius_top, radius_bottom: radius, height }.into(),
            };
            let body = sim.spawn(solid(shape, Vec3::Y * level + random.vector(0.02)));
            sim.edit::<Transform>(body).rotation = random.rotation();
            body
        });
        for _ in 0..192 {
            sim.ticks(1);
            let manifolds = sim.world().resource::<Contacts>().manifolds_of(bodies[1]);
            let deepest =
                manifolds.flat_map(|it| it.points()).map(|it| it.depth).fold(0.0, f32::max);
            assert!(deepest < 0.02, "seed {seed} has a depth of {deepest}");
        }
    }
}
