//! Putting a manifold into a lane, and taking the results out.

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};

use super::{
    follow::{Needs, any_tangent},
    group::{Features, Impulses, Law, Outline, TireLaw},
};
use crate::{
    collision::{
        body::ColliderRef, contact_graph::ContactPair, footing::FOOTHOLD_FACETS,
        manifold::Manifold, tire::Tread,
    },
    math::simd::vector::{Basis, Symmetric, Vector},
    shape::tolerances::{ARRIVED, MAX_POINTS},
    solver::{
        layout::{FAR_HEAVIER, IslandBody, are_hemmed_in, are_in_the_open},
        pinching::pinched_speed,
        softness::Softness,
        warm_start::{OldForces, finite_or_zero},
    },
};

/// A point whose inverse effective mass is under this share of its bodies' usual one is left out. A mount
/// or a lock has made it all but unable to give way, and pushing it would fling the body.
const MIN_RESPONSE: f64 = 1e-4;

/// Two balls within this multiple of the sum of their radii have their normal on the line of centres. Further apart, that line
/// is not yet the one along which they will hit.
const BALLS_NEAR: f64 = 1.1;

/// A hit is faster than this many substeps of free fall. Anything slower cannot be told from resting.
const MIN_HIT_IN_SUBSTEPS_OF_FALL: f64 = 4.0;

/// What a body carries throws it back sooner, and counts as a fall of this many times that weight.
const LOAD_FACTOR: f64 = 2.0;

/// A hit also covers this share of the size in a tick. The soft contact would stop a slower one just as well, but
/// would not make it bounce.
const MIN_HIT_TRAVEL: f64 = 2e-3;
const MIN_BOUNCE_TRAVEL: f64 = 1e-4;

/// A hit with no bounce is left to the soft contact, unless it covers this share of the size in a substep. A far heavier
/// body, though, would sink through a lighter.
const HARD_HIT_TRAVEL: f64 = 0.1;

/// The share for a pair that moves that fast in any direction, that may land on several manifolds at once, or that is in flight
/// or in the open.
const FIRM_HIT_TRAVEL: f64 = 0.007;

/// The share for such a fast pair that is hemmed in, and that for two limbs, whose contacts are solved until they converge.
const HEMMED_HIT_TRAVEL: f64 = 0.05;
const LIMB_HIT_TRAVEL: f64 = 0.3;

/// The turns of a manifold that alone holds its smaller body. Nothing else disturbs it, so it can be solved in full.
const LONE_TURNS: f32 = 3.0;

/// If that rolls or is fast, it pushes out this share of an overlap in a substep, since it can take all of that speed back.
const LONE_BIAS_RATE: f32 = 0.7;

/// A fast one may do so at up to this share of its own speed, which is what has made the overlap.
const RECOVERY: f64 = 0.25;

/// A point of a body at rest trembles by less than this many substeps of fall under its load.
const TREMOR: f64 = 0.5;

/// One side of a manifold as it is loaded.
#[derive(Clone, Copy)]
pub(crate) struct LoadedSide<'a> {
    pub body: &'a IslandBody<'a>,
    /// In the world, at that moment.
    pub pivot: DVec3,
    /// How far it has come and turned since the tick began.
    pub position: DVec3,
    pub turn: DQuat,
}

/// When a manifold is loaded. Times are in seconds.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub tick: f64,
    pub substep: f64,
    /// How long the impulses in the lanes now act for.
    pub kick: f64,
}

/// The default is an empty lane.
#[derive(Default)]
pub(crate) struct Loaded {
    pub features: Features<f32>,
    pub law: Law<f32>,
    pub tire: TireLaw<f32>,
    pub impulses: Impulses<f32>,
}

#[inline]
pub(crate) fn widen(vector: Vector<f32>) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

#[inline]
fn narrow(vector: DVec3) -> Vector<f32> {
    vector.as_vec3().into()
}

impl Loaded {
    /// `sides` and their `treads` are in the order of the manifold, which is one of `pair`.
    pub fn new(
        manifold: &Manifold,
        pair: &ContactPair,
        sides: &[LoadedSide; 2],
        treads: [Option<&Tread>; 2],
        timing: Timing,
    ) -> Self {
        let order @ [larger, smaller] = [1 - manifold.smaller_side(), manifold.smaller_side()];
        let (normal, ordered) = (manifold.outward(larger), order.map(|side| &sides[side]));
        let back = |side: usize, vector: DVec3| match ordered[side].turn {
            turn if turn == DQuat::IDENTITY => vector,
            turn => turn.conjugate() * vector,
        };
        let [first, second] = order.map(|side| &manifold.curvatures[side]);
        let axle = second.rim.as_ref().map(|rim| rim.axle).filter(|&axle| axle != DVec3::ZERO);
        let tire = [smaller, larger]
            .into_iter()
            .find_map(|side| Some(TireLaw::new(treads[side]?, side == larger)));
        // A tyre that has no rim, such as a ball, shows its axle by its spin.
        let spin = |side: &LoadedSide| {
            side.body.source.map_or(DVec3::ZERO, |it| it.world_body.trajectory.angular_velocity)
        };
        let across = axle.or_else(|| tire.map(|_| spin(&sides[1]) - spin(&sides[0])));
        let across = across.and_then(|axle| axle.reject_from_normalized(normal).try_normalize());
        let tangent = across.unwrap_or_else(|| DVec3::from(any_tangent(normal.into())).normalize());
        let mut loaded = Self {
            features: Features {
                normal: narrow(if first.is_flat || first.ring.is_some() {
                    back(0, normal)
                } else {
                    normal
                }),
                tangent: narrow(
                    axle.map_or(if first.is_flat { back(0, tangent) } else { tangent }, |axle| {
                        back(1, axle)
                    }),
                ),
                is_flat: first.is_flat.into(),
                reach: if first.is_ball && second.is_ball {
                    (BALLS_NEAR * (first.radius + second.radius)) as f32
                } else {
                    0.0
                },
                radial_share: 1.0,
                depth: (!manifold.is_planar).into(),
                ..default()
            },
            law: law(manifold, pair, ordered, timing),
            tire: tire.unwrap_or_default(),
            impulses: default(),
        };
        loaded.law.is_wheel = axle.is_some().into();
        for (side, curvature) in [first, second].into_iter().enumerate() {
            let outline = &mut loaded.features.outlines[side];
            outline.radius = curvature.radius as f32;
            if let Some(rim) = &curvature.rim {
                let map = DMat3::from_quat(ordered[side].turn.conjugate()) * rim.map;
                outline.rim = Symmetric::new((map * map.transpose()).as_mat3().into());
                outline.rim_radii = rim.radii.map(|radius| radius as f32);
            }
        }

        if let Some(&[center, axis]) = first.ring.as_deref() {
            let (features, point) =
                (&mut loaded.features, manifold.on_each_shape(&manifold.geometry.points[0]));
            let outward =
                (point[smaller] - second.offset(0, -normal) - center).reject_from_normalized(axis);
            (features.reach, features.axis) = (f32::MAX, narrow(back(0, axis)));
            features.radial_share =
                normal.reject_from_normalized(axis).length().copysign(normal.dot(outward)) as f32;
            features.outlines[0].radius = normal.dot(point[larger] - center) as f32;
        }

        let scale = timing.kick / ordered[1].body.unit_mass * if larger == 0 { 1.0 } else { -1.0 };
        let (mut old_forces, mut friction) = (OldForces::new(manifold), DVec3::ZERO);
        let (pivot, mut height) = (ordered[1].pivot, f64::INFINITY);
        for (index, point) in manifold.geometry.points.iter().enumerate() {
            let (positions, mut gap) =
                (manifold.on_each_shape(point), ordered[0].position - ordered[1].position);
            for (side, curvature, sign) in [(0, first, -1.0), (1, second, 1.0)] {
                let center = match curvature.ring.as_deref() {
                    Some(&[center, _]) => center,
                    None => positions[order[side]] - curvature.offset(index, normal * -sign),
                };
                let moves = ordered[side].body.source.is_some();
                let now = if moves { center - ordered[side].pivot } else { DVec3::ZERO };
                let start = back(side, now);
                loaded.features.outlines[side].centers[index] = narrow(start);
                gap += (center - (now - start)) * sign;
            }
            (loaded.features.gaps[index], loaded.features.is_used[index]) = (narrow(gap), 1.0);

            let anchor = positions[smaller] - pivot;
            let separation = normal.dot(positions[smaller] - positions[larger]);
            let impulse =
                old_forces.take(anchor.as_vec3(), point.features, separation).as_dvec3() * scale;
            loaded.impulses.normal[index] = impulse.dot(normal).max(0.0) as f32;
            (friction, height) = (friction + impulse, height.min(anchor.dot(normal).abs()));
        }
        let (material, law) = (manifold.material, &mut loaded.law);
        law.rolling_arm = (material.rolling_resistance * height) as f32;
        law.spinning_arm = (material.spinning_resistance * height) as f32;

        let frame = DMat3::from_cols(normal, tangent, normal.cross(tangent));
        let (friction, torque) = (
            frame.mul_transpose_vec3(friction),
            frame.mul_transpose_vec3(finite_or_zero(manifold.record.torque).as_dvec3() * scale),
        );
        let load: f32 = loaded.impulses.normal.iter().sum();
        if load > 0.0 {
            let spinning =
                (torque.x as f32).min(law.spinning_arm * load).max(-law.spinning_arm * load);
            loaded.impulses.friction =
                narrow(DVec3::new(friction.y, friction.z, torque.x - f64::from(spinning)));
            let rolling = if law.rolling_arm > 0.0 { torque } else { DVec3::ZERO };
            loaded.impulses.resistance = Vector { x: spinning, ..narrow(rolling) };
        }
        loaded
    }

    pub fn needs(&self) -> Needs {
        let has_rim = |outline: &Outline<f32>| outline.rim_radii != [0.0; MAX_POINTS];
        Needs {
            points: self.features.is_used.iter().filter(|&&is_used| is_used > 0.0).count(),
            rims: self.features.outlines.each_ref().map(has_rim),
            orbits: self.features.reach > 0.0,
            resistance: self.law.rolling_arm + self.law.spinning_arm > 0.0,
            tires: self.tire.is_tire(),
            turns: self.law.turns as usize,
        }
    }
}

/// All of it but what depends on the points. The larger of `sides` is first.
fn law(
    manifold: &Manifold,
    pair: &ContactPair,
    sides: [&LoadedSide; 2],
    timing: Timing,
) -> Law<f32> {
    let (bodies @ [a, b], smaller) = (sides.map(|side| side.body), manifold.smaller_side());
    let masses = bodies.map(|body| body.usual_mass);
    let is_lone = b.pressed_pairs <= u32::from(pair.was_pressed);
    // A rigid contact would fight the joints of a link, and a ragdoll would creep.
    let rolls =
        is_lone && !b.is_link && masses[0] >= masses[1] && manifold.curvatures[smaller].is_round();
    let softness = Softness::new(a.substep_share.max(b.substep_share));
    let max_bias = Softness::MAX_BIAS_DEPTH * softness.bias_rate * manifold.size;
    let recovery = RECOVERY * f64::from(pair.motion) * timing.substep / timing.tick;
    let is_recovering = is_lone && !b.is_link && recovery > max_bias;
    Law {
        inverse_masses: bodies.map(|body| body.inverse_mass.into()),
        least_response: (MIN_RESPONSE * b.unit_mass * (masses[0].recip() + masses[1].recip()))
            as f32,
        size: manifold.size as f32,
        // A foot that is not yet on its foothold would drive itself into any wedge, harder the harder that pushed back.
        friction: match (a.is_character || b.is_character)
            && manifold.record.key.facets != FOOTHOLD_FACETS
        {
            true => 0.0,
            false => manifold.material.friction as f32,
        },
        belt: narrow(manifold.surface_velocity * if smaller == 1 { 1.0 } else { -1.0 }),
        hit_speed: hit_speed(manifold, pair, bodies, timing) as f32,
        is_bouncy: manifold.material.is_bouncy().into(),
        max_push: f32::MAX,
        tremor: (TREMOR
            * a.load.max(b.load)
            * a.outweighed_by.max(b.outweighed_by).sqrt()
            * b.acceleration.length()
            * timing.substep) as f32,
        compliance: if rolls { 0.0 } else { softness.compliance / a.stiffening.max(b.stiffening) }
            as f32,
        bias_rate: if rolls || is_recovering { LONE_BIAS_RATE } else { softness.bias_rate as f32 },
        max_bias: if is_recovering { recovery } else { max_bias } as f32,
        rest_depth: if rolls { (ARRIVED / 2.0 * manifold.size) as f32 } else { 0.0 },
        turns: match () {
            () if a.is_overloaded || b.is_overloaded => 0.0,
            () if is_lone || a.is_link || b.is_link => LONE_TURNS,
            () => 1.0,
        },
        grips: (!b.is_drilling).into(),
        ..default()
    }
}

/// Makes `law` that of a pinched `manifold`.
pub(crate) fn pinch(
    law: &mut Law<f32>,
    manifold: &Manifold,
    colliders: [ColliderRef; 2],
    timing: Timing,
) {
    let speed = pinched_speed(manifold, colliders, timing.tick) * timing.substep / timing.tick;
    (law.max_push, law.hit_speed) = ((speed as f32).min(f32::MAX), f32::MAX);
}

/// The speed of closing over which the points of `manifold` hit.
fn hit_speed(
    manifold: &Manifold,
    pair: &ContactPair,
    bodies: [&IslandBody; 2],
    timing: Timing,
) -> f64 {
    // A kick comes unless the two are leaving already.
    if manifold.material.kick > 0.0 {
        return -manifold.material.kick / 2.0;
    }
    let [a, b] = bodies.map(|it| {
        let pressure = it.acceleration.length() * (it.load - 1.0) * LOAD_FACTOR;
        it.acceleration.dot(manifold.geometry.normal).abs() + pressure
    });
    let masses = bodies.map(|body| body.usual_mass);
    let is_lopsided = bodies.iter().any(|body| body.is_outweighed())
        || bodies.iter().all(|body| body.source.is_some())
            && masses[0].max(masses[1]) > FAR_HEAVIER * masses[0].min(masses[1]);
    let hard_rate = HARD_HIT_TRAVEL / timing.substep;
    let is_violent = f64::from(pair.motion) > hard_rate * manifold.size * timing.tick;
    let is_spread = pair.has_ring || bodies[1].has_many_pieces;
    let are_flying = bodies.iter().all(|it| it.equals <= 1 && it.pressed_pairs == 0);
    let least_rate = match () {
        () if manifold.material.restitution > 0.0 => MIN_BOUNCE_TRAVEL / timing.tick,
        () if bodies.iter().all(|it| it.is_limb) => LIMB_HIT_TRAVEL / timing.substep,
        () if is_lopsided || bodies.iter().any(|it| it.is_character) => {
            MIN_HIT_TRAVEL / timing.tick
        }
        () if are_hemmed_in(bodies) && is_violent => HEMMED_HIT_TRAVEL / timing.substep,
        () if is_violent || is_spread || are_flying || are_in_the_open(bodies) => {
            FIRM_HIT_TRAVEL / timing.substep
        }
        () => hard_rate,
    };
    (MIN_HIT_IN_SUBSTEPS_OF_FALL * a.max(b) * timing.substep).max(least_rate * manifold.size)
}

/// What a lane has done.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub frame: Basis<f32>,
    /// That of the smaller side.
    pub lever: Vector<f32>,
    pub arms: [[f32; 2]; MAX_POINTS],
    pub impulses: Impulses<f32>,
}

impl Outcome {
    pub fn was_pressed(&self) -> bool {
        self.impulses.standing > 0.0
    }

    /// Stores it in the record of its `manifold`, for the game and for the next tick. Each point has its share of the friction.
    /// The impulses are in `unit_mass`, and for a kick of `time`.
    pub fn store(&self, manifold: &mut Manifold, unit_mass: f64, time: f64) {
        let scale = unit_mass * if manifold.smaller_side() == 1 { 1.0 } else { -1.0 };
        let (Impulses { normal, friction, resistance, total, .. }, frame) =
            (self.impulses, self.frame);
        let in_units = |impulse: Vector<f32>, scale: f64| {
            finite_or_zero((widen(impulse) * scale + 0.0).as_vec3())
        };
        let load = normal.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let direction = frame.to_world(Vector::new(1.0, friction.x / load, friction.y / load));
        let record = &mut manifold.record;
        record.is_touching |= self.was_pressed();
        record.impulse = if self.was_pressed() { in_units(total, scale) } else { Vec3::ZERO };
        let torque = Vector { x: resistance.x + friction.z, ..resistance };
        record.torque = in_units(frame.to_world(torque), scale / time);
        (record.forces, record.features) = ([None; _], manifold.geometry.features());
        for point in 0..manifold.geometry.points.len() {
            let anchor = self.lever + frame.z * self.arms[point][0] - frame.y * self.arms[point][1];
            let force = in_units(direction * normal[point], scale / time);
            record.forces[point] = Some((finite_or_zero(anchor.into()), force));
        }
    }
}
