//! Putting islands to sleep. Waking them is in [`context`](super::context).

use bevy::{math::DVec3, platform::collections::HashMap, prelude::*};

use super::{
    bodies::{Bodies, SleepingIslandId},
    context::{Disturbances, DynamicsContext},
    islands::{Edge, Islands},
};
#[cfg(feature = "joints")]
use crate::joints::graph::JointGraph;
use crate::{
    body::{
        InverseInertiaLocal, Kinematic, Sleeping, Static, id::BodyId, late::LateEntityCommands,
    },
    collision::{
        Contacts, SleepingDisabled,
        body_proxy::{Activity, BodyProxy},
        contact_graph::{ContactGraph, PairId},
        record::ManifoldRecord,
        world::CollisionWorld,
    },
    forces::{QueuedPushes, prepare::PreparedBody, prepared_bodies::PreparedBodies},
    math::motion::rigid::RigidState,
};

#[cfg(feature = "joints")]
use super::mechanisms::pace_of;

/// An island sleeps once all of it has been still for this many seconds.
const SECONDS_TO_SLEEP: f32 = 0.5;

/// A pressed body is still while no point of it moves by more than this share of its size a second.
const STILL_SPEED: f64 = 0.005;

/// Up to this many times that speed, a tick winds the timer back by a tick and does not reset it. So the twitch of a
/// manifold that swaps a point keeps nothing awake, but a steady creep does.
const TWITCH: f64 = 4.0;

/// The islands that fall asleep in this tick, by their indices among the awake ones.
#[derive(Resource, Default)]
pub(crate) struct FallingAsleep(Vec<usize>);

/// Takes up the sleep timers from the last tick's records, which are what a snapshot holds of them.
pub(crate) fn resume_sleep_timers(
    contacts: Res<Contacts>,
    dynamic: Query<(), (With<InverseInertiaLocal>, Without<Static>, Without<Kinematic>)>,
    mut bodies: ResMut<Bodies>,
    mut disturbances: ResMut<Disturbances>,
) {
    // A record whose time is up belongs to an island that has just been woken.
    let is_running = |record: &&ManifoldRecord| {
        0.0 < record.still_seconds && record.still_seconds < SECONDS_TO_SLEEP
    };
    for record in contacts.awake().iter().filter(is_running) {
        for entity in record.bodies.into_iter().filter(|&entity| dynamic.contains(entity)) {
            let Some(id) = bodies.id(entity).filter(|&id| bodies[id].sleeping_island.is_none())
            else {
                continue;
            };
            if bodies[id].still_seconds == 0.0 {
                disturbances.to_prepare.push(entity);
            }
            bodies[id].still_seconds = bodies[id].still_seconds.max(record.still_seconds);
        }
    }
}

/// Runs the timer of each awake island, and stops the bodies of those whose time is up.
pub(crate) fn update_sleep_timers(
    islands: Res<Islands>,
    world: Res<CollisionWorld>,
    graph: Res<ContactGraph>,
    queue: Res<QueuedPushes>,
    #[cfg(feature = "joints")] joints: Res<JointGraph>,
    sleeping_disabled: Query<(), With<SleepingDisabled>>,
    time: Res<Time>,
    mut bodies: ResMut<Bodies>,
    mut prepared_bodies: ResMut<PreparedBodies>,
    mut falling_asleep: ResMut<FallingAsleep>,
) {
    for (index, island) in islands.awake.iter().enumerate() {
        let motion_of_body = |id: BodyId| {
            let (body, proxy) = (&bodies[id], world.body(id));
            let prepared = body.prepared(&prepared_bodies);
            let is_kept_awake =
                || sleeping_disabled.contains(body.entity) || queue.0.contains_key(&body.entity);
            match (proxy.activity, prepared) {
                (Activity::Static | Activity::Sleeping, _) => Motion::Still,
                (Activity::Stopped, _) if !is_kept_awake() => Motion::Still,
                (Activity::Dynamic, Some(it)) if !is_kept_awake() => {
                    motion_of(it, proxy, time.delta_secs().into())
                }
                _ => Motion::Moving,
            }
        };
        let supports = island.edges.iter().flat_map(|edge| edge.bodies);
        let supports = supports.filter(|&id| world.body(id).activity != Activity::Dynamic);
        let mut motion = Motion::Still;
        for id in island.bodies.iter().copied().chain(supports) {
            motion = motion.max(motion_of_body(id));
            if motion == Motion::Moving {
                break;
            }
        }
        // A belt keeps awake what it touches, however slowly it runs.
        let is_on_belt =
            |id: PairId| graph[id].has_belt && graph[id].records().any(|record| record.is_touching);
        if motion != Motion::Moving && island.edges.iter().filter_map(Edge::pair).any(is_on_belt) {
            motion = Motion::Moving;
        }
        #[cfg(feature = "joints")]
        for (group, _) in island.joint_groups() {
            if motion == Motion::Moving {
                break;
            }
            let has_contacts = island.edges[0].pair().is_some();
            motion = motion.max(Motion::at(pace_of(&joints.groups[group].mechanism, has_contacts)));
        }
        // The island has been still for as long as its most recent member has.
        let timer = || {
            island.bodies.iter().map(|&id| bodies[id].still_seconds).fold(f32::INFINITY, f32::min)
        };
        let still_seconds = match motion {
            Motion::Still => timer() + time.delta_secs(),
            Motion::Twitching => (timer() - time.delta_secs()).max(0.0),
            Motion::Moving => 0.0,
        };

        for &id in &island.bodies {
            bodies[id].still_seconds = still_seconds;
        }
        if still_seconds >= SECONDS_TO_SLEEP {
            falling_asleep.0.push(index);
            for index in island.bodies.iter().filter_map(|&id| bodies[id].prepared_index) {
                if let Ok(prepared) = &mut prepared_bodies.list[index].prepared {
                    let rigid = &mut prepared.state.rigid;
                    (rigid.velocity, rigid.spin.momentum) = (DVec3::ZERO, DVec3::ZERO);
                }
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Motion {
    Still,
    Twitching,
    Moving,
}

impl Motion {
    /// Of something that moves by so many `sizes` a second.
    fn at(sizes: f64) -> Self {
        match sizes / STILL_SPEED {
            ..1.0 => Self::Still,
            ..TWITCH => Self::Twitching,
            _ => Self::Moving,
        }
    }
}

fn motion_of(prepared: &PreparedBody, proxy: &BodyProxy, dt: f64) -> Motion {
    let (state, rigid) = (&prepared.state, &prepared.state.rigid);
    let parent_velocity = proxy.trajectory.parent_velocity;
    if !prepared.got_impulse {
        // A body that nothing presses on is drifting if it moves at all, however slowly.
        let is_still = !proxy.trajectory.is_carried() && stays_put(prepared, dt);
        return if is_still { Motion::Still } else { Motion::Moving };
    }
    // It has no size of its own, and is judged with its mechanism.
    if proxy.proxies.is_empty() {
        return Motion::Still;
    }
    let radius = proxy.colliders.bounding_radius(state.local_pivot);
    let speed = (rigid.velocity + parent_velocity.linear).length()
        + (rigid.angular_velocity() + parent_velocity.angular).length() * radius;
    // One that is being pushed out of an overlap has no velocity, but still gets somewhere.
    let turn = 2.0 * (rigid.spin.rotation * state.start_rotation.conjugate()).xyz().length();
    let travel = rigid.position.distance(state.start_position) + turn * radius;
    Motion::at(speed.max(travel / dt) / proxy.least_size)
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

/// Puts islands to sleep. It runs after the write-back, so that the fingerprints are of the state as it
/// has been rounded and stored.
pub(crate) fn put_to_sleep(
    mut falling_asleep: ResMut<FallingAsleep>,
    mut context: DynamicsContext,
) {
    if falling_asleep.0.is_empty() {
        return;
    }
    context.clear_caches();
    let mut sleepers = Vec::new();
    for index in falling_asleep.0.drain(..) {
        let members = context.islands.awake[index].bodies.clone();
        for &id in &members {
            context.place_sleeper(id);
            sleepers.push(context.bodies[id].entity);
        }
        context.add_sleeping_island(members);
    }
    // The order of the commands becomes that of the rows in a game's queries.
    sleepers.sort_unstable();
    for entity in sleepers {
        context.commands.entity(entity).insert_late(Sleeping);
    }

    let (bodies, islands) = (&*context.bodies, &*context.islands);
    let island_of = |record: &ManifoldRecord| {
        record.bodies.iter().find_map(|&entity| bodies[bodies.id(entity)?].sleeping_island)
    };
    let falls_asleep =
        |record: &mut ManifoldRecord| !record.is_sensor && island_of(record).is_some();
    let records: Vec<_> = context.contacts.awake_mut().extract_if(.., falls_asleep).collect();
    let mut lowest_entity_by_island = HashMap::new();
    for mut record in records {
        let (signature, origins) = bodies.signature(record.bodies).unzip();
        (record.signature, record.origins) = (signature, origins.unwrap_or_default());
        record.island = island_of(&record).and_then(|SleepingIslandId(island)| {
            let lowest = || islands.sleeping[island].iter().map(|&id| bodies[id].entity).min();
            *lowest_entity_by_island.entry(island).or_insert_with(lowest)
        });
        context.contacts.put_to_sleep(record);
    }
}

/// Drops what was kept of each body for this tick alone.
pub(crate) fn clear_prepared(mut bodies: ResMut<Bodies>) {
    for id in core::mem::take(&mut bodies.prepared) {
        let body = &mut bodies[id];
        (body.prepared_index, body.mechanism, body.still_seconds) = (None, None, 0.0);
    }
}
