//! The systems that find this tick's pairs and manifolds, and wake whatever they reach.

use bevy::prelude::*;

use super::context::DynamicsContext;
use crate::{
    body::id::BodyId,
    collision::{
        Contacts,
        body_proxy::{Activity, ColliderRef},
        broad_phase::ProxyId,
        contact_graph::ContactGraph,
        convex_pair::scratch::NarrowPhaseScratch,
        manifold::ContactManifold,
        narrow_phase::{find_manifolds, update_manifolds},
        tolerances::LINEAR_SLOP,
        world::CollisionWorld,
    },
};

/// Prepares the bodies that the step has prepared already and wakes those that an edit has
/// disturbed.
pub(crate) fn prepare_and_wake(mut context: DynamicsContext) {
    context.clear_caches();
    for index in 0..context.prepared_bodies.list.len() {
        if let Some(id) = context.bodies.id(context.prepared_bodies.list[index].entity) {
            context.prepare_for_contacts(id);
        }
    }
    context.wake_disturbed();
}

/// Finds the pairs. A body that is near another is prepared and a sleeper that is touched is woken, and
/// since either can reach further bodies, it goes round until nothing more changes.
pub(crate) fn find_pairs(mut graph: ResMut<ContactGraph>, mut context: DynamicsContext) {
    context.clear_caches();
    loop {
        context.wake_disturbed();
        context.world.update_pairs(&mut graph);
        let NearPairs { unprepared, with_sleeper } = near_pairs(&graph, &context);
        if !unprepared.is_empty() {
            unprepared.into_iter().for_each(|id| context.prepare_for_contacts(id));
            continue;
        }
        let touched = touched_sleepers(&with_sleeper, &context);
        if touched.is_empty() {
            break;
        }
        touched.into_iter().for_each(|id| context.wake_island(id));
    }
    // The records of all that has woken are at the end.
    context.contacts.awake.sort_by_key(|record| record.key);
}

/// What is left to be done about the pairs that are near.
struct NearPairs {
    /// The bodies in them that are yet to be prepared.
    unprepared: Vec<BodyId>,
    /// The solid ones that have a sleeper.
    with_sleeper: Vec<[ProxyId; 2]>,
}

fn near_pairs(graph: &ContactGraph, context: &DynamicsContext) -> NearPairs {
    let (mut unprepared, mut with_sleeper) = (Vec::new(), Vec::new());
    for pair in &graph.pairs {
        let Some(colliders) = context.world.near_colliders(pair) else { continue };
        for ColliderRef { body, proxy, .. } in colliders {
            if body.activity.is_moving() && context.bodies[proxy.body].prepared_index.is_none() {
                unprepared.push(proxy.body);
            }
        }
        if colliders.iter().any(|it| it.body.activity == Activity::Sleeping)
            && !colliders.iter().any(|it| it.piece.is_sensor)
        {
            with_sleeper.push(pair.proxies);
        }
    }
    NearPairs { unprepared, with_sleeper }
}

/// The sleepers that something moving may touch in this tick, or that something resting has been put into.
fn touched_sleepers(pairs: &[[ProxyId; 2]], context: &DynamicsContext) -> Vec<BodyId> {
    let (world, dt) = (&*context.world, context.dt());
    let (mut scratch, mut manifolds, mut touched) =
        (NarrowPhaseScratch::default(), Vec::new(), Vec::new());
    for &proxies in pairs {
        manifolds.clear();
        find_manifolds(world, proxies, &[], dt, &mut scratch, &mut manifolds);
        // What was already beside a body when it fell asleep is on record.
        let is_new_overlap = |manifold: &ContactManifold| {
            manifold.separation() < -LINEAR_SLOP * manifold.size
                && !context.sleeping_index.has_pair(&manifold.record)
        };
        let is_moving = world.has_moving_side(proxies);
        if manifolds.iter().any(|manifold| is_moving || is_new_overlap(manifold)) {
            touched.extend(proxies.map(|proxy| world.collider(proxy).proxy.body));
        }
    }
    touched
}

/// Finds the manifolds of every pair.
pub(crate) fn run_narrow_phase(
    world: Res<CollisionWorld>,
    mut graph: ResMut<ContactGraph>,
    contacts: Res<Contacts>,
    time: Res<Time>,
) {
    update_manifolds(&world, &mut graph, &contacts.awake, time.delta_secs().into());
}
