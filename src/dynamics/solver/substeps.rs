//! The substeps of one island.

use bevy::{
    math::{DMat3, DVec3},
    utils::default,
};

use super::{
    body::{DeltaPose, SolverBody, SolverVelocity},
    contact_constraint::ContactConstraint,
    contact_impulses::Pass,
    lanes::{BodyLanes, DeltaPoseLanes, Lanes, VelocityLanes},
    step_params::StepParams,
};
use crate::{body::state::BodyType, math::simd::real::Mask};

/// A body that turns by more than this many radians in a tick has its points weighed in each substep.
const SMALL_TURN: f64 = 0.1;

/// Runs a block on each of some constraints, compiled for the instructions that their lanes stand for.
macro_rules! each {
    ($solver:ident, |$constraint:ident| $block:block) => {
        $solver.zero.vectorize(
            #[inline(always)]
            || for $constraint in &mut *$solver.constraints $block,
        )
    };
}

pub(crate) struct Solver<'a, R> {
    bodies: &'a mut [SolverBody],
    constraints: &'a mut [ContactConstraint<R>],
    velocities: Vec<SolverVelocity>,
    delta_pose: Vec<DeltaPose>,
    hinged: Vec<usize>,
    params: StepParams,
    zero: R,
}

impl<'a, R: Lanes> Solver<'a, R> {
    pub fn new(
        zero: R,
        bodies: &'a mut [SolverBody],
        constraints: &'a mut [ContactConstraint<R>],
        params: StepParams,
    ) -> Self {
        let start = |body: &SolverBody| DeltaPose {
            position: body.rigid.position,
            turn: DMat3::IDENTITY,
            swept: DVec3::ZERO,
        };
        Self {
            velocities: bodies.iter().map(SolverBody::velocity).collect(),
            delta_pose: bodies.iter().map(start).collect(),
            hinged: (0..bodies.len()).filter(|&index| bodies[index].drive.is_some()).collect(),
            bodies,
            constraints,
            params,
            zero,
        }
    }

    pub fn run(mut self) {
        let h = self.params.substep;
        let can_bounce =
            self.constraints.iter().flat_map(|it| it.restitution.lanes()).any(|&it| it > 0.0);
        self.update_anchors(true);
        for _ in 0..self.params.substeps {
            let mut energy = 0.0;
            if can_bounce {
                energy = self.energy_terms(&self.velocities).x;
                self.record_approach_speeds();
            }
            for (body, velocity) in self.bodies.iter_mut().zip(&mut self.velocities) {
                body.push(velocity, h);
                body.is_pressed = false;
            }
            self.warm_start();
            self.converge(Pass::Push);

            let states = self.velocities.iter_mut().zip(&mut self.delta_pose);
            for (body, (velocity, delta_pose)) in self.bodies.iter_mut().zip(states) {
                energy += 2.0 * body.drift(velocity, delta_pose, h);
            }
            self.update_anchors(false);
            self.converge(Pass::Relax);
            if can_bounce && self.has_hit() {
                self.bounce(energy);
            } else {
                each!(self, |constraint| { constraint.accumulate_impulse() });
            }
            for (body, velocity) in self.bodies.iter_mut().zip(&mut self.velocities) {
                body.absorb(velocity);
            }
        }
    }

    fn update_anchors(&mut self, is_first: bool) {
        let fast = SMALL_TURN / (self.params.substep * f64::from(self.params.substeps));
        let zero = self.zero;
        each!(self, |constraint| {
            let [first, second] = constraint.bodies;
            constraint.update_anchors([
                &DeltaPoseLanes::gather(BodyLanes::new(zero, &self.delta_pose, &first)),
                &DeltaPoseLanes::gather(BodyLanes::new(zero, &self.delta_pose, &second)),
            ]);
            let is_fast =
                |&index: &usize| self.velocities[index].angular.length_squared() > fast * fast;
            if is_first
                || constraint.are_masses_stale()
                || first[..R::COUNT].iter().chain(&second[..R::COUNT]).any(is_fast)
            {
                let [a, b] = &gather(constraint, &self.velocities);
                let bounding_radii = [
                    BodyLanes::new(zero, self.bodies, &first).scalar(|body| body.bounding_radius),
                    BodyLanes::new(zero, self.bodies, &second).scalar(|body| body.bounding_radius),
                ];
                constraint.update_effective_masses([a, b], bounding_radii);
            }
        });
    }

    fn record_approach_speeds(&mut self) {
        let zero = self.zero;
        each!(self, |constraint| {
            if zero.less(constraint.restitution).any() {
                let [first, second] = &constraint.bodies;
                let accelerations = [
                    BodyLanes::new(zero, self.bodies, first).vector(|body| body.acceleration),
                    BodyLanes::new(zero, self.bodies, second).vector(|body| body.acceleration),
                ];
                let velocities = gather(constraint, &self.velocities);
                constraint.record_approach_speeds(&velocities, accelerations, self.params.substep);
            }
        });
    }

    fn warm_start(&mut self) {
        each!(self, |constraint| {
            let mut velocities = gather(constraint, &self.velocities);
            constraint.warm_start(&mut velocities);
            scatter(constraint, &velocities, &mut self.velocities);
        });
    }

    /// Repeats `pass` until it changes nothing or may not, and marks the bodies that are pressed.
    fn converge(&mut self, pass: Pass) {
        let StepParams { max_passes, tolerance, substep, .. } = self.params;
        for _ in 0..max_passes {
            let mut changes = self.zero;
            each!(self, |constraint| {
                let mut velocities = gather(constraint, &self.velocities);
                changes = constraint.solve(&mut velocities, pass, substep.recip()).max(changes);
                scatter(constraint, &velocities, &mut self.velocities);
            });
            let mut change = changes.lanes().iter().copied().fold(0.0, f64::max);
            // Last, so that a limit is never passed.
            for &index in &self.hinged {
                let body = &mut self.bodies[index];
                let speed =
                    body.resolve_drive(&mut self.velocities[index], substep) * body.bounding_radius;
                change = change.max(speed * speed);
            }
            if change <= tolerance * tolerance {
                break;
            }
        }
        each!(self, |constraint| {
            for (lane, &normal_impulse) in constraint.normal_impulse().lanes().iter().enumerate() {
                for side in &constraint.bodies {
                    let body = &mut self.bodies[side[lane]];
                    body.is_pressed |= normal_impulse > 0.0;
                    body.was_pressed |= normal_impulse > 0.0;
                }
            }
        });
    }

    fn has_hit(&mut self) -> bool {
        let mut has_hit = false;
        each!(self, |constraint| { has_hit |= constraint.has_hit() });
        has_hit
    }

    /// Newton's rule can add energy when there is friction, or more than one contact. So only as much of
    /// the bounce is kept as leaves no more than `energy`, which is twice what the bodies had.
    fn bounce(&mut self, energy: f64) {
        each!(self, |constraint| { constraint.set_rebound_speeds(self.params.substep) });
        let (before, stopped) = (self.constraints.to_vec(), self.velocities.clone());
        self.converge(Pass::Bounce);

        let is_driven = self.bodies.iter().any(|body| {
            body.body_type == BodyType::Kinematic && body.speed() != 0.0
                || body.parent_velocity != default()
                || body.drive.is_some_and(|it| it.motor_torque + it.frequency > 0.0)
        });
        let DVec3 { x: c, y: b, z: a } = self.energy_terms(&stopped) - DVec3::X * energy;
        let share = if is_driven || a + b + c <= 0.0 {
            1.0
        } else {
            ((b * b - 4.0 * a * c).sqrt() - b) / (2.0 * a)
        };
        let share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        for (velocity, stopped) in self.velocities.iter_mut().zip(stopped) {
            velocity.linear = stopped.linear.lerp(velocity.linear, share);
            velocity.angular = stopped.angular.lerp(velocity.angular, share);
            velocity.angular_impulse =
                stopped.angular_impulse.lerp(velocity.angular_impulse, share);
        }
        let mut before = before.into_iter();
        each!(self, |constraint| {
            if let Some(before) = before.next() {
                let bounced = core::mem::replace(constraint, before);
                constraint.after_bounce(&bounced, share);
            }
        });
    }

    /// Twice the kinetic energy along a blend from `start` to the present velocities: c + b·s + a·s².
    fn energy_terms(&self, start: &[SolverVelocity]) -> DVec3 {
        let all = self.bodies.iter().zip(start).zip(&self.velocities);
        all.filter(|((body, _), _)| body.body_type == BodyType::Dynamic)
            .map(|((body, start), now)| body.energy_terms(start, now))
            .sum()
    }
}

#[inline(always)]
fn gather<R: Lanes>(
    constraint: &ContactConstraint<R>,
    all: &[SolverVelocity],
) -> [VelocityLanes<R>; 2] {
    let ([first, second], zero) = (&constraint.bodies, constraint.size.splat(0.0));
    [
        VelocityLanes::gather(BodyLanes::new(zero, all, first)),
        VelocityLanes::gather(BodyLanes::new(zero, all, second)),
    ]
}

/// Lanes share only bodies that nothing moves, so none undoes another's work.
#[inline(always)]
fn scatter<R: Lanes>(
    constraint: &ContactConstraint<R>,
    [a, b]: &[VelocityLanes<R>; 2],
    all: &mut [SolverVelocity],
) {
    a.scatter(all, &constraint.bodies[0]);
    b.scatter(all, &constraint.bodies[1]);
}
