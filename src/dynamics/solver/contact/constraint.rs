//! Manifolds as the solver holds them, one in each lane: putting them in, and taking the results out.

use core::slice::Iter;

use bevy::{math::DVec3, prelude::*};

use crate::{
    collision::{
        body_proxy::{Activity, ColliderRef},
        contact_graph::{ContactGraph, ManifoldId},
        manifold::ContactManifold,
        material::Material,
        record::{AnchorAndForce, ManifoldRecord},
        shapes::posed::radial_direction,
        tolerances::{LINEAR_SLOP, SPECULATIVE_MARGIN},
        view::WorldView,
    },
    dynamics::solver::{
        body::SolverBodies,
        impacts::point::ImpactPoint,
        lanes::{Lanes, MAX_LANES, set_vector_lane, vector_lane},
        step_params::{Impacts, StepParams},
    },
    math::simd::vector::Vector,
};

/// A point takes over the last tick's force from one that was within this share of the smaller piece's
/// radius. Shapes have no ids for their features to match them by.
const WARM_START_DISTANCE: f64 = 0.5;

/// Stands for the squared radius of what cannot be pushed. Infinity would make a share of it NaN.
const IMMOVABLE: f64 = 1e100;

/// A hit is faster than this many substeps of free fall. Anything slower cannot be told from resting.
const MIN_HIT_IN_SUBSTEPS_OF_FALL: f64 = 4.0;

/// It also covers this share of the size in a tick. The soft contact would stop a slower one just as well, but
/// would not make it bounce.
pub(crate) const MIN_HIT_TRAVEL: f64 = 2e-3;
pub(crate) const MIN_BOUNCE_TRAVEL: f64 = 1e-4;

/// A rocking point that has sunk in leaves fast enough to come out this many times in a substep, since a drift
/// may be only a part of one.
const RECOVERIES_PER_SUBSTEP: f64 = 16.0;

/// A manifold within its island.
pub(crate) struct IslandContact<'a> {
    pub id: ManifoldId,
    pub manifold: &'a ContactManifold,
    pub colliders: [ColliderRef<'a>; 2],
    pub material: Material,
    /// Indices among the island's bodies.
    pub bodies: [usize; 2],
}

impl<'a> IslandContact<'a> {
    pub fn new(
        id: ManifoldId,
        bodies: [usize; 2],
        view: WorldView<'a>,
        graph: &'a ContactGraph,
    ) -> Self {
        let manifold = &graph[id];
        let colliders @ [a, b] = view.colliders(manifold.proxies);
        Self {
            id,
            manifold,
            colliders,
            material: a.piece.material.combine(b.piece.material),
            bodies,
        }
    }

    /// The speed over which its points hit, and under which they are only pressed together.
    fn hit_speed(&self, params: &StepParams) -> f64 {
        let is_bouncy = self.material.restitution > 0.0;
        if params.impacts == Impacts::Off || params.impacts == Impacts::Bouncy && !is_bouncy {
            return f64::INFINITY;
        }
        let [a, b] = self
            .colliders
            .map(|it| it.trajectory.acceleration.dot(self.manifold.geometry.normal).abs());
        let least_travel = if is_bouncy { MIN_BOUNCE_TRAVEL } else { MIN_HIT_TRAVEL };
        let of_falling = MIN_HIT_IN_SUBSTEPS_OF_FALL * a.max(b) * params.substep;
        of_falling.max(least_travel * self.manifold.size / params.tick())
    }

    /// How large each side is, as a squared radius, for choosing where the common point lies. A ball counts
    /// as smaller than any other shape, so that its anchor stays on the normal and never gives it a spin.
    fn squared_radii(&self) -> [f64; 2] {
        let is_ball = self.manifold.is_ball;
        [0, 1].map(|side| match self.colliders[side].body.activity {
            Activity::Dynamic if is_ball[side] && !is_ball[1 - side] => 0.0,
            Activity::Dynamic => self.colliders[side].piece.bounds.half_size().length_squared(),
            _ => IMMOVABLE,
        })
    }
}

/// Each pair of values is for the first body and the second.
#[derive(Clone, Copy)]
pub(crate) struct ConstraintPoint<R> {
    /// From each body's pivot to the point, as they are now.
    pub anchors: [Vector<R>; 2],
    pub separation: R,
    /// K·n: the change of relative velocity that a unit normal impulse makes.
    pub normal_response: Vector<R>,
    /// The effective masses along the normal and across it. They are zero for an unused point.
    pub normal_mass: R,
    pub tangent_mass: R,
    /// On the second body, in this substep.
    pub normal_impulse: R,
    pub tangent_impulse: Vector<R>,

    /// The anchors at the start of the tick, in the three parts that `SurfaceAnchor` describes: one that
    /// turns with the body, one that keeps its direction, and a wheel's radius.
    pub turning_anchors: [Vector<R>; 2],
    pub rolling_offsets: [Vector<R>; 2],
    pub wheel_radii: [R; 2],
}

/// One manifold in each lane. An unused lane is all zeros, between the fixed body and itself.
#[derive(Clone)]
pub(crate) struct ContactConstraint<R> {
    /// For each side, the body in each lane.
    pub bodies: [[usize; MAX_LANES]; 2],
    pub points: Vec<ConstraintPoint<R>>,
    /// The number of points that each lane uses.
    pub point_count: R,
    /// From the first body toward the second.
    pub normal: Vector<R>,
    pub size: R,
    pub friction: R,
    pub restitution: R,
    /// A point that closes faster than this is an impact. It is infinite where there are none.
    pub hit_speed: R,
    /// One for a manifold that [rocks](ContactManifold::is_rocking), and else zero.
    pub rocking: R,
    pub rolling_resistance: R,
    pub spinning_resistance: R,
    /// The share of the gap between the two surfaces that the first body's anchor is stretched across.
    pub first_share: R,
    /// The side, 0 or 1, that is the smaller. Its anchors name the points from one tick to the next.
    pub smaller_side: R,
    /// The radii if both sides are balls, and else zero.
    pub ball_radii: [R; 2],
    /// The axle of each side at the start of the tick. It matters only for a wheel.
    pub axles: [Vector<R>; 2],
    /// Multiplies the z of each anchor: zero for a pair that is seen along Z, and else one.
    pub z_factor: R,
    /// Whether any lane has a round surface.
    pub has_round_surface: bool,
    /// The angular impulse of rolling and spinning resistance on the second body, in this substep.
    pub resistance_impulse: Vector<R>,
    /// The impulse on the second body in all the substeps so far.
    pub total_impulse: Vector<R>,
    /// Over zero if any impulse has stood. What a pass applies and takes back again leaves only rounding.
    pub standing_impulse: R,
    /// The anchors of the first point when the effective masses were last worked out.
    pub anchors_at_mass_update: [Vector<R>; 2],
}

impl<R: Lanes> ContactConstraint<R> {
    /// With `count` unused points, in the memory of `points`.
    pub fn empty(zero: R, mut points: Vec<ConstraintPoint<R>>, count: usize) -> Self {
        let none = Vector::splat(zero);
        let point = ConstraintPoint {
            anchors: [none; 2],
            separation: zero,
            normal_response: none,
            normal_mass: zero,
            tangent_mass: zero,
            normal_impulse: zero,
            tangent_impulse: none,

            turning_anchors: [none; 2],
            rolling_offsets: [none; 2],
            wheel_radii: [zero; 2],
        };
        points.clear();
        points.resize(count, point);
        Self {
            bodies: [[SolverBodies::FIXED; _]; 2],
            points,
            point_count: zero,
            normal: none,
            size: zero,
            friction: zero,
            restitution: zero,
            rocking: zero,
            hit_speed: zero.splat(f64::INFINITY),
            rolling_resistance: zero,
            spinning_resistance: zero,
            first_share: zero,
            smaller_side: zero,
            ball_radii: [zero; 2],
            axles: [none; 2],
            z_factor: zero,
            has_round_surface: false,
            resistance_impulse: none,
            total_impulse: none,
            standing_impulse: zero,
            anchors_at_mass_update: [none; 2],
        }
    }

    /// Puts `contact` in `lane`, to be warm started from its record.
    pub fn set_lane(&mut self, lane: usize, contact: &IslandContact, params: &StepParams) {
        let h = params.substep;
        let IslandContact { manifold, material, .. } = contact;
        let radii = contact.squared_radii();
        let smaller = usize::from(radii[1] < radii[0]);
        let match_distance_squared =
            WARM_START_DISTANCE.powi(2) * radii[smaller].max(manifold.size * manifold.size);
        self.set_points(lane, contact, smaller, match_distance_squared, h);

        for side in 0..2 {
            self.bodies[side][lane] = contact.bodies[side];
            set_vector_lane(&mut self.axles[side], lane, manifold.axes[side]);
            if manifold.is_ball == [true; 2] && !manifold.is_planar {
                let radius = vector_lane(&self.points[0].rolling_offsets[side], lane).length();
                self.ball_radii[side].lanes_mut()[lane] = radius;
            }
        }
        let torque = manifold.record.torque;
        if material.rolling_resistance + material.spinning_resistance > 0.0 && torque.is_finite() {
            set_vector_lane(&mut self.resistance_impulse, lane, torque.as_dvec3() * h);
        }
        set_vector_lane(&mut self.normal, lane, manifold.geometry.normal);
        for (field, value) in [
            (&mut self.point_count, manifold.geometry.points.len() as f64),
            (&mut self.size, manifold.size),
            (&mut self.rocking, f64::from(params.impacts != Impacts::Off && manifold.is_rocking())),
            (&mut self.friction, material.friction),
            (&mut self.restitution, material.restitution),
            (&mut self.hit_speed, contact.hit_speed(params)),
            (&mut self.rolling_resistance, material.rolling_resistance),
            (&mut self.spinning_resistance, material.spinning_resistance),
            (&mut self.first_share, radii[0] / (radii[0] + radii[1])),
            (&mut self.smaller_side, smaller as f64),
            (&mut self.z_factor, f64::from(!manifold.is_planar)),
        ] {
            field.lanes_mut()[lane] = value;
        }
    }

    fn set_points(
        &mut self,
        lane: usize,
        contact: &IslandContact,
        smaller: usize,
        match_distance_squared: f64,
        h: f64,
    ) {
        let (manifold, normal) = (contact.manifold, contact.manifold.geometry.normal);
        let pivots = [0, 1].map(|side| match contact.bodies[side] {
            SolverBodies::FIXED => DVec3::ZERO,
            _ => contact.colliders[side].trajectory.pivot,
        });
        let mut old_forces = manifold.record.forces;
        let found = manifold.geometry.points.iter().zip(&manifold.anchors);
        for (point, (found, anchors)) in self.points.iter_mut().zip(found) {
            let positions = manifold.on_each_shape(found);
            for (side, (anchor, outward)) in anchors.iter().zip([normal, -normal]).enumerate() {
                let mut offset = positions[side] - anchor.center;
                if anchor.wheel_radius > 0.0 {
                    let radial = radial_direction(manifold.axes[side].into(), outward.into());
                    offset -= DVec3::from(radial) * anchor.wheel_radius;
                }
                set_vector_lane(
                    &mut point.turning_anchors[side],
                    lane,
                    anchor.center - pivots[side],
                );
                set_vector_lane(&mut point.rolling_offsets[side], lane, offset);
                point.wheel_radii[side].lanes_mut()[lane] = anchor.wheel_radius;
                self.has_round_surface |= offset != DVec3::ZERO || anchor.wheel_radius > 0.0;
            }
            // A force that it took over from a neighbour would act across the gap.
            if normal.dot(positions[1] - positions[0]) > SPECULATIVE_MARGIN * manifold.size {
                continue;
            }
            let anchor = (positions[smaller] - pivots[smaller]).as_vec3();
            let impulse = take_nearest_force(&mut old_forces, anchor, match_distance_squared) * h;
            point.normal_impulse.lanes_mut()[lane] = impulse.dot(normal).max(0.0);
            set_vector_lane(
                &mut point.tangent_impulse,
                lane,
                impulse - normal * impulse.dot(normal),
            );
        }
    }

    /// The points of `lane` that can give way, for impacts within substeps of `h`.
    pub fn impact_points(&self, lane: usize, h: f64) -> impl Iterator<Item = ImpactPoint> {
        let (normal, value) = (vector_lane(&self.normal, lane), move |it: &R| it.lanes()[lane]);
        let (size, hit_speed) = (value(&self.size), value(&self.hit_speed));
        self.points.iter().filter(move |point| value(&point.normal_mass) > 0.0).map(move |point| {
            let anchors =
                [vector_lane(&point.anchors[0], lane), vector_lane(&point.anchors[1], lane)];
            // A pressed point always closes a little, as on a curve. That is no hit unless it would sink in.
            let sunk =
                (-value(&point.separation) - LINEAR_SLOP * size).max(0.0) * value(&self.rocking);
            let is_held = value(&point.normal_impulse) > 0.0 && sunk == 0.0;
            let sinking = if is_held { LINEAR_SLOP * size / h } else { 0.0 };
            ImpactPoint {
                bodies: [self.bodies[0][lane], self.bodies[1][lane]],
                normal,
                anchors,
                moments: [anchors[0].cross(normal), anchors[1].cross(normal)],
                separation: value(&point.separation),
                size,
                friction: value(&self.friction),
                restitution: value(&self.restitution),
                hit_speed,
                first_hit_speed: hit_speed.max(sinking),
                recovery_speed: RECOVERIES_PER_SUBSTEP * sunk / h,
                impulse: DVec3::ZERO,
            }
        })
    }

    /// Adds what the [`impact_points`](Self::impact_points) of `lane` took, which are the next of `points`.
    pub fn add_impacts(&mut self, lane: usize, points: &mut Iter<ImpactPoint>) {
        let count =
            self.points.iter().filter(|point| point.normal_mass.lanes()[lane] > 0.0).count();
        let impulse: DVec3 = points.take(count).map(|point| point.impulse).sum();
        let total = vector_lane(&self.total_impulse, lane) + impulse;
        set_vector_lane(&mut self.total_impulse, lane, total);
        self.standing_impulse.lanes_mut()[lane] += impulse.abs().max_element();
    }

    /// Stores the outcome of `lane` in its record, for the game and for the next tick.
    pub fn store_lane(&self, lane: usize, record: &mut ManifoldRecord, h: f64) {
        let finite =
            |vector: DVec3| Some(vector.as_vec3()).filter(|it| it.is_finite()).unwrap_or_default();
        let (total, normal) =
            (vector_lane(&self.total_impulse, lane), vector_lane(&self.normal, lane));
        let [count, smaller] =
            [&self.point_count, &self.smaller_side].map(|it| it.lanes()[lane] as usize);
        let per_h = h.recip();
        let was_pressed = self.standing_impulse.lanes()[lane] > 0.0;
        record.impulse = if was_pressed { finite(total) } else { Vec3::ZERO };
        record.is_touching |= was_pressed;
        record.torque = finite(vector_lane(&self.resistance_impulse, lane) * per_h);
        record.forces = [None; _];
        for (slot, point) in record.forces.iter_mut().zip(&self.points[..count]) {
            let impulse = normal * point.normal_impulse.lanes()[lane]
                + vector_lane(&point.tangent_impulse, lane);
            *slot =
                Some((finite(vector_lane(&point.anchors[smaller], lane)), finite(impulse * per_h)));
        }
    }
}

/// Takes out the force whose anchor is nearest to `anchor`, if its squared distance is under `limit`.
fn take_nearest_force(forces: &mut [Option<AnchorAndForce>], anchor: Vec3, limit: f64) -> DVec3 {
    let (mut least, mut nearest) = (limit, None);
    for slot in forces {
        let distance = slot.map_or(f64::INFINITY, |(old, _)| old.distance_squared(anchor).into());
        if distance < least {
            (least, nearest) = (distance, Some(slot));
        }
    }
    let force = nearest.and_then(Option::take).map(|(_, force)| force);
    force.filter(|force| force.is_finite()).unwrap_or_default().as_dvec3()
}
