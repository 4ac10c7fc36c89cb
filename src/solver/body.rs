//! The bodies with no joints that are stepped one by one in `f64`: those that are kinematic, carried or mounted.
//!
//! Angular momentum stays the state. Within a substep the constraints work on ω, with the inverse inertia
//! held fixed, and each angular impulse is also summed. That sum goes into L before the body turns, and ω
//! is then derived afresh. So equal and opposite impulses keep the total L exactly.

use bevy::math::DVec3;

use super::{
    constraints::{Constraints, Pass},
    hinges::HingeConstraint,
    impacts::point::ImpactPoint,
    layout::{BodySource, IslandBody},
    mirrors::Mirror,
    outcome::PushedBody,
    rows::{Motion, Rows},
};
use crate::math::motion::{
    rigid::RigidState,
    velocity::{ParentVelocity, SolverVelocity},
};

/// A hinge on a limit that turns by fewer radians a second than this has only the rounding of its impulses left.
const RATE_ROUNDING: f64 = 1e-9;

pub(crate) struct PreciseBodies<'a> {
    bodies: Vec<PreciseBody<'a>>,
    /// The length of a substep.
    h: f64,
    /// Whether a tick ends with half a kick. Every velocity is then that of the middle of its drift.
    splits_kicks: bool,
}

struct PreciseBody<'a> {
    row: usize,
    source: BodySource<'a>,
    mirror: Mirror<'a>,
    rigid: RigidState,
    velocity: SolverVelocity,
    hinge: Option<HingeConstraint>,
    /// Whether a contact has pressed on it in this substep.
    is_pressed: bool,
    /// What the external forces give it in this substep.
    acceleration: DVec3,
}

impl<'a> PreciseBodies<'a> {
    /// Starts the `rows` of `bodies`, which are from `first_row` on.
    pub fn new(
        bodies: &'a [IslandBody<'a>],
        first_row: usize,
        rows: &mut Rows,
        h: f64,
        splits_kicks: bool,
    ) -> Self {
        let start = |(row, start): (usize, &'a IslandBody<'a>)| {
            let source = start.source?;
            let (state, parent_velocity) =
                (&source.prepared.state, source.world_body.trajectory.parent_velocity);
            let mut body = PreciseBody {
                row,
                source,
                mirror: Mirror::new(start, state.rigid.spin.rotation),
                rigid: state.rigid,
                velocity: SolverVelocity::new(&state.rigid, start.is_dynamic, parent_velocity),
                hinge: HingeConstraint::new(state).filter(|_| start.is_dynamic),
                is_pressed: false,
                acceleration: start.acceleration,
            };
            body.write_pose(rows, 0.0);
            Some(body)
        };
        Self { bodies: (first_row..).zip(bodies).filter_map(start).collect(), h, splits_kicks }
    }

    /// The dynamic bodies whose rows have been pushed.
    pub fn pushed(&self, is_pushed: &[bool]) -> impl Iterator<Item = PushedBody> {
        let pushed = self.bodies.iter().filter(|it| it.velocity.can_be_pushed && is_pushed[it.row]);
        pushed.map(|body| PushedBody::new(body.source.index, &body.rigid))
    }
}

impl Constraints for PreciseBodies<'_> {
    fn integrate_velocities(&mut self, rows: &mut Rows, duration: f64) {
        for body in self.bodies.iter_mut().filter(|body| body.velocity.can_be_pushed) {
            body.read(rows);
            body.store_impulses();
            let (start, forces) = (body.rigid, &body.source.prepared.forces);
            (body.acceleration, _) = body.velocity.apply_forces(&start, forces, duration);
            let spin = body.own_spin();
            body.hinge.iter_mut().for_each(|hinge| hinge.begin_substep(start, spin));
            let warm_start = core::mem::replace(&mut rows.warm_starts[body.row], Motion::ZERO);
            body.is_pressed = body.mirror.apply(warm_start, &mut body.velocity);
            body.solve_hinge(Pass::Biased, self.h);
            body.write(rows);
        }
    }

    fn supports(&self, row: usize, points: &mut Vec<ImpactPoint>) {
        let Ok(index) = self.bodies.binary_search_by_key(&row, |body| body.row) else { return };
        let PreciseBody { hinge, rigid, .. } = &self.bodies[index];
        let stops = hinge.iter().flat_map(|hinge| hinge.stops(rigid.angle));
        points.extend(stops.map(|axis| ImpactPoint::stop(row, axis)));
    }

    fn after_impacts(&mut self, rows: &Rows) {
        self.bodies.iter_mut().for_each(|it| it.mirror.note_impacts(rows.velocities[it.row]));
    }

    fn solve(
        &mut self,
        rows: &mut Rows,
        pass: Pass,
        _: Option<f64>,
        changed: &mut Vec<usize>,
    ) -> f64 {
        let mut largest = 0.0_f64;
        for body in self.bodies.iter_mut().filter(|body| body.hinge.is_some()) {
            body.read(rows);
            largest = largest.max(body.solve_hinge(pass, self.h).abs());
            body.write(rows);
            changed.push(body.row);
        }
        largest * largest
    }

    fn integrate_positions(&mut self, rows: &mut Rows, time: f64) {
        for body in &mut self.bodies {
            body.read(rows);
            body.is_pressed |= self.splits_kicks;
            // What impacts have put it back by.
            body.rigid.position +=
                core::mem::replace(&mut rows.displacements[body.row], Motion::ZERO).to_f64()[0];
            body.integrate_position(self.h);
            body.solve_hinge(Pass::Relax, self.h);
            body.write_pose(rows, time);
        }
    }

    fn finish(&mut self, rows: &mut Rows) {
        for body in &mut self.bodies {
            body.read(rows);
            body.store_impulses();
        }
    }
}

impl PreciseBody<'_> {
    fn parent_velocity(&self) -> ParentVelocity {
        self.source.world_body.trajectory.parent_velocity
    }

    /// Its ω, less that of its parents.
    fn own_spin(&self) -> DVec3 {
        self.velocity.angular - self.parent_velocity().angular
    }

    fn read(&mut self, rows: &Rows) {
        self.is_pressed |= self.mirror.read(rows.velocities[self.row], &mut self.velocity);
    }

    fn write(&mut self, rows: &mut Rows) {
        self.mirror.write(&mut rows.velocities[self.row], &self.rigid, &self.velocity);
    }

    /// Writes its velocities too. It is at `time` since the tick began.
    fn write_pose(&mut self, rows: &mut Rows, time: f64) {
        let (carried, pose) = (self.parent_velocity(), &mut rows.poses[self.row]);
        let place = (
            self.rigid.position + carried.linear * time,
            carried.carry(self.rigid.spin.rotation, time),
        );
        self.mirror.write_pose(pose, place, &self.velocity, carried.angular, time);
        self.write(rows);
    }

    /// Returns the change of speed that it made at the body's furthest point.
    fn solve_hinge(&mut self, pass: Pass, h: f64) -> f64 {
        let (spin, forces) = (self.own_spin(), &self.source.prepared.forces);
        let Some(hinge) = &mut self.hinge else { return 0.0 };
        hinge.solve(&mut self.velocity, spin, forces, pass, h)
            * self.source.world_body.extent.radius
    }

    fn store_impulses(&mut self) {
        let parent_velocity = self.parent_velocity();
        self.velocity.store_impulses(&mut self.rigid, parent_velocity);
        let drive = self.source.prepared.state.drive.as_ref();
        if self.velocity.can_be_pushed
            && drive.is_some_and(|drive| drive.limits.contains(&self.rigid.angle))
            && self.rigid.angular_velocity().length() < RATE_ROUNDING
        {
            self.rigid.spin.momentum = DVec3::ZERO;
        }
    }

    /// The solver's velocity is that at the end of the substep. A body in flight gains it evenly, which keeps it on its parabola.
    /// A pressed body moves throughout at the velocity that its contacts have agreed on.
    fn integrate_position(&mut self, h: f64) {
        self.store_impulses();
        let (turn, drive) = (self.own_spin() * h, self.source.prepared.state.drive.as_ref());
        let (rigid, is_dynamic) = (&mut self.rigid, self.velocity.can_be_pushed);
        let gain = if self.is_pressed { DVec3::ZERO } else { self.acceleration * h };
        rigid.position += (rigid.velocity - gain / 2.0) * h;
        if !(self.is_pressed && drive.is_none() && rigid.turn_if_slow(turn)) {
            rigid.drift_quickly(rigid.spin.momentum * h);
        }
        if let Some(drive) = drive {
            rigid.angle = rigid.angle.clamp(drive.limits[0], drive.limits[1]);
        }
        self.velocity = SolverVelocity::new(&self.rigid, is_dynamic, self.parent_velocity());
    }
}
