//! Finding the impulses with which a drift ends with every joint closed.
//!
//! The kicks before and after a drift both act along the *mean* of the Jacobians at its two ends. With those an impulse does
//! work only as far as its row travels, so a rigid row does none. And two equal kicks at the mean of the points have no
//! moment, however the links turn. Kicks along the Jacobians at each end, as in RATTLE, would pump energy into a light chain
//! under a heavy load.
//!
//! The mean depends on where the drift ends, so this is solved by Newton's method. Its matrix has the *geometric stiffness*:
//! a link under tension resists turning, as if it had that much more inertia.

use bevy::math::{DMat3, DVec3};

use super::{
    block::{DriftEnd, Kick, NEAR_LIMIT},
    gauge::{GaugeKind, Reading},
    jacobian::{Jacobian, Push},
    link::LinkPose,
    mechanism::Mechanism,
};
use crate::math::{
    geometry::tensor::{outer, trace},
    motion::velocity::SolverVelocity,
    rotation::precise_step::SpinState,
};

/// It gives up after so many iterations, or so many that got no nearer.
const MAX_ITERATIONS: usize = 20;
const MAX_SETBACKS: usize = 2;

/// No iteration turns a link by more than this many radians.
const MAX_STEP: f64 = 0.3;

/// The matrix is kept while each iteration's step is at most this share of the last, and the geometric stiffness is
/// within this share of the one that it has.
const GOOD_PROGRESS: f64 = 0.1;

/// After a step this small, the impulses will barely change.
const SETTLING_STEP: f64 = 1e-4;

/// The share of the tolerance by which a drift may miss its kick. That error is in angular momentum, and is alike in every substep.
const KICK_TOLERANCE: f64 = 0.1;

/// Links that turn by fewer radians than this do so evenly enough to keep their energy.
pub(super) const EVEN_TURN: f64 = 0.05;

/// One drift to be found.
#[derive(Clone, Copy)]
pub(super) struct DriftProblem {
    pub time: f64,
    /// The most that a link spins or wobbles by in that time.
    pub phase: f64,
    pub kick: Kick,
    /// The share of the impulses that acts along the mean Jacobians, before the drift and again after it. The rest acts
    /// before it, along the present ones.
    pub mean_share: f64,
    /// The radians, or the share of the size, that a link may be off by.
    pub tolerance: f64,
}

/// A guess at a drift.
#[derive(Default)]
pub(crate) struct Trial {
    /// For each link: the velocity and the momentum that it drifts with, and where that takes it.
    motions: Vec<[DVec3; 2]>,
    pub(super) ends: Vec<LinkPose>,
    /// The same, as its parents carry it.
    poses: Vec<LinkPose>,
    /// For each link: what the joints give it before the drift, and the geometric stiffness that the matrix has.
    pushes: Vec<Push>,
    stiffnesses: Vec<DMat3>,
    /// For each gauge.
    pub(super) readings: Vec<Reading>,
    pub(super) means: Vec<Jacobian>,
    /// For each block.
    pub(super) block_ends: Vec<DriftEnd>,
    pub(super) impulses: Vec<DVec3>,
    /// For each block, the impulse along a rod that the matrix has the stiffness of.
    tensions: Vec<f64>,
}

impl Trial {
    /// Starts from the present velocities, whose impulses must have been stored.
    pub(super) fn begin(&mut self, mechanism: &Mechanism) {
        refill(
            &mut self.motions,
            mechanism.links.iter().map(|link| [link.rigid.velocity, link.rigid.spin.momentum]),
        );
        refill(&mut self.impulses, mechanism.blocks.iter().map(|block| block.impulse));
        refill(&mut self.stiffnesses, mechanism.links.iter().map(|_| DMat3::ZERO));
        refill(&mut self.tensions, mechanism.blocks.iter().map(|_| 0.0));
    }

    /// Works out where a drift of `time` takes the links.
    fn drift(&mut self, mechanism: &Mechanism, time: f64) {
        let links = mechanism.links.iter().zip(&self.motions);
        refill(
            &mut self.ends,
            links.map(|(link, &[velocity, momentum])| link.drifted(velocity, momentum, time)),
        );
    }

    /// Reads the gauges at the end of a drift of `time`.
    fn evaluate(&mut self, mechanism: &Mechanism, time: f64) {
        refill(
            &mut self.poses,
            mechanism.links.iter().zip(&self.ends).map(|(link, end)| link.carried(end, time)),
        );
        self.readings.clear();
        self.means.clear();
        refill(&mut self.block_ends, mechanism.blocks.iter().map(|_| DriftEnd::default()));
        for (gauge, start) in mechanism.gauges.iter().zip(&mechanism.readings) {
            let end = gauge.read(&self.poses, start);
            let (mean, travel) = gauge.between(start, &end);
            self.block_ends[gauge.block].position += end.position * gauge.weights;
            self.block_ends[gauge.block].travel += travel;
            self.readings.push(end);
            self.means.push(mean);
        }
    }

    /// Works out the drift of `time` with the present velocities, whose impulses must have been stored.
    pub(super) fn drift_as_is(&mut self, mechanism: &Mechanism, time: f64) {
        let ends = mechanism
            .links
            .iter()
            .map(|it| it.drifted(it.rigid.velocity, it.rigid.spin.momentum, time));
        refill(&mut self.ends, ends);
        self.evaluate(mechanism, time);
    }

    /// Improves the guess until it holds. Returns whether it came to that.
    pub(super) fn converge(&mut self, mechanism: &mut Mechanism, problem: &DriftProblem) -> bool {
        let (mut last_step, mut is_slow, mut used_stiffness) =
            (None, !mechanism.is_linearized, 0.0);
        let (time, mut nudged_by, mut setbacks) = (problem.time, problem.phase, 0);
        refill(&mut self.ends, mechanism.links.iter().map(|link| link.guessed(time)));
        self.evaluate(mechanism, time);
        for _ in 0..MAX_ITERATIONS {
            self.add_up_pushes(mechanism, problem);
            let is_settling = last_step.is_some_and(|step| step < SETTLING_STEP);
            let stiffness = if is_settling {
                used_stiffness
            } else {
                self.relative_stiffness(mechanism, problem)
            };
            if is_slow
                || (stiffness - used_stiffness).abs() > GOOD_PROGRESS * (1.0 + used_stiffness)
            {
                self.linearize(mechanism, problem);
                used_stiffness = stiffness;
            }
            self.pose_problem(mechanism, problem);
            let has_settled = mechanism.system.solve();
            let step = self.take_step(mechanism, time);
            setbacks += usize::from(!has_settled || last_step.is_some_and(|last| step >= last));
            if !step.is_finite() || setbacks > MAX_SETBACKS {
                return false;
            }
            // A nudge misses the true drift by its size times the angle that the links turn through.
            nudged_by += step;
            let is_nudge_enough = nudged_by * (problem.phase + nudged_by) <= problem.tolerance;
            if !is_nudge_enough {
                self.drift(mechanism, time);
                nudged_by = 0.0;
            }
            self.evaluate(mechanism, time);
            // What is left is about what the next step would be.
            let progress = last_step.map_or(1.0, |last: f64| {
                (step / last.max(f64::MIN_POSITIVE)).clamp(GOOD_PROGRESS / 2.0, 1.0)
            });
            if step * progress <= problem.tolerance
                && (is_nudge_enough || last_step.is_some())
                && self.agrees_with_kick(mechanism, problem)
            {
                return !self.crosses_a_cone(mechanism);
            }
            (is_slow, last_step) = (last_step.is_some() && progress > GOOD_PROGRESS, Some(step));
        }
        false
    }

    /// Whether its impulses take the links where it has them go. The stress within a loop can change a great deal in a small step, and it
    /// cancels only along the Jacobians that the matrix has.
    fn agrees_with_kick(&mut self, mechanism: &Mechanism, problem: &DriftProblem) -> bool {
        if mechanism.blocks.iter().all(|block| block.flexibility == 0.0) {
            return true;
        }
        self.add_up_pushes(mechanism, problem);
        let most = KICK_TOLERANCE * problem.tolerance * mechanism.size / problem.time;
        mechanism.links.iter().zip(&self.pushes).zip(&self.motions).all(|((link, push), motion)| {
            let kicked = link.rigid.velocity + push.linear * link.rigid.inverse_mass;
            kicked.distance_squared(motion[0]) <= most * most
        })
    }

    /// Whether a swivel ends at its limit of swing, and in a new direction. Its row would then have pushed the wrong way.
    pub(super) fn crosses_a_cone(&self, mechanism: &Mechanism) -> bool {
        mechanism.gauges.iter().zip(&mechanism.readings).zip(&self.readings).any(
            |((gauge, start), end)| {
                gauge.has_jumped(start, end)
                    && end.position.y > mechanism.blocks[gauge.block].limits[1].y - NEAR_LIMIT
            },
        )
    }

    /// The work that its two kicks do beyond what the rows' travel accounts for, as a share of the energy of the links' motion
    /// about each other. It comes from the links not turning evenly, and grows as the cube of the time.
    pub(super) fn energy_error(&mut self, mechanism: &Mechanism, problem: &DriftProblem) -> f64 {
        let (links, time) = (&mechanism.links, problem.time);
        if problem.phase < EVEN_TURN {
            return 0.0;
        }
        self.add_up_pushes(mechanism, problem);
        let reference = match links.iter().find(|link| !link.can_be_pushed()) {
            Some(anchor) => anchor.velocity.linear,
            None => {
                let (mass, momentum) =
                    links.iter().fold((0.0, DVec3::ZERO), |(mass, momentum), link| {
                        (mass + link.mass(), momentum + link.velocity.linear * link.mass())
                    });
                momentum / mass.max(f64::MIN_POSITIVE)
            }
        };
        let (mut work, mut twice_energy) = (0.0, 0.0);
        for (index, link) in links.iter().enumerate() {
            let ([velocity, momentum], push, end) =
                (self.motions[index], self.pushes[index], &self.ends[index]);
            let carried = link.parent_velocity;
            let [before, after] = [momentum - push.angular / 2.0, momentum + push.angular / 2.0];
            let spins = match link.can_be_pushed() {
                true => {
                    link.velocity.inverse_tensor * before
                        + link
                            .rigid
                            .freedom
                            .velocity(SpinState { rotation: end.rotation, momentum: after })
                        + carried.angular * 2.0
                }
                false => link.velocity.angular * 2.0,
            };
            work += push.angular.dot(spins) + 2.0 * push.linear.dot(velocity + carried.linear);
            twice_energy += link.mass() * velocity.distance_squared(reference)
                + momentum.dot(link.velocity.inverse_tensor * momentum);
        }
        let meant: f64 = self
            .impulses
            .iter()
            .zip(&self.block_ends)
            .map(|(impulse, end)| impulse.dot(end.travel))
            .sum();
        2.0 * (work - 2.0 * meant / time) / twice_energy.max(f64::MIN_POSITIVE)
    }

    fn add_up_pushes(&mut self, mechanism: &Mechanism, problem: &DriftProblem) {
        refill(&mut self.pushes, mechanism.links.iter().map(|_| Push::default()));
        for (index, gauge) in mechanism.gauges.iter().enumerate() {
            let (impulses, mean) = (self.impulses[gauge.block], &self.means[index]);
            let along_mean = impulses * problem.mean_share;
            let along_start = impulses - along_mean - mechanism.blocks[gauge.block].impulse;
            let mut add = |pushes: [Push; 2]| {
                for (link, push) in gauge.links.into_iter().zip(pushes) {
                    self.pushes[link] += push;
                }
            };
            if along_start != DVec3::ZERO {
                add(gauge.pushes(&mechanism.readings[index].jacobian, along_start));
            }
            add(gauge.pushes(mean, along_mean));
        }
    }

    /// The largest ratio of a geometric stiffness to the inertia that it adds to.
    fn relative_stiffness(&self, mechanism: &Mechanism, problem: &DriftProblem) -> f64 {
        let mut stiffness = 0.0_f64;
        for (index, gauge) in
            mechanism.gauges.iter().enumerate().filter(|(_, gauge)| gauge.kind.is_linear())
        {
            let (along_mean, mean) =
                (self.impulses[gauge.block] * problem.mean_share, &self.means[index]);
            let impulse = mean.axes * (along_mean * gauge.weights);
            for (side, impulse) in [-impulse, impulse].into_iter().enumerate() {
                let (link, lever) =
                    (&mechanism.links[gauge.links[side]].velocity, mean.levers[side]);
                let length = mechanism.readings[index].position.x;
                if gauge.kind == GaugeKind::Span && length > 0.0 {
                    stiffness =
                        stiffness.max(-along_mean.x / length * link.inverse_mass.max_element());
                }
                let tension = lever.dot(impulse);
                if tension > 0.0 {
                    let about_lever =
                        lever.dot(link.inverse_tensor * lever) / lever.length_squared();
                    stiffness = stiffness.max(tension * (trace(link.inverse_tensor) - about_lever));
                }
            }
        }
        stiffness * problem.time / 2.0
    }

    /// A turn δθ of a lever r moves its mean by ½·δθ × r, so under an impulse P the link gets a torque of about
    /// −½·(r·P)·δθ across r. Compression is left out, since it would make the matrix indefinite.
    fn linearize(&mut self, mechanism: &mut Mechanism, problem: &DriftProblem) {
        self.stiffnesses.fill(DMat3::ZERO);
        for (gauge, mean) in
            mechanism.gauges.iter().zip(&self.means).filter(|(gauge, _)| gauge.kind.is_linear())
        {
            let impulses = self.impulses[gauge.block] * problem.mean_share;
            for (side, push) in gauge.pushes(mean, impulses).into_iter().enumerate() {
                let (lever, tension) = (mean.levers[side], mean.levers[side].dot(push.linear));
                if tension > 0.0 {
                    let across = DMat3::IDENTITY - outer(lever, lever / lever.length_squared());
                    self.stiffnesses[gauge.links[side]] += across * (tension * problem.time / 2.0);
                }
            }
            if gauge.kind == GaugeKind::Span && gauge.weights == DVec3::ONE {
                self.tensions[gauge.block] = -impulses.x;
            }
        }
        let links = mechanism.links.iter().zip(&self.stiffnesses).map(|(link, &stiffness)| {
            let inverse = link.velocity.inverse_tensor;
            if stiffness == DMat3::ZERO {
                return link.velocity;
            }
            SolverVelocity {
                inverse_tensor: (DMat3::IDENTITY + inverse * stiffness).inverse() * inverse,
                ..link.velocity
            }
        });
        mechanism.system.linearize(
            &mechanism.gauges,
            |gauge| &self.means[gauge],
            links,
            mechanism.size,
        );
        mechanism.is_linearized = false;
    }

    fn pose_problem(&self, mechanism: &mut Mechanism, problem: &DriftProblem) {
        let system = &mut mechanism.system;
        system.reset();
        for (index, link) in
            mechanism.links.iter().enumerate().filter(|(_, link)| link.can_be_pushed())
        {
            let ([velocity, momentum], push, rigid) =
                (self.motions[index], self.pushes[index], &link.rigid);
            system.changes[index].linear = rigid.velocity - velocity;
            system.changes[index]
                .apply_impulse(push.linear, rigid.spin.momentum - momentum + push.angular);
        }
        for (index, block) in mechanism.blocks.iter().enumerate() {
            let (end, reading) = (self.block_ends[index], &mechanism.readings[block.gauge]);
            (system.rows[index].speeds, system.rows[index].impulses) =
                (end.travel / problem.time, self.impulses[index]);
            block.pose_problem(index, reading, end, &problem.kick, system);
            // A taut rod resists swinging too. Its two idle rows stand for that, in the matrix alone.
            if self.tensions[index] > 0.0 && reading.position.x > 0.0 {
                let compliance = 2.0 * reading.position.x / (self.tensions[index] * problem.time);
                let rows = &mut system.rows[index];
                rows.compliances = DVec3::new(rows.compliances.x, compliance, compliance);
            }
        }
    }

    /// Returns the size of the step.
    fn take_step(&mut self, mechanism: &mut Mechanism, time: f64) -> f64 {
        let (mut turn, mut shift, mut sum) = (0.0_f64, 0.0_f64, 0.0);
        for change in &mechanism.system.changes {
            let squares = [change.angular.length_squared(), change.linear.length_squared()];
            (turn, shift, sum) =
                (turn.max(squares[0]), shift.max(squares[1]), sum + squares[0] + squares[1]);
        }
        let (turn, shift) = (turn.sqrt() * time, shift.sqrt() * time / mechanism.size);
        let share = (MAX_STEP / turn).min(1.0);
        for (index, (link, change)) in
            mechanism.links.iter().zip(&mechanism.system.changes).enumerate()
        {
            let momentum = change.angular_impulse - self.stiffnesses[index] * change.angular;
            if !link.can_be_pushed() {
                continue;
            }
            self.ends[index] = link.nudged(
                &self.ends[index],
                change.linear * (share * time),
                change.angular * (share * time),
            );
            self.motions[index][0] += change.linear * share;
            self.motions[index][1] +=
                link.rigid.freedom.allowed(link.rigid.spin.rotation, momentum) * share;
        }
        for (index, (block, rows)) in
            mechanism.blocks.iter_mut().zip(&mechanism.system.rows).enumerate()
        {
            (block.history.speeds, block.history.is_held) = (rows.speeds, rows.is_held);
            self.impulses[index] =
                if self.tensions[index] > 0.0 { DVec3::X * rows.impulses.x } else { rows.impulses };
        }
        if sum.is_finite() { turn.max(shift) } else { f64::NAN }
    }
}

fn refill<T>(list: &mut Vec<T>, values: impl Iterator<Item = T>) {
    list.clear();
    list.extend(values);
}
