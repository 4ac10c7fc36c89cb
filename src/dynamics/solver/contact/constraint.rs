//! A manifold as the solver holds it: putting it in, and taking the results out.

use core::slice::Iter;

use arrayvec::ArrayVec;
use bevy::{math::DVec3, prelude::*};

use crate::{
    collision::{
        body::ColliderRef, manifold::Manifold, material::Material, record::ManifoldRecord,
    },
    dynamics::solver::{
        hit_speed::hit_speed,
        impacts::point::ImpactPoint,
        layout::FIXED,
        pinching::pinched_speed,
        step_params::{Impacts, StepParams},
        warm_start::{OldForces, finite_or_zero},
    },
    geometry::feature::FeaturePair,
    math::complementarity::PUSH_ONLY,
    shape::{
        posed::radial_direction,
        tolerances::{LINEAR_SLOP, MAX_POINTS},
    },
};

/// A rocking point that has sunk in leaves fast enough to come out this many times in a substep, since a drift
/// may be only a part of one.
const RECOVERIES_PER_SUBSTEP: f64 = 16.0;

/// A manifold within its island.
#[derive(Clone, Copy)]
pub(crate) struct IslandContact<'a> {
    pub manifold: &'a Manifold,
    pub colliders: [ColliderRef<'a>; 2],
    /// Indices among the solver's bodies.
    pub bodies: [usize; 2],
    pub is_pinched: bool,
}

/// Each pair of values is for the first body and the second.
#[derive(Clone, Copy, Default)]
pub(crate) struct ConstraintPoint {
    /// From each body's pivot to the point, as they are now.
    pub anchors: [DVec3; 2],
    pub separation: f64,
    /// K·n: the change of relative velocity that a unit normal impulse makes.
    pub normal_response: DVec3,
    /// The effective masses along the normal and across it. They are zero where the point cannot give way.
    pub normal_mass: f64,
    pub tangent_mass: f64,
    /// On the second body, in this substep.
    pub normal_impulse: f64,
    pub tangent_impulse: DVec3,

    /// The anchors at the start of the tick, in the three parts that `SurfaceAnchor` describes: one that
    /// turns with the body, one that keeps its direction, and a wheel's radius.
    pub turning_anchors: [DVec3; 2],
    pub rolling_offsets: [DVec3; 2],
    pub wheel_radii: [f64; 2],
}

pub(crate) struct ContactConstraint {
    pub bodies: [usize; 2],
    /// At least one.
    pub points: ArrayVec<ConstraintPoint, MAX_POINTS>,
    features: [FeaturePair; MAX_POINTS],
    /// From the first body toward the second.
    pub normal: DVec3,
    pub size: f64,
    pub material: Material,
    /// As the manifold's.
    pub surface_velocity: DVec3,
    /// A point that closes faster than this is an impact. It is infinite where there are none.
    pub hit_speed: f64,
    /// Whether it is [pinched](crate::dynamics::solver::pinching), and the most speed that it then gives in a substep.
    pub is_pinched: bool,
    pinched_speed: f64,
    /// Whether it has impacts, and [rocks](Manifold::is_rocking).
    is_rocking: bool,
    /// As the manifold's.
    pub first_share: f64,
    pub smaller_side: usize,
    pub is_planar: bool,
    /// If both sides are balls.
    pub ball_radii: Option<[f64; 2]>,
    /// If either side is round, the axle of each at the start of the tick. It matters only for a wheel.
    pub axles: Option<[DVec3; 2]>,
    /// The angular impulse of rolling and spinning resistance on the second body, in this substep.
    pub resistance_impulse: DVec3,
    /// The impulse on the second body in all the substeps so far.
    pub total_impulse: DVec3,
    /// Whether any impulse has stood. What a pass applies and takes back again leaves only rounding.
    pub was_pressed: bool,
    /// The anchors of the first point when the effective masses were last worked out.
    pub anchors_at_mass_update: Option<[DVec3; 2]>,
}

impl ContactConstraint {
    /// It is warm started from the manifold's record.
    pub fn new(contact: IslandContact, params: &StepParams) -> Self {
        let IslandContact { manifold, colliders, bodies, is_pinched } = contact;
        let (material, torque) =
            (manifold.material, finite_or_zero(manifold.record.torque).as_dvec3());
        let has_impacts = params.impacts == Impacts::All
            || params.impacts == Impacts::Bouncy && material.is_bouncy();
        let points = constraint_points(contact, params.substep);
        Self {
            bodies,
            features: manifold.geometry.features(),
            normal: manifold.geometry.normal,
            size: manifold.size,
            material,
            surface_velocity: manifold.surface_velocity,
            hit_speed: match has_impacts {
                true => hit_speed(manifold, colliders.map(|it| it.trajectory.acceleration), params),
                false => f64::INFINITY,
            },
            is_pinched,
            pinched_speed: pinched_speed(manifold, colliders, params),
            is_rocking: params.impacts != Impacts::Off && manifold.is_rocking(),
            first_share: manifold.first_share(),
            smaller_side: manifold.smaller_side(),
            is_planar: manifold.is_planar,
            ball_radii: (manifold.is_ball == [true; 2] && !manifold.is_planar)
                .then(|| points[0].rolling_offsets.map(DVec3::length)),
            axles: manifold.curvature.as_ref().map(|curvature| curvature.axes),
            resistance_impulse: if material.has_resistance() {
                torque * params.substep
            } else {
                DVec3::ZERO
            },
            total_impulse: DVec3::ZERO,
            was_pressed: false,
            anchors_at_mass_update: None,
            points,
        }
    }

    /// The most that `point` may push with in a substep.
    #[inline]
    pub fn max_impulse(&self, point: &ConstraintPoint) -> f64 {
        if self.is_pinched { self.pinched_speed * point.normal_mass } else { f64::INFINITY }
    }

    /// Those that can give way, and that have a part in impacts.
    fn hittable_points(&self) -> impl Iterator<Item = &ConstraintPoint> {
        self.points.iter().filter(|point| point.normal_mass > 0.0 && !self.is_pinched)
    }

    /// Its points, for impacts within substeps of `h`.
    pub fn impact_points(&self, h: f64) -> impl Iterator<Item = ImpactPoint> {
        let &Self { bodies, normal, size, hit_speed, material, surface_velocity, .. } = self;
        self.hittable_points().map(move |point| {
            // A pressed point always closes a little, as on a curve. That is no hit unless it would sink in.
            let sunk = if self.is_rocking {
                (-point.separation - LINEAR_SLOP * size).max(0.0)
            } else {
                0.0
            };
            let is_held = point.normal_impulse > 0.0 && sunk == 0.0;
            let sinking = if is_held { LINEAR_SLOP * size / h } else { 0.0 };
            ImpactPoint {
                bodies,
                normal,
                anchors: point.anchors,
                moments: point.anchors.map(|anchor| anchor.cross(normal)),
                separation: point.separation,
                size,
                friction: material.friction,
                restitution: material.restitution,
                kick: material.kick,
                surface_velocity,
                hit_speed,
                first_hit_speed: hit_speed.max(sinking),
                recovery_speed: RECOVERIES_PER_SUBSTEP * sunk / h,
                yield_speed: 0.0,
                limits: PUSH_ONLY,
                impulse: DVec3::ZERO,
                normal_impulse: 0.0,
            }
        })
    }

    /// Adds what its [`impact_points`](Self::impact_points) took, which are the next of `points`.
    pub fn add_impacts(&mut self, points: &mut Iter<ImpactPoint>) {
        let mut impulse = DVec3::ZERO;
        for point in points.take(self.hittable_points().count()) {
            impulse += point.impulse;
            self.is_pinched |= point.yield_speed > 0.0;
        }
        self.total_impulse += impulse;
        self.was_pressed |= impulse != DVec3::ZERO;
    }

    /// Stores the outcome in its record, for the game and for the next tick.
    pub fn store(&self, record: &mut ManifoldRecord, h: f64) {
        let (rounded, per_h) = (|vector: DVec3| finite_or_zero(vector.as_vec3()), h.recip());
        record.impulse = if self.was_pressed { rounded(self.total_impulse) } else { Vec3::ZERO };
        record.is_touching |= self.was_pressed;
        record.is_pinched = self.is_pinched;
        record.torque = rounded(self.resistance_impulse * per_h);
        (record.forces, record.features) = ([None; _], self.features);
        for (slot, point) in record.forces.iter_mut().zip(&self.points) {
            let impulse = self.normal * point.normal_impulse + point.tangent_impulse;
            *slot = Some((rounded(point.anchors[self.smaller_side]), rounded(impulse * per_h)));
        }
    }
}

fn constraint_points(contact: IslandContact, h: f64) -> ArrayVec<ConstraintPoint, MAX_POINTS> {
    let (manifold, normal) = (contact.manifold, contact.manifold.geometry.normal);
    let pivots = [0, 1].map(|side| match contact.bodies[side] {
        FIXED => DVec3::ZERO,
        _ => contact.colliders[side].trajectory.pivot,
    });
    let (mut old_forces, mut points) = (OldForces::new(manifold), ArrayVec::new());
    for (index, found) in manifold.geometry.points.iter().enumerate() {
        let (positions, mut point) = (manifold.on_each_shape(found), ConstraintPoint::default());
        for (side, outward) in [normal, -normal].into_iter().enumerate() {
            let Some(curvature) = &manifold.curvature else {
                point.turning_anchors[side] = positions[side] - pivots[side];
                continue;
            };
            let anchor = curvature.anchors[index][side];
            point.turning_anchors[side] = anchor.center - pivots[side];
            point.rolling_offsets[side] = positions[side] - anchor.center;
            if anchor.wheel_radius > 0.0 {
                point.rolling_offsets[side] -=
                    radial_direction(curvature.axes[side], outward) * anchor.wheel_radius;
                point.wheel_radii[side] = anchor.wheel_radius;
            }
        }
        let smaller = manifold.smaller_side();
        let anchor = (positions[smaller] - pivots[smaller]).as_vec3();
        let impulse = old_forces
            .take(anchor, found.features, normal.dot(positions[1] - positions[0]))
            .as_dvec3()
            * h;
        point.normal_impulse = impulse.dot(normal).max(0.0);
        point.tangent_impulse = impulse.reject_from_normalized(normal);
        points.push(point);
    }
    points
}
