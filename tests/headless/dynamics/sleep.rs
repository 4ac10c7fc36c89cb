//! What falls asleep, what wakes it, and what must not.

use bevy::{ecs::entity_disabling::Disabled, mesh::VertexAttributeValues, prelude::*};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

fn door(at: Vec3) -> impl Bundle {
    let hinge = Hinge::new(Dir3::Y).at(Vec3::X * -0.45).with_limits(0.0, 2.0);
    (solid(Cuboid::new(0.9, 2.0, 0.04), at), Mass(20.0), hinge)
}

/// Asserts that every one of `bodies` is asleep after each tick of the next second.
#[track_caller]
fn assert_sleep_on(sim: &mut Sim, bodies: &[Entity]) {
    for tick in 0..64 {
        sim.ticks(1);
        assert!(bodies.iter().all(|&body| is_asleep(sim, body)), "awake at tick {tick}");
    }
}

#[test]
fn shut_doors_and_motionless_colliders_sleep_with_nothing_under_them() {
    let mut sim = Sim::new();
    let yawed = Transform::from_xyz(5.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(0.7));
    let wall = sim.spawn(yawed);
    let closer =
        Hinge::new(Dir3::Y).with_limits(0.0, 2.0).with_spring(Spring::new(1.0, 1.0).toward(-0.2));
    let bodies = [
        sim.spawn(door(Vec3::ZERO)),
        sim.spawn((door(Vec3::ZERO), ChildOf(wall))),
        sim.spawn((block(1.0, Vec3::ONE), closer, HingeAngle(1.0))),
        sim.spawn((solid(Sphere::new(0.2), Vec3::X * 9.0), Pivot(Vec3::Y))),
        sim.spawn((cube(1.0, Vec3::X * 12.0), GravityScale(0.0))),
        // These two are near enough to share an island.
        sim.spawn((cube(1.0, Vec3::X * 15.0), GravityScale(0.0))),
        sim.spawn((cube(1.0, Vec3::X * 16.01), GravityScale(0.0))),
    ];
    sim.seconds(2.0);
    assert_sleep_on(&mut sim, &bodies);
}

#[test]
fn a_body_that_moves_at_all_with_nothing_pressing_on_it_never_sleeps() {
    let mut sim = Sim::in_space();
    let bodies = [
        sim.spawn((cube(1.0, Vec3::ZERO), LinearVelocity(Vec3::X * 1e-9))),
        sim.spawn((cube(1.0, Vec3::X * 3.0), AngularVelocity(Vec3::X * 1e-9))),
        sim.spawn((cube(1.0, Vec3::X * 6.0), Force(Vec3::X * 1e-9))),
        sim.spawn((door(Vec3::X * 9.0), HingeRate(1e-6))),
    ];
    for _ in 0..256 {
        sim.ticks(1);
        assert!(bodies.iter().all(|&body| !is_asleep(&sim, body)));
    }
}

/// Falling asleep with nothing near changes no bit, so the same edit must have the same effect on a twin
/// that is kept awake.
#[test]
fn a_lone_sleeper_answers_every_edit_as_its_wakeful_twin_does() {
    let edits: [fn(&mut Sim, Entity); 14] = [
        |sim, body| sim.insert(body, HingeRate(1.0)),
        |sim, body| sim.insert(body, HingeAngle(1.0)),
        |sim, body| sim.insert(body, HingeAngle(-1.0)),
        |sim, body| sim.insert(body, AngularVelocity(Vec3::X)),
        |sim, body| sim.insert(body, AngularMomentum(Vec3::Y)),
        |sim, body| sim.insert(body, Torque(Vec3::Y)),
        |sim, body| sim.insert(body, LinearDamping(-1.0)),
        |sim, body| sim.insert(body, Hinge::new(Dir3::Z).at(Vec3::X)),
        |sim, body| sim.insert(body, Steering::turn_to(Quat::from_rotation_y(1.0), 9.0)),
        |sim, body| sim.insert(body, (Kinematic, HingeRate(1.0))),
        |sim, body| sim.edit::<Hinge>(body).motor = Some(Motor::speed(1.0, 50.0)),
        |sim, body| sim.remove::<Hinge>(body),
        |sim, body| sim.push(body, |it| it.apply_impulse_at(Vec3::NEG_Z, Vec3::X)),
        |sim, body| _ = sim.spawn((ChildOf(body), Transform::IDENTITY, LocalForce(Vec3::NEG_Z))),
    ];
    for (case, edit) in edits.into_iter().enumerate() {
        for has_collider in [true, false] {
            let [sleeper, twin] = [false, true].map(|is_kept_awake| {
                let mut sim = Sim::new();
                let body = sim.spawn(door(Vec3::ZERO));
                if !has_collider {
                    sim.remove::<Collider>(body);
                }
                if is_kept_awake {
                    sim.insert(body, SleepingDisabled);
                }
                sim.seconds(1.0);
                assert_eq!(is_asleep(&sim, body), !is_kept_awake);
                edit(&mut sim, body);
                sim.ticks(8);
                let angle = sim.world().get::<HingeAngle>(body).copied();
                (sim.get::<Transform>(body), sim.spin(body), angle, sim.fault(body))
            });
            assert_eq!(sleeper, twin, "case {case}");
        }
    }
}

#[test]
fn a_box_falls_when_the_terrain_under_it_is_lowered_within_the_same_bounds() {
    let mut sim = Sim::with_meshes();
    let mut terrain = Plane3d::new(Vec3::Y, Vec2::splat(8.0)).mesh().subdivisions(15).build();
    let set_heights = |mesh: &mut Mesh, height: &dyn Fn(f32, f32) -> Option<f32>| {
        let Some(VertexAttributeValues::Float32x3(positions)) =
            mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION)
        else {
            unreachable!()
        };
        for [x, y, z] in positions {
            *y = height(*x, *z).unwrap_or(*y);
        }
    };
    // A peak and a pit in the corners hold the bounds.
    set_heights(&mut terrain, &|x, z| (x.abs() + z.abs() > 15.5).then_some(x * 0.5));
    let handle = sim.mesh(terrain);
    sim.spawn((Static, Collider, ShapeFromMesh, handle.clone()));
    let body = sim.spawn(cube(0.5, vec3(0.3, 0.25, 0.2)));
    sim.seconds(2.0);
    assert!(is_asleep(&sim, body));

    let mut meshes = sim.world_mut().resource_mut::<Assets<Mesh>>();
    set_heights(&mut meshes.get_mut(&handle.0).unwrap(), &|x, z| {
        (x.abs().max(z.abs()) < 2.5).then_some(-1.0)
    });
    sim.seconds(3.0);
    assert!(is_asleep(&sim, body));
    assert_close(sim.position(body).y, -0.75, 0.01);
}

#[test]
fn a_box_falls_when_a_corner_of_the_polygon_under_it_is_lowered() {
    let roof = |peak: f32| {
        let corners =
            [(-9.0, -9.0), (9.0, -9.0), (9.0, 0.5), (0.6, peak), (-0.6, peak), (-9.0, -8.0)];
        Shape::from(Polygon::new(corners.map(Vec2::from)))
    };
    let mut sim = Sim::new();
    let floor = sim.spawn((Static, Collider, roof(0.0)));
    let body = sim.spawn((solid(Rectangle::new(0.5, 0.5), Vec3::Y * 0.25), Planar));
    sim.seconds(2.0);
    assert!(is_asleep(&sim, body));
    sim.insert(floor, roof(-0.2));
    sim.seconds(2.0);
    assert_close(sim.position(body).y, 0.05, 0.05);
}

#[test]
fn a_collider_under_a_parent_follows_the_scale_and_the_pose_of_every_ancestor() {
    for (is_static, level) in
        [true, false].into_iter().flat_map(|it| [0, 1, 2].map(|level| (it, level)))
    {
        let mut sim = Sim::new();
        let grandparent = sim.spawn(Transform::IDENTITY);
        let parent = sim.spawn((Transform::IDENTITY, ChildOf(grandparent)));
        let floor = sim.spawn((Collider, Shape::from(Cuboid::new(9.0, 2.0, 9.0)), ChildOf(parent)));
        if is_static {
            sim.insert(floor, Static);
        }
        let body = sim.spawn(cube(1.0, Vec3::Y * 1.5));
        let edited = [floor, parent, grandparent][level];
        sim.seconds(1.0);
        sim.insert(edited, Transform::IDENTITY);
        assert_sleep_on(&mut sim, &[body]);

        sim.edit::<Transform>(edited).scale.y = 0.5;
        sim.seconds(2.0);
        assert_close(sim.position(body).y, 1.0, 0.005);
        sim.edit::<Transform>(edited).translation.y = -0.5;
        sim.seconds(2.0);
        assert_close(sim.position(body).y, 0.5, 0.005);
    }
}

#[test]
fn a_sleeper_notices_when_a_moving_body_carries_its_static_floor_away() {
    let mut sim = Sim::new();
    let crane = sim.spawn((Kinematic, Transform::from_xyz(0.0, -0.5, 0.0)));
    sim.spawn((Static, Collider, Shape::default(), ChildOf(crane)));
    let body = sim.spawn(cube(0.5, Vec3::Y * 0.25));
    sim.seconds(1.0);
    assert!(is_asleep(&sim, body));
    sim.insert(crane, LinearVelocity(Vec3::NEG_Y));
    sim.seconds(1.0);
    // A static floor has no speed, so the box follows in drops, at most v²/2g and a tick's travel behind.
    assert!((0.0..1.0 / (2.0 * G) + 2.0 * DT).contains(&(sim.position(body).y + 0.755)));
}

#[test]
fn a_sensor_joins_no_islands_so_waking_its_body_leaves_the_other_on_its_floor() {
    let mut sim = Sim::new();
    sim.spawn(slab());
    let aura = (Shape::from(Sphere::new(3.0)), Sensor, Density(0.0));
    let watcher = sim.spawn((cube(1.0, Vec3::Y * 0.5), children![aura]));
    let neighbour = sim.spawn(cube(1.0, vec3(2.0, 0.5, 0.0)));
    sim.seconds(2.0);
    assert!(is_asleep(&sim, watcher) && is_asleep(&sim, neighbour));
    let bits = sim.bits(neighbour);

    sim.world_mut().resource_mut::<Messages<ContactEnded>>().clear();
    sim.push(watcher, |body| body.apply_impulse(Vec3::X * 0.5));
    for _ in 0..128 {
        sim.ticks(1);
        let contacts = sim.world().resource::<Contacts>();
        let sensed: Vec<_> = contacts.of(neighbour).map(|contact| contact.is_sensor).collect();
        assert!(sensed.len() == 2 && sensed[0] != sensed[1], "{sensed:?}");
        assert!(is_asleep(&sim, neighbour) && sim.bits(neighbour) == bits);
        assert!(sim.world().resource::<Messages<ContactEnded>>().is_empty());
    }
    assert!(is_asleep(&sim, watcher));
}

#[test]
fn a_hinged_body_sleeps_on_inside_the_kinematic_body_that_holds_it() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let holder =
        sim.spawn((Kinematic, Collider, Shape::default(), Transform::from_xyz(0.0, 1.0, 0.0)));
    // It overlaps its holder, and leans on the ground with its far end.
    let hinge = Hinge::new(Dir3::Z).at(Vec3::NEG_X * 1.5);
    let ramp =
        sim.spawn((solid(Cuboid::new(3.0, 0.1, 0.5), Vec3::X * 1.5), hinge, ChildOf(holder)));
    sim.seconds(3.0);
    assert!(sim.world().resource::<Contacts>().of(ramp).count() == 1);
    assert_sleep_on(&mut sim, &[ramp]);
}

#[test]
fn tilting_a_half_space_wakes_what_sleeps_on_it() {
    let mut sim = Sim::new();
    let floor = sim.spawn((ground(), Friction(0.0)));
    let body = sim.spawn(cube(1.0, Vec3::Y * 0.5));
    sim.seconds(1.0);
    assert!(is_asleep(&sim, body));
    sim.insert(floor, Shape::from(InfinitePlane3d::new(vec3(0.005, 1.0, 0.0))));
    sim.seconds(2.0);
    assert_close(sim.velocity(body).x, 2.0 * G * 0.005, 0.05);
}

#[test]
fn a_part_that_is_replaced_by_its_twin_hands_its_sleeping_contacts_over() {
    let mut sim = Sim::new();
    let level = sim.spawn((Static, Collider));
    let chunk = || (Shape::default(), Transform::from_xyz(0.0, -0.5, 0.0), ChildOf(level));
    let (old, body) = (sim.spawn(chunk()), sim.spawn(cube(0.5, Vec3::Y * 0.25)));
    sim.seconds(1.0);
    assert!(is_asleep(&sim, body));
    sim.world_mut().despawn(old);
    let new = sim.spawn(chunk());
    sim.ticks(1);
    let parts: Vec<_> = sim.world().resource::<Contacts>().of(body).map(|it| it.parts).collect();
    assert_eq!(parts, [[body, new]]);
}

#[test]
fn a_disabled_sleeper_or_wall_is_in_the_way_of_nothing_until_it_is_enabled() {
    for is_wall in [false, true] {
        let mut sim = Sim::in_space();
        let obstacle = sim.spawn(cube(1.0, Vec3::ZERO));
        if is_wall {
            sim.insert(obstacle, Static);
        }
        sim.seconds(1.0);
        let passes = |sim: &mut Sim| {
            let ball =
                sim.spawn((solid(Sphere::new(0.1), Vec3::NEG_X), LinearVelocity(Vec3::X * 4.0)));
            sim.seconds(1.0);
            sim.velocity(ball) == Vec3::X * 4.0
        };
        sim.insert(obstacle, Disabled);
        assert!(passes(&mut sim));
        sim.remove::<Disabled>(obstacle);
        assert!(!passes(&mut sim));
    }
}

/// One random edit, which depends on nothing but `tick` and `seed`.
fn meddle(sim: &mut Sim, statics: &[Entity], bodies: &[Entity], seed: u64, tick: usize) {
    let mut random = Random::new(seed * 1000 + tick as u64);
    let (body, scenery) =
        (bodies[random.usize(..bodies.len())], statics[random.usize(..statics.len())]);
    match random.u8(..120) {
        0 => sim.push(body, |it| it.apply_impulse(random.vector(0.3))),
        1 => sim.edit::<Transform>(body).translation = random.vector(3.0).with_y(1.0),
        2 | 3 => sim.edit::<Transform>(scenery).translation = random.vector(3.0).with_y(0.0),
        4 => sim.remove::<Sleeping>(body),
        _ => {}
    }
}

/// A restored snapshot drops every tree, pair, island and timer's history, so this fails if any of them
/// holds something that changes a result.
#[test]
fn a_rollback_at_any_tick_replays_the_same_sleep_messages_and_bits() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(), Random::new(seed));
        sim.spawn(slab());
        let mut place = |y: f32| Transform::from_translation(random.vector(3.0).with_y(y));
        let statics = [
            sim.spawn((Collider, Sensor, Shape::from(Sphere::new(2.0)), place(0.0))),
            sim.spawn((Static, Collider, Shape::from(Cuboid::new(1.0, 0.3, 1.0)), place(0.0))),
        ];
        let spawn = |index: u8| {
            let at = place(0.3 + 0.3 * f32::from(index)).translation;
            let body = sim.spawn((cube(0.5, at), GravityScale(f32::from(index < 9))));
            if index == 3 {
                sim.insert(body, children![(Shape::from(Sphere::new(1.5)), Sensor, Density(0.0))]);
            }
            body
        };
        let bodies: Vec<_> = (0..12).map(spawn).collect();
        let play = |sim: &mut Sim, tick: usize| {
            meddle(sim, &statics, &bodies, seed, tick);
            sim.ticks(1);
            let states: Vec<_> =
                bodies.iter().map(|&it| (sim.bits(it), is_asleep(sim, it))).collect();
            let world = sim.world_mut();
            let started: Vec<_> =
                world.resource_mut::<Messages<ContactStarted>>().drain().collect();
            let ended: Vec<_> = world.resource_mut::<Messages<ContactEnded>>().drain().collect();
            (states, started, ended, world.resource::<Contacts>().clone())
        };

        play(&mut sim, 0);
        let mut sleeps = 0;
        for start in (1..400).step_by(23) {
            let snapshot = Snapshot::take(sim.world());
            sleeps += bodies.iter().filter(|&&body| is_asleep(&sim, body)).count();
            let first: Vec<_> = (start..start + 23).map(|tick| play(&mut sim, tick)).collect();
            snapshot.restore(sim.world_mut());
            for (tick, expected) in (start..).zip(first) {
                assert!(
                    play(&mut sim, tick) == expected,
                    "seed {seed} differs at tick {tick} from {start}"
                );
            }
        }
        assert!(sleeps > 50, "too little slept to prove anything");
    }
}
