//! Adding up what a pair has done in a tick, over all the manifolds that it has had.

use core::mem::take;

use bevy::{math::DAffine3, prelude::*};
use smallvec::SmallVec;

use super::{kernel::Place, loading::Outcome, now::Now, set::BatchPair};
use crate::{
    collision::{
        contact_graph::{ContactPair, Records},
        record::ManifoldRecord,
        trajectory::Trajectory,
        view::WorldView,
    },
    shape::tolerances::LINEAR_SLOP,
    solver::rows::Rows,
};

/// What a manifold has done in the tick so far.
struct Total {
    /// With the whole impulse. Its points are in the frame of the `larger` side's body, which carries them to the end of the tick.
    record: ManifoldRecord,
    larger: usize,
}

impl Total {
    /// It keeps the place of its first impulse, unless a later one is greater than all before it.
    fn add(&mut self, later: &ManifoldRecord) {
        let total = &mut self.record;
        if later.impulse.length_squared() > total.impulse.length_squared() {
            (total.point, total.points, total.normal) = (later.point, later.points, later.normal);
        }
        total.impulse += later.impulse;
        total.is_pinched |= later.is_pinched;
        total.approach_speed = total.approach_speed.max(later.approach_speed);
    }
}

/// A pair that has been collided again.
pub(crate) struct Tracked {
    /// The records that it began the tick with.
    previous: Records,
    /// One for every manifold so far that has touched, in the order of their keys.
    totals: SmallVec<[Total; 1]>,
    /// From the world to each body, as its manifolds were found.
    found_at: [DAffine3; 2],
}

/// Fills in the records of the manifolds of `pair`, given the `outcome` of each of its places. Returns whether any has pushed.
pub(crate) fn store_outcomes(
    pair: &mut BatchPair,
    outcome: impl Fn(Place) -> Outcome,
    now: &Now,
) -> bool {
    let (unit_mass, is_pinched) =
        (now.bodies[pair.rows[0].max(pair.rows[1])].unit_mass, pair.pair.is_pinched);
    let mut was_pressed = false;
    for (manifold, &place) in pair.pair.manifolds.iter_mut().zip(&pair.places) {
        let outcome = outcome(place);
        outcome.store(manifold, unit_mass, now.timing.kick);
        manifold.record.is_pinched = is_pinched;
        was_pressed |= outcome.was_pressed();
    }
    was_pressed
}

/// Adds the records of the manifolds of `pair` to its totals, and makes them its previous ones. Its bodies are as `view` has them.
pub(super) fn retire(pair: &mut ContactPair, tracked: &mut Option<Box<Tracked>>, view: WorldView) {
    let tracked = tracked.get_or_insert_with(|| {
        let found_at = pair.proxies.map(|id| view.world.collider(id).trajectory.world_to_body());
        Box::new(Tracked { previous: pair.previous.clone(), totals: SmallVec::new(), found_at })
    });
    let poses = view.colliders(pair.proxies).map(|it| it.trajectory);
    let to_bodies = poses.map(Trajectory::world_to_body);
    let found_at = core::mem::replace(&mut tracked.found_at, to_bodies);
    if pair.is_fast {
        return;
    }
    pair.previous.clear();
    let moves = [0, 1].map(|side| poses[side].body_to_world() * found_at[side]);
    for manifold in &mut pair.manifolds {
        if manifold.record.is_touching {
            manifold.place_points(moves.each_ref());
            let (mut record, larger) = (manifold.record, 1 - manifold.smaller_side());
            record.move_points(&to_bodies[larger]);
            match tracked.totals.binary_search_by_key(&record.key, |total| total.record.key) {
                Ok(index) => tracked.totals[index].add(&record),
                Err(index) => tracked.totals.insert(index, Total { record, larger }),
            }
        }
        pair.previous.push(manifold.record);
    }
}

/// If `pair` has been collided again, leaves in it a record for each manifold that touched in the tick, or that is there at its `end`.
pub(crate) fn finish(
    pair: &mut BatchPair,
    tracked: &mut Option<Box<Tracked>>,
    rows: &Rows,
    end: &Now,
) {
    if tracked.is_none() {
        return;
    }
    let moved = pair.moved(end, rows, 0.0);
    let (view, pair) = (WorldView { world: end.world, moved: &moved }, &mut *pair.pair);
    retire(pair, tracked, view);
    let Some(tracked) = tracked.take() else { return };
    let poses = view.colliders(pair.proxies).map(|it| it.trajectory);
    let mut records = Vec::from_iter(tracked.totals.iter().map(|&Total { mut record, larger }| {
        record.move_points(&poses[larger].body_to_world());
        (record.forces, record.torque) = default();
        record
    }));
    for (last, manifold) in take(&mut pair.previous).iter().zip(&pair.manifolds) {
        match records.binary_search_by_key(&last.key, |record| record.key) {
            Ok(index) => {
                records[index].take_forces(last);
                let is_near = |it: &(Vec3, f32)| f64::from(-it.1) <= LINEAR_SLOP * manifold.size;
                if last.points.iter().flatten().any(is_near) {
                    (records[index].point, records[index].points) = (last.point, last.points);
                }
            }
            Err(index) => records.insert(index, *last),
        }
    }
    (pair.previous, pair.tracked_records) = (tracked.previous, Some(records.into()));
}
