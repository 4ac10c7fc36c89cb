//! All the contacts of a batch, in their blocks.

use core::ops::Range;

use bevy::math::{DQuat, DVec3};
use smallvec::SmallVec;

use super::{
    block::{Block, ContactId},
    group::{Constraint, Features},
    kernel::{Groups, Place, Sweep},
    loading::{Loaded, LoadedSide, Timing, pinch},
    now::Now,
};
use crate::{
    collision::{
        contact_graph::ContactPair,
        view::{MovedBody, WorldView},
    },
    math::parallel::par_map_if,
    solver::{
        layout::{FIXED, IslandBody, IslandPair},
        partition::{Node, Partition},
        rows::{Motion, Rows, RowsMut},
        scratch::ScratchPool,
    },
};

/// Enough to be worth a thread, in one sweep.
const GROUPS_WORTH_THREADS: usize = 48;

/// A pair that moves by this share of its size in a tick is likely to be followed within it.
const MOVING: f64 = 0.02;

/// A pair of a batch.
pub(crate) struct BatchPair<'a> {
    pub pair: &'a mut ContactPair,
    /// Those of its bodies.
    pub rows: [usize; 2],
    pub block: usize,
    /// One for each of its manifolds, and then any that are empty.
    pub places: SmallVec<[Place; 2]>,
    /// Whether a character has jumped from it, which it does only once in a tick.
    pub has_jumped: bool,
}

impl BatchPair<'_> {
    /// Its bodies that move, in the order of their ids, and where they are heading for the next `time`.
    pub fn moved(&self, now: &Now, rows: &Rows, time: f64) -> SmallVec<[MovedBody; 2]> {
        let moved = |side: usize| {
            let trajectory = now.trajectory(rows, self.rows[side], time)?;
            Some(MovedBody { id: self.pair.bodies[side], trajectory })
        };
        let first = usize::from(self.pair.bodies[1] < self.pair.bodies[0]);
        [first, 1 - first].into_iter().filter_map(moved).collect()
    }

    /// Its rows, with the larger side of one `manifold` first.
    pub fn ordered_rows(&self, manifold: usize) -> [usize; 2] {
        let smaller = self.pair.manifolds[manifold].smaller_side();
        [self.rows[1 - smaller], self.rows[smaller]]
    }

    pub fn contacts(&self, index: usize) -> impl Iterator<Item = ContactId> + use<> {
        (0..self.pair.manifolds.len() as u32)
            .map(move |manifold| ContactId { pair: index as u32, manifold })
    }

    /// One `manifold` with the bodies as `view` has them, which is at `time` into the coming drift.
    pub fn load(&self, manifold: usize, moment: &Moment) -> Loaded {
        let Moment { view, bodies, rows, elapsed, time, timing } = *moment;
        let sides = self.rows.map(|row| {
            let body = &bodies[row];
            if view.moved.is_empty() {
                return LoadedSide {
                    body,
                    pivot: body.pivot,
                    position: DVec3::ZERO,
                    turn: DQuat::IDENTITY,
                };
            }
            let position = rows.position(row, time);
            let pivot = body.pivot + position + body.frame_velocity * (elapsed + time);
            LoadedSide { body, pivot, position, turn: rows.poses[row].turn() }
        });
        let manifold = &self.pair.manifolds[manifold];
        let treads = match self.pair.has_tire {
            true => view.colliders(self.pair.proxies).map(|it| it.piece.tread.as_deref()),
            false => [None; 2],
        };
        let mut loaded = Loaded::new(manifold, self.pair, &sides, treads, timing);
        if self.pair.is_pinched {
            pinch(&mut loaded.law, manifold, view.colliders(self.pair.proxies), timing);
        }
        loaded
    }
}

/// The bodies when some manifolds were found.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub view: WorldView<'a>,
    pub bodies: &'a [IslandBody<'a>],
    pub rows: &'a Rows,
    /// In seconds: from the start of the tick to that of the coming drift, and from then.
    pub elapsed: f64,
    pub time: f64,
    pub timing: Timing,
}

pub(crate) struct ContactSet<'a> {
    pub pairs: Vec<BatchPair<'a>>,
    /// Height by height, from the leaves to the top.
    blocks: Vec<Block>,
    /// Where the blocks of each height start, and then where the last end.
    level_starts: Vec<usize>,
    /// The pairs of each row that can be pushed, row by row, and where those of each start.
    incident: Vec<u32>,
    incident_starts: Vec<u32>,
}

impl<'a> ContactSet<'a> {
    /// The bodies of `pairs` are numbered as `partition` was given them, and those of the `start` by their rows.
    pub fn new(
        pairs: Vec<IslandPair<'a>>,
        partition: &Partition,
        start: &Moment,
        pool: &ScratchPool,
    ) -> Self {
        let (mut blocks, mut level_starts) = (Vec::new(), vec![0]);
        for height in 0..=partition.top_height() {
            let nodes = (0..partition.node_count(height)).map(|index| Node { height, index });
            blocks.extend(nodes.map(|node| Block::new(partition.rows(node), pool.take())));
            level_starts.push(blocks.len());
        }
        let mut members = vec![Vec::new(); blocks.len()];
        let pairs = pairs.into_iter().enumerate().map(|(index, IslandPair { pair, bodies })| {
            let rows = bodies.map(|body| partition.row_of(body));
            let is_on_top = rows
                .iter()
                .any(|&row| start.bodies[row].is_overloaded || start.bodies[row].is_character);
            let node = if is_on_top { partition.top() } else { partition.locate(bodies) };
            let block = level_starts[node.height] + node.index;
            members[block].push(index);
            BatchPair { pair, rows, block, places: SmallVec::new(), has_jumped: false }
        });
        let mut pairs = Vec::from_iter(pairs);
        let places = par_map_if(
            partition.top_height() > 1,
            blocks.iter_mut().zip(&members),
            |(block, members)| fill_block(block, members, &pairs, start),
        );
        for (id, place) in places.into_iter().flatten() {
            let BatchPair { pair, places, .. } = &mut pairs[id.pair as usize];
            places.resize(pair.manifolds.len(), place);
            places[id.manifold as usize] = place;
        }
        Self { pairs, blocks, level_starts, incident: Vec::new(), incident_starts: Vec::new() }
    }

    /// Lists the pairs of each body, unless that has been done.
    pub fn list_incident(&mut self, bodies: &[IslandBody]) {
        if !self.incident_starts.is_empty() {
            return;
        }
        let ends = (0..).zip(&self.pairs).flat_map(|(pair, it)| it.rows.map(|row| (row, pair)));
        let ends = ends.filter(|&(row, _)| bodies[row].is_dynamic);
        let mut starts = vec![0; bodies.len() + 2];
        ends.clone().for_each(|(row, _)| starts[row + 2] += 1);
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        self.incident = vec![0; starts[bodies.len() + 1] as usize];
        for (row, pair) in ends {
            self.incident[starts[row + 1] as usize] = pair;
            starts[row + 1] += 1;
        }
        self.incident_starts = starts;
    }

    /// The pairs of the body in `row`, in order, once they have been [listed](Self::list_incident).
    pub fn pairs_of(&self, row: usize) -> impl Iterator<Item = usize> + Clone {
        let range = self.incident_starts[row] as usize..self.incident_starts[row + 1] as usize;
        self.incident[range].iter().map(|&pair| pair as usize)
    }

    pub fn contacts_of(&self, row: usize) -> impl Iterator<Item = ContactId> {
        self.pairs_of(row).flat_map(|pair| self.pairs[pair].contacts(pair))
    }

    fn lane(&self, id: ContactId) -> (&dyn Groups, Place) {
        let pair = &self.pairs[id.pair as usize];
        (&*self.blocks[pair.block].groups, pair.places[id.manifold as usize])
    }

    pub fn lane_mut(&mut self, id: ContactId) -> (&mut dyn Groups, Place) {
        let pair = &self.pairs[id.pair as usize];
        (&mut *self.blocks[pair.block].groups, pair.places[id.manifold as usize])
    }

    pub fn constraint(&self, id: ContactId) -> Constraint<f32> {
        let (groups, place) = self.lane(id);
        groups.constraint(place)
    }

    pub fn features(&self, id: ContactId) -> Features<f32> {
        let (groups, place) = self.lane(id);
        groups.features(place)
    }

    /// Whether any of the contacts of the body in `row` is pushing.
    pub fn is_pressed(&self, row: usize) -> bool {
        self.contacts_of(row).any(|id| {
            let (groups, place) = self.lane(id);
            groups.outcome(place).impulses.normal != [0.0; _]
        })
    }

    /// Fills the lanes of one pair with its new manifolds, which are `loaded`.
    pub fn load(&mut self, index: usize, loaded: &[Loaded], bodies: &[IslandBody]) {
        let pair = &mut self.pairs[index];
        let block = &mut self.blocks[pair.block];
        for id in pair.contacts(index).skip(pair.places.len()) {
            let color = block.take_color(pushed_rows(pair, block, bodies));
            pair.places.push(block.take_place(color, id));
        }
        for (manifold, &place) in pair.places.iter().enumerate() {
            match loaded.get(manifold) {
                Some(loaded) => block.load(place, pair.ordered_rows(manifold), loaded),
                None => block.load(place, [FIXED; 2], &Loaded::default()),
            }
        }
    }

    pub fn top_height(&self) -> usize {
        self.level_starts.len() - 2
    }

    /// Does `work` on each block of one height, with its own rows.
    pub fn for_each_block(
        &mut self,
        height: usize,
        rows: &mut Rows,
        work: &(dyn Fn(&mut Block, &mut RowsMut) + Sync),
    ) {
        let blocks = &mut self.blocks[self.level_starts[height]..self.level_starts[height + 1]];
        if let [block] = blocks {
            return work(block, &mut rows.range(block.rows.clone()));
        }
        let is_shared =
            blocks.iter().map(Block::group_count).sum::<usize>() >= GROUPS_WORTH_THREADS;
        let mut rest = rows.range(0..rows.poses.len());
        let jobs =
            blocks.iter_mut().filter_map(|block| Some((rest.split_off(block.rows.len())?, block)));
        par_map_if(is_shared, jobs, |(mut rows, block)| work(block, &mut rows));
    }

    pub fn sweep(&mut self, height: usize, rows: &mut Rows, sweep: Sweep) {
        self.for_each_block(height, rows, &|block, rows| block.sweep(sweep, rows));
    }

    /// Linearises the manifolds that have just been loaded, and adds their warm starts.
    pub fn start_loaded(&mut self, rows: &mut Rows, now: &Now) {
        let lag = if now.time == 0.0 && now.elapsed > 0.0 { 1.0 } else { 0.0 };
        self.sweep_marked(
            Sweep { lag, starts: true, follows: true, ..Sweep::default() },
            rows,
            now,
        );
    }

    /// Looks for hits on the bodies in `some` rows. Their manifolds are first linearised afresh, unless they are hemmed in.
    pub fn follow_bodies(&mut self, some: &[usize], rows: &mut Rows, now: &Now) {
        for follows in [true, false] {
            let mut is_any = false;
            for &row in some.iter().filter(|&&row| now.bodies[row].is_hemmed_in() != follows) {
                is_any = true;
                self.for_each_place(row, Block::mark);
            }
            if is_any {
                self.sweep_marked(Sweep { follows, ..Sweep::default() }, rows, now);
            }
        }
    }

    /// Visits those of the body in `row`.
    fn for_each_place(&mut self, row: usize, visit: impl Fn(&mut Block, Place)) {
        for at in self.incident_starts[row]..self.incident_starts[row + 1] {
            let pair = &self.pairs[self.incident[at as usize] as usize];
            pair.places.iter().for_each(|&place| visit(&mut self.blocks[pair.block], place));
        }
    }

    /// Does a `sweep` that has only a pass on the contacts of the `bodies` in `some` rows, which are all in the top block.
    pub fn solve_around(
        &mut self,
        some: &[usize],
        bodies: &[IslandBody],
        rows: &mut Rows,
        sweep: Sweep,
    ) {
        // Those would be in nearly every group.
        if some.len() * 2 > bodies.len() {
            return self.sweep(self.top_height(), rows, sweep);
        }
        self.list_incident(bodies);
        for &row in some {
            self.for_each_place(row, |block, place| block.mark_group(place.group));
        }
        self.sweep(self.top_height(), rows, Sweep { catches_up: true, ..sweep });
    }

    /// Takes back all but a `share` of this substep's impulses, from the contacts of the `bodies` in `some` rows.
    pub fn cut_impulses(
        &mut self,
        some: Range<usize>,
        share: f32,
        bodies: &[IslandBody],
        rows: &mut Rows,
    ) {
        let has_one = |it: &(usize, &BatchPair)| it.1.rows.iter().any(|row| some.contains(row));
        let pairs = self.pairs.iter().enumerate().filter(has_one);
        for id in Vec::from_iter(pairs.flat_map(|(index, pair)| pair.contacts(index))) {
            let (pair, manifold) = (&self.pairs[id.pair as usize], id.manifold as usize);
            let (mut constraint, sides) = (self.constraint(id), pair.ordered_rows(manifold));
            let count = pair.pair.manifolds[manifold].geometry.points.len();
            if !constraint.has_impulses(count) {
                continue;
            }
            let pushes = sides.into_iter().zip(constraint.pushes(constraint.impulse(count)));
            for (row, push) in pushes.filter(|&(row, _)| bodies[row].is_dynamic) {
                rows.velocities[row] += Motion::from(push) * (share - 1.0);
            }
            let impulses = &mut constraint.impulses;
            impulses.normal = impulses.normal.map(|impulse| impulse * share);
            (impulses.friction, impulses.resistance) =
                (impulses.friction * share, impulses.resistance * share);
            let (groups, place) = self.lane_mut(id);
            groups.set_impulses(place, impulses);
        }
    }

    fn sweep_marked(&mut self, sweep: Sweep, rows: &mut Rows, now: &Now) {
        let sweep =
            Sweep { substep: now.timing.substep as f32, catches_up: true, measures: true, ..sweep };
        for height in 0..=self.top_height() {
            let blocks = &mut self.blocks[self.level_starts[height]..self.level_starts[height + 1]];
            if blocks.iter().map(|block| block.marked.len()).sum::<usize>() >= GROUPS_WORTH_THREADS
            {
                self.sweep(height, rows, sweep);
                continue;
            }
            for block in blocks.iter_mut().filter(|block| !block.marked.is_empty()) {
                block.sweep(sweep, &mut rows.range(block.rows.clone()));
            }
        }
    }

    pub fn has_hits(&self) -> bool {
        self.blocks.iter().any(Block::has_hits)
    }

    /// The contacts that the sweeps have found may take an impact.
    pub fn take_hits(&mut self) -> impl Iterator<Item = ContactId> {
        self.blocks.iter_mut().flat_map(Block::take_hits)
    }

    /// Its pairs, and the lanes of each block.
    pub fn split(&mut self) -> (&mut [BatchPair<'a>], &[Block]) {
        (&mut self.pairs, &self.blocks)
    }

    pub fn give_back(self, pool: &ScratchPool) {
        pool.give_back(self.blocks.into_iter().rev().map(|block| block.groups));
    }
}

/// Loads the manifolds of those `pairs` that are `members` of `block`. Returns the place of each.
fn fill_block(
    block: &mut Block,
    members: &[usize],
    pairs: &[BatchPair],
    start: &Moment,
) -> Vec<(ContactId, Place)> {
    let mut contacts = Vec::with_capacity(members.len());
    for &index in members {
        let rows = pushed_rows(&pairs[index], block, start.bodies);
        for (id, manifold) in pairs[index].contacts(index).zip(&pairs[index].pair.manifolds) {
            // A group costs as much as its lane with the most points, follows its bodies if any lane's have moved, and is solved
            // if any is pressed.
            let is_moving = f64::from(pairs[index].pair.motion) > MOVING * manifold.size;
            let is_pressed = pairs[index].pair.was_pressed;
            let kind = u32::from(is_pressed) << 4
                | u32::from(is_moving) << 3
                | manifold.geometry.points.len() as u32;
            contacts.push((block.take_color(rows) << 5 | kind, id));
        }
    }
    contacts.sort_by_key(|&(key, _)| key);
    let load = |(key, id): (u32, ContactId)| {
        let (pair, manifold, place) =
            (&pairs[id.pair as usize], id.manifold as usize, block.take_place(key >> 5, id));
        block.load(place, pair.ordered_rows(manifold), &pair.load(manifold, start));
        (id, place)
    };
    contacts.into_iter().map(load).collect()
}

/// The rows in `block` of the bodies of `pair`, with zero for one that cannot be pushed.
fn pushed_rows(pair: &BatchPair, block: &Block, bodies: &[IslandBody]) -> [u32; 2] {
    pair.rows.map(|row| if bodies[row].is_dynamic { block.own_row(row) } else { 0 })
}
