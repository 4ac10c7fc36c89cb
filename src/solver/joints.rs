//! The mechanisms of an island, among its other constraints.
//!
//! Each is solved exactly in every iteration, and moves its own links in every drift. One that no contact presses on takes
//! its substep just as it would with nothing near. Its links have a run of rows to themselves, so all of that is shared among threads.

use core::{mem::replace, ops::Range};

use bevy::math::DVec3;

use super::{
    constraints::{BodyChange, BodyPush, Constraints, HeldRow, Pass},
    impacts::point::ImpactPoint,
    joint_impacts::impact_rows,
    layout::{IslandBody, has_limbs},
    mirrors::Mirror,
    rows::{Motion, Rows, RowsMut},
};
use crate::{
    joints::{
        group::JointGroup,
        solver::{
            drift::{Drifter, Forcing},
            drive::{Stage, Timing},
            fracture::Excess,
            jacobian::Push,
            mechanism::Mechanism,
        },
    },
    math::parallel::par_map,
};

/// Enough links to be worth a thread, if they are to drift, and for anything less.
const DRIFTING_PER_JOB: usize = 64;
const LINKS_PER_JOB: usize = 192;

pub(crate) struct JointConstraints<'a> {
    /// In the order of their rows.
    members: Vec<Member<'a>>,
    h: f64,
}

struct Member<'a> {
    group: &'a mut JointGroup,
    drifter: Drifter,
    /// For each link, its row.
    rows: Vec<usize>,
    /// Its dynamic links, whose rows are from `first_row` on.
    links: Vec<MirroredLink<'a>>,
    first_row: usize,
    has_limbs: bool,
    is_pressed: bool,
    /// Whether an impact has changed the velocities since the last drift.
    was_hit: bool,
    /// The rows that its last solve has changed. Those of a wall that is held to the ground are few.
    changed: Vec<usize>,
}

struct MirroredLink<'a> {
    index: usize,
    mirror: Mirror<'a>,
    /// What this substep's external forces have added to its velocity and to its angular momentum.
    gain: [DVec3; 2],
}

impl<'a> JointConstraints<'a> {
    /// Starts the rows of the links. `mechanisms` has the row of each link of each of `groups`. A substep takes `h`.
    pub fn new(
        groups: Vec<&'a mut JointGroup>,
        mechanisms: &[Vec<usize>],
        bodies: &'a [IslandBody<'a>],
        rows: &mut Rows,
        h: f64,
    ) -> Self {
        let mut first_row = bodies.partition_point(|body| !body.is_link);
        let member = |(group, rows): (&'a mut JointGroup, &Vec<usize>)| {
            let dynamic = rows.iter().enumerate().filter(|&(_, &row)| bodies[row].is_link);
            let links = Vec::from_iter(dynamic.map(|(index, &row)| MirroredLink {
                index,
                mirror: Mirror::new(
                    &bodies[row],
                    group.starting_links()[index].rigid.spin.rotation,
                ),
                gain: [DVec3::ZERO; 2],
            }));
            first_row += links.len();
            Member {
                group,
                drifter: Drifter::default(),
                rows: rows.clone(),
                first_row: first_row - links.len(),
                links,
                has_limbs: has_limbs(rows, bodies),
                is_pressed: true,
                was_hit: false,
                changed: Vec::new(),
            }
        };
        let mut joints =
            Self { members: groups.into_iter().zip(mechanisms).map(member).collect(), h };
        joints.for_each(rows, LINKS_PER_JOB, &mut |_, _| true, &|member, rows| {
            let JointGroup { mechanism, start, is_finished, .. } = &mut *member.group;
            if *is_finished {
                mechanism.restore(start);
            }
            mechanism.linearize();
            member.drifter.begin_tick(mechanism, h);
            member.write_poses(rows, 0.0);
            0.0
        });
        joints
    }

    /// Does `work` on each member that `is_due`, with its own rows. `per_job` links are worth a thread. Returns the largest result.
    fn for_each(
        &mut self,
        rows: &mut Rows,
        per_job: usize,
        is_due: &mut dyn FnMut(&Member, &RowsMut) -> bool,
        work: &(dyn Fn(&mut Member, &mut RowsMut) -> f64 + Sync),
    ) -> f64 {
        let mut rest = rows.range(self.members[0].first_row..rows.poses.len());
        let all =
            self.members.iter_mut().filter_map(|it| Some((rest.split_off(it.links.len())?, it)));
        let mut due = Vec::from_iter(all.filter(|(rows, member)| is_due(member, rows)));
        let jobs = due.iter().map(|(_, member)| member.links.len()).sum::<usize>() / per_job;
        let run = |some: &mut [(RowsMut, &mut Member)]| {
            some.iter_mut().map(|(rows, member)| work(member, rows)).fold(0.0, f64::max)
        };
        if jobs < 2 {
            return run(&mut due);
        }
        let members_per_job = due.len().div_ceil(4 * jobs);
        par_map(due.chunks_mut(members_per_job), run).into_iter().fold(0.0, f64::max)
    }

    /// The index of the member that has the link in `row`.
    fn home(&self, row: usize) -> Option<usize> {
        self.members.partition_point(|member| member.first_row <= row).checked_sub(1)
    }

    /// Those of the members that `pushes` are on, once each.
    fn homes_of(&self, pushes: &[BodyPush]) -> Vec<usize> {
        let mut homes = Vec::from_iter(pushes.iter().filter_map(|&(row, _)| self.home(row)));
        homes.sort_unstable();
        homes.dedup();
        homes
    }
}

impl Member<'_> {
    fn own_rows(&self) -> Range<usize> {
        self.first_row..self.first_row + self.links.len()
    }

    fn read(&mut self, rows: &[Motion]) {
        for (link, &row) in self.links.iter_mut().zip(rows) {
            let velocity = &mut self.group.mechanism.links[link.index].velocity;
            self.is_pressed |= link.mirror.read(row, velocity);
        }
    }

    fn write(&mut self, rows: &mut RowsMut) {
        for (MirroredLink { index, mirror, .. }, row) in
            self.links.iter_mut().zip(&mut *rows.velocities)
        {
            let link = &self.group.mechanism.links[*index];
            mirror.write(row, &link.rigid, &link.velocity);
        }
    }

    /// Writes their velocities too. They are at `time` since the tick began.
    fn write_poses(&mut self, rows: &mut RowsMut, time: f64) {
        for (MirroredLink { index, mirror, .. }, row) in self.links.iter().zip(&mut *rows.poses) {
            let link = &self.group.mechanism.links[*index];
            let (pose, carried) = (link.pose(), link.parent_velocity.angular);
            mirror.write_pose(row, (pose.position, pose.rotation), &link.velocity, carried, time);
        }
        self.write(rows);
    }

    /// The square of the largest change of speed that its `rows` have had since they were read.
    fn unread_change(&self, rows: &RowsMut) -> f64 {
        let size = self.group.mechanism.size as f32;
        let changes = self.links.iter().zip(&*rows.velocities).zip(&*rows.poses);
        let squares = changes.map(|((link, &row), pose)| {
            let Motion { linear, angular } = link.mirror.unread(row);
            linear.length_squared() + (pose.own_spin(angular) * size).length_squared()
        });
        squares.fold(0.0, f32::max).into()
    }

    fn integrate_velocities(&mut self, rows: &mut RowsMut, h: f64) {
        let was_pressed = self.is_pressed;
        self.read(rows.velocities);
        let mechanism = &mut self.group.mechanism;
        mechanism.end_kick();
        self.drifter.aim_bounces(mechanism);
        if was_pressed {
            mechanism.allow_for_curving(h);
        }
        self.is_pressed = false;
        for (it, warm_start) in self.links.iter_mut().zip(&mut *rows.warm_starts) {
            let link = &mut mechanism.links[it.index];
            let before = link.velocity.linear;
            link.apply_forces(h);
            it.gain = [link.velocity.linear - before, link.velocity.angular_impulse];
            self.is_pressed |=
                it.mirror.apply(replace(warm_start, Motion::ZERO), &mut link.velocity);
        }
        if mechanism.is_net() {
            mechanism.warm_start(h);
        }
        // After a hit, a net's warm start is out of balance, and the next would take a knot's recoil for the speed of the whole.
        if !mechanism.is_net() || self.was_hit {
            mechanism.solve_velocities(before_drift(h));
        }
        self.write(rows);
    }

    /// Returns the square of the largest change of speed that it made, or zero if it is solved by sweeps.
    fn solve(&mut self, rows: &mut RowsMut, pass: Pass, h: f64) -> f64 {
        self.read(rows.velocities);
        let mechanism = &mut self.group.mechanism;
        mechanism.solve_again(match pass {
            Pass::Biased => before_drift(h),
            Pass::Relax => self.drifter.last_kick,
        });
        let mut largest = 0.0_f64;
        let links = self.links.iter_mut().zip(&mut *rows.velocities);
        for (row, (MirroredLink { index, mirror, .. }, motion)) in (self.first_row..).zip(links) {
            let (link, change) = (&mechanism.links[*index], &mechanism.system.changes[*index]);
            let square =
                change.linear.length_squared() + (change.angular * mechanism.size).length_squared();
            if square > 0.0 || !mechanism.is_solid() {
                mirror.write(motion, &link.rigid, &link.velocity);
                self.changed.push(row);
                largest = largest.max(square);
            }
        }
        if mechanism.is_net() { 0.0 } else { largest }
    }

    /// A mechanism is pressed or in flight as a whole. In flight it applies the forces and its joints itself.
    fn integrate_positions(&mut self, rows: &mut RowsMut, h: f64, time: f64) {
        self.read(rows.velocities);
        let mechanism = &mut self.group.mechanism;
        self.is_pressed |= mechanism.is_net();
        if self.is_pressed {
            self.drifter.advance(mechanism, h, Forcing::Pressed(h));
        } else {
            mechanism.set_impulses(|_, _| DVec3::ZERO);
            for &MirroredLink { index, gain: [linear, angular], .. } in &self.links {
                mechanism.links[index].velocity.linear -= linear;
                mechanism.links[index].velocity.apply_angular_impulse(-angular);
            }
            if core::mem::take(&mut self.was_hit) {
                mechanism.absorb_impact();
            }
            self.drifter.advance(mechanism, h, Forcing::InFlight);
        }
        mechanism.store_impulses();
        self.write_poses(rows, time);
    }
}

fn before_drift(h: f64) -> Timing {
    Timing { duration: h, stage: Stage::BeforeDrift(h) }
}

impl Constraints for JointConstraints<'_> {
    fn integrate_velocities(&mut self, rows: &mut Rows, duration: f64) {
        self.for_each(rows, LINKS_PER_JOB, &mut |_, _| true, &|member, rows| {
            member.integrate_velocities(rows, duration);
            0.0
        });
    }

    fn supports(&self, row: usize, points: &mut Vec<ImpactPoint>) {
        let Some(member) = self.home(row).map(|home| &self.members[home]) else { return };
        let mechanism = &member.group.mechanism;
        let rows = impact_rows(mechanism).unwrap_or_default();
        points.extend(rows.iter().map(|row| row.point(mechanism, &member.rows)));
    }

    fn held_rows(&self, row: usize, rows: &mut Vec<HeldRow>) {
        let Some(member) = self.home(row).map(|home| &self.members[home]) else { return };
        let mechanism = &member.group.mechanism;
        let all = impact_rows(mechanism).unwrap_or_default();
        rows.extend(all.iter().map(|row| row.held(mechanism, &member.rows)));
    }

    fn whole_of(&self, row: usize) -> Vec<usize> {
        let member = self.home(row).map(|home| &self.members[home]);
        let whole = member.filter(|it| impact_rows(&it.group.mechanism).is_none());
        whole.into_iter().flat_map(Member::own_rows).collect()
    }

    fn answer(&mut self, pushes: &[BodyPush], changes: &mut Vec<BodyChange>) {
        for home in self.homes_of(pushes) {
            let Member { group, links, first_row, .. } = &mut self.members[home];
            let on_link = |&(row, [linear, angular]): &BodyPush| {
                Some((links.get(row.checked_sub(*first_row)?)?.index, Push { linear, angular }))
            };
            let mechanism = &mut group.mechanism;
            mechanism.break_overloaded_joints(Excess::Lost);
            mechanism.answer(&Vec::from_iter(pushes.iter().filter_map(on_link)));
            changes.extend(
                (*first_row..).zip(links.iter().map(|it| mechanism.system.changes[it.index])),
            );
        }
    }

    fn bearable_share(&self, pushes: &[BodyPush]) -> f64 {
        let hit = self.homes_of(pushes).into_iter().map(|home| &self.members[home].group.mechanism);
        hit.map(Mechanism::bearable_share_of_answer).fold(1.0, f64::min)
    }

    fn count_answer(&mut self, pushes: &[BodyPush], share: f64) {
        for home in self.homes_of(pushes) {
            let Member { group, was_hit, .. } = &mut self.members[home];
            group.mechanism.count_answer(share);
            group.mechanism.break_overloaded_joints(Excess::Lost);
            *was_hit = true;
        }
    }

    fn count_impact(&mut self, row: usize, points: &[ImpactPoint]) {
        let Some(member) = self.home(row).map(|home| &mut self.members[home]) else { return };
        let mechanism = &mut member.group.mechanism;
        for (row, point) in impact_rows(mechanism).iter().flatten().zip(points) {
            row.count_impulse(mechanism, point.impulse.along);
        }
        mechanism.break_overloaded_joints(Excess::Lost);
        member.was_hit = true;
    }

    fn after_impacts(&mut self, rows: &Rows) {
        let rows = &rows.velocities[self.members[0].first_row..];
        let links = self.members.iter_mut().flat_map(|member| &mut member.links);
        links.zip(rows).for_each(|(link, &row)| link.mirror.note_impacts(row));
    }

    fn solve(
        &mut self,
        rows: &mut Rows,
        pass: Pass,
        negligible: Option<f64>,
        changed: &mut Vec<usize>,
    ) -> f64 {
        let h = self.h;
        let mut is_due = |member: &Member, rows: &RowsMut| {
            negligible.is_none_or(|most| {
                !member.group.mechanism.is_net() && member.unread_change(rows) > most
            })
        };
        let largest = self.for_each(rows, LINKS_PER_JOB, &mut is_due, &|member, rows| {
            member.solve(rows, pass, h)
        });
        self.members.iter_mut().for_each(|member| changed.append(&mut member.changed));
        largest
    }

    fn give_way(&mut self, rows: &mut Rows, shares: &mut Vec<(Range<usize>, f64)>) {
        let is_due = |it: &&mut Member| it.is_pressed && it.group.mechanism.can_fracture;
        for member in self.members.iter_mut().filter(is_due) {
            let rows = &mut rows.range(member.own_rows());
            member.read(rows.velocities);
            let share = member.group.mechanism.give_way();
            if share < 1.0 {
                member.write(rows);
                shares.push((member.own_rows(), share));
            }
        }
    }

    fn integrate_positions(&mut self, rows: &mut Rows, time: f64) {
        let h = self.h;
        self.for_each(rows, DRIFTING_PER_JOB, &mut |_, _| true, &|member, rows| {
            member.integrate_positions(rows, h, time);
            0.0
        });
    }

    fn finish(&mut self, rows: &mut Rows) {
        self.for_each(rows, LINKS_PER_JOB, &mut |_, _| true, &|member, rows| {
            let is_rough = member.is_pressed && member.has_limbs;
            member.read(rows.velocities);
            member.group.mechanism.store_impulses();
            member.group.finish(is_rough);
            0.0
        });
    }
}
