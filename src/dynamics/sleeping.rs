//! Putting islands to sleep. Waking them is in [`context`](super::context).
//!
//! A body is still while it stays near a pose, whatever its speed, so that trembling keeps nothing awake. Jolt does the same.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};

#[cfg(feature = "joints")]
use super::mechanisms::is_under_way;
use super::{
    context::DynamicsContext,
    islands::{Edge, Island, Islands},
    signatures::sign,
};
#[cfg(feature = "joints")]
use crate::joints::graph::JointGraph;
use crate::{
    body::{Sleeping, id::BodyId, late::LateEntityCommands},
    collision::{
        Contacts, SleepingDisabled,
        body::{Activity, Body},
        contact_graph::{ContactGraph, PairId},
        rest::{RestPose, SleepTimer, SleepingIsland, Stay},
        world::PhysicsWorld,
    },
    forces::{QueuedPushes, prepare::PreparedBody, prepared_bodies::PreparedBodies},
    math::motion::rigid::RigidState,
};

/// A body may sleep once no point of it has moved by more than a share of its size for so many seconds.
///
/// The first lets what has stopped sleep soon. The second lets what trembles sleep in the end: allowed that soon, it would stop a
/// slow pendulum at the end of its swing.
pub(crate) const STAYS: [(f64, f32); 2] = [(0.00125, 0.5), (0.0075, 1.5)];

/// The second stay of a link whose mechanism lies on something, as a share of its radius. With no friction in its joints, a limb that is off the ground would
/// sway for ever. It may also turn about its centre by so many radians.
const LYING_STAY: (f64, f32) = (0.2, 3.0);
const LYING_TURN: f64 = 0.25;

/// A pile trembles while any point of it accelerates by more than so many of its body's sizes a second squared.
const TREMBLING: f64 = 3.0;

/// That walks its bodies about, so the pose of the second stay follows them at up to so many sizes a second.
const WANDERING: f64 = 0.02;

/// The islands that fall asleep in this tick, by their indices among the awake ones.
#[derive(Resource, Default)]
pub(crate) struct FallingAsleep(Vec<usize>);

/// Runs the timer of each awake body, and stops those of the islands in which every one's time is up.
pub(crate) fn update_sleep_timers(
    islands: Res<Islands>,
    world: Res<PhysicsWorld>,
    contacts: ResMut<Contacts>,
    queue: Res<QueuedPushes>,
    #[cfg(feature = "joints")] joints: Res<JointGraph>,
    sleeping_disabled: Query<(), With<SleepingDisabled>>,
    time: Res<Time>,
    mut prepared_bodies: ResMut<PreparedBodies>,
    mut falling_asleep: ResMut<FallingAsleep>,
    mut last_timers: Local<EntityHashMap<SleepTimer>>,
) {
    let Contacts { graph, timers, .. } = contacts.into_inner();
    core::mem::swap(timers, &mut last_timers);
    timers.clear();
    let is_kept_awake =
        |body: &Body| sleeping_disabled.contains(body.entity) || queue.0.contains_key(&body.entity);
    let (mut running, dt) = (Vec::new(), time.delta_secs());
    for (index, island) in islands.awake.iter().enumerate() {
        let link_size = f64::INFINITY;
        #[cfg(feature = "joints")]
        let mechanisms = island.joint_groups().map(|(group, _)| &joints.groups[group].mechanism);
        #[cfg(feature = "joints")]
        let link_size =
            mechanisms.clone().map(|mechanism| mechanism.size).fold(link_size, f64::min);

        let has_edges = !island.edges.is_empty();
        let has_contacts = island.edges.iter().any(|edge| edge.pair().is_some());
        let around = Surroundings { has_edges, has_contacts, link_size };
        // One body that moves keeps all of them awake, and their time starts again.
        let timer_of = |&id: &BodyId| {
            let body = Some(world.body(id)).filter(|body| !is_kept_awake(body))?;
            let (prepared, last) =
                (body.prepared(&prepared_bodies)?, last_timers.get(&body.entity));
            Some((body.entity, next_timer(last, body, prepared, around, dt)?))
        };
        running.clear();
        running.extend(island.bodies.iter().map_while(timer_of));
        if running.len() < island.bodies.len() || is_driven(island, &world, graph, is_kept_awake) {
            continue;
        }
        #[cfg(feature = "joints")]
        if mechanisms.into_iter().any(|it| is_under_way(it, island.edges[0].pair().is_some())) {
            continue;
        }

        let bodies = island.bodies.iter().map(|&id| world.body(id));
        let solids = bodies.zip(&mut running).filter(|(body, _)| !body.proxies.is_empty());
        if has_contacts
            && island.bodies.iter().any(|&id| trembles(world.body(id), &prepared_bodies, dt))
        {
            solids.for_each(|(body, (_, timer))| follow_wandering(timer, body, dt));
        }

        let is_up = |timer: &SleepTimer| {
            timer.stays.iter().zip(STAYS).any(|(stay, limit)| stay.seconds >= limit.1)
        };
        if !running.iter().all(|(_, timer)| is_up(timer)) {
            timers.extend(running.iter().copied());
            continue;
        }
        falling_asleep.0.push(index);
        for index in island.bodies.iter().filter_map(|&id| world.body(id).prepared_index) {
            if let Ok(prepared) = &mut prepared_bodies.list[index].prepared {
                // What floats stays where it started.
                prepared.got_impulse = prepared.is_borne();
                let rigid = &mut prepared.state.rigid;
                (rigid.velocity, rigid.spin.momentum) = (DVec3::ZERO, DVec3::ZERO);
            }
        }
    }
}

/// Whether an island touches something kinematic that moves or is kept awake, or a belt, however slowly that runs.
fn is_driven(
    island: &Island,
    world: &PhysicsWorld,
    graph: &ContactGraph,
    is_kept_awake: impl Fn(&Body) -> bool,
) -> bool {
    let drives = |body: &Body| match body.activity {
        Activity::Kinematic => true,
        Activity::Stopped => is_kept_awake(body),
        _ => false,
    };
    let is_on_belt =
        |id: PairId| graph[id].has_belt && graph[id].records().any(|record| record.is_touching);
    island.edges.iter().flat_map(|edge| edge.bodies).any(|id| drives(world.body(id)))
        || island.edges.iter().filter_map(Edge::pair).any(is_on_belt)
}

fn trembles(body: &Body, all: &PreparedBodies, dt: f32) -> bool {
    body.prepared(all).is_some_and(|prepared| {
        let (end, start) = (&prepared.state.rigid, &body.trajectory);
        let carried = start.parent_velocity;
        let change = start.velocity.distance(end.velocity + carried.linear)
            + start.angular_velocity.distance(end.angular_velocity() + carried.angular)
                * body.extent.radius;
        change > TREMBLING * body.extent.size * f64::from(dt)
    })
}

fn follow_wandering(timer: &mut SleepTimer, body: &Body, dt: f32) {
    let ([near, far], step) = (&mut timer.stays, WANDERING * body.extent.size * f64::from(dt));
    far.pose.move_towards(&near.pose, body.extent.radius, step);
}

/// What a body's island is like.
#[derive(Clone, Copy)]
struct Surroundings {
    has_edges: bool,
    has_contacts: bool,
    /// The size of a body that has no collider.
    link_size: f64,
}

/// A body's timer after this tick. `None` if it is moving.
fn next_timer(
    last: Option<&SleepTimer>,
    body: &Body,
    prepared: &PreparedBody,
    Surroundings { has_edges, has_contacts, link_size }: Surroundings,
    dt: f32,
) -> Option<SleepTimer> {
    let (rigid, start) = (&prepared.state.rigid, &body.trajectory);
    let (size, radius) = match body.proxies.is_empty() {
        true => (link_size, link_size.min(f64::MAX)),
        false => (body.extent.size, body.extent.radius),
    };
    let pose = RestPose { origin: rigid.position, rotation: rigid.spin.rotation };
    let is_lying = has_contacts && body.mechanism.is_some() && start.acceleration != DVec3::ZERO;
    // For each stay: the distance, the lever that a turn counts by, and how fast its time runs.
    let mut limits = STAYS.map(|(share, _)| (share * size, radius, 1.0));
    if is_lying {
        let distance = LYING_STAY.0 * radius;
        limits[1] = (distance, radius.min(distance / LYING_TURN), STAYS[1].1 / LYING_STAY.1);
    }
    let seconds = if prepared.is_borne() {
        let carried = start.parent_velocity;
        let speed = (rigid.velocity + carried.linear).length()
            + (rigid.angular_velocity() + carried.angular).length() * radius;
        (speed * f64::from(dt) <= limits[1].0).then_some(dt)?
    } else if !start.is_carried() && stays_put(prepared, dt.into()) {
        dt
    } else {
        // What nothing presses on is drifting if it moves at all. But one that trembles may lift off for a tick.
        (last.is_some() && has_edges && start.acceleration != DVec3::ZERO).then_some(0.0)?
    };
    let stays = [0, 1].map(|index| {
        let (distance, lever, rate) = limits[index];
        match last.map(|timer| timer.stays[index]) {
            Some(stay) if pose == stay.pose || pose.distance(&stay.pose, lever) <= distance => {
                Stay { seconds: stay.seconds + seconds * rate, ..stay }
            }
            _ => Stay { pose, seconds: seconds * rate },
        }
    });
    Some(SleepTimer { stays })
}

/// Whether a tick of its own forces, spring and motor would leave the body exactly as it is.
fn stays_put(prepared: &PreparedBody, dt: f64) -> bool {
    let is_stopped =
        |it: &RigidState| it.velocity == DVec3::ZERO && it.spin.momentum == DVec3::ZERO;
    let start = &prepared.state.rigid;
    is_stopped(start) && {
        let end = prepared.advanced(dt).rigid;
        is_stopped(&end)
            && (end.position, end.spin.rotation)
                == (prepared.state.start_position, start.spin.rotation)
    }
}

/// Puts islands to sleep. It runs after the write-back, so that they are signed with the state as it
/// has been rounded and stored.
pub(crate) fn put_to_sleep(
    mut falling_asleep: ResMut<FallingAsleep>,
    islands: Res<Islands>,
    mut context: DynamicsContext,
) {
    context.clear_caches();
    let mut sleepers = Vec::new();
    for island in falling_asleep.0.drain(..).map(|index| &islands.awake[index]) {
        let (mut supports, world) =
            (Vec::from_iter(island.edges.iter().flat_map(|it| it.bodies)), &context.world);
        supports.retain(|&id| world.body(id).activity != Activity::Dynamic);
        let [members, supports] = [&island.bodies[..], &supports].map(|ids| {
            let mut entities = Vec::from_iter(ids.iter().map(|&id| world.body(id).entity));
            entities.sort_unstable();
            entities.dedup();
            Vec::from_iter(entities.into_iter().map(|entity| (entity, default())))
        });
        island.bodies.iter().for_each(|&id| context.place_sleeper(id));
        sleepers.extend(members.iter().map(|&(entity, _)| entity));

        let graph = &mut context.contacts.graph;
        let pairs = island.edges.iter().filter_map(Edge::pair);
        let manifolds = pairs.flat_map(|id| graph[id].take_records()).collect();
        let mut island = SleepingIsland { sleepers: members, supports, manifolds, ..default() };
        sign(&mut island, &context.world);
        context.contacts.asleep.insert(island);
    }
    // The order of the commands becomes that of the rows in a game's queries.
    sleepers.sort_unstable();
    for entity in sleepers {
        context.commands.entity(entity).insert_late(Sleeping);
    }
}

/// Drops what was kept of each body for this tick alone.
pub(crate) fn clear_prepared_indices(mut world: ResMut<PhysicsWorld>) {
    for id in core::mem::take(&mut world.prepared) {
        let body = world.body_mut(id);
        (body.prepared_index, body.mechanism) = (None, None);
    }
}

pub(crate) fn are_falling_asleep(falling_asleep: Res<FallingAsleep>) -> bool {
    !falling_asleep.0.is_empty()
}
