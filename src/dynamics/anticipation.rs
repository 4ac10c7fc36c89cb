//! Widening the volumes of bodies that a hit may send off course, so that what they meet next is in their island.
//!
//! A hit at a relative speed v changes the velocity of a body of mass m by at most (1 + e)·v·M/(m + M), where M
//! is the other mass. The body may then pass that on, as a ball in a row does. Limp links give way, and pass nothing on to each other.

use bevy::platform::collections::HashMap;

use super::context::DynamicsContext;
use crate::{
    body::id::BodyId,
    collision::{
        body::{Activity, Body, ColliderRef},
        broad_phase::ProxyId,
        pair_list::PairList,
        shape_pair::ShapePair,
        world::PhysicsWorld,
    },
    forces::prepared_bodies::PreparedBodies,
    math::{parallel::par_map, sort::CompactSort},
    shape::tolerances::SPECULATIVE_MARGIN,
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 512;

/// The longest chain of hits that is looked for within a tick.
pub(crate) const MAX_HITS_IN_A_ROW: usize = 8;

/// A body that is deflected by less than this share of a size in the tick may sink that far into what it meets.
const MIN_DEFLECTION: f64 = 0.2;

/// No volume is widened by more than this many of its body's radii, or a bullet would gather the whole world.
const MAX_WIDENING: f64 = 12.0;

/// A body in a crowd does not get far. With n near neighbours, it is this many radii over n².
const CROWDED_WIDENING: f64 = 240.0;

/// A volume is widened again only by this factor or more, so that two bodies do not raise each other for ever.
const MIN_GROWTH: f64 = 1.25;

/// A pair that is near and solid, and in which one body may deflect the other.
struct MovingPair {
    proxies: [ProxyId; 2],
    bodies: [BodyId; 2],
    /// The furthest that a hit could send either off course, whatever their masses.
    max_deflection: f64,
}

#[derive(Default)]
pub(crate) struct Anticipation {
    /// Those that are yet to be looked at.
    pairs: Vec<MovingPair>,
    /// For each body that has a pair smaller than itself, the size of the smallest.
    least_sizes: HashMap<BodyId, f64>,
    /// For each body, how many dynamic ones were near it before any was widened. It is empty until that is needed.
    neighbours: Vec<u32>,
}

impl Anticipation {
    /// Takes note of a pair that is near, solid and awake.
    #[inline]
    pub fn add(
        &mut self,
        proxies: [ProxyId; 2],
        colliders @ [a, b]: [ColliderRef; 2],
        world: &PhysicsWorld,
        dt: f64,
    ) {
        let (material, size) = (a.piece.material_with(b.piece), a.size_with(b));
        let wander = |it: ColliderRef| it.turning_distance() + it.trajectory.uncertainty;
        let motion = a.proxy.sweep.travel.distance(b.proxy.sweep.travel) + (wander(a) + wander(b));
        let max_deflection = (1.0 + material.restitution) * motion + material.kick * dt;
        // Less than that could matter to no body.
        let least_deflection = MIN_DEFLECTION * world.least_size.unwrap_or(0.0);
        if max_deflection > least_deflection.max(SPECULATIVE_MARGIN * size) {
            self.pairs.push(MovingPair {
                proxies,
                bodies: colliders.map(|it| it.proxy.body),
                max_deflection,
            });
        }
        for ColliderRef { body, proxy, .. } in colliders {
            if body.activity == Activity::Dynamic && size < body.extent.least_size {
                self.add_size(proxy.body, size);
            }
        }
    }

    fn add_size(&mut self, body: BodyId, size: f64) {
        self.least_sizes.entry(body).and_modify(|least| *least = least.min(size)).or_insert(size);
    }

    pub fn append(&mut self, mut other: Self) {
        self.pairs.append(&mut other.pairs);
        other.least_sizes.into_iter().for_each(|(body, size)| self.add_size(body, size));
    }

    /// Widens the volume of each body that one of the pairs may deflect far enough to matter to it, or to anything
    /// near it. Returns whether any grew.
    pub fn widen_volumes(&mut self, list: &PairList, context: &mut DynamicsContext) -> bool {
        if self.neighbours.is_empty() && !self.pairs.is_empty() {
            self.neighbours = count_neighbours(list, &context.world);
        }
        let (world, dt) = (&*context.world, context.dt());
        let masses = &*context.prepared_bodies;
        let widenings = par_map(self.pairs.chunks(PAIRS_PER_JOB), |pairs| {
            let widenings = pairs.iter().filter_map(|pair| self.widenings(pair, world, masses, dt));
            Vec::from_iter(widenings.flatten().flatten())
        });
        self.pairs.clear();
        // All are weighed before any is made, since the order of the pairs is that of a cache.
        let mut all = widenings.concat();
        let links_of = |body: BodyId| world.body(body).mechanism.iter().flat_map(|it| &it.bodies);
        let of_mechanism =
            |&(body, distance): &(BodyId, f64)| Some((*links_of(body).next()?, distance));
        let mut mechanisms = Vec::from_iter(all.iter().filter_map(of_mechanism));
        keep_widest(&mut mechanisms);
        for (first_link, distance) in mechanisms {
            // Its joints pass the hit on.
            for &link in links_of(first_link) {
                let proxy = world.body(link);
                let distance = distance.min(self.max_widening(link) * proxy.extent.radius);
                if distance > MIN_GROWTH * proxy.trajectory.uncertainty {
                    all.push((link, distance));
                }
            }
        }
        keep_widest(&mut all);
        all.iter().for_each(|&(body, distance)| context.world.widen(body, distance, dt));
        !all.is_empty()
    }

    /// In radii.
    fn max_widening(&self, body: BodyId) -> f64 {
        let count = f64::from(self.neighbours.get(body.index()).copied().unwrap_or(0));
        (CROWDED_WIDENING / (count * count)).min(MAX_WIDENING)
    }

    /// Each body of `pair` that is worth widening, and by how much.
    fn widenings(
        &self,
        pair: &MovingPair,
        world: &PhysicsWorld,
        masses: &PreparedBodies,
        dt: f64,
    ) -> Option<[Option<(BodyId, f64)>; 2]> {
        let worth = pair.bodies.map(|id| {
            let body = world.body(id);
            let size = self.least_sizes.get(&id).copied().unwrap_or(body.extent.least_size);
            (MIN_DEFLECTION * size).max(MIN_GROWTH * body.trajectory.uncertainty)
        });
        let most = pair.bodies.map(|id| self.max_widening(id) * world.body(id).extent.radius);
        if (0..2).all(|side| pair.max_deflection.min(most[side]) <= worth[side]) {
            return None;
        }
        let shapes = ShapePair::new(pair.proxies.map(|id| world.collider(id)), dt);
        let grown = [0, 1].map(|side| {
            let distance = deflection(
                &shapes,
                shapes.colliders[side],
                shapes.colliders[1 - side],
                masses,
                dt,
            )?
            .min(most[side]);
            (distance > worth[side]).then_some((pair.bodies[side], distance))
        });
        (grown != [None; 2] && shapes.may_meet()).then_some(grown)
    }
}

/// Leaves only the greatest distance of each body, in the order of the bodies.
fn keep_widest(widenings: &mut Vec<(BodyId, f64)>) {
    widenings.compact_sort_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    widenings.dedup_by_key(|&mut (body, _)| body);
}

/// For each body, its near pairs with dynamic bodies, over the pieces of the two.
fn count_neighbours(list: &PairList, world: &PhysicsWorld) -> Vec<u32> {
    let mut counts = Vec::new();
    for pair in list.pairs.iter().filter(|pair| pair.is_near) {
        let is_simple = |body: &Body| body.activity == Activity::Dynamic && body.proxies.len() == 1;
        if pair.bodies.iter().all(|&id| is_simple(world.body(id))) {
            let [a, b] = pair.bodies.map(BodyId::index);
            counts.resize(counts.len().max(a.max(b) + 1), 0);
            counts[a] += 1;
            counts[b] += 1;
        }
    }
    counts.push(0);
    counts
}

/// `None` if it cannot be pushed.
fn mass_of(collider: ColliderRef, all: &PreparedBodies) -> Option<f64> {
    let prepared = collider.body.prepared(all)?;
    (collider.body.activity == Activity::Dynamic).then_some(prepared.state.mass)
}

/// How far a hit by `other` may send `own` off its course within the tick. `None` if it cannot be pushed.
fn deflection(
    shapes: &ShapePair,
    own: ColliderRef,
    other: ColliderRef,
    masses: &PreparedBodies,
    dt: f64,
) -> Option<f64> {
    let own_mass = mass_of(own, masses)?;
    let is_held = |it: ColliderRef| it.body.is_mounted || it.body.mechanism.is_some();
    // A mount or a joint may take up the whole hit, whatever the mass.
    let other_mass = mass_of(other, masses).filter(|_| !is_held(other) && !is_held(own));
    let (material, mass_share) =
        (own.piece.material_with(other.piece), other_mass.map_or(1.0, |it| it / (own_mass + it)));
    let share = (1.0 + material.restitution) * mass_share;
    let direct = share * shapes.own_motion() + mass_share * material.kick * dt;
    let passed_on = share.min(1.0) * other.trajectory.uncertainty;
    Some(if own.body.is_limp() && other.body.is_limp() { direct } else { direct.max(passed_on) })
}
