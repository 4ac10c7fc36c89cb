//! One tick of contacts.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};

use super::{
    broad::{Cast, MovingTree, PieceId},
    build::Pieces,
    cache::{Contacts, between, find},
    components::SleepingDisabled,
    geometry::touch::Finder,
    guard::stop_strays,
    messages::Announcer,
    narrow::{begin_manifold, find_manifolds},
    scene::Actor,
    seams::drop_seams,
    sleep::{Attendant, of_body, signature},
    solver::{islands::solve, spares::Spares},
};
use crate::{
    body::{Sleeping, Static, inherited::Inherited, state::BodyType},
    forces::prepare::{ActiveBodies, BodyPreparer},
    math::parallel::par_map,
    mounts::read::BodyReader,
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 128;

/// Takes each body that touches something to the end of the tick, and leaves the rest alone.
pub(crate) fn solve_contacts(
    (mut contacts, mut batch): (ResMut<Contacts>, ResMut<ActiveBodies>),
    (mut preparer, mut attendant): (BodyPreparer, Attendant),
    all_pieces: Query<&Pieces>,
    sleepers: Query<(Entity, Has<Static>), With<Sleeping>>,
    wakeful: Query<(), With<SleepingDisabled>>,
    (mut announcer, mut commands): (Announcer, Commands),
    (mut tree, spares): (Local<MovingTree>, Local<Spares>),
) {
    let dt = f64::from(preparer.time.delta_secs());
    if dt == 0.0 || all_pieces.is_empty() && sleepers.is_empty() && *contacts == Contacts::default()
    {
        return;
    }
    preparer.reader.clear_pose_cache();
    let (contacts, batch, mut cast) = (&mut *contacts, &mut *batch, Cast::new(&mut tree));
    let mut carriages = Inherited::default();
    let mut enlist = |batch: &ActiveBodies, index: usize, reader: &mut BodyReader| {
        let (entity, prepared) = &batch.0[index];
        let (pieces, prepared) = all_pieces.get(*entity).ok().zip(prepared.as_ref().ok())?;
        let carriage = carriages.carriage(*entity, prepared.state.rigid.position, reader);
        Actor::moving(*entity, pieces, index, prepared, carriage, dt)
    };
    for index in 0..batch.0.len() {
        enlist(batch, index, &mut preparer.reader).map(|actor| cast.add(actor));
    }
    let arrivals = attendant.update(&mut preparer, |entity| cast.index_of(entity).is_some());
    let parked = |entity| {
        let (_, _, parked, _, is_sleeping, is_static) = attendant.owners.get(entity).ok()?;
        Some(Actor::parked(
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
            match cast.index_of(body).map(|index| &cast.actors[index as usize]) {
                Some(actor) if actor.body_type == BodyType::Kinematic => {
                    Some(of_body(batch.0[actor.batch?].1.as_ref().ok()?, actor.pieces))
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
                    batch.0.push((body, preparer.prepare(body)));
                    enlist(batch, batch.0.len() - 1, &mut preparer.reader)
                        .map(|actor| cast.add(actor));
                }
            }
        }
        let mut pairs = cast.pairs(&attendant.lot, &parked, &arrivals, dt);
        let touched = touched_sleepers(&cast, &mut pairs, contacts, dt);
        let asleep = touched.into_iter().filter(|body| !awakened.contains(body));
        disturbed = asleep.filter_map(|body| *islands.get(&body)?).collect();
        if disturbed.is_empty() {
            break pairs;
        }
    };

    let found = par_map(pairs.chunks(PAIRS_PER_JOB), |pairs| {
        let parts = |pair: &[PieceId; 2]| pair.map(|id| cast.side(id).piece.entity);
        let old = between(&contacts.awake, parts(&pairs[0]), parts(&pairs[pairs.len() - 1]));
        let (mut finder, mut found) = (Finder::default(), Vec::with_capacity(pairs.len()));
        for &pair in pairs {
            find_manifolds(&cast, pair, old, dt, &mut finder, &mut found);
        }
        found.retain(|it| find(&contacts.asleep, it.key).is_none());
        let begun: Vec<_> = found.iter().map(|it| begin_manifold(&cast, it, old, dt)).collect();
        (found, begun)
    });
    let mut manifolds = Vec::with_capacity(found.iter().map(|it| it.1.len()).sum());
    found.iter().for_each(|it| manifolds.extend_from_slice(&it.1));
    let mut found: Vec<_> = found.iter().flat_map(|it| &it.0).collect();
    drop_seams(&cast, &mut found, &mut manifolds);
    let stays_awake = |body| preparer.queue.0.contains_key(&body) || wakeful.contains(body);
    let drowsy = solve(&cast, &found, &mut manifolds, batch, &spares, dt, stays_awake);
    stop_strays(&mut cast, (&attendant.lot, &parked), &manifolds, batch, dt);
    announcer.announce(&contacts.awake, &manifolds);

    if !drowsy.is_empty() {
        drowsy.into_iter().for_each(|body| _ = commands.entity(body).try_insert(Sleeping));
        contacts.asleep.extend(manifolds.extract_if(.., |manifold| manifold.island.is_some()));
        contacts.asleep.sort_by_key(|manifold| manifold.key);
    }
    contacts.awake = manifolds;
}

/// Takes the pairs with a sleeper out of `pairs`, but for a moving sensor's, and returns the sleepers
/// that something new is touching.
fn touched_sleepers(
    cast: &Cast,
    pairs: &mut Vec<[PieceId; 2]>,
    contacts: &Contacts,
    dt: f64,
) -> Vec<Entity> {
    let (mut finder, mut found, mut touched) = (Finder::default(), Vec::new(), Vec::new());
    pairs.retain(|&pair| {
        let sides = pair.map(|id| cast.side(id));
        let Some(sleeper) = sides.iter().find(|side| side.actor.is_sleeping) else { return true };
        let moves = sides.iter().any(|side| side.actor.batch.is_some());
        if moves && sides.iter().any(|side| side.piece.is_sensor) {
            return true;
        }
        found.clear();
        find_manifolds(cast, pair, &[], dt, &mut finder, &mut found);
        // What was already beside it when it fell asleep is on record.
        if found
            .iter()
            .any(|it| (moves || it.gap() < 0.0) && find(&contacts.asleep, it.key).is_none())
        {
            touched.push(sleeper.actor.entity);
        }
        false
    });
    touched
}
