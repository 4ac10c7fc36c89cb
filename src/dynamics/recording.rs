//! The end of a tick's contacts: telling the game, and keeping what the next tick starts from.

use bevy::{math::DAffine3, prelude::*};

use super::{
    bodies::{Bodies, Body},
    islands::{Edge, Islands},
};
use crate::collision::{
    Contacts,
    contact_graph::{ContactGraph, PairId},
    events::ContactEvents,
    pair_list::PairList,
    record::ManifoldRecord,
    trajectory::Trajectory,
    world::CollisionWorld,
};
#[cfg(feature = "joints")]
use crate::joints::graph::JointGraph;
use crate::{
    body::id::BodyId,
    forces::{prepare::PreparedBody, prepared_bodies::PreparedBodies},
    math::{
        geometry::tensor::{rotation_from_vector, rotation_matrix},
        parallel::par_map,
    },
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 1024;

/// Sends the messages, and replaces the last tick's records with this one's, sleep timers included.
pub(crate) fn record_contacts(
    world: Res<CollisionWorld>,
    bodies: Res<Bodies>,
    islands: Res<Islands>,
    #[cfg(feature = "joints")] joints: Res<JointGraph>,
    mut list: ResMut<PairList>,
    mut graph: ResMut<ContactGraph>,
    mut contacts: ResMut<Contacts>,
    prepared_bodies: Res<PreparedBodies>,
    time: Res<Time>,
    mut events: ContactEvents,
    mut spare: Local<Vec<ManifoldRecord>>,
) {
    let mut only_for_sleep = Vec::new();
    for island in &islands.awake {
        let Body { entity, still_seconds, .. } = bodies[island.bodies[0]];
        if still_seconds == 0.0 {
            continue;
        }
        for id in island.edges.iter().filter_map(Edge::pair) {
            graph[id].records_mut().for_each(|record| record.still_seconds = still_seconds);
        }
        #[cfg(feature = "joints")]
        for (group, edges) in island.joint_groups() {
            let joint = joints.joints[joints.groups[group].joints[0]].wiring.entity;
            let records = (0..).zip(edges).map(|(number, edge)| {
                ManifoldRecord::of_mechanism(joint, number, edge.bodies.map(|id| bodies[id].entity))
            });
            only_for_sleep.extend(records.map(|record| ManifoldRecord { still_seconds, ..record }));
        }
        if island.edges.is_empty() {
            only_for_sleep
                .push(ManifoldRecord { still_seconds, ..ManifoldRecord::of_lone_body(entity) });
        }
    }

    let (mut records, mut resting) = (core::mem::take(&mut *spare), Vec::new());
    let mut moves = vec![DAffine3::IDENTITY; prepared_bodies.list.len()];
    for &id in bodies
        .prepared
        .iter()
        .filter(|&&id| world.body(id).activity.is_moving() && !world.body(id).proxies.is_empty())
    {
        if let Some((index, end)) =
            bodies[id].prepared_index.zip(bodies[id].prepared(&prepared_bodies))
        {
            moves[index] = move_of(&world.body(id).trajectory, end, time.delta_secs().into());
        }
    }
    copy_records(
        &graph,
        &|id| bodies[id].prepared_index.map_or(&DAffine3::IDENTITY, |index| &moves[index]),
        &mut records,
    );
    events.send_changes(contacts.awake(), &records);
    if list.has_resting_pairs {
        let pairs = graph
            .active
            .iter()
            .map(|&id| &graph[id])
            .filter(|pair| !world.has_moving_side(pair.proxies));
        resting.extend(pairs.flat_map(|pair| pair.records()).map(|record| record.key));
        // A pair in which nothing moves is dropped. Whatever disturbs it places a proxy, which finds it again.
        list.retain(|pair| world.has_moving_side(pair.proxies));
    }
    // An overlap with a sensor in which nothing moves stays as it is until one side is placed again.
    if !resting.is_empty() {
        for record in records.extract_if(.., |record| resting.binary_search(&record.key).is_ok()) {
            contacts.put_to_sleep(record);
        }
    }
    if !only_for_sleep.is_empty() {
        records.extend(only_for_sleep);
        records.sort_by_key(|record| record.key);
    }
    *spare = core::mem::replace(contacts.awake_mut(), records);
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

/// Makes `records` those of the pairs, in order, with their points taken along by the move of each body.
fn copy_records<'a>(
    graph: &ContactGraph,
    move_of: &(impl Fn(BodyId) -> &'a DAffine3 + Sync),
    records: &mut Vec<ManifoldRecord>,
) {
    let count =
        |pairs: &[PairId]| pairs.iter().map(|&id| graph[id].records().count()).sum::<usize>();
    let counts = Vec::from_iter(graph.active.chunks(PAIRS_PER_JOB).map(count));
    records.resize(counts.iter().sum(), ManifoldRecord::of_lone_body(Entity::PLACEHOLDER));
    let mut left = &mut records[..];
    let slots = counts.into_iter().filter_map(|count| left.split_off_mut(..count));
    par_map(graph.active.chunks(PAIRS_PER_JOB).zip(slots), |(pairs, slots)| {
        let mut slots = slots.iter_mut();
        for pair in pairs.iter().map(|&id| &graph[id]) {
            for (index, (record, slot)) in pair.records().zip(&mut slots).enumerate() {
                *slot = *record;
                if record.is_touching && pair.tracked_records.is_none() {
                    pair.manifolds[index].place_points(slot, pair.bodies.map(move_of));
                }
            }
        }
    });
}
