//! What bodies cost when they touch nothing, rest, or hang from a parent.
//!
//! Whole frames, one for each contestant in turn, so that no cache stays warm.

use bevy::prelude::*;
use bevy_rapier3d::prelude as rapier;
use bevy_tumble as tumble;

use crate::{
    basics::{G, random_vector},
    engines::*,
    speed::{BODIES, boxes},
    timing::race,
};

/// Timed frames of each contestant.
pub const FRAMES: usize = 192;

pub const HEADING: &str = "| Work | Against | ms | Against, ms | Ratio |\n|---|---|---|---|---|";

/// Frames before the timing. Rapier lets a body sleep after two seconds.
const SETTLING_FRAMES: usize = 192;

pub fn run() {
    println!("{HEADING}");
    children();
    for (work, speed) in [("spinning in place", 0.0), ("drifting together at 5 m/s", 5.0)] {
        let work = format!("20,000 boxes that touch nothing, {work}");
        beside_rapier(&work, |engine| tumblers(engine, speed));
    }
    beside_rapier("10,000 shut doors", doors);
    beside_rapier("10,000 motionless boxes, no gravity", motionless);
    bystanders();
}

pub fn row(work: &str, against: &str, [ours, other]: [f64; 2]) {
    println!(
        "| {work} | {against} | {:.2} | {:.2} | {:.2} |",
        ours * 1e3,
        other * 1e3,
        ours / other
    );
}

fn settled(mut sim: Sim) -> Sim {
    (0..SETTLING_FRAMES).for_each(|_| sim.update());
    sim
}

fn beside_rapier(work: &str, scene: impl Fn(Engine) -> Sim) {
    let [mut ours, mut other] =
        [Engine::Tumble, Engine::Rapier].map(|engine| settled(scene(engine)));
    row(work, "Rapier", race(FRAMES, 1, [&mut || ours.update(), &mut || other.update()]));
}

/// A place in a cubic lattice with `spacing` between neighbours.
fn lattice(index: usize, spacing: f32) -> Vec3 {
    uvec3(index as u32 % 32, index as u32 / 1024, index as u32 / 32 % 32).as_vec3() * spacing
}

fn children() {
    for (kind, only_turns) in [("tumbling bodies", true), ("tumbling and falling bodies", false)] {
        let [mut children, mut roots] = [true, false].map(|has_parent| {
            let mut sim = Sim::new(Engine::Tumble, G);
            let tilted =
                Transform::from_xyz(1.0, 2.0, 3.0).with_rotation(Quat::from_rotation_x(0.5));
            let parent = sim.app.world_mut().spawn(tilted).id();
            for body in boxes(BODIES) {
                let body = sim.spawn(Body { only_turns, ..body });
                if has_parent {
                    sim.app.world_mut().entity_mut(body).insert(ChildOf(parent));
                }
            }
            (0..3).for_each(|_| sim.update());
            sim
        });
        let work = format!("100,000 {kind} as children of one entity");
        let ticks = race(FRAMES, 1, [&mut || children.tick(), &mut || roots.tick()]);
        row(&format!("{work}, the tick"), "As roots", ticks);
        let frames = race(FRAMES, 1, [&mut || children.update(), &mut || roots.update()]);
        row(&format!("{work}, the frame"), "As roots", frames);
    }
}

/// A body with one box of `size`, whose mass comes from its collider, and which may sleep.
fn spawn_box(
    sim: &mut Sim,
    size: Vec3,
    transform: Transform,
    velocity: Vec3,
    spin: Vec3,
) -> Entity {
    let mut entity = sim.app.world_mut().spawn(transform);
    match sim.engine {
        Engine::Rapier => entity.insert((
            rapier::RigidBody::Dynamic,
            rapier::Collider::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
            rapier::Velocity { linear: velocity, angular: spin },
        )),
        _ => entity.insert((
            (tumble::RigidBody, tumble::Collider, tumble::Shape::from(Cuboid::from_size(size))),
            (tumble::LinearVelocity(velocity), tumble::AngularVelocity(spin)),
        )),
    };
    entity.id()
}

fn tumblers(engine: Engine, speed: f32) -> Sim {
    let (mut sim, mut random) = (Sim::new(engine, 0.0), fastrand::Rng::with_seed(3));
    for (index, body) in boxes(20_000).enumerate() {
        let (size, at) = (random_vector(&mut random, 0.5, 1.5), lattice(index, 3.0));
        spawn_box(&mut sim, size, body.transform.with_translation(at), Vec3::X * speed, body.spin);
    }
    sim
}

fn motionless(engine: Engine) -> Sim {
    let mut sim = Sim::new(engine, 0.0);
    for index in 0..10_000 {
        let at = Transform::from_translation(lattice(index, 3.0));
        spawn_box(&mut sim, Vec3::ONE, at, Vec3::ZERO, Vec3::ZERO);
    }
    sim
}

fn doors(engine: Engine) -> Sim {
    let (mut sim, edge) = (Sim::new(engine, G), Vec3::X * -0.45);
    let ground = sim.app.world_mut().spawn((Transform::IDENTITY, rapier::RigidBody::Fixed)).id();
    for index in 0..10_000 {
        let at = lattice(index, 3.0);
        let door = spawn_box(
            &mut sim,
            vec3(0.9, 2.0, 0.04),
            Transform::from_translation(at),
            Vec3::ZERO,
            Vec3::ZERO,
        );
        let mut door = sim.app.world_mut().entity_mut(door);
        if engine == Engine::Rapier {
            let hinge = rapier::RevoluteJointBuilder::new(Vec3::Y).limits([0.0, 2.0]);
            door.insert(rapier::ImpulseJoint::new(
                ground,
                hinge.local_anchor1(at + edge).local_anchor2(edge),
            ));
        } else {
            door.insert(tumble::Hinge::new(Dir3::Y).at(edge).with_limits(0.0, 2.0));
        }
    }
    sim
}

/// 100 boxes that slide on a floor for ever, beside 50,000 of something that does nothing.
fn bystanders() {
    let scene = |add: &dyn Fn(&mut Sim, Entity, Transform)| {
        let mut sim = Sim::new(Engine::Tumble, G);
        let world = sim.app.world_mut();
        world.spawn((
            tumble::Static,
            tumble::Collider,
            tumble::Shape::from(InfinitePlane3d::default()),
        ));
        let level = world.spawn(Transform::IDENTITY).id();
        for index in 0..100 {
            let at = Transform::from_xyz(-5.0, 0.5, 2.0 * index as f32);
            let mover = spawn_box(&mut sim, Vec3::ONE, at, Vec3::NEG_X, Vec3::ZERO);
            sim.app.world_mut().entity_mut(mover).insert(tumble::Friction(0.0));
        }
        for index in 0..50_000_u32 {
            add(
                &mut sim,
                level,
                Transform::from_xyz((index % 250) as f32 * 2.0, 0.5, (index / 250) as f32 * 2.0),
            );
        }
        settled(sim)
    };
    let mut alone = scene(&|_, _, _| {});
    let mut sleepers =
        scene(&|sim, _, at| _ = spawn_box(sim, Vec3::ONE, at, Vec3::ZERO, Vec3::ZERO));
    let mut scenery = scene(&|sim, level, at| {
        sim.app.world_mut().spawn((
            tumble::Static,
            tumble::Collider,
            tumble::Shape::default(),
            at,
            ChildOf(level),
        ));
    });
    // For scale: what Bevy's own filter takes to look for edits of one component.
    let mut moved = sleepers.app.world_mut().query_filtered::<(), Changed<Transform>>();
    let [filter] = race(
        FRAMES,
        1,
        [&mut || _ = std::hint::black_box(moved.iter(sleepers.app.world()).count())],
    );
    let [alone, sleepers, scenery] =
        race(FRAMES, 1, [&mut || alone.tick(), &mut || sleepers.tick(), &mut || scenery.tick()]);
    for (kind, time) in [("sleepers", sleepers), ("static colliders under a parent", scenery)] {
        row(
            &format!("100 sliding boxes beside 50,000 {kind}, the tick"),
            "The 100 alone",
            [time, alone],
        );
    }
    println!(
        "\nA sleeper adds {:.1} ns to the tick, and a static collider {:.1} ns. A `Changed<Transform>` filter takes {:.1} ns an entity.",
        (sleepers - alone) * 1e9 / 50_000.0,
        (scenery - alone) * 1e9 / 50_000.0,
        filter * 1e9 / 50_000.0,
    );
}
