//! The mechanisms of an island, among its other constraints.
//!
//! Each is solved exactly in every iteration, and moves its own links in every drift. One that no contact presses on takes
//! its substep just as it would with nothing near.

use bevy::math::DVec3;

use super::{
    body::SolverBodies,
    constraints::{BodyChange, BodyPush, Constraints, HeldRow, Pass},
    impacts::point::ImpactPoint,
    joint_impacts::impact_rows,
    layout::SMALL_MECHANISM,
};
use crate::{
    joints::{
        group::JointGroup,
        solver::{
            drift::{Drifter, Forcing},
            drive::{Stage, Timing},
            gauge::Push,
            link::Link,
        },
    },
    math::{motion::velocity::SolverVelocity, parallel::par_map_if},
};

/// Enough mechanisms to be worth a thread.
const MECHANISMS_PER_JOB: usize = 4;

pub(crate) struct JointConstraints<'a> {
    members: Vec<Member<'a>>,
    h: f64,
    /// For each body that is a dynamic link, the index of its member.
    homes: Vec<Option<usize>>,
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
    /// `mechanisms` has the index among `solver_bodies` of each link of each of `groups`. A substep takes `h`.
    pub fn new(
        mut groups: Vec<&'a mut JointGroup>,
        mechanisms: impl Iterator<Item = Vec<usize>>,
        solver_bodies: &SolverBodies,
        h: f64,
    ) -> Self {
        par_map_if(
            groups.len() > 2 * MECHANISMS_PER_JOB,
            groups.chunks_mut(MECHANISMS_PER_JOB),
            |groups| {
                for group in groups {
                    group.mechanism.restore(&group.start);
                    group.mechanism.linearize();
                }
            },
        );
        let member = |(group, bodies): (&'a mut JointGroup, Vec<usize>)| {
            let mut drifter = Drifter::default();
            drifter.begin_tick(&group.mechanism, h);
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
                is_pressed: true,
                was_hit: false,
            }
        };
        let members = Vec::from_iter(groups.into_iter().zip(mechanisms).map(member));
        let mut homes = vec![None; solver_bodies.states.len()];
        for (index, member) in members.iter().enumerate() {
            member.dynamic_links.iter().for_each(|&(_, body)| homes[body] = Some(index));
        }
        Self { members, h, homes }
    }

    fn for_each(&mut self, bodies: &SolverBodies, work: impl Fn(&mut Member) + Sync) {
        for_each(&mut Vec::from_iter(&mut self.members), bodies, work);
    }

    fn give_velocities(&self, bodies: &mut SolverBodies) {
        self.members.iter().for_each(|member| member.give_velocities(bodies));
    }
}

/// Does `work` on each of `members`, with its links at the velocities of `bodies`.
fn for_each(members: &mut [&mut Member], bodies: &SolverBodies, work: impl Fn(&mut Member) + Sync) {
    let is_shared = members.len() > 2 * MECHANISMS_PER_JOB;
    par_map_if(is_shared, members.chunks_mut(MECHANISMS_PER_JOB), |members| {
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

impl Member<'_> {
    /// Hands the velocities of its links back to their `bodies`.
    fn give_velocities(&self, bodies: &mut SolverBodies) {
        for &(link, body) in &self.dynamic_links {
            bodies.velocities[body] = self.group.mechanism.links[link].velocity;
            bodies.are_changed[body] = true;
        }
    }

    /// The square of the largest difference of speed between its links and their `bodies`.
    fn difference_from(&self, bodies: &SolverBodies) -> f64 {
        let mechanism = &self.group.mechanism;
        let difference = |&(link, body): &(usize, usize)| {
            let (own, SolverVelocity { linear, angular, .. }) =
                (&mechanism.links[link].velocity, bodies.velocities[body]);
            own.linear.distance_squared(linear)
                + ((own.angular - angular) * mechanism.size).length_squared()
        };
        self.dynamic_links.iter().map(difference).fold(0.0, f64::max)
    }

    /// Moves the mechanism through a substep of `h`.
    fn advance(&mut self, bodies: &SolverBodies, h: f64) {
        let (mechanism, drifter) = (&mut self.group.mechanism, &mut self.drifter);
        if self.is_pressed {
            drifter.advance(mechanism, h, Forcing::Pressed(h));
            return;
        }
        // The island's velocities are those at the end of the substep.
        for &(link, body) in &self.dynamic_links {
            mechanism.links[link].velocity.linear -= bodies.states[body].acceleration * h;
        }
        if core::mem::take(&mut self.was_hit) {
            mechanism.absorb_impact();
        }
        drifter.advance(mechanism, h, Forcing::InFlight);
    }
}

impl Constraints for JointConstraints<'_> {
    fn begin_substep(&mut self, bodies: &SolverBodies) {
        for member in &mut self.members {
            let mechanism = &mut member.group.mechanism;
            mechanism.end_kick();
            member.drifter.aim_bounces(mechanism);
            if member.is_pressed {
                mechanism.foresee(self.h);
            }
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

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass, negligible: Option<f64>) -> f64 {
        let h = self.h;
        let is_due = |member: &&mut Member| match negligible {
            Some(most) => {
                member.group.mechanism.system.is_direct() && member.difference_from(bodies) > most
            }
            None => true,
        };
        let mut due = Vec::from_iter(self.members.iter_mut().filter(is_due));
        for_each(&mut due, bodies, |member| {
            let mechanism = &mut member.group.mechanism;
            mechanism.solve_again(match pass {
                Pass::Biased => Timing { duration: h, stage: Stage::BeforeDrift(h) },
                Pass::Relax => member.drifter.last_kick,
            });
        });
        let changes = due.iter().map(|member| {
            let change = member.difference_from(bodies);
            member.give_velocities(bodies);
            if member.group.mechanism.system.is_direct() { change } else { 0.0 }
        });
        changes.fold(0.0, f64::max)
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

    fn drift(&mut self, bodies: &mut SolverBodies) {
        let (h, shared) = (self.h, &*bodies);
        self.for_each(shared, |member| {
            member.advance(shared, h);
            member.group.mechanism.links.iter_mut().for_each(Link::store_impulses);
        });
        for member in &self.members {
            for &(link, body) in &member.dynamic_links {
                bodies.states[body].rigid = member.group.mechanism.links[link].rigid;
                bodies.states[body].arrive(
                    &mut bodies.velocities[body],
                    &mut bodies.poses[body],
                    h,
                );
            }
        }
    }

    fn supports(&self, _: &SolverBodies, body: usize, points: &mut Vec<ImpactPoint>) {
        let Some(member) = self.homes[body].map(|home| &self.members[home]) else { return };
        let mechanism = &member.group.mechanism;
        let rows = impact_rows(mechanism).unwrap_or_default();
        points.extend(rows.iter().map(|row| row.point(mechanism, &member.bodies)));
    }

    fn held_rows(&self, body: usize, rows: &mut Vec<HeldRow>) {
        let Some(member) = self.homes[body].map(|home| &self.members[home]) else { return };
        let mechanism = &member.group.mechanism;
        let all = impact_rows(mechanism).unwrap_or_default();
        rows.extend(all.iter().map(|row| row.held(mechanism, &member.bodies)));
    }

    fn whole_of(&self, body: usize) -> Vec<usize> {
        let member = self.homes[body].map(|home| &self.members[home]);
        let whole = member.filter(|it| impact_rows(&it.group.mechanism).is_none());
        whole.iter().flat_map(|it| &it.dynamic_links).map(|&(_, body)| body).collect()
    }

    fn answer(&mut self, pushes: &[BodyPush], are_real: bool, changes: &mut Vec<BodyChange>) {
        let mut homes = Vec::from_iter(pushes.iter().filter_map(|&(body, _)| self.homes[body]));
        homes.sort_unstable();
        homes.dedup();
        for home in homes {
            let Member { group, dynamic_links, was_hit, .. } = &mut self.members[home];
            let mechanism = &mut group.mechanism;
            mechanism.answer(&Vec::from_iter(pushes.iter().filter_map(
                |&(body, [linear, angular])| {
                    Some((
                        dynamic_links.iter().find(|it| it.1 == body)?.0,
                        Push { linear, angular },
                    ))
                },
            )));
            let change = |&(link, body): &(usize, usize)| (body, mechanism.system.changes[link]);
            changes.extend(dynamic_links.iter().map(change));
            if are_real {
                for (block, rows) in mechanism.blocks.iter_mut().zip(&mechanism.system.rows) {
                    block.total_impulse +=
                        mechanism.readings[block.gauge].jacobian.axes * rows.impulses;
                }
                mechanism.break_overloaded_joints();
                *was_hit = true;
            }
        }
    }

    fn after_impact(&mut self, body: usize, points: &[ImpactPoint]) {
        let Some(member) = self.homes[body].map(|home| &mut self.members[home]) else { return };
        let mechanism = &mut member.group.mechanism;
        for (row, point) in impact_rows(mechanism).iter().flatten().zip(points) {
            row.count_impulse(mechanism, point.impulse.along);
        }
        mechanism.break_overloaded_joints();
        member.was_hit = true;
    }

    fn finish(&mut self, bodies: &SolverBodies) {
        self.for_each(bodies, |member| {
            member.group.finish(member.is_pressed && member.bodies.len() > SMALL_MECHANISM)
        });
    }
}
