//! Writing back the ordinary bodies that a solver has taken to the end of the tick, with their rotations rounded eight at a time.

use bevy::{
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};
use fearless_simd::{f64x8, prelude::*};

use super::{bits::SameBits, rotation::rounded_outputs, table::TableChunk};
use crate::{
    body::{outputs::BodyOutputs, state::BodyState},
    math::{
        motion::translation::split_velocity,
        rotation::{
            freedom::RotationFreedom,
            inertia::Inertia,
            rounding::{energy_slope, round_rotation},
        },
        simd::{
            dispatch::{HAS_VECTORS, dispatch},
            vector::{Quaternion, Vector},
        },
    },
};

const LANES: usize = 8;

/// Each of so many components, for each lane.
type Lanes<const N: usize> = [[f64; LANES]; N];

#[derive(Default)]
struct SolvedTurns {
    stored_rotation: Lanes<4>,
    rotation: Lanes<4>,
    momentum: Lanes<3>,
    rounded_momentum: Lanes<3>,
    inverse_moments: Lanes<3>,
    inertia_frame: Lanes<4>,
}

struct RoundedTurns {
    rotation: Lanes<4>,
    unit_rotation: Lanes<4>,
    velocity: Lanes<3>,
    inverse_tensor: Lanes<9>,
}

/// Writes back `rows`, and leaves in it those that no solver has advanced, or that have overflowed.
#[inline(never)]
pub(super) fn write_solved_rows(chunk: &mut TableChunk, rows: &mut Vec<usize>) {
    let (mut turns, mut left) = (SolvedTurns::default(), Vec::new());
    for rows in rows.chunks(LANES) {
        let mut states = [None; LANES];
        for (lane, &row) in rows.iter().enumerate() {
            states[lane] = chunk.solved_state(row);
            if let Some(state) = states[lane] {
                turns.set(lane, state, chunk.transforms.values[row].rotation);
            }
        }
        let fits_lanes = HAS_VECTORS && chunk.inputs.parents.is_none();
        let rounded = fits_lanes.then(|| dispatch!(simd => round_turns(simd, &turns)));
        for (lane, &row) in rows.iter().enumerate() {
            let outputs = states[lane].and_then(|state| {
                let from_lanes =
                    rounded.as_ref().and_then(|it| it.outputs(lane, state, chunk, row));
                from_lanes.or_else(|| Some(state.outputs(chunk.stored(row), &state.parent).ok()?.0))
            });
            match outputs {
                Some(outputs) => chunk.write(row, &outputs),
                None => left.push(row),
            }
        }
    }
    *rows = left;
}

impl SolvedTurns {
    fn set(&mut self, lane: usize, state: &BodyState, stored_rotation: Quat) {
        fn set<const N: usize>(lanes: &mut Lanes<N>, lane: usize, values: [f64; N]) {
            lanes.iter_mut().zip(values).for_each(|(component, value)| component[lane] = value);
        }
        // An ordinary body has no locks.
        let RotationFreedom::ThreeAxes(inertia) = state.rigid.freedom else { return };
        let spin = state.rigid.spin;
        set(&mut self.stored_rotation, lane, stored_rotation.as_dquat().to_array());
        set(&mut self.rotation, lane, spin.rotation.to_array());
        set(&mut self.momentum, lane, spin.momentum.to_array());
        set(&mut self.rounded_momentum, lane, spin.momentum.as_vec3().as_dvec3().to_array());
        set(&mut self.inverse_moments, lane, DVec3::from(inertia.inverse_moments).to_array());
        set(&mut self.inertia_frame, lane, DQuat::from(inertia.frame).to_array());
    }
}

impl RoundedTurns {
    /// The bits of [`BodyState::outputs`]. `None` where only that can tell them.
    fn outputs(
        &self,
        lane: usize,
        state: &BodyState,
        chunk: &TableChunk,
        row: usize,
    ) -> Option<BodyOutputs> {
        let (stored, momentum) = (chunk.stored(row), state.rigid.spin.momentum.as_vec3());
        let rotation = DQuat::from_array(self.rotation.map(|component| component[lane]));
        let turned = rounded_outputs(
            rotation,
            momentum,
            DVec3::from_array(self.velocity.map(|component| component[lane])),
            DMat3::from_cols_array(&self.inverse_tensor.map(|entry| entry[lane])),
        );
        // The lanes know nothing of subnormals, or of the signs of zeros that are to be kept.
        let keeps_signs = momentum != stored.momentum || momentum.same_bits(&stored.momentum);
        let turned = turned.ok().filter(|it| keeps_signs && it.rotation.as_dquat() == rotation)?;
        let unit = DQuat::from_array(self.unit_rotation.map(|component| component[lane]));
        let translation = state.local_translation(stored, turned.rotation, unit);
        let velocity = split_velocity(state.rigid.velocity + 0.0);
        let linear_velocity = (state.mass > 0.0).then_some(velocity);
        (velocity.0.is_finite() && translation.is_none_or(|it| it.as_vec3().is_finite()))
            .then_some(BodyOutputs { translation, linear_velocity, ..turned })
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn round_turns<S: Simd>(simd: S, turns: &SolvedTurns) -> RoundedTurns {
    let inertia = Inertia {
        inverse_moments: vector(simd, &turns.inverse_moments),
        frame: quaternion(simd, &turns.inertia_frame),
    };
    let (stored, end) =
        (quaternion(simd, &turns.stored_rotation), quaternion(simd, &turns.rotation));
    // A root's parent is the identity, which turns −0 into 0.
    let parent = Quaternion::new(Vector::splat(f64x8::splat(simd, 0.0)), f64x8::splat(simd, 1.0));
    let slope = energy_slope(end, vector(simd, &turns.momentum), inertia);
    let (q, _) = round_rotation(stored, stored.normalized(), parent.conjugate() * end, slope);
    let unit = q.normalized();
    let world = inertia.at(parent * unit);
    let (w, m) = (world.velocity(vector(simd, &turns.rounded_momentum)), world.inverse_tensor());
    RoundedTurns {
        rotation: [*q.v.x, *q.v.y, *q.v.z, *q.w],
        unit_rotation: [*unit.v.x, *unit.v.y, *unit.v.z, *unit.w],
        velocity: [*w.x, *w.y, *w.z],
        inverse_tensor: [*m.x.x, *m.x.y, *m.x.z, *m.y.x, *m.y.y, *m.y.z, *m.z.x, *m.z.y, *m.z.z],
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn vector<S: Simd>(simd: S, &[x, y, z]: &Lanes<3>) -> Vector<f64x8<S>> {
    Vector::new(x.simd_into(simd), y.simd_into(simd), z.simd_into(simd))
}

#[cfg_attr(inline_lanes, inline(always))]
fn quaternion<S: Simd>(simd: S, &[x, y, z, w]: &Lanes<4>) -> Quaternion<f64x8<S>> {
    Quaternion::new(vector(simd, &[x, y, z]), w.simd_into(simd))
}

impl<'a> TableChunk<'a> {
    /// The state of a body that the solver has taken to the end of the tick. `None` if it has not, or if the body's parent has
    /// turned.
    fn solved_state(&self, row: usize) -> Option<&'a BodyState> {
        let inputs = &self.inputs;
        let prepared = inputs.prepared_bodies.get(inputs.entities[row])?.prepared.as_ref().ok()?;
        let has_still_parent =
            inputs.parents.is_none_or(|parents| inputs.frames.has_kept_rotation(&parents[row]));
        (prepared.got_impulse && has_still_parent).then_some(&prepared.state)
    }
}
