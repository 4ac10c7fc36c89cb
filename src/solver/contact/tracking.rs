//! Colliding a pair again within the tick: continuous collision.
//!
//! A manifold is a plane and a few points. It is found for a stretch of the path that its bodies are on, and holds while they keep
//! near that. A pair that could leave it is *watched*. When it is about to, it is collided afresh, by the same narrow phase, and each
//! new manifold takes over the forces of the last. So only the pairs that are fast or are hit hard pay for that.

use smallvec::SmallVec;

use super::{
    block::Block,
    course::{Course, MAX_STRAY, lifetime},
    loading::Loaded,
    now::Now,
    set::{BatchPair, ContactSet, Moment},
    totals::{Tracked, retire, store_outcomes},
};
use crate::{
    collision::{
        shape_pair::ShapePair,
        trajectory::MAX_TURN,
        view::{MovedBody, WorldView},
    },
    geometry::contact::Clipper,
    math::{
        parallel::{par_map, par_map_if},
        sort::CompactSort,
    },
    narrow::{neighbours::surface_of, phase::refresh_manifolds},
    solver::{
        layout::FIXED,
        rows::{Motion, Rows},
    },
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 32;
const COURSES_PER_JOB: usize = 512;

pub(crate) struct Tracking {
    /// Each watched pair's index and course.
    watched: Vec<(usize, Course)>,
    /// For each pair, its place among those.
    places: Vec<Option<u32>>,
    /// For each pair.
    pub tracked: Vec<Option<Box<Tracked>>>,
    /// For each row, whether a manifold that is gone has pushed it.
    pub was_pushed: Vec<bool>,
    clipper: Clipper,
}

/// The pairs of two surfaces, whose seams are corrected together.
type Cluster<'a, 'b> = SmallVec<[(usize, &'a mut BatchPair<'b>, &'a mut Option<Box<Tracked>>); 1]>;

/// What colliding some pairs again has given.
#[derive(Default)]
struct Refreshed {
    /// The index of each, its new course, and whether its cluster was pressed.
    pairs: Vec<(usize, Course, bool)>,
    /// The manifolds of them all, in order.
    manifolds: Vec<Loaded>,
}

impl Tracking {
    /// It watches the pairs that may stray for all that is known as the tick begins.
    pub fn new(set: &ContactSet, start: &Now) -> Self {
        let count = set.pairs.len();
        let mut tracking = Self {
            watched: Vec::new(),
            places: vec![None; count],
            tracked: core::iter::repeat_with(|| None).take(count).collect(),
            was_pushed: vec![false; start.bodies.len()],
            clipper: Clipper::default(),
        };
        // What a body meets may stop it, or send it on as fast.
        let mut shocks = vec![0.0_f32; start.bodies.len()];
        for it in &set.pairs {
            it.rows.into_iter().for_each(|row| shocks[row] = shocks[row].max(it.pair.motion));
        }
        shocks[FIXED] = 0.0;
        let may_stray = |(_, it): &(usize, &BatchPair)| {
            let [a, b] = it.rows;
            let size = start.bodies[a].size.min(start.bodies[b].size);
            it.pair.is_fast
                || it.pair.is_grazing
                || f64::from(shocks[a].max(shocks[b])) > MAX_STRAY * size
        };
        let jobs = (0..).step_by(COURSES_PER_JOB).zip(set.pairs.chunks(COURSES_PER_JOB));
        let watched = par_map_if(set.top_height() > 1, jobs, |(first, pairs)| {
            let strays = (first..).zip(pairs).filter(may_stray);
            Vec::from_iter(strays.map(|(index, it)| (index, Course::at_start(it, start))))
        });
        tracking.watched = watched.concat();
        for (place, &(index, _)) in (0..).zip(&tracking.watched) {
            tracking.places[index] = Some(place);
        }
        tracking
    }

    /// Returns its place among the watched pairs.
    fn watch(&mut self, index: usize, pair: &BatchPair, now: &Now) -> usize {
        *self.places[index].get_or_insert_with(|| {
            self.watched.push((index, Course::at_start(pair, now)));
            self.watched.len() as u32 - 1
        }) as usize
    }

    /// Has a pair collided again at the next chance.
    pub fn expire(&mut self, index: usize, set: &ContactSet, now: &Now) {
        let place = self.watch(index, &set.pairs[index], now);
        self.watched[place].1.expire();
    }

    /// Collides again the watched pairs that are leaving their courses.
    pub fn refresh_all(&mut self, set: &mut ContactSet, rows: &mut Rows, now: &Now) {
        let is_shared = self.watched.len() > 2 * COURSES_PER_JOB && set.top_height() > 1;
        let due = par_map_if(is_shared, self.watched.chunks_mut(COURSES_PER_JOB), |watched| {
            let due = |(index, course): &mut (usize, Course)| {
                is_due(&set.pairs[*index], course, rows, now).then_some(*index)
            };
            Vec::from_iter(watched.iter_mut().filter_map(due))
        });
        self.refresh(due.concat(), set, rows, now);
    }

    /// The same for all the pairs of the bodies in some rows, which have been `hit` after their warm starts. Returns whether
    /// it has changed those of an overloaded body, whose velocity is then false until its next direct solve.
    pub fn refresh_around(
        &mut self,
        hit: &[usize],
        set: &mut ContactSet,
        rows: &mut Rows,
        now: &Now,
    ) -> bool {
        let mut due = Vec::new();
        for index in hit.iter().flat_map(|&row| set.pairs_of(row)) {
            let place = self.watch(index, &set.pairs[index], now);
            due.extend(
                is_due(&set.pairs[index], &mut self.watched[place].1, rows, now).then_some(index),
            );
        }
        let mut is_overloaded = false;
        for row in self.refresh(due, set, rows, now).into_iter().flat_map(|it| set.pairs[it].rows) {
            rows.apply_warm_start(row);
            is_overloaded |= now.bodies[row].is_overloaded;
        }
        is_overloaded
    }

    /// Collides the `due` pairs again, with the others of their surfaces. Returns them all.
    fn refresh(
        &mut self,
        mut due: Vec<usize>,
        set: &mut ContactSet,
        rows: &mut Rows,
        now: &Now,
    ) -> Vec<usize> {
        if due.is_empty() {
            return due;
        }
        let surfaces = |it: &BatchPair| {
            let [a, b] = it.pair.proxies.map(|id| surface_of(now.world.collider(id)));
            (it.pair.has_ground && !it.pair.is_on_lone_mesh).then(|| [a.min(b), a.max(b)])
        };
        let mut seamed =
            Vec::from_iter(due.iter().filter_map(|&it| Some((surfaces(&set.pairs[it])?, it))));
        seamed.sort_unstable();
        seamed.dedup_by_key(|it| it.0);
        // The first pair of its cluster, for each that has seams.
        let mut leaders = Vec::new();
        for (own, index) in seamed {
            set.list_incident(now.bodies);
            let row = set.pairs[index].rows.into_iter().find(|&row| now.bodies[row].is_dynamic);
            let others = row.into_iter().flat_map(|row| set.pairs_of(row));
            let others = others.filter(|&other| surfaces(&set.pairs[other]) == Some(own));
            let first = others.clone().next().unwrap_or(index);
            leaders.extend(others.map(|other| (other, first)));
        }
        due.extend(leaders.iter().map(|&(pair, _)| pair));
        due.sort_unstable();
        due.dedup();
        leaders.sort_unstable();
        let leader_of = |pair: usize| {
            leaders.binary_search_by_key(&pair, |it| it.0).map_or(pair, |at| leaders[at].1)
        };

        let (pairs, blocks) = set.split();
        let (mut rest, mut next) = (pairs.iter_mut().zip(&mut self.tracked), 0);
        let mut members = Vec::from_iter(due.iter().filter_map(|&index| {
            let (pair, tracked) = rest.nth(index - core::mem::replace(&mut next, index + 1))?;
            Some((index, pair, tracked))
        }));
        members.compact_sort_by_key(|it| leader_of(it.0));
        let mut clusters = Vec::<Cluster>::new();
        for member in members {
            take_back_warm_starts(member.1, blocks, rows);
            match clusters.last_mut().filter(|last| last[0].0 == leader_of(member.0)) {
                Some(last) => last.push(member),
                None => clusters.push(SmallVec::from_buf([member])),
            }
        }
        let collide = |clusters: &mut [Cluster], clipper: &mut Clipper| {
            let mut found = Refreshed::default();
            found.manifolds.reserve(clusters.len());
            clusters
                .iter_mut()
                .for_each(|it| collide_cluster(it, blocks, rows, now, clipper, &mut found));
            found
        };
        // Small islands share the threads among themselves already.
        let found = if clusters.len() <= PAIRS_PER_JOB * if blocks.len() <= 2 { 4 } else { 1 } {
            vec![collide(&mut clusters, &mut self.clipper)]
        } else {
            par_map(clusters.chunks_mut(PAIRS_PER_JOB), |it| collide(it, &mut Clipper::default()))
        };
        drop(clusters);

        for Refreshed { pairs, manifolds } in &found {
            let mut rest = &manifolds[..];
            for &(index, course, was_pressed) in pairs {
                let own;
                (own, rest) = rest.split_at(set.pairs[index].pair.manifolds.len());
                set.load(index, own, now.bodies);
                set.pairs[index]
                    .rows
                    .into_iter()
                    .for_each(|row| self.was_pushed[row] |= was_pressed);
                match self.places[index] {
                    Some(place) => self.watched[place as usize].1 = course,
                    None => {
                        self.places[index] = Some(self.watched.len() as u32);
                        self.watched.push((index, course));
                    }
                }
            }
        }
        set.start_loaded(rows, now);
        due
    }
}

/// Whether `pair` must be collided again. If it has left its `course` but is well clear, it only gets a new one.
#[inline]
fn is_due(pair: &BatchPair, course: &mut Course, rows: &Rows, now: &Now) -> bool {
    course.is_left(rows, now) && Course::clear(pair, rows, now).map(|it| *course = it).is_none()
}

/// Takes back what the manifolds of `pair` have added to the warm starts.
fn take_back_warm_starts(pair: &BatchPair, blocks: &[Block], rows: &mut Rows) {
    for (index, (manifold, &place)) in pair.pair.manifolds.iter().zip(&pair.places).enumerate() {
        let constraint = blocks[pair.block].groups.constraint(place);
        let pushes = constraint.pushes(constraint.impulse(manifold.geometry.points.len()));
        for (row, push) in
            pair.ordered_rows(index).into_iter().zip(pushes).filter(|it| it.0 != FIXED)
        {
            rows.warm_starts[row] += Motion::from(push) * -1.0;
        }
    }
}

fn collide_cluster(
    cluster: &mut Cluster,
    blocks: &[Block],
    rows: &Rows,
    now: &Now,
    clipper: &mut Clipper,
    found: &mut Refreshed,
) {
    let Now { world, bodies, elapsed, timing, .. } = *now;
    let h = timing.substep;
    let mut moved = cluster[0].1.moved(now, rows, h);
    let view = WorldView { world, moved: &moved };
    let (mut substeps, mut was_pressed) = (((timing.tick - elapsed) / h).round(), false);
    for (_, pair, tracked) in &mut *cluster {
        let shapes = ShapePair::new(view.colliders(pair.pair.proxies), h);
        substeps = lifetime(&shapes, substeps, pair, now);
        pair.pair.motion = (shapes.own_motion() * timing.tick / h) as f32;
        let groups = &blocks[pair.block].groups;
        was_pressed |= store_outcomes(pair, |place| groups.outcome(place), now);
        retire(pair.pair, tracked, view);
    }
    // How long the new manifolds serve for.
    let time = substeps.floor().max(1.0) * h - now.time;
    for MovedBody { trajectory, .. } in &mut moved {
        trajectory.turn = (trajectory.turn * (time / h)).min(MAX_TURN);
    }
    let view = WorldView { world, moved: &moved };
    let pairs = cluster.iter_mut().map(|it| &mut *it.1.pair);
    refresh_manifolds(view, &mut SmallVec::<[_; 2]>::from_iter(pairs), time, clipper);

    let moment = Moment { view, bodies, rows, elapsed, time: now.time, timing };
    for (index, it, _) in &mut *cluster {
        if it.has_jumped {
            it.pair.manifolds.iter_mut().for_each(|manifold| manifold.material.kick = 0.0);
        }
        found.manifolds.extend((0..it.pair.manifolds.len()).map(|one| it.load(one, &moment)));
        let course = Course::new(
            &ShapePair::new(view.colliders(it.pair.proxies), time),
            it,
            rows.position(it.rows[1], now.time) - rows.position(it.rows[0], now.time),
            it.rows.map(|row| rows.poses[row].turn()),
            elapsed + now.time + time,
        );
        found.pairs.push((*index, course, was_pressed));
    }
}
