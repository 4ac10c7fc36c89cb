//! The end of a tick's contacts: telling the game, and keeping what the next tick starts from.

use bevy::prelude::*;

use super::{
    bodies::{Bodies, Body},
    islands::{EdgeKind, Islands},
};
use crate::collision::{
    Contacts, contact_graph::ContactGraph, events::ContactEvents, record::ManifoldRecord,
    sleeping_index::SleepingContactIndex, world::CollisionWorld,
};

/// Sends the messages, and replaces the last tick's records with this one's, sleep timers included.
pub(crate) fn record_contacts(
    world: Res<CollisionWorld>,
    bodies: Res<Bodies>,
    islands: Res<Islands>,
    mut graph: ResMut<ContactGraph>,
    mut contacts: ResMut<Contacts>,
    mut sleeping_index: ResMut<SleepingContactIndex>,
    mut events: ContactEvents,
) {
    let mut lone_bodies = Vec::new();
    for island in &islands.awake {
        let Body { entity, still_seconds, .. } = bodies[island.bodies[0]];
        for edge in &island.edges {
            let EdgeKind::Contact(id) = edge.kind;
            graph[id].record.still_seconds = still_seconds;
        }
        if island.edges.is_empty() && still_seconds > 0.0 {
            lone_bodies
                .push(ManifoldRecord { still_seconds, ..ManifoldRecord::of_lone_body(entity) });
        }
    }

    let mut records: Vec<_> = graph.manifolds().map(|(_, manifold)| manifold.record).collect();
    events.send_changes(&contacts.awake, &records);
    // An overlap with a sensor in which nothing moves stays as it is until one side is placed again.
    let mut is_moving =
        graph.manifolds().map(|(_, manifold)| world.has_moving_side(manifold.proxies));
    for record in records.extract_if(.., |_| is_moving.next() == Some(false)) {
        sleeping_index.add(&mut contacts, record);
    }
    drop(is_moving);
    if !lone_bodies.is_empty() {
        records.extend(lone_bodies);
        records.sort_by_key(|record| record.key);
    }
    contacts.awake = records;
    world.drop_resting_pairs(&mut graph);
}
