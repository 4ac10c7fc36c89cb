//! The [rows](super::rows) that stand for the [bodies that are stepped in `f64`](super::body), in their contacts.

use bevy::{math::DVec3, prelude::*};

use super::{
    body::{SolverBodies, SolverBody},
    layout::IslandBody,
    rows::{Motion, Rows},
};

pub(crate) struct Mirrors<'a> {
    /// The fixed body is the first of these, and has no mirror.
    pub bodies: SolverBodies,
    /// Those that the rest began the tick as.
    starts: &'a [IslandBody<'a>],
    first_row: usize,
    /// What was last written to each row.
    written: Vec<Motion>,
}

impl<'a> Mirrors<'a> {
    /// For those of `all` that are from `first_row` on.
    pub fn new(all: &'a [IslandBody<'a>], first_row: usize) -> Self {
        let starts = &all[first_row..];
        let state = |body: &IslandBody| {
            body.source.map_or_else(SolverBody::fixed, |it| SolverBody::new(it, body.is_link))
        };
        let states = [SolverBody::fixed()].into_iter().chain(starts.iter().map(state));
        let written = vec![Motion::ZERO; starts.len()];
        Self { bodies: SolverBodies::new(states.collect()), starts, first_row, written }
    }

    /// The index among its bodies of the one in `row`. It is the fixed body's if there is none.
    pub fn index_of(&self, row: usize) -> usize {
        (row + 1).saturating_sub(self.first_row)
    }

    pub fn row_of(&self, index: usize) -> usize {
        if index == 0 { 0 } else { self.first_row + index - 1 }
    }

    /// As they stand at `time` since the tick began.
    pub fn write_poses(&self, rows: &mut Rows, time: f64) {
        for (index, start) in (1..).zip(self.starts) {
            let (state, velocity, now) = (
                &self.bodies.states[index],
                &self.bodies.velocities[index],
                &self.bodies.poses[index],
            );
            let (row, position) =
                (self.row_of(index), now.position - start.pivot - start.frame_velocity * time);
            let spin =
                if state.is_dynamic() { state.parent_velocity.angular } else { velocity.angular };
            let pose = &mut rows.poses[row];
            pose.position = position.extend(1.0).as_vec4();
            pose.rotation = now.turn.as_quat().into();
            pose.driven_spin = spin.extend(0.0).as_vec4();
            pose.set_inverse_tensor(velocity.inverse_tensor * start.unit_mass);
        }
    }

    /// Moves each body by what impacts have put its row back by.
    pub fn take_displacements(&mut self, rows: &mut Rows) {
        for (state, row) in
            self.bodies.states[1..].iter_mut().zip(&mut rows.displacements[self.first_row..])
        {
            state.rigid.position += core::mem::replace(row, Motion::ZERO).to_f64()[0];
        }
    }

    pub fn write_velocities(&mut self, rows: &mut Rows) {
        for (index, row) in rows.velocities[self.first_row..].iter_mut().enumerate() {
            *row = self.motion(index + 1);
            self.written[index] = *row;
        }
    }

    /// The same, for only those bodies that have been [changed](SolverBodies::are_changed). Returns their rows.
    pub fn write_changes(&mut self, rows: &mut Rows) -> Vec<usize> {
        let mut changed = Vec::new();
        for (index, row) in rows.velocities[self.first_row..].iter_mut().enumerate() {
            if core::mem::take(&mut self.bodies.are_changed[index + 1]) {
                *row = self.motion(index + 1);
                changed.push(self.first_row + index);
            }
            self.written[index] = *row;
        }
        changed
    }

    #[inline]
    fn motion(&self, index: usize) -> Motion {
        let (state, velocity) = (&self.bodies.states[index], &self.bodies.velocities[index]);
        let momentum = match state.is_dynamic() {
            true => state.rigid.spin.momentum + velocity.angular_impulse,
            false => DVec3::ZERO,
        };
        let start = &self.starts[index - 1];
        Motion::new(velocity.linear - start.frame_velocity, momentum / start.unit_mass)
    }

    /// Gives each body the impulse that its row has had since it was written. With `is_pressing`, one that has had any is marked
    /// as pressed.
    pub fn read_velocities(&mut self, rows: &Rows, is_pressing: bool) {
        for ((index, start), &written) in (1..).zip(self.starts).zip(&self.written) {
            let change = rows.velocities[self.first_row + index - 1] - written;
            let (state, velocity) =
                (&mut self.bodies.states[index], &mut self.bodies.velocities[index]);
            if change != Motion::ZERO && state.is_dynamic() {
                let [linear, angular] = change.to_f64();
                velocity.linear += linear;
                velocity.apply_angular_impulse(angular * start.unit_mass);
                state.is_pressed |= is_pressing;
            }
        }
    }
}
