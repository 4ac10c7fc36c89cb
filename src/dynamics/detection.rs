//! The systems that find this tick's pairs and manifolds, and wake whatever they reach.

use core::mem::take;

use bevy::prelude::*;

use super::{
    anticipation::MAX_HITS_IN_A_ROW, context::DynamicsContext, islands::Islands,
    near_pairs::NearPairs,
};
use crate::{
    body::id::BodyId,
    collision::{
        Contacts, body::Activity, broad_phase::ProxyId, contact_graph::Manifolds,
        manifold::Manifold, pair_list::PairList, shape_pair::ShapePair, world::PhysicsWorld,
    },
    geometry::contact::Clipper,
    math::parallel::par_map,
    narrow::phase::{find_manifolds, update_manifolds},
    shape::tolerances::LINEAR_SLOP,
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 256;

/// The pairs that have parted are dropped once there is one for so many in all.
const PAIRS_PER_PARTED_PAIR: usize = 8;

/// Places the proxies of the bodies that are prepared already, and wakes those that an edit has disturbed.
pub(crate) fn place_and_wake(mut context: DynamicsContext) {
    context.clear_caches();
    let indices = context.prepared_bodies.indices();
    let bodies = indices.filter_map(|(entity, index)| Some((context.world.id(entity)?, index)));
    context.place_all(bodies.collect());
    context.wake_disturbed();
}

/// Prepares the bodies that had an edge on the last tick. Most still do, and estimating those would be wasted.
pub(crate) fn prepare_touching(islands: Res<Islands>, mut context: DynamicsContext) {
    context.clear_caches();
    let islands = islands.awake.iter().filter(|island| !island.edges.is_empty());
    let mut bodies = Vec::from_iter(islands.flat_map(|island| island.bodies.iter().copied()));
    bodies.retain(|&id| {
        context.world.contains(id)
            && context.world.body(id).prepared_index.is_none()
            && context.world.body(id).activity == Activity::Dynamic
    });
    context.prepare_all_for_contacts(&bodies);
}

/// Finds the pairs. A body that is near another is prepared, a sleeper that is touched is woken, and one that may
/// be hit hard gets a wider volume. Each can reach further bodies, so it goes round until nothing more changes.
/// After the first round, only the pairs of the bodies that have changed are looked at again.
pub(crate) fn find_pairs(mut list: ResMut<PairList>, mut context: DynamicsContext) {
    context.clear_caches();
    let (mut near, mut hits_in_a_row) = (NearPairs::default(), 0);
    for round in 0.. {
        context.wake_disturbed();
        list.update(&mut context.world);
        let placed = BodySet::new(&take(&mut context.world.placed));
        let (world, dt) = (&*context.world, context.dt());
        let jobs = par_map(list.pairs.chunks_mut(PAIRS_PER_JOB), |pairs| {
            let mut near = NearPairs::default();
            let changed = pairs
                .iter_mut()
                .filter(|pair| round == 0 || pair.bodies.iter().any(|&id| placed.contains(id)));
            changed.for_each(|pair| near.add(pair, world, dt));
            near
        });
        jobs.into_iter().for_each(|job| near.append(job));

        if !near.unprepared.is_empty() {
            context.prepare_all_for_contacts(&take(&mut near.unprepared));
            continue;
        }
        let touched = touched_sleepers(&take(&mut near.with_sleeper), &context);
        if !touched.is_empty() {
            touched.into_iter().for_each(|id| context.wake_island(id));
            continue;
        }
        if hits_in_a_row == MAX_HITS_IN_A_ROW
            || !near.anticipation.widen_volumes(&list, &mut context)
        {
            break;
        }
        hits_in_a_row += 1;
    }
    list.has_resting_pairs = near.has_resting;
    list.put_in_order(&context.world);
    if near.parted > list.pairs.len() / PAIRS_PER_PARTED_PAIR {
        list.retain(|pair| !pair.has_parted);
    }
    context.contacts.link(&mut list, &context.world);
}

struct BodySet(Vec<bool>);

impl BodySet {
    fn new(bodies: &[BodyId]) -> Self {
        let mut set = vec![false; bodies.iter().max().map_or(0, |id| id.index() + 1)];
        bodies.iter().for_each(|id| set[id.index()] = true);
        Self(set)
    }

    fn contains(&self, id: BodyId) -> bool {
        self.0.get(id.index()) == Some(&true)
    }
}

/// Among `pairs`, the sleepers that something moving may touch in this tick, or that something resting has been put into.
fn touched_sleepers(pairs: &[[ProxyId; 2]], context: &DynamicsContext) -> Vec<BodyId> {
    let (world, dt) = (&*context.world, context.dt());
    let (mut clipper, mut manifolds) = (Clipper::default(), Manifolds::new());
    let is_on_record = |sleeper: Entity, manifold: &Manifold| {
        let mut records = context.contacts.asleep.records_of(sleeper);
        records.any(|record| record.key.pair().name() == manifold.record.key.pair().name())
    };
    let is_touched = |&&proxies: &&[ProxyId; 2]| {
        let colliders = proxies.map(|id| world.collider(id));
        let shapes = ShapePair::new(colliders, dt);
        if shapes.is_fast() {
            return shapes.may_meet();
        }
        manifolds.clear();
        find_manifolds(&shapes, proxies, dt, &mut clipper, &mut manifolds);
        let sleepers = colliders.iter().filter(|it| it.body.activity == Activity::Sleeping);
        // What was already beside a body when it fell asleep is on record.
        let is_new_overlap = |manifold: &Manifold| {
            manifold.separation() < -LINEAR_SLOP * manifold.size
                && !sleepers.clone().any(|it| is_on_record(it.body.entity, manifold))
        };
        let is_moving = colliders.iter().any(|it| !it.proxy.is_resting());
        manifolds.iter().any(|manifold| is_moving || is_new_overlap(manifold))
    };
    pairs.iter().filter(is_touched).flatten().map(|&id| world.broad_phase[id].body).collect()
}

/// Finds the manifolds of every pair.
pub(crate) fn run_narrow_phase(
    world: Res<PhysicsWorld>,
    mut contacts: ResMut<Contacts>,
    time: Res<Time>,
) {
    update_manifolds(&world, &mut contacts.graph, time.delta_secs().into());
}
