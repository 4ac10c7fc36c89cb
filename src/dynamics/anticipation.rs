//! Widening the volumes of bodies that a hit may send off course, so that what they meet next is in their island.
//!
//! A hit at a relative speed v changes the velocity of a body of mass m by at most (1 + e)·v·M/(m + M), where M
//! is the other mass. The body may then pass that on, as a ball in a row does.

use bevy::platform::collections::HashMap;

use super::context::DynamicsContext;
use crate::body::id::BodyId;
use crate::collision::{
    body_proxy::{Activity, ColliderRef},
    contact_graph::ContactGraph,
    convex_pair::scratch::NarrowPhaseScratch,
    shape_pair::ShapePair,
};

/// The longest chain of hits that is looked for within a tick.
pub(crate) const MAX_HITS_IN_A_ROW: usize = 8;

/// A body that is deflected by less than this share of a size in the tick may sink that far into what it meets.
const MIN_DEFLECTION: f64 = 0.2;

/// No volume is widened by more than this many of its body's radii, or a bullet would gather the whole world.
const MAX_WIDENING: f64 = 12.0;

/// A volume is widened again only by this factor or more, so that two bodies do not raise each other for ever.
const MIN_GROWTH: f64 = 1.25;

/// A pair that is near and solid, and in which one body may deflect the other.
pub(crate) struct MovingPair {
    /// In the graph.
    pub index: usize,
    /// The furthest that a hit could send either off course, whatever their masses.
    pub max_deflection: f64,
}

/// A body, and the size of a pair of its that is smaller than its own.
pub(crate) struct SmallNeighbour {
    pub body: BodyId,
    pub size: f64,
}

/// Widens the volume of each body that one of `pairs` may deflect far enough to matter to it, or to anything
/// near it. Returns whether any grew.
pub(crate) fn anticipate_hits<'a>(
    graph: &ContactGraph,
    pairs: impl Iterator<Item = &'a MovingPair>,
    neighbours: impl Iterator<Item = &'a SmallNeighbour>,
    context: &mut DynamicsContext,
) -> bool {
    let mut least_sizes = HashMap::<BodyId, f64>::new();
    for &SmallNeighbour { body, size } in neighbours {
        least_sizes.entry(body).and_modify(|least| *least = least.min(size)).or_insert(size);
    }
    let (dt, mut scratch, mut widenings) =
        (context.dt(), NarrowPhaseScratch::default(), Vec::new());
    for &MovingPair { index, max_deflection } in pairs {
        let pair = &graph.pairs[index];
        let worth = pair.bodies.map(|id| {
            let body = context.world.body(id);
            let size =
                least_sizes.get(&id).map_or(f64::INFINITY, |&it| it).min(body.colliders.least_size);
            (MIN_DEFLECTION * size).max(MIN_GROWTH * body.trajectory.uncertainty)
        });
        if max_deflection <= worth[0].min(worth[1]) {
            continue;
        }
        let shapes = ShapePair::new(pair.proxies.map(|id| context.world.collider(id)), dt);
        let grown = [0, 1].map(|side| {
            let distance =
                deflection(&shapes, shapes.colliders[side], shapes.colliders[1 - side], context)?;
            (distance > worth[side]).then_some((pair.bodies[side], distance))
        });
        if grown != [None; 2] && shapes.may_meet(&mut scratch) {
            widenings.extend(grown.into_iter().flatten());
        }
    }
    for &(body, distance) in &widenings {
        context.world.widen(body, distance, dt);
    }
    !widenings.is_empty()
}

/// How far a hit by `other` may send `own` off its course within the tick. `None` if it cannot be pushed.
fn deflection(
    shapes: &ShapePair,
    own: ColliderRef,
    other: ColliderRef,
    context: &DynamicsContext,
) -> Option<f64> {
    let mass = |collider: ColliderRef| {
        let index = context.bodies[collider.proxy.body].prepared_index?;
        let prepared = context.prepared_bodies.list[index].prepared.as_ref().ok()?;
        (collider.body.activity == Activity::Dynamic).then_some(prepared.state.mass)
    };
    let own_mass = mass(own)?;
    // A mount may take up the whole hit, whatever the mass.
    let other_mass = mass(other).filter(|_| !other.body.is_mounted && !own.body.is_mounted);
    let restitution = own.piece.material.combine(other.piece.material).restitution;
    let share = (1.0 + restitution) * other_mass.map_or(1.0, |it| it / (own_mass + it));
    let direct = share * (shapes.travel.length() + shapes.turning_distance());
    let passed_on = share.min(1.0) * other.trajectory.uncertainty;
    let radius = own.body.colliders.bounding_radius(own.trajectory.local_pivot);
    Some(direct.max(passed_on).min(MAX_WIDENING * radius))
}
