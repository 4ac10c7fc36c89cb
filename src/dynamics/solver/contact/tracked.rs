//! Contacts whose manifolds are found again after every drift: continuous collision.
//!
//! A manifold is a plane and a few points, and holds only while its bodies have barely moved. A *tracked* pair is
//! therefore collided afresh wherever its bodies have got to, by the same narrow phase, and each new manifold takes
//! over the forces of the last. It is a kind of its own, beside the other contacts, so one
//! fast body does not make a whole heap dear.

use core::iter::repeat_n;

use bevy::{
    math::{DAffine3, DMat3, DVec3},
    prelude::*,
};

use super::{constraint::IslandContact, lasting::Standing, set::ContactConstraints};
use crate::{
    collision::{
        broad_phase::ProxyId,
        contact_graph::ContactGraph,
        record::{ManifoldRecord, records_of_pair},
        view::{MovedBody, WorldView},
        world::PhysicsWorld,
    },
    dynamics::solver::{
        body::{SolverBodies, SubstepPose},
        constraints::{Constraints, Pass},
        impacts::point::ImpactPoint,
        layout::{FIXED, IslandPair, SolverInputs},
        step_params::StepParams,
    },
    math::sort::CompactSort,
    narrow::phase::{Lookahead, refresh_manifolds},
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        tolerances::LINEAR_SLOP,
    },
};

/// A drift assumes that each point moves in a straight line. It ends before turning has taken one further from
/// that line than this share of the size, plus half of the gap that it has.
const MAX_ARC_HEIGHT: f64 = 0.01;

/// The share of the size that a corner which is in no manifold may sink by in a drift.
const MAX_UNSEEN_DEPTH: f64 = 0.2;

/// The most radians that a body turns by in a drift, after which other corners would be its nearest.
const MAX_DRIFT_TURN: f64 = 0.25;

pub(crate) struct TrackedContacts<'a, 'b> {
    world: &'a PhysicsWorld,
    params: &'a StepParams,
    pairs: Vec<IslandPair<'b>>,
    /// A copy of each of those pairs, with its present manifolds.
    graph: ContactGraph,
    /// Those of their bodies that move, in two lists with one order.
    moved: Vec<MovedBody>,
    movers: Vec<Mover>,
    /// One for each manifold.
    constraints: ContactConstraints<'a>,
    /// The poses that the constraints start from, for each body of the island.
    poses: Vec<SubstepPose>,
    /// One for every manifold so far that has touched, in the order of their keys.
    totals: Vec<Total>,
    /// How long the manifolds hold for, in seconds. It is infinite before there are any.
    max_drift: f64,
}

/// What a manifold has done in the tick so far.
struct Total {
    /// With the whole impulse. Its points are in the frame of the body of `larger`, which carries them to the end of the tick.
    record: ManifoldRecord,
    larger: ProxyId,
}

impl Total {
    /// It keeps the place of its first impulse, unless a later one is greater than all before it.
    fn add(&mut self, later: ManifoldRecord) {
        let total = &mut self.record;
        if later.impulse.length_squared() > total.impulse.length_squared() {
            (total.point, total.points, total.normal) = (later.point, later.points, later.normal);
        }
        total.impulse += later.impulse;
        total.is_pinched |= later.is_pinched;
        total.approach_speed = total.approach_speed.max(later.approach_speed);
    }
}

struct Mover {
    /// In the island.
    index: usize,
    /// Whether turning moves its surface, as it does for all but a ball.
    can_swing: bool,
}

impl<'a, 'b> TrackedContacts<'a, 'b> {
    pub fn new(
        pairs: Vec<IslandPair<'b>>,
        inputs: &SolverInputs<'a>,
        bodies: &SolverBodies,
        params: &'a StepParams,
    ) -> Self {
        let (world, mut movers) = (inputs.world, Vec::new());
        for pair in &pairs {
            let colliders = pair.pair.proxies.map(|proxy| world.collider(proxy));
            for (collider, index) in colliders.into_iter().zip(pair.bodies) {
                let mover = Mover { index, can_swing: collider.turning_radius() > 0.0 };
                let moved = MovedBody { id: collider.proxy.body, trajectory: *collider.trajectory };
                movers.extend((index != FIXED).then_some((moved, mover)));
            }
        }
        movers.compact_sort_by_key(|(moved, mover)| (moved.id, !mover.can_swing));
        movers.dedup_by_key(|(moved, _)| moved.id);
        let (moved, movers) = movers.into_iter().unzip();
        Self {
            world,
            params,
            graph: ContactGraph::of_copies(pairs.iter().map(|it| &*it.pair)),
            pairs,
            moved,
            movers,
            constraints: ContactConstraints::new(params),
            poses: bodies.poses.clone(),
            totals: Vec::new(),
            max_drift: f64::INFINITY,
        }
    }

    /// Leaves in each pair a record for each manifold that touched in the tick, or that is there at its end.
    pub fn finish(mut self) {
        self.retire(false);
        let view = WorldView { world: self.world, moved: &self.moved };
        let mut records =
            Vec::from_iter(self.totals.iter().map(|&Total { mut record, larger }| {
                record.move_points(&view.collider(larger).trajectory.body_to_world());
                (record.forces, record.torque) = default();
                record
            }));
        for (last, manifold) in
            self.graph.pairs().iter().flat_map(|pair| pair.previous.iter().zip(&pair.manifolds))
        {
            match records.binary_search_by_key(&last.key, |record| record.key) {
                Ok(index) => {
                    records[index].take_forces(last);
                    if manifold.separation() <= LINEAR_SLOP * manifold.size {
                        (records[index].point, records[index].points) = (last.point, last.points);
                    }
                }
                Err(index) => records.insert(index, ManifoldRecord { is_touching: false, ..*last }),
            }
        }
        for IslandPair { pair, .. } in self.pairs {
            pair.tracked_records = Some(records_of_pair(&records, pair.key).into());
        }
    }

    /// Takes the outcome of the present manifolds. An overlap with no impulse is a touch only if it `has_lasted`: one
    /// that begins as the tick ends is announced on the next, with its impulse.
    fn retire(&mut self, has_lasted: bool) {
        let (view, mut indices) = (WorldView { world: self.world, moved: &self.moved }, 0..);
        for pair in self.graph.pairs_in_memory() {
            pair.previous.clear();
            for (manifold, index) in pair.manifolds.iter_mut().zip(&mut indices) {
                manifold.record.is_touching &= has_lasted;
                self.constraints.store(index, &mut manifold.record);
                if manifold.record.is_touching || !has_lasted {
                    manifold.place_points([&DAffine3::IDENTITY; 2]);
                }
                let mut record = manifold.record;
                pair.previous.push(record);
                if !record.is_touching {
                    continue;
                }
                let larger = manifold.proxies[1 - manifold.smaller_side()];
                record.move_points(&view.collider(larger).trajectory.world_to_body());
                match self.totals.binary_search_by_key(&record.key, |total| total.record.key) {
                    Ok(index) => self.totals[index].add(record),
                    Err(index) => self.totals.insert(index, Total { record, larger }),
                }
            }
        }
    }

    /// Collides the pairs afresh for a drift of `time` that cannot stop at a hit, and tells whether all that touches lasts.
    pub fn find_lasting(&mut self, bodies: &SolverBodies, time: f64) -> Standing {
        self.refresh(bodies, time.max(self.params.substep), false);
        self.constraints.close_gaps(bodies, time)
    }

    /// Finds the manifolds for a drift of up to `time`.
    fn refresh(&mut self, bodies: &SolverBodies, time: f64, can_split: bool) {
        if self.max_drift.is_finite() {
            self.retire(true);
        }
        let spin = |index: usize| bodies.velocities[index].angular.length();
        let swinging = self.movers.iter().filter(|mover| can_split && mover.can_swing);
        self.max_drift =
            swinging.map(|mover| MAX_DRIFT_TURN / spin(mover.index)).fold(time, f64::min);
        for (moved, &Mover { index, .. }) in self.moved.iter_mut().zip(&self.movers) {
            moved.trajectory = bodies.trajectory(index, &moved.trajectory, self.max_drift);
            let position = moved.trajectory.pivot;
            self.poses[index] = SubstepPose {
                position,
                delta_rotation: DMat3::IDENTITY,
                rolled_angle: DVec3::ZERO,
            };
        }

        let view = WorldView { world: self.world, moved: &self.moved };
        let lookahead = Lookahead { time: self.max_drift, sweeps: !can_split };
        refresh_manifolds(view, &mut self.graph, lookahead);
        let contacts = self.graph.pairs().iter().zip(&self.pairs).flat_map(|(copy, pair)| {
            let (colliders, bodies) = (view.colliders(copy.proxies), pair.bodies);
            let is_pinched = pair.pair.is_pinched;
            copy.manifolds.iter().map(move |manifold| IslandContact {
                manifold,
                colliders,
                bodies,
                is_pinched,
            })
        });
        for contact in contacts.clone().take_while(|_| can_split) {
            for side in 0..2 {
                self.max_drift =
                    self.max_drift.min(max_turn(&contact, side) / spin(contact.bodies[side]));
            }
        }
        self.constraints.load(contacts);
        self.constraints.follow(bodies, &self.poses);
    }
}

/// How far one `side` of `contact` may turn in a drift. An arc of θ at a radius r strays from its tangent by r·θ²/2.
fn max_turn(contact: &IslandContact, side: usize) -> f64 {
    let (manifold, collider) = (contact.manifold, contact.colliders[side]);
    let mut radius = collider.turning_radius();
    if manifold.is_oval[side] {
        // On its flattest side, an ellipse of half sizes a and b curves with a radius of a²/b.
        radius *= (2.0 * radius / collider.piece.size).max(1.0);
    }
    let height = MAX_ARC_HEIGHT * manifold.size + manifold.separation().max(0.0) / 2.0;
    let turn = (2.0 * height / radius).sqrt();
    match collider.piece.geometry {
        // The corner of a hull that comes down next need not be on the face that the manifold has.
        Geometry::Convex(Convex { core: ConvexCore::Hull(_), .. }) => {
            turn.min((MAX_UNSEEN_DEPTH * manifold.size + manifold.separation().max(0.0)) / radius)
        }
        _ => turn,
    }
}

impl Constraints for TrackedContacts<'_, '_> {
    fn warm_start(&mut self, bodies: &mut SolverBodies) {
        self.constraints.warm_start(bodies);
    }

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64 {
        self.constraints.solve(bodies, pass)
    }

    fn mark_pressed(&mut self, bodies: &mut SolverBodies) {
        self.constraints.mark_pressed(bodies);
    }

    fn update(&mut self, bodies: &SolverBodies, can_split: bool) {
        self.refresh(bodies, self.params.substep, can_split);
    }

    fn max_drift(&self) -> f64 {
        self.max_drift
    }

    fn impact_points(&self, bodies: &SolverBodies, points: &mut Vec<ImpactPoint>) {
        self.constraints.impact_points(bodies, points);
    }

    /// The manifolds were found for the old velocities.
    fn after_impacts(&mut self, bodies: &SolverBodies, points: &[ImpactPoint], can_split: bool) {
        self.constraints.after_impacts(bodies, points, can_split);
        let owners = self
            .graph
            .pairs()
            .iter()
            .enumerate()
            .flat_map(|(pair, copy)| repeat_n(pair, copy.manifolds.len()));
        for (index, pair) in owners.enumerate() {
            self.pairs[pair].pair.is_pinched |= self.constraints.is_pinched(index);
        }
        self.refresh(bodies, self.params.substep, can_split);
    }
}
