//! The mechanisms of an island, among its other constraints.
//!
//! Each is solved exactly in every iteration, and moves its own links in every drift. One that no contact presses on takes
//! its substep just as it would with nothing near.

use bevy::math::DVec3;

use super::{
    body::SolverBodies,
    constraints::{Constraints, Pass},
    impacts::point::ImpactPoint,
    joint_impacts::impact_rows,
    layout::FIXED,
    step_params::StepParams,
};
use crate::{
    joints::{
        group::JointGroup,
        solver::{
            drift::{Drifter, Forcing},
            drive::{Stage, Timing},
            link::Link,
        },
    },
    math::{motion::velocity::SolverVelocity, parallel::par_map_if},
};

/// Contacts take each link to drift in a straight line. The drift ends before the joints have bent that by more radians than this.
const MAX_DRIFT_TURN: f64 = 0.15;

/// Enough mechanisms to be worth a thread.
const MECHANISMS_PER_JOB: usize = 8;

pub(crate) struct JointConstraints<'a> {
    members: Vec<Member<'a>>,
    h: f64,
    /// In a crowd each pass has one iteration, and a drift does the work of the biased one.
    has_one_iteration: bool,
}

struct Member<'a> {
    group: &'a mut JointGroup,
    drifter: Drifter,
    /// For each link, the index of its body.
    bodies: Vec<usize>,
    /// The index of each link that is one of the island's dynamic bodies, and that of the body.
    dynamic_links: Vec<(usize, usize)>,
    /// For each dynamic link, what takes back all of this substep's external forces but a plain acceleration.
    undo_forces: Vec<(DVec3, DVec3)>,
    is_pressed: bool,
    /// Whether an impact has changed the velocities since the last drift.
    was_hit: bool,
}

impl<'a> JointConstraints<'a> {
    /// `mechanisms` has the island's index of each link of each of `groups`, and `indices` the solver's for each of those.
    pub fn new(
        groups: Vec<&'a mut JointGroup>,
        mechanisms: &[Vec<usize>],
        indices: &[Option<usize>],
        solver_bodies: &SolverBodies,
        params: &StepParams,
    ) -> Self {
        let has_one_iteration = params.max_iterations == 1 && !params.can_split;
        let member = |(group, links): (&'a mut JointGroup, &Vec<usize>)| {
            group.mechanism.restore(&group.start);
            group.mechanism.linearize();
            let mut drifter = Drifter::default();
            drifter.begin_tick(&group.mechanism, params.substep);

            let bodies = Vec::from_iter(links.iter().map(|&body| indices[body].unwrap_or(FIXED)));
            let dynamic_links = bodies
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, body)| solver_bodies.states[body].is_link)
                .collect();
            Member {
                group,
                drifter,
                bodies,
                dynamic_links,
                undo_forces: Vec::new(),
                is_pressed: false,
                was_hit: false,
            }
        };
        Self {
            members: groups.into_iter().zip(mechanisms).map(member).collect(),
            h: params.substep,
            has_one_iteration,
        }
    }

    /// Does `work` on each member, with its links at the velocities of `bodies`.
    fn for_each(&mut self, bodies: &SolverBodies, work: impl Fn(&mut Member) + Sync) {
        let is_shared = self.members.len() > 2 * MECHANISMS_PER_JOB;
        par_map_if(is_shared, self.members.chunks_mut(MECHANISMS_PER_JOB), |members| {
            for member in members {
                for &(link, body) in &member.dynamic_links {
                    let link = &mut member.group.mechanism.links[link];
                    (link.rigid.velocity, link.rigid.spin) =
                        (bodies.states[body].rigid.velocity, bodies.states[body].rigid.spin);
                    link.velocity = bodies.velocities[body];
                }
                work(member);
            }
        });
    }

    /// Hands the links' velocities back. Returns the square of the largest change of speed.
    fn give_velocities(&self, bodies: &mut SolverBodies) -> f64 {
        let mut change = 0.0_f64;
        for member in &self.members {
            let mechanism = &member.group.mechanism;
            for &(link, body) in &member.dynamic_links {
                let (link, SolverVelocity { linear, angular, .. }) =
                    (&mechanism.links[link], bodies.velocities[body]);
                bodies.velocities[body] = link.velocity;
                let turning = (link.velocity.angular - angular) * mechanism.size;
                change = change
                    .max(link.velocity.linear.distance_squared(linear) + turning.length_squared());
            }
        }
        change
    }
}

impl Member<'_> {
    /// Moves the mechanism on by `time`, which leaves `time_left` of a substep of `h`.
    fn advance(&mut self, bodies: &SolverBodies, [time, time_left, h]: [f64; 3]) {
        let (mechanism, drifter) = (&mut self.group.mechanism, &mut self.drifter);
        if self.is_pressed {
            drifter.advance(mechanism, time, Forcing::Pressed(h));
            return;
        }
        // The island's velocities are those at the end of the substep.
        let accelerate = |links: &mut [Link], time: f64| {
            for &(link, body) in &self.dynamic_links {
                links[link].velocity.linear += bodies.states[body].acceleration * time;
            }
        };
        accelerate(&mut mechanism.links, -(time + time_left));
        if core::mem::take(&mut self.was_hit) {
            mechanism.absorb_impact();
        }
        drifter.advance(mechanism, time, Forcing::InFlight);
        accelerate(&mut mechanism.links, time_left);
    }
}

impl Constraints for JointConstraints<'_> {
    fn begin_substep(&mut self, bodies: &SolverBodies) {
        for member in &mut self.members {
            member.group.mechanism.end_kick();
            member.undo_forces.clear();
            member.undo_forces.extend(
                member.bodies.iter().map(|&body| (bodies.velocities[body].linear, DVec3::ZERO)),
            );
        }
    }

    fn after_forces(&mut self, bodies: &SolverBodies) {
        for member in &mut self.members {
            for ((linear, angular), &body) in member.undo_forces.iter_mut().zip(&member.bodies) {
                *linear +=
                    bodies.states[body].acceleration * self.h - bodies.velocities[body].linear;
                *angular = -bodies.velocities[body].angular_impulse;
            }
        }
    }

    fn warm_start(&mut self, bodies: &mut SolverBodies) {
        let h = self.h;
        self.for_each(bodies, |member| {
            let mechanism = &mut member.group.mechanism;
            match mechanism.system.is_direct() {
                true => {
                    mechanism.solve_velocities(Timing { duration: h, stage: Stage::BeforeDrift(h) })
                }
                false => mechanism.warm_start(h),
            }
        });
        self.give_velocities(bodies);
    }

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64 {
        if self.has_one_iteration
            && pass == Pass::Biased
            && self.members.iter().all(|it| it.group.mechanism.system.is_direct())
        {
            return 0.0;
        }
        let h = self.h;
        self.for_each(bodies, |member| {
            member.group.mechanism.solve_velocities(match pass {
                Pass::Biased => Timing { duration: h, stage: Stage::BeforeDrift(h) },
                Pass::Relax => member.drifter.last_kick,
            });
        });
        self.give_velocities(bodies)
    }

    /// A mechanism is pressed or in flight as a whole. In flight it applies the forces and its joints itself.
    fn before_drift(&mut self, bodies: &mut SolverBodies) {
        for member in &mut self.members {
            let links = &member.dynamic_links;
            member.is_pressed = !member.group.mechanism.system.is_direct()
                || links.iter().any(|&(_, body)| bodies.states[body].is_pressed);
            for &(_, body) in links {
                (bodies.states[body].is_pressed, bodies.states[body].got_impulse) =
                    (member.is_pressed, true);
            }
        }
        if self.members.iter().all(|member| member.is_pressed) {
            return;
        }
        self.for_each(bodies, |member| {
            if member.is_pressed {
                return;
            }
            let mechanism = &mut member.group.mechanism;
            mechanism.set_impulses(|_, _| DVec3::ZERO);
            for (link, &(linear, angular)) in mechanism
                .links
                .iter_mut()
                .zip(&member.undo_forces)
                .filter(|(link, _)| link.can_be_pushed())
            {
                link.velocity.linear += linear;
                link.velocity.apply_angular_impulse(angular);
            }
        });
        self.give_velocities(bodies);
    }

    fn move_bodies(&mut self, bodies: &mut SolverBodies, time: f64, time_left: f64) {
        let (times, shared) = ([time, time_left, self.h], &*bodies);
        self.for_each(shared, |member| {
            member.advance(shared, times);
            member.group.mechanism.links.iter_mut().for_each(Link::store_impulses);
        });
        for member in &self.members {
            for &(link, body) in &member.dynamic_links {
                bodies.states[body].rigid = member.group.mechanism.links[link].rigid;
                bodies.states[body].arrive(
                    &mut bodies.velocities[body],
                    &mut bodies.poses[body],
                    time,
                );
            }
        }
    }

    fn max_drift(&self) -> f64 {
        MAX_DRIFT_TURN
            / self
                .members
                .iter()
                .map(|member| member.group.mechanism.bend_rate())
                .fold(0.0, f64::max)
    }

    fn impact_points(&self, _: &SolverBodies, points: &mut Vec<ImpactPoint>) {
        for member in &self.members {
            let mechanism = &member.group.mechanism;
            points.extend(
                impact_rows(mechanism).iter().map(|row| row.point(mechanism, &member.bodies)),
            );
        }
    }

    fn after_impacts(&mut self, _: &SolverBodies, points: &[ImpactPoint], _: bool) {
        let mut points = points.iter();
        for member in &mut self.members {
            let mechanism = &mut member.group.mechanism;
            for (row, point) in impact_rows(mechanism).iter().zip(&mut points) {
                row.count_impulse(mechanism, point.normal_impulse);
            }
            mechanism.break_overloaded_joints();
            member.was_hit = true;
        }
    }

    fn finish(&mut self, bodies: &SolverBodies) {
        self.for_each(bodies, |member| member.group.read_outputs());
    }
}
