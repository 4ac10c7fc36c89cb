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
        for edge in island.edges.iter().filter(|_| still_seconds > 0.0) {
            let EdgeKind::Contact(id) = edge.kind;
            graph[id].records_mut().for_each(|record| record.still_seconds = still_seconds);
        }
        if island.edges.is_empty() && still_seconds > 0.0 {
            lone_bodies
                .push(ManifoldRecord { still_seconds, ..ManifoldRecord::of_lone_body(entity) });
        }
    }

    let (mut records, mut resting) = (Vec::with_capacity(contacts.awake.len()), Vec::new());
    // A pair in which nothing moves is dropped. Whatever disturbs it places a proxy, which finds it again.
    graph.pairs.retain_mut(|pair| {
        let (first, is_moving) = (records.len(), world.has_moving_side(pair));
        records.extend(pair.records_mut().map(|record| *record));
        if !is_moving {
            resting.extend(records[first..].iter().map(|record| record.key));
        }
        is_moving
    });
    events.send_changes(&contacts.awake, &records);
    // An overlap with a sensor in which nothing moves stays as it is until one side is placed again.
    if !resting.is_empty() {
        for record in records.extract_if(.., |record| resting.binary_search(&record.key).is_ok()) {
            sleeping_index.add(&mut contacts, record);
        }
    }
    if !lone_bodies.is_empty() {
        records.extend(lone_bodies);
        records.sort_by_key(|record| record.key);
    }
    contacts.awake = records;
}
