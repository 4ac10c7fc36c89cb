//! Putting a scene into the world, and doing what its script says.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::{
    basics::TICK,
    common::{self, Orbit, Paint, orbit::Home},
    judge::{self, engine, generator::*},
    players::{dialect::Dialect, ours::Tumble},
    scenes::{
        Body, Role, Scene,
        catalog::*,
        script::{Cast, act},
    },
};

pub const TRIALS: [(&str, fn(u64) -> judge::scene::Scene); 5] = [
    ("plain", generate),
    ("joints", generate_with_joints),
    ("wheels", generate_with_wheels),
    ("ledges", generate_ledge),
    ("pinches", generate_pinch),
];

const COLORS: [Color; 4] = [common::SAND, common::BLUE, common::RED, common::GOLD];

pub fn benchmarks() -> impl Iterator<Item = Named> {
    let pairs = [&CROWD_PAIRS[..], &GAME_PAIRS].concat().concat();
    let mut all = [&CROWDS[..], &FLAT, &GAMES, &MECHANISMS, &pairs].concat();
    all.sort_by_key(|&(name, _)| name);
    all.dedup_by_key(|&mut (name, _)| name);
    all.into_iter()
}

#[derive(Resource, Clone, Copy, PartialEq)]
pub struct Choice {
    /// That of a trial or a benchmark.
    pub name: &'static str,
    pub seed: u64,
}

impl Choice {
    pub fn from_arguments(arguments: &[String]) -> Result<Self, String> {
        let names =
            Vec::from_iter(TRIALS.map(|it| it.0).into_iter().chain(benchmarks().map(|it| it.0)));
        let wanted = arguments.first().map_or("joints", String::as_str);
        let name = names.iter().find(|&&name| name == wanted);
        let seed = arguments.get(1).map_or(Ok(1), |seed| {
            seed.parse().map_err(|_| format!("The seed {seed} is not a whole number"))
        });
        Ok(Self {
            name: name
                .ok_or_else(|| format!("There is no scene named {wanted}. They are {names:?}"))?,
            seed: seed?,
        })
    }
}

#[derive(Resource)]
pub struct Playing {
    /// The ticks that have passed, and those that its test or its benchmark plays.
    pub tick: usize,
    pub ticks: usize,
    /// Only a benchmark has one.
    script: Option<(Scene, Troupe)>,
}

/// The entities of a benchmark's bodies.
struct Troupe {
    dialect: Tumble,
    bodies: Vec<Entity>,
    restitution: f32,
}

impl Troupe {
    fn spawn(&self, world: &mut World, body: Body) -> Entity {
        let entity = self.dialect.spawn(world, body, self.restitution);
        if body.role == Role::Intangible {
            world.entity_mut(entity).remove::<Collider>();
        }
        entity
    }
}

impl Cast for (&mut Troupe, &mut World) {
    fn respawn(&mut self, index: usize, body: Body) {
        self.1.despawn(self.0.bodies[index]);
        self.0.bodies[index] = self.0.spawn(self.1, body);
        paint(self.1, self.0.bodies[index], index);
    }

    fn set_velocity(&mut self, index: usize, velocity: Vec3) {
        self.0.dialect.set_velocity(self.1.entity_mut(self.0.bodies[index]), velocity);
    }

    fn walk(&mut self, index: usize, velocity: Vec3) {
        self.0.dialect.walk(self.1.entity_mut(self.0.bodies[index]), velocity);
    }

    fn pose(&self, index: usize) -> Transform {
        self.1.get(self.0.bodies[index]).copied().unwrap_or_default()
    }
}

/// Replaces the last scene with the chosen one.
pub fn load(world: &mut World) -> Result {
    let mut old = world.query_filtered::<Entity, Or<(With<Static>, With<RigidBody>, With<Kinematic>, With<JointState>)>>();
    Vec::from_iter(old.iter(world)).into_iter().for_each(|entity| _ = world.despawn(entity));

    let Choice { name, seed } = *world.resource();
    let (bodies, margin, playing) =
        if let Some((_, generate)) = TRIALS.iter().find(|it| it.0 == name) {
            let scene = generate(seed);
            world.resource_mut::<Time<Fixed>>().set_timestep_hz(scene.hertz);
            engine::spawn_floor(world, &scene);
            (
                engine::spawn_bodies(world, &scene),
                4.0 * scene.length,
                Playing { tick: 0, ticks: scene.ticks, script: None },
            )
        } else {
            let scene = benchmarks().find(|it| it.0 == name).ok_or("no such scene")?.1();
            let troupe = spawn_benchmark(world, &scene);
            (
                troupe.bodies.clone(),
                2.0,
                Playing { tick: 0, ticks: scene.frames, script: Some((scene, troupe)) },
            )
        };
    world.insert_resource(playing);
    bodies.iter().enumerate().for_each(|(index, &body)| paint(world, body, index));

    let places = Vec::from_iter(
        bodies.iter().filter_map(|&body| Some(world.get::<Transform>(body)?.translation)),
    );
    let focus = places.iter().sum::<Vec3>() / places.len() as f32;
    let radius = places.iter().map(|place| place.distance(focus)).fold(0.0, f32::max) + margin;
    let (view, camera) = (
        Orbit::new(focus, 2.2 * radius),
        world.query_filtered::<Entity, With<Orbit>>().single(world)?,
    );
    let lens = PerspectiveProjection { near: radius / 100.0, far: radius * 100.0, ..default() };
    world.entity_mut(camera).insert((view, Home(view), Projection::from(lens)));
    Ok(())
}

fn spawn_benchmark(world: &mut World, scene: &Scene) -> Troupe {
    world.resource_mut::<Time<Fixed>>().set_timestep(TICK);
    world.insert_resource(Gravity(Vec3::NEG_Y * scene.gravity));
    let mut troupe =
        Troupe { dialect: default(), bodies: Vec::new(), restitution: scene.restitution };
    let fixed = troupe.dialect.spawn_ground(world, scene);
    troupe.bodies = scene.bodies.iter().map(|&body| troupe.spawn(world, body)).collect();
    for joint in &scene.joints {
        let first = joint.first.map_or(fixed, |body| troupe.bodies[body]);
        troupe.dialect.join(world, joint, [first, troupe.bodies[joint.second]]);
    }
    troupe
}

/// What is not a primitive shows only as its outline.
fn paint(world: &mut World, body: Entity, index: usize) {
    let parts = world.get::<Children>(body).into_iter().flatten().copied();
    for entity in Vec::from_iter(parts.chain([body])) {
        world.entity_mut(entity).insert(Paint(COLORS[index % COLORS.len()]));
    }
}

pub fn follow_script(world: &mut World) {
    if world.resource::<TumbleClock>().effective_speed() == 0.0 {
        return;
    }
    world.try_resource_scope(|world, playing: Mut<Playing>| {
        let Playing { tick, script, .. } = playing.into_inner();
        if let Some((scene, troupe)) = script {
            act(scene, &scene.characters(), *tick, &mut (troupe, world));
        }
        *tick += 1;
    });
}
