//! The end of a tick's contacts: where they have got to, and telling the game which have begun or ended.

use bevy::{math::DAffine3, prelude::*};

use crate::{
    body::id::BodyId,
    collision::{
        Contacts, Onset,
        contact_graph::ContactPair,
        events::{ContactEvents, may_have_changed},
        pair_list::PairList,
        rest::SleepingIsland,
        trajectory::Trajectory,
        world::PhysicsWorld,
    },
    forces::{prepare::PreparedBody, prepared_bodies::PreparedBodies},
    math::{
        geometry::tensor::{rotation_from_vector, rotation_matrix},
        parallel::par_map,
    },
};

/// Enough bodies, and enough pairs, to be worth a thread.
const BODIES_PER_JOB: usize = 256;
const PAIRS_PER_JOB: usize = 256;

/// Takes the points of the contacts to the end of the tick, sends the messages, and drops the pairs in which nothing moves.
pub(crate) fn record_contacts(
    mut world: ResMut<PhysicsWorld>,
    mut list: ResMut<PairList>,
    contacts: ResMut<Contacts>,
    prepared_bodies: Res<PreparedBodies>,
    time: Res<Time>,
    mut events: ContactEvents,
) {
    world.broad_phase.advance();
    let (world, Contacts { graph, loose, asleep, .. }) = (&*world, contacts.into_inner());
    let dt = time.delta_secs().into();
    let moves = par_map(prepared_bodies.list.chunks(BODIES_PER_JOB), |entries| {
        Vec::from_iter(entries.iter().map(|entry| {
            let body = world.body_of(entry.entity).filter(|body| body.activity.is_moving());
            let ends = body.zip(entry.prepared.as_ref().ok());
            ends.map_or(DAffine3::IDENTITY, |(body, end)| move_of(&body.trajectory, end, dt))
        }))
    });
    let move_of = |id: BodyId| match world.body(id).prepared_index {
        Some(index) => &moves[index / BODIES_PER_JOB][index % BODIES_PER_JOB],
        None => &DAffine3::IDENTITY,
    };
    let changed = par_map(graph.pairs_in_memory().chunks_mut(PAIRS_PER_JOB), |pairs| {
        let mut changed = Vec::new();
        for pair in pairs {
            if pair.tracked_records.is_none() {
                for manifold in pair.manifolds.iter_mut().filter(|it| it.record.is_touching) {
                    manifold.place_points(pair.bodies.map(move_of));
                }
            }
            let impact = pair.onset.take();
            if may_have_changed(pair) {
                changed
                    .push((&*pair, impact.map_or_else(|| gentle_onset(pair, world, dt), |it| *it)));
            }
        }
        changed
    });
    events.send_changes(changed.into_iter().flatten(), loose);
    loose.clear();

    if !list.has_resting_pairs {
        return;
    }
    // Whatever disturbs such a pair places a proxy, which finds it again. Until then an overlap with a sensor stays as it is.
    let resting = list.pairs.iter().filter(|pair| !pair.has_moving_side(world));
    for id in resting.filter_map(|pair| pair.contact) {
        let manifolds = graph[id].take_records().into_vec();
        if !manifolds.is_empty() {
            asleep.insert(SleepingIsland { manifolds, ..default() });
        }
    }
    list.retain(|pair| pair.has_moving_side(world));
}

/// That of a `pair` that had no impact: it met softly, or one side is a sensor.
fn gentle_onset(pair: &ContactPair, world: &PhysicsWorld, dt: f64) -> Onset {
    // One that was collided again has the manifolds of the end of the tick.
    let manifolds =
        pair.manifolds.iter().filter(|it| it.record.is_touching && pair.tracked_records.is_none());
    let time = manifolds.map(|it| {
        it.separation().max(0.0) / f64::from(it.record.approach_speed).max(f64::MIN_POSITIVE)
    });
    Onset::along(pair.bodies.map(|id| &world.body(id).trajectory), time.fold(dt, f64::min), dt)
}

/// The map from where a body's points were at the `start` of the tick to where they are at its end.
fn move_of(start: &Trajectory, body: &PreparedBody, dt: f64) -> DAffine3 {
    let (pivot, turn) = if body.got_impulse {
        let (end, parent) = (&body.state.rigid, start.parent_velocity);
        (
            end.position + parent.linear * dt,
            parent.carry(end.spin.rotation, dt) * start.rotation.conjugate(),
        )
    } else {
        let travel = (start.velocity + start.acceleration * (dt / 2.0)) * dt;
        (start.pivot + travel, rotation_from_vector(start.angular_velocity * dt))
    };
    let matrix3 = rotation_matrix(turn);
    DAffine3 { matrix3, translation: pivot - matrix3 * start.pivot }
}
