//! The systems that find this tick's pairs and manifolds, and wake whatever they reach.

use bevy::prelude::*;

use super::activation::Activator;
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

/// Activates the bodies that the step has prepared already and wakes those that an edit has
/// disturbed.
pub(crate) fn activate_and_wake(mut activator: Activator) {
    activator.clear_caches();
    for index in 0..activator.active.list.len() {
        if let Some(id) = activator.bodies.id(activator.active.list[index].entity) {
            activator.activate(id);
        }
    }
    activator.wake_disturbed();
}

/// Finds the pairs. A body that is near another is activated and a sleeper that is touched is woken, and
/// since either can reach further bodies, it goes round until nothing more changes.
pub(crate) fn find_pairs(mut graph: ResMut<ContactGraph>, mut activator: Activator) {
    activator.clear_caches();
    loop {
        activator.wake_disturbed();
        activator.world.update_pairs(&mut graph);
        let (flying, with_sleeper) = unsettled_pairs(&graph, &activator);
        if !flying.is_empty() {
            flying.into_iter().for_each(|id| activator.activate(id));
            continue;
        }
        let touched = touched_sleepers(&with_sleeper, &activator);
        if touched.is_empty() {
            break;
        }
        touched.into_iter().for_each(|id| activator.wake_island(id));
    }
    // The records of all that has woken are at the end.
    activator.contacts.awake.sort_by_key(|record| record.key);
}

/// Among the pairs that are near: the bodies that are yet to be activated, and the solid pairs with a sleeper.
fn unsettled_pairs(
    graph: &ContactGraph,
    activator: &Activator,
) -> (Vec<BodyId>, Vec<[ProxyId; 2]>) {
    let (mut flying, mut with_sleeper) = (Vec::new(), Vec::new());
    for pair in &graph.pairs {
        let Some(colliders) = activator.world.near_colliders(pair) else { continue };
        for ColliderRef { body, proxy, .. } in colliders {
            if body.activity.is_moving() && activator.bodies[proxy.body].active_index.is_none() {
                flying.push(proxy.body);
            }
        }
        if colliders.iter().any(|it| it.body.activity == Activity::Sleeping)
            && !colliders.iter().any(|it| it.piece.is_sensor)
        {
            with_sleeper.push(pair.proxies);
        }
    }
    (flying, with_sleeper)
}

/// The sleepers that something moving may touch in this tick, or that something resting has been put into.
fn touched_sleepers(pairs: &[[ProxyId; 2]], activator: &Activator) -> Vec<BodyId> {
    let (world, dt) = (&*activator.world, activator.dt());
    let (mut scratch, mut manifolds, mut touched) =
        (NarrowPhaseScratch::default(), Vec::new(), Vec::new());
    for &proxies in pairs {
        manifolds.clear();
        find_manifolds(world, proxies, &[], dt, &mut scratch, &mut manifolds);
        // What was already beside a body when it fell asleep is on record.
        let is_new_overlap = |manifold: &ContactManifold| {
            manifold.separation() < -LINEAR_SLOP * manifold.size
                && !activator.resting_contacts.has_pair(&manifold.record)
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
