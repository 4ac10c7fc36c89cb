//! Widening the volumes of bodies that a hit may send off course, so that what they meet next is in their island.
//!
//! A hit at a relative speed v changes the velocity of a body of mass m by at most (1 + e)·v·M/(m + M), where M
//! is the other mass. The body may then pass that on, as a ball in a row does.

use super::context::DynamicsContext;
use crate::collision::{
    body_proxy::{Activity, ColliderRef},
    contact_graph::ContactPair,
    convex_pair::scratch::NarrowPhaseScratch,
    shape_pair::ShapePair,
    tolerances::FAST_MOTION,
};

/// The longest chain of hits that is looked for within a tick.
pub(crate) const MAX_HITS_IN_A_ROW: usize = 8;

/// No volume is widened by more than this many of its body's radii, or a bullet would gather the whole world.
const MAX_WIDENING: f64 = 12.0;

/// A volume is widened again only by this factor or more, so that two bodies do not raise each other for ever.
const MIN_GROWTH: f64 = 1.25;

/// Widens the volumes of the bodies of those `fast` pairs that may meet. Returns whether any grew.
pub(crate) fn anticipate_hits<'a>(
    fast: impl Iterator<Item = &'a ContactPair>,
    context: &mut DynamicsContext,
) -> bool {
    let (dt, mut scratch, mut widenings) =
        (context.dt(), NarrowPhaseScratch::default(), Vec::new());
    for pair in fast {
        let shapes = ShapePair::new(pair.proxies.map(|id| context.world.collider(id)), dt);
        let [a, b] = shapes.colliders;
        let grown = [(a, b), (b, a)].map(|(own, other)| {
            let distance = deflection(&shapes, own, other, context)?;
            let worth = (FAST_MOTION * own.piece.size).max(MIN_GROWTH * own.trajectory.uncertainty);
            (distance > worth).then_some((own.proxy.body, distance))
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
