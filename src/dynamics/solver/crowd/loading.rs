//! Putting manifolds into the lanes of a [group](super::group), and taking the results out.

use bevy::{math::DVec3, prelude::*};
use fearless_simd::{Simd, f32x8};

use super::{
    bodies::Mobility,
    group::{Bounce, ContactGroup, Parts, Point, Resistance, Side, Symmetric, effective_mass},
    lanes::{LANES, pick, to_rows, transpose},
};
use crate::{
    collision::{manifold::Manifold, record::ManifoldRecord},
    dynamics::solver::{
        body::MIN_RESPONSE,
        hit_speed::hit_speed,
        layout::IslandBody,
        softness::Softness,
        step_params::StepParams,
        warm_start::{OldForces, finite_or_zero},
    },
    math::simd::{
        real::{Mask, Real},
        vector::{Basis, Vector},
    },
    shape::tolerances::MAX_POINTS,
};

/// A manifold in `f32`, in fours of numbers that go into lanes together. The default is an unused lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct ManifoldRow {
    /// With the size.
    normal: Vec4,
    /// From each pivot to the deepest point of its own shape. The first has the first's share, and the second the friction.
    anchors: [Vec4; 2],
    /// From the first of those points to the second, with the restitution.
    gap: Vec4,
    /// The angular impulse that it starts with, and the speed of a hit.
    moment: Vec4,
    /// The arms of rolling and of spinning resistance.
    resistance: Vec4,
    /// From the deepest point to each, with its separation.
    offsets: [Vec4; MAX_POINTS],
    /// The impulse that each point starts with, and a one.
    impulses: [Vec4; MAX_POINTS],
    pub point_count: usize,
}

impl ManifoldRow {
    /// It leaves the anchors of its points in the manifold's record, for [`GroupOutcome::store`].
    pub fn load(&mut self, manifold: &mut Manifold, bodies: [&IslandBody; 2], params: &StepParams) {
        let (normal, material, smaller) =
            (manifold.geometry.normal, manifold.material, manifold.smaller_side());
        let flatten = DVec3::new(1.0, 1.0, f64::from(!manifold.is_planar));
        let pack = |vector: DVec3, w: f64| vector.extend(w).as_vec4();
        let origins = manifold.on_each_shape(&manifold.geometry.deepest());
        let anchors = [0, 1].map(|side| (origins[side] - bodies[side].pivot) * flatten);
        let hit_speed = match material.restitution {
            0.0 => f64::INFINITY,
            _ => hit_speed(manifold, bodies.map(|body| body.acceleration), params),
        };
        let height = anchors[smaller].dot(normal).abs();
        self.normal = pack(normal, manifold.size);
        self.anchors =
            [pack(anchors[0], manifold.first_share()), pack(anchors[1], material.friction)];
        self.gap = pack((origins[1] - origins[0]) * flatten, material.restitution);
        self.moment = (finite_or_zero(manifold.record.torque) * params.substep as f32)
            .extend(hit_speed as f32);
        self.resistance =
            vec4(material.rolling_resistance as f32, material.spinning_resistance as f32, 0.0, 0.0)
                * height as f32;
        self.point_count = manifold.geometry.points.len();

        let (mut old_forces, swept) = (OldForces::new(manifold), manifold.sweep_offset.dot(normal));
        (manifold.record.forces, manifold.record.features) =
            ([None; _], manifold.geometry.features());
        for (index, point) in manifold.geometry.points.iter().enumerate() {
            let separation = point.separation - swept;
            let anchor = ((manifold.on_each_shape(point)[smaller] - bodies[smaller].pivot)
                * flatten)
                .as_vec3();
            self.offsets[index] = pack((point.position - origins[0]) * flatten, separation);
            self.impulses[index] = (old_forces.take(anchor, point.features, separation)
                * params.substep as f32)
                .extend(1.0);
            manifold.record.forces[index] = Some((anchor, Vec3::ZERO));
        }
    }
}

impl<S: Simd> ContactGroup<S> {
    /// `bodies` has the index in `mobilities` of each side of each of `rows`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn new(
        simd: S,
        rows: &[&ManifoldRow; LANES],
        bodies: [[u32; LANES]; 2],
        mobilities: &[Mobility],
    ) -> Self {
        let (normal, size) = transpose(simd, rows, |row| row.normal);
        let (first_anchor, first_share) = transpose(simd, rows, |row| row.anchors[0]);
        let (second_anchor, friction) = transpose(simd, rows, |row| row.anchors[1]);
        let (gap, restitution) = transpose(simd, rows, |row| row.gap);
        let (moment, hit_speed) = transpose(simd, rows, |row| row.moment);
        let (Vector { x: rolling_arm, y: spinning_arm, .. }, _) =
            transpose(simd, rows, |row| row.resistance);
        let (first, first_usual) = load_side(simd, &pick(mobilities, &bodies[0]), first_anchor);
        let (second, second_usual) = load_side(simd, &pick(mobilities, &bodies[1]), second_anchor);

        let zero = size.splat(0.0);
        let (none, frame) = (Vector::splat(zero), frame_about(normal));
        let no_response = Symmetric { diagonal: none, off_diagonal: none };
        let moment = frame.to_local(moment);
        let mut group = Self {
            bodies,
            point_count: rows.iter().map(|row| row.point_count).fold(0, usize::max),
            has_resistance: Mask::any(zero.less(rolling_arm + spinning_arm)),
            frame,
            sides: [first, second],
            first_share,
            max_bias_depth: size * Softness::MAX_BIAS_DEPTH as f32,
            friction,
            cross_response: Basis { x: none, y: none, z: none },
            sliding_response: no_response,
            least_response: (first_usual + second_usual) * MIN_RESPONSE as f32,
            twist_mass: zero,
            pressing_displacement: none,
            sliding_impulse: Vector::new(zero, zero, moment.x),
            missing_moment: none,
            total_impulse: none,
            standing_impulse: zero,
            points: [Point {
                arms: [zero; 2],
                start_separation: zero,
                response: none,
                mass: zero,
                impulse: zero,
            }; _],
            resistance: Resistance {
                rolling_arm,
                spinning_arm,
                rolling_mass: zero,
                impulse: Vector::select(zero.less(rolling_arm), Vector { x: zero, ..moment }, none),
                pressing_response: no_response,
            },
            bounce: Bounce { restitution, hit_speed },
        };
        // The responses are those with the two shapes touching. Until then the levers meet in the gap.
        group.find_responses();
        group.load_points(rows);
        let first_stretch = gap * first_share;
        for (side, stretch) in group.sides.iter_mut().zip([first_stretch, first_stretch - gap]) {
            side.start_lever = side.lever + stretch;
            side.lever = side.start_lever;
        }
        group
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn find_responses(&mut self) {
        let (none, Basis { x: n, y: t, z: u }) =
            (Vector::splat(self.friction.splat(0.0)), self.frame);
        let mut responses = [Parts { pressing: none, sliding: none }; 6];
        let units = [(n, none), (none, t), (none, u), (t, none), (u, none), (none, n)];
        for (response, (impulse, moment)) in responses.iter_mut().zip(units) {
            *response = self.relative_motion(&[
                self.sides[0].response(-impulse, -moment),
                self.sides[1].response(impulse, moment),
            ]);
        }
        let [along_n, about_t, about_u, along_t, along_u, about_n] = responses;
        self.resistance.pressing_response =
            symmetric(along_n.pressing, about_t.pressing, about_u.pressing);
        self.cross_response = Basis { x: along_n.sliding, y: about_t.sliding, z: about_u.sliding };
        self.sliding_response = symmetric(along_t.sliding, along_u.sliding, about_n.sliding);

        let turning = Vector::new(about_n.sliding.z, about_t.pressing.y, about_u.pressing.z);
        let least = turning.element_sum() * LEAST_TURNING;
        self.twist_mass = effective_mass(turning.x, least);
        self.resistance.rolling_mass = effective_mass(turning.y + turning.z, least);
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn load_points(&mut self, rows: &[&ManifoldRow; LANES]) {
        let (simd, zero) = (self.friction.simd, self.friction.splat(0.0));
        for (index, point) in self.points[..self.point_count].iter_mut().enumerate() {
            let (offset, separation) = transpose(simd, rows, |row| row.offsets[index]);
            let (impulse, is_used) = transpose(simd, rows, |row| row.impulses[index]);
            point.arms = [offset.dot(self.frame.z), -offset.dot(self.frame.y)];
            point.start_separation = separation;
            point.response = self.resistance.pressing_response.times(point.pressing(is_used));
            point.mass = effective_mass(point.part_of(point.response), self.least_response);
            let impulse = Vector::select(
                zero.less(point.mass),
                self.frame.to_local(impulse),
                Vector::splat(zero),
            );
            point.impulse = Real::max(impulse.x, zero);
            let twist = -(point.arms[0] * impulse.y + point.arms[1] * impulse.z);
            self.sliding_impulse = self.sliding_impulse + Vector::new(impulse.y, impulse.z, twist);
        }
    }

    /// The outcome of each lane, after substeps of 1 / `per_h`. Each point has its share of the friction, and the
    /// rest of the twist counts as a torque.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn outcome(&self, per_h: f32) -> GroupOutcome {
        let (pressing, sliding) = (self.pressing_impulse(), self.sliding_impulse);
        let per_impulse = effective_mass(pressing.x, pressing.x.splat(f32::MIN_POSITIVE));
        let (along_t, along_u) = (sliding.x * per_impulse, sliding.y * per_impulse);
        let force = self.frame.to_world(Vector::new(per_impulse.splat(1.0), along_t, along_u))
            * per_impulse.splat(per_h);
        let twist = sliding.z + pressing.y * along_t + pressing.z * along_u;
        let torque = self.frame.to_world(Vector { x: twist, ..self.resistance.impulse })
            * twist.splat(per_h);
        GroupOutcome {
            normal_impulses: [
                *self.points[0].impulse,
                *self.points[1].impulse,
                *self.points[2].impulse,
                *self.points[3].impulse,
            ],
            standing_impulses: *self.standing_impulse,
            forces: to_rows(force),
            torques: to_rows(torque),
            impulses: to_rows(self.frame.to_world(self.total_impulse)),
        }
    }
}

/// A turn whose response is under this share of that about all three axes is locked, and the rest is rounding.
const LEAST_TURNING: f32 = 1e-6;

/// What a group has done in a tick, by lane.
pub(crate) struct GroupOutcome {
    /// Of each point, in the last substep.
    normal_impulses: [[f32; LANES]; MAX_POINTS],
    standing_impulses: [f32; LANES],
    /// For a unit normal impulse.
    forces: [Vec4; LANES],
    torques: [Vec4; LANES],
    impulses: [Vec4; LANES],
}

impl GroupOutcome {
    pub fn was_pressed(&self, lane: usize) -> bool {
        self.standing_impulses[lane] > 0.0
    }

    /// Stores that of `lane` in its record, for the game and for the next tick.
    pub fn store(&self, lane: usize, record: &mut ManifoldRecord) {
        record.impulse = finite_or_zero(self.impulses[lane].xyz());
        record.torque = finite_or_zero(self.torques[lane].xyz());
        record.is_in_crowd = true;
        record.is_touching |= self.was_pressed(lane);
        for ((_, force), impulses) in record.forces.iter_mut().flatten().zip(&self.normal_impulses)
        {
            *force = finite_or_zero(self.forces[lane].xyz() * impulses[lane]);
        }
    }
}

/// Returns its usual inverse mass too.
#[cfg_attr(inline_lanes, inline(always))]
fn load_side<S: Simd>(
    simd: S,
    bodies: &[&Mobility; LANES],
    lever: Vector<f32x8<S>>,
) -> (Side<f32x8<S>>, f32x8<S>) {
    let (inverse_mass, usual) = transpose(simd, bodies, |body| body.inverse_mass);
    let inverse_tensor = Symmetric {
        diagonal: transpose(simd, bodies, |body| body.diagonal).0,
        off_diagonal: transpose(simd, bodies, |body| body.off_diagonal).0,
    };
    (Side { lever, start_lever: lever, inverse_mass, inverse_tensor }, usual)
}

/// `normal` and two tangents, right-handed. For a normal in the XY plane, one of them is Z.
#[cfg_attr(inline_lanes, inline(always))]
fn frame_about<R: Real>(normal: Vector<R>) -> Basis<R> {
    let (Vector { x, y, z }, zero) = (normal, normal.x.constant(0.0));
    let t = Vector::select(
        x.constant(0.5).less(x.abs()),
        Vector::new(y, -x, zero),
        Vector::new(zero, z, -y),
    );
    let t = t * effective_mass(t.dot(t).sqrt(), zero);
    Basis { x: normal, y: t, z: normal.cross(t) }
}

#[cfg_attr(inline_lanes, inline(always))]
fn symmetric<R: Real>(x: Vector<R>, y: Vector<R>, z: Vector<R>) -> Symmetric<R> {
    Symmetric { diagonal: Vector::new(x.x, y.y, z.z), off_diagonal: Vector::new(x.y, y.z, z.x) }
}
