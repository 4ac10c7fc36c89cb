//! One tick of contacts.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};

use super::{
    ccd::clamp_motion,
    islands::solve,
    sleeping::{Attendant, of_body, signature},
    solver::scratch::ScratchPool,
};
use crate::{
    body::{Sleeping, Static, inherited::Inherited, state::BodyType},
    collision::{
        Contacts, SleepingDisabled,
        body_proxy::BodyProxy,
        broad_phase::{CollisionWorld, MovingTree, PieceId},
        build::Colliders,
        contacts::{between, find},
        convex_pair::points::NarrowPhaseScratch,
        events::ContactEvents,
        internal_edges::remove_internal_edges,
        narrow_phase::{begin_manifold, find_manifolds},
    },
    forces::{
        active::{ActiveBodies, ActiveBody},
        prepare::BodyPreparer,
    },
    math::parallel::par_map,
    mounts::read::BodyReader,
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 128;

/// Takes each body that touches something to the end of the tick, and leaves the rest alone.
pub(crate) fn solve_contacts(
    (mut contacts, mut batch): (ResMut<Contacts>, ResMut<ActiveBodies>),
    (mut preparer, mut attendant): (BodyPreparer, Attendant),
    all_pieces: Query<&Colliders>,
    sleepers: Query<(Entity, Has<Static>), With<Sleeping>>,
    wakeful: Query<(), With<SleepingDisabled>>,
    (mut announcer, mut commands): (ContactEvents, Commands),
    (mut tree, pool): (Local<MovingTree>, Local<ScratchPool>),
) {
    let dt = f64::from(preparer.time.delta_secs());
    if dt == 0.0 || all_pieces.is_empty() && sleepers.is_empty() && *contacts == Contacts::default()
    {
        return;
    }
    preparer.reader.clear_pose_cache();
    let (contacts, batch, mut world) =
        (&mut *contacts, &mut *batch, CollisionWorld::new(&mut tree));
    let mut carriages = Inherited::default();
    let mut enlist = |batch: &ActiveBodies, index: usize, reader: &mut BodyReader| {
        let ActiveBody { entity, prepared } = &batch.list[index];
        let (pieces, prepared) = all_pieces.get(*entity).ok().zip(prepared.as_ref().ok())?;
        let parent_velocity =
            carriages.parent_velocity(*entity, prepared.state.rigid.position, reader);
        BodyProxy::moving(*entity, pieces, index, prepared, parent_velocity, dt)
    };
    for index in 0..batch.list.len() {
        enlist(batch, index, &mut preparer.reader).map(|body| world.add(body));
    }
    let arrivals = attendant.update(&mut preparer, |entity| world.index_of(entity).is_some());
    let parked = |entity| {
        let (_, _, parked, _, is_sleeping, is_static) = attendant.owners.get(entity).ok()?;
        Some(BodyProxy::parked(
            entity,
            all_pieces.get(entity).ok()?,
            parked.pose?,
            is_sleeping && !is_static,
        ))
    };

    // The island of each sleeper, and the islands in which something has changed.
    let (mut islands, mut disturbed) = (EntityHashMap::default(), EntityHashSet::default());
    for manifold in &contacts.asleep {
        let now = signature(manifold, |body| {
            match world.index_of(body).map(|index| &world.bodies[index as usize]) {
                Some(body) if body.body_type == BodyType::Kinematic => {
                    Some(of_body(batch.list[body.batch?].prepared.as_ref().ok()?, body.pieces))
                }
                Some(_) => None,
                None => Some(attendant.owners.get(body).ok()?.2.fingerprint),
            }
        });
        let is_wakeful =
            manifold.bodies.iter().any(|&it| wakeful.contains(it) && sleepers.contains(it));
        disturbed.extend(manifold.island.filter(|_| is_wakeful || now != manifold.signature));
        islands.extend(
            manifold
                .bodies
                .into_iter()
                .filter(|&body| sleepers.contains(body))
                .zip([manifold.island; 2]),
        );
    }
    let mut woken: Vec<_> = sleepers
        .iter()
        .filter(|&(body, is_static)| is_static || !islands.contains_key(&body))
        .map(|it| it.0)
        .collect();

    let mut awakened = EntityHashSet::default();
    let pairs = loop {
        if !disturbed.is_empty() {
            woken.extend(contacts.wake(&disturbed));
        }
        for (body, is_static) in woken.drain(..).filter_map(|body| sleepers.get(body).ok()) {
            if awakened.insert(body) {
                commands.entity(body).try_remove::<Sleeping>();
                if !is_static {
                    batch.prepare(body, &mut preparer);
                    enlist(batch, batch.list.len() - 1, &mut preparer.reader)
                        .map(|body| world.add(body));
                }
            }
        }
        let mut pairs = world.pairs(&attendant.lot, &parked, &arrivals, dt);
        let touched = touched_sleepers(&world, &mut pairs, contacts, dt);
        let asleep = touched.into_iter().filter(|body| !awakened.contains(body));
        disturbed = asleep.filter_map(|body| *islands.get(&body)?).collect();
        if disturbed.is_empty() {
            break pairs;
        }
    };

    let found = par_map(pairs.chunks(PAIRS_PER_JOB), |pairs| {
        let parts = |pair: &[PieceId; 2]| pair.map(|id| world.side(id).piece.entity);
        let old = between(&contacts.awake, parts(&pairs[0]), parts(&pairs[pairs.len() - 1]));
        let (mut scratch, mut found) =
            (NarrowPhaseScratch::default(), Vec::with_capacity(pairs.len()));
        for &pair in pairs {
            find_manifolds(&world, pair, old, dt, &mut scratch, &mut found);
        }
        found.retain(|it| find(&contacts.asleep, it.key).is_none());
        let begun: Vec<_> = found.iter().map(|it| begin_manifold(&world, it, old, dt)).collect();
        (found, begun)
    });
    let mut manifolds = Vec::with_capacity(found.iter().map(|it| it.1.len()).sum());
    found.iter().for_each(|it| manifolds.extend_from_slice(&it.1));
    let mut found: Vec<_> = found.iter().flat_map(|it| &it.0).collect();
    remove_internal_edges(&world, &mut found, &mut manifolds);
    let stays_awake = |body| preparer.queue.0.contains_key(&body) || wakeful.contains(body);
    let falling_asleep = solve(&world, &found, &mut manifolds, batch, &pool, dt, stays_awake);
    clamp_motion(&mut world, (&attendant.lot, &parked), &manifolds, batch, dt);
    announcer.announce(&contacts.awake, &manifolds);

    if !falling_asleep.is_empty() {
        falling_asleep.into_iter().for_each(|body| _ = commands.entity(body).try_insert(Sleeping));
        contacts.asleep.extend(manifolds.extract_if(.., |manifold| manifold.island.is_some()));
        contacts.asleep.sort_by_key(|manifold| manifold.key);
    }
    contacts.awake = manifolds;
}

/// Takes the pairs with a sleeper out of `pairs`, but for a moving sensor's, and returns the sleepers
/// that something new is touching.
fn touched_sleepers(
    world: &CollisionWorld,
    pairs: &mut Vec<[PieceId; 2]>,
    contacts: &Contacts,
    dt: f64,
) -> Vec<Entity> {
    let (mut scratch, mut found, mut touched) =
        (NarrowPhaseScratch::default(), Vec::new(), Vec::new());
    pairs.retain(|&pair| {
        let sides = pair.map(|id| world.side(id));
        let Some(sleeper) = sides.iter().find(|side| side.body.is_sleeping) else { return true };
        let moves = sides.iter().any(|side| side.body.batch.is_some());
        if moves && sides.iter().any(|side| side.piece.is_sensor) {
            return true;
        }
        found.clear();
        find_manifolds(world, pair, &[], dt, &mut scratch, &mut found);
        // What was already beside it when it fell asleep is on record.
        if found
            .iter()
            .any(|it| (moves || it.separation() < 0.0) && find(&contacts.asleep, it.key).is_none())
        {
            touched.push(sleeper.body.entity);
        }
        false
    });
    touched
}
