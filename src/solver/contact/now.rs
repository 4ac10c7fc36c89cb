//! Where the bodies of a batch are, part way through a tick.

use bevy::math::{DQuat, DVec3};

use super::loading::Timing;
use crate::{
    collision::{
        body::Body,
        trajectory::{MAX_TURN, Trajectory},
        world::PhysicsWorld,
    },
    solver::{layout::IslandBody, rows::Rows},
};

/// A moment of the tick, and the bodies then.
#[derive(Clone, Copy)]
pub(crate) struct Now<'a> {
    pub world: &'a PhysicsWorld,
    pub bodies: &'a [IslandBody<'a>],
    /// In seconds: from the start of the tick to that of the coming drift, and from then.
    pub elapsed: f64,
    pub time: f64,
    pub timing: Timing,
}

impl Now<'_> {
    /// The origin and the rotation of the body in `row`. `None` for the fixed body.
    pub fn pose(&self, rows: &Rows, row: usize) -> Option<(DVec3, DQuat)> {
        let body = &self.bodies[row];
        let start = &body.source?.world_body.trajectory;
        let pivot = start.pivot
            + rows.position(row, self.time)
            + body.frame_velocity * (self.elapsed + self.time);
        let rotation = rows.poses[row].turn() * start.rotation;
        Some((pivot - rotation * start.local_pivot, rotation))
    }

    /// Where the body in `row` is, and where it is heading for the next `time`.
    pub fn trajectory(&self, rows: &Rows, row: usize, time: f64) -> Option<Trajectory> {
        let ((origin, rotation), body) = (self.pose(rows, row)?, &self.bodies[row]);
        let (Body { trajectory: start, extent, .. }, spin) =
            (body.source?.world_body, rows.spin(row));
        Some(Trajectory {
            origin,
            rotation,
            pivot: origin + rotation * start.local_pivot,
            velocity: rows.velocity(row) + body.frame_velocity,
            angular_velocity: spin,
            turn: (extent.swing(rotation, spin) * time).min(MAX_TURN),
            uncertainty: 0.0,
            ..*start
        })
    }
}
