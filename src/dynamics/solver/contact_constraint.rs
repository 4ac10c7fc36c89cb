//! Manifolds as the solver holds them, one in each lane: putting them in, and taking the results out.

use bevy::{math::DVec3, prelude::*};

use super::lanes::{Lanes, MAX_LANES, get, set};
use crate::{
    body::state::BodyType,
    collision::{
        body_proxy::ColliderRef, contacts::Manifold, narrow_phase::ContactManifold,
        shapes::convex::spoke,
    },
    math::simd::vector::Vector,
};

#[derive(Clone, Copy)]
pub(crate) struct ConstraintPoint<R> {
    /// From each body's reference point, as they are now.
    pub anchors: [Vector<R>; 2],
    pub separation: R,
    /// K·n, and the masses that the normal and the friction act on. They are zero for an unused point.
    pub coupling: Vector<R>,
    pub normal_mass: R,
    pub tangent_mass: R,
    /// On the second body, in this substep.
    pub normal_impulse: R,
    pub friction: Vector<R>,
    /// The speed at which it would hit, and then that at which it is to leave.
    pub approach_speed: R,
    pub rebound_speed: R,
    /// Each lever at the start: the part that turns with the body, and the part that rolls.
    pub hubs: [Vector<R>; 2],
    pub rims: [Vector<R>; 2],
    pub spokes: [R; 2],
}

/// An unused lane is all zeros, between the fixed body and itself.
#[derive(Clone)]
pub(crate) struct ContactConstraint<R> {
    /// For each side, the body in each lane.
    pub bodies: [[usize; MAX_LANES]; 2],
    pub points: Vec<ConstraintPoint<R>>,
    /// The number of points that each lane uses.
    pub counts: R,

    pub normal: Vector<R>,
    pub size: R,
    pub friction: R,
    pub restitution: R,
    pub rolling: R,
    pub spinning: R,
    /// The share of any mismatch between the two points that the first body's lever takes up.
    pub share: R,
    /// The side, 0 or 1, whose levers name the points from one tick to the next.
    pub smaller: R,
    /// Of two balls, or else zero.
    pub radii: [R; 2],
    /// Of two wheels.
    pub axes: [Vector<R>; 2],
    /// Zero for a pair that is seen along Z, and else one.
    pub depth: R,
    /// Whether any lane has a round surface.
    pub is_round: bool,
    pub resistance: Vector<R>,
    pub total_impulse: Vector<R>,
    pub anchors_at_mass_update: [Vector<R>; 2],
}

impl<R: Lanes> ContactConstraint<R> {
    /// With `count` unused points, in the memory of `points`.
    pub fn empty(zero: R, mut points: Vec<ConstraintPoint<R>>, count: usize) -> Self {
        let none = Vector::splat(zero);
        let point = ConstraintPoint {
            anchors: [none; 2],
            separation: zero,
            coupling: none,
            normal_mass: zero,
            tangent_mass: zero,
            normal_impulse: zero,
            friction: none,
            approach_speed: zero,
            rebound_speed: zero,
            hubs: [none; 2],
            rims: [none; 2],
            spokes: [zero; 2],
        };
        points.clear();
        points.resize(count, point);
        Self {
            bodies: [[0; _]; 2],
            points,
            counts: zero,

            normal: none,
            size: zero,
            friction: zero,
            restitution: zero,
            rolling: zero,
            spinning: zero,
            share: zero,
            smaller: zero,
            radii: [zero; 2],
            axes: [none; 2],
            depth: zero,
            is_round: false,
            resistance: none,
            total_impulse: none,
            anchors_at_mass_update: [none; 2],
        }
    }

    /// Puts `found` in `lane`, to start from the forces of `old` over substeps of `h`.
    pub fn fill(
        &mut self,
        lane: usize,
        (found, bodies): (&ContactManifold, [usize; 2]),
        sides: [ColliderRef; 2],
        old: &Manifold,
        h: f64,
    ) {
        let put = |field: &mut R, value: f64| field.lanes_mut()[lane] = value;
        let (normal, places) = (found.touch.normal, found.touch.points());
        let extents = [0, 1].map(|side| match sides[side].body.body_type {
            BodyType::Dynamic if found.balls[side] && !found.balls[1 - side] => 0.0,
            BodyType::Dynamic => sides[side].piece.bounds.half_size().length_squared(),
            _ => 1e100,
        });
        let smaller = usize::from(extents[1] < extents[0]);
        let origins = sides.map(|it| it.body.batch.map_or(DVec3::ZERO, |_| it.body.position));
        let (mut unused, near) = (old.forces, 0.25 * extents[smaller].max(found.size * found.size));
        for ((point, &(place, separation)), hubs) in
            self.points.iter_mut().zip(places).zip(&found.hubs)
        {
            let places = [place, place + normal * separation - found.advance];
            for (side, (hub, outward)) in hubs.iter().zip([normal, -normal]).enumerate() {
                let mut rim = places[side] - hub.center;
                if hub.spoke > 0.0 {
                    rim -= DVec3::from(spoke(found.axes[side].into(), outward.into())) * hub.spoke;
                }
                set(&mut point.hubs[side], lane, hub.center - origins[side]);
                set(&mut point.rims[side], lane, rim);
                put(&mut point.spokes[side], hub.spoke);
                self.is_round |= rim != DVec3::ZERO || hub.spoke > 0.0;
            }
            let anchor = (places[smaller] - origins[smaller]).as_vec3();
            let impulse = take_nearest(&mut unused, anchor, near) * h;
            put(&mut point.normal_impulse, impulse.dot(normal).max(0.0));
            set(&mut point.friction, lane, impulse - normal * impulse.dot(normal));
        }

        for (side, body) in bodies.into_iter().enumerate() {
            self.bodies[side][lane] = body;
            set(&mut self.axes[side], lane, found.axes[side]);
            if found.balls == [true; 2] && !found.is_flat {
                put(&mut self.radii[side], get(&self.points[0].rims[side], lane).length());
            }
        }
        let material = sides[0].piece.material.with(sides[1].piece.material);
        if material.rolling + material.spinning > 0.0 && old.torque.is_finite() {
            set(&mut self.resistance, lane, old.torque.as_dvec3() * h);
        }

        set(&mut self.normal, lane, normal);
        put(&mut self.counts, places.len() as f64);
        put(&mut self.size, found.size);
        put(&mut self.friction, material.friction);
        put(&mut self.restitution, material.restitution);
        put(&mut self.rolling, material.rolling);
        put(&mut self.spinning, material.spinning);
        put(&mut self.share, extents[0] / (extents[0] + extents[1]));
        put(&mut self.smaller, smaller as f64);
        put(&mut self.depth, f64::from(!found.is_flat));
    }

    /// Stores the outcome of `lane`, for the game and for the next tick.
    pub fn record(&self, lane: usize, manifold: &mut Manifold, h: f64) {
        let finite = |vector: DVec3| {
            Some(vector.as_vec3()).filter(|vector| vector.is_finite()).unwrap_or_default()
        };
        let (total_impulse, normal, per_h) =
            (get(&self.total_impulse, lane), get(&self.normal, lane), h.recip());
        let [count, smaller] = [&self.counts, &self.smaller].map(|it| it.lanes()[lane] as usize);
        manifold.impulse = finite(total_impulse);
        manifold.is_touching |= total_impulse != DVec3::ZERO;
        manifold.torque = finite(get(&self.resistance, lane) * per_h);
        manifold.forces = [None; _];
        for (slot, point) in manifold.forces.iter_mut().zip(&self.points[..count]) {
            let impulse = normal * point.normal_impulse.lanes()[lane] + get(&point.friction, lane);
            *slot = Some((finite(get(&point.anchors[smaller], lane)), finite(impulse * per_h)));
        }
    }
}

/// Takes out the force whose place is nearest to `anchor`, if its squared distance is under `near`.
fn take_nearest(forces: &mut [Option<(Vec3, Vec3)>], anchor: Vec3, near: f64) -> DVec3 {
    let (mut least, mut nearest) = (near, None);
    for slot in forces {
        let distance = slot.map_or(f64::INFINITY, |(then, _)| then.distance_squared(anchor).into());
        if distance < least {
            (least, nearest) = (distance, Some(slot));
        }
    }
    let force = nearest.and_then(Option::take).map(|(_, force)| force);
    force.filter(|force| force.is_finite()).unwrap_or_default().as_dvec3()
}
