//! Stepping the *plain* bodies of a batch in their [rows](super::rows): those that are free or only locked, under steady forces.
//!
//! A drift only adds to a body's displacement. Once that is noticeable, the body is turned through it by the exact free rotation,
//! eight at a time, and has a new pose. So a stack at rest pays for neither that nor the following of its contacts.

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};
use fearless_simd::Simd;

use super::{
    lanes::{LANES, Lanes, Spatial, pick, to_rows, transpose},
    layout::{BodySource, IslandBody},
    outcome::PushedBody,
    rows::{Motion, Pose, Rows, RowsMut},
};
use crate::math::{
    geometry::{
        pose::unit,
        tensor::{rotation_from_vector, trace},
    },
    rotation::{
        freedom::RotationFreedom,
        inertia::Inertia,
        moser_veselov::{Invariants, MAX_PHASE_SQUARED, half_turn},
        precise_step::drift_one,
    },
    simd::{
        decay::Decay,
        dispatch::dispatch,
        real::Real,
        vector::{Quaternion, Symmetric, Vector},
    },
};

/// A pose is renewed once the body has turned by so many radians from it, or moved by that share of its size. The first is for a
/// body that rolls or rocks by itself, and the second for any other.
const NOTICEABLE: [f64; 2] = [2e-3, 2e-2];

/// A body with no curves may move this many times as far, since moving turns none of its normals.
const FLAT_LEEWAY: f64 = 5.0;

/// Before an impact, it is renewed once the body has turned by so many radians.
const NOTICEABLE_IN_IMPACT: f32 = 4e-3;

impl BodySource<'_> {
    /// Whether a dynamic body with no joints could be stepped here.
    pub fn moves_plainly(&self) -> bool {
        let (forces, world_body) = (&self.prepared.forces, self.world_body);
        let turns_plainly = match self.prepared.state.rigid.freedom {
            RotationFreedom::ThreeAxes(inertia) => inertia.inverse_moments.min_element() > 0.0,
            RotationFreedom::TwoAxes { .. } => false,
            RotationFreedom::OneAxis { .. } => true,
        };
        turns_plainly
            && !(world_body.is_mounted || world_body.trajectory.is_carried())
            && [forces.local_force, forces.local_torque] == [DVec3::ZERO; 2]
            && forces.force_arms == DMat3::ZERO
    }
}

/// What is steady of one body through the tick.
#[derive(Clone, Copy)]
pub(crate) struct PlainBody {
    /// What forces add to its row in half a substep, and the shares of its two parts that damping leaves.
    kick: Motion,
    retained: [f32; 2],
    /// The displacement is noticeable once its two parts, times these, make a length of one.
    weights: [f32; 2],
    /// Its inverse principal moments over the greatest, and that. The last is zero if it has one axis, so its tensor stays as it is.
    moments: Vec4,
    /// The rotation of its principal axes as the tick began.
    frame: Vec4,
}

impl PlainBody {
    pub const FIXED: Self = Self {
        kick: Motion::ZERO,
        retained: [0.0; 2],
        weights: [0.0; 2],
        moments: Vec4::new(1.0, 1.0, 1.0, 0.0),
        frame: Vec4::W,
    };

    /// For substeps of `h`. It starts the body's `velocity` and `pose`.
    pub fn new(body: &IslandBody, h: f64, velocity: &mut Motion, pose: &mut Pose) -> Self {
        let Some(source) = body.source else { return Self::FIXED };
        let (rigid, forces, unit) =
            (&source.prepared.state.rigid, &source.prepared.forces, body.unit_mass);
        let tensor = rigid.freedom.inverse_tensor(rigid.spin.rotation) * unit;
        pose.set_inverse_tensor(tensor);
        *velocity = start_velocity(body);
        pose.base_velocity = (rigid.velocity - body.frame_velocity).extend(0.0).as_vec4();

        let (acceleration, torque) = rigid.acceleration_and_torque(forces);
        let decay = |damping: f64, rate: DVec3| match damping {
            0.0 => (1.0, rate * (h / 2.0)),
            _ => {
                let (decay, zero) = (Decay::new(damping, h / 2.0), DVec3::ZERO.into());
                let retained = decay.end(DVec3::ONE.into(), zero, zero).x;
                (retained, decay.end(zero, rate.into(), rate.into()).into())
            }
        };
        let linear = decay(forces.linear_damping, acceleration);
        let angular = decay(forces.angular_damping, torque / unit);
        let angle =
            if !body.has_peer && body.pressed_pairs <= 1 { NOTICEABLE[0] } else { NOTICEABLE[1] };
        let distance = angle * body.size * if body.is_round { 1.0 } else { FLAT_LEEWAY };
        let mut plain = Self {
            kick: Motion::new(linear.1 - rigid.velocity * (1.0 - linear.0), angular.1),
            retained: [linear.0 as f32, angular.0 as f32],
            weights: [distance.recip() as f32, (trace(tensor) / angle) as f32],
            ..Self::FIXED
        };
        if let RotationFreedom::ThreeAxes(inertia) = rigid.freedom {
            let (moments, frame) =
                (DVec3::from(inertia.inverse_moments), DQuat::from(inertia.frame));
            let greatest = moments.max_element();
            plain.moments = (moments / greatest).extend(greatest * unit).as_vec4();
            plain.frame = (rigid.spin.rotation * frame).as_quat().into();
            plain.weights[1] = (greatest * unit / angle) as f32;
        }
        plain
    }

    /// Its `velocity` after the forces of half a substep.
    #[inline]
    pub fn after_half_kick(&self, velocity: Motion) -> Motion {
        let [linear, angular] = self.retained;
        Motion { linear: velocity.linear * linear, angular: velocity.angular * angular } + self.kick
    }

    /// Renews the pose in its `row` for `time` into the coming drift, if it will have turned noticeably by then. Its displacement
    /// then leads back to the start of the drift. Returns whether it did.
    pub fn catch_up(&self, rows: &mut Rows, row: usize, time: f32) -> bool {
        let (pose, velocity) = (&mut rows.poses[row], rows.velocities[row]);
        let ahead = Motion { linear: velocity.linear + pose.base_velocity, ..velocity } * time;
        let moved = rows.displacements[row] + ahead;
        let has_turned =
            moved.angular.length() * pose.diagonal.element_sum() > NOTICEABLE_IN_IMPACT;
        if has_turned {
            pose.position += moved.linear;
            self.turn_far(pose, moved);
            rows.displacements[row] = ahead * -1.0;
        }
        has_turned
    }

    /// Turns `pose` through a `displacement` of any size.
    fn turn_far(&self, pose: &mut Pose, displacement: Motion) {
        let ([_, momentum_dt], turn) = (displacement.to_f64(), pose.turn());
        if self.moments.w == 0.0 {
            let turned = rotation_from_vector(pose.inverse_tensor() * momentum_dt) * turn;
            pose.rotation = turned.as_quat().into();
            return;
        }
        let inertia = Inertia {
            inverse_moments: (self.moments.xyz().as_dvec3() * f64::from(self.moments.w)).into(),
            frame: unit(DQuat::from_vec4(self.frame.as_dvec4())).into(),
        };
        let turned = drift_one(turn, inertia, momentum_dt);
        pose.rotation = turned.as_quat().into();
        pose.set_inverse_tensor(inertia.at(turned.into()).inverse_tensor().into());
    }
}

fn start_velocity(body: &IslandBody) -> Motion {
    body.source.map_or(Motion::ZERO, |source| {
        let rigid = &source.prepared.state.rigid;
        Motion::new(DVec3::ZERO, rigid.spin.momentum / body.unit_mass)
    })
}

/// Moves `bodies` through a drift of `h`. If it `is_last`, all get new poses.
pub(crate) fn drift(bodies: &[PlainBody], rows: &mut RowsMut, h: f32, is_last: bool) {
    let mut moved = Vec::new();
    let motions = rows.displacements.iter_mut().zip(&*rows.velocities).zip(&mut *rows.poses);
    for (row, (body, ((displacement, &velocity), pose))) in (0..).zip(bodies.iter().zip(motions)) {
        *displacement += Motion { linear: velocity.linear + pose.base_velocity, ..velocity } * h;
        pose.position.w = 0.0;
        let [linear, angular] =
            [displacement.linear * body.weights[0], displacement.angular * body.weights[1]];
        if (linear * linear + angular * angular).element_sum() > 1.0 || is_last && row > 0 {
            moved.push(row);
        }
    }
    if !moved.is_empty() {
        dispatch!(simd => for some in moved.chunks(LANES) {
            renew_poses(simd, bodies, some, rows);
        });
    }
}

/// Takes the displacements of the bodies in `some` rows into their poses.
#[cfg_attr(inline_lanes, inline(always))]
fn renew_poses<S: Simd>(simd: S, bodies: &[PlainBody], some: &[u32], rows: &mut RowsMut) {
    let mut indices = [0; LANES];
    indices[..some.len()].copy_from_slice(some);
    let (picked, poses) = (pick(bodies, &indices), pick(rows.poses, &indices));
    let (moments, scale) = transpose(simd, &picked, |it| it.moments);
    let [(v, w), frame] =
        [transpose(simd, &poses, |it| it.rotation), transpose(simd, &picked, |it| it.frame)];
    let (rotation, frame) = (Quaternion { v, w }, Quaternion { v: frame.0, w: frame.1 });
    let tensor = Symmetric {
        diagonal: transpose(simd, &poses, |it| it.diagonal).0,
        off_diagonal: transpose(simd, &poses, |it| it.off_diagonal).0,
    };
    let momentum_dt = Spatial::gather(simd, rows.displacements, &indices).angular;

    // With one axis, a body turns as a ball with the same ω would.
    let scaled = Vector::select(scale.is_zero(), tensor.times(momentum_dt), momentum_dt * scale);
    let axes = (rotation * frame).basis();
    let y = axes.to_local(scaled);
    let invariants = Invariants::<Lanes<S>>::new(moments, y);
    let e = axes.to_world(half_turn(moments, y, invariants));
    let e = Vector::select(scale.is_zero(), along(e, scaled), e);
    let turned = (rotation + rotation.spun_by(e)).normalized();
    let tensor = Symmetric::new((turned * frame).basis().tensor(moments * scale));

    let (phases, vs, ws) = (*invariants.phase_squared(), to_rows(turned.v), *turned.w);
    let (diagonals, off_diagonals) = (to_rows(tensor.diagonal), to_rows(tensor.off_diagonal));
    for (lane, &row) in some.iter().enumerate() {
        let (body, pose) = (&bodies[row as usize], &mut rows.poses[row as usize]);
        let displacement = core::mem::replace(&mut rows.displacements[row as usize], Motion::ZERO);
        pose.position = (pose.position + displacement.linear).with_w(1.0);
        if phases[lane] > MAX_PHASE_SQUARED {
            body.turn_far(pose, displacement);
            continue;
        }
        pose.rotation = vs[lane].with_w(ws[lane]);
        if body.moments.w > 0.0 {
            (pose.diagonal, pose.off_diagonal) = (diagonals[lane], off_diagonals[lane]);
        }
    }
}

/// The part of `vector` along `axis`.
#[cfg_attr(inline_lanes, inline(always))]
fn along<R: Real>(vector: Vector<R>, axis: Vector<R>) -> Vector<R> {
    axis * (vector.dot(axis) / axis.dot(axis).max(axis.x.constant(f32::MIN_POSITIVE)))
}

/// A `body` at the end of a tick of `dt`, given its row's `velocity` and `pose`. `None` if they have overflowed.
pub(crate) fn end_of_tick(
    body: &IslandBody,
    velocity: Motion,
    pose: &Pose,
    dt: f64,
) -> Option<PushedBody> {
    let source = body.source?;
    let (mut rigid, change) = (source.prepared.state.rigid, velocity - start_velocity(body));
    (change.linear + change.angular + pose.position + pose.rotation).is_finite().then_some(())?;
    let ([linear, angular], turn) = (change.to_f64(), pose.turn());
    rigid.velocity += linear;
    rigid.position += pose.position.xyz().as_dvec3() + body.frame_velocity * dt;
    rigid.apply_impulse(DVec3::ZERO, angular * body.unit_mass);
    rigid.spin.rotation = turn * rigid.spin.rotation;
    Some(PushedBody::new(source.index, &rigid))
}
