//! Links and the joints between them, and the kicks that make their velocities agree.

use bevy::math::DVec3;

use super::{
    block::{Block, DriftEnd, Duty, Kick},
    drive::Timing,
    gauge::{Gauge, Reading},
    jacobian::Jacobian,
    link::{Link, LinkPose},
    lumps::Lumps,
    sharing::Sharing,
    system::equations::{Effort, LinearSystem},
};

/// The share of its size that the rows of a net may stray by in a tick.
const NET_TOLERANCE: f64 = 5e-4;

/// Its lists are filled afresh on each tick. All that it keeps from the last is memory, and the plan of its system.
#[derive(Default)]
pub(crate) struct Mechanism {
    pub links: Vec<Link>,
    pub blocks: Vec<Block>,
    /// In the order of their blocks, and each with its present reading.
    pub gauges: Vec<Gauge>,
    pub readings: Vec<Reading>,
    /// That of its smallest joint.
    pub size: f64,
    /// The length of the tick.
    pub tick: f64,
    /// The joints that have broken in this tick.
    pub broken: Vec<usize>,
    pub system: LinearSystem,
    /// Whether some of its [welds](super::welds) repeated others as the tick began, and whether any weld can then break.
    pub(super) shares_load: bool,
    pub can_fracture: bool,
    pub(super) sharing: Sharing,
    pub(super) lumps: Lumps,
    /// Whether the system is for the present poses.
    pub(super) is_linearized: bool,
    /// The block, the links and the duty of each gauge, and whether each link can be pushed, as the system was planned for.
    planned_gauges: Vec<(usize, [usize; 2], Duty)>,
    planned_links: Vec<bool>,
    pub(super) poses: Vec<LinkPose>,
    /// That of the kick which was last solved, unless a joint has broken since.
    pub(super) duration: Option<f64>,
}

/// All of a [`Mechanism`] that changes within a tick.
#[cfg(feature = "contacts")]
#[derive(Default)]
pub(crate) struct MechanismState {
    pub links: Vec<Link>,
    blocks: Vec<Block>,
    readings: Vec<Reading>,
    broken: Vec<usize>,
    lumps: Lumps,
}

#[cfg(feature = "contacts")]
impl Mechanism {
    pub fn save(&self, state: &mut MechanismState) {
        state.links.clone_from(&self.links);
        state.blocks.clone_from(&self.blocks);
        state.readings.clone_from(&self.readings);
        state.broken.clone_from(&self.broken);
        state.lumps.clone_from(&self.lumps);
    }

    pub fn restore(&mut self, state: &MechanismState) {
        self.links.clone_from(&state.links);
        self.blocks.clone_from(&state.blocks);
        self.readings.clone_from(&state.readings);
        self.lumps.clone_from(&state.lumps);
        if self.broken.len() > state.broken.len() && self.can_fracture {
            self.plan_welds();
        }
        self.broken.clone_from(&state.broken);
        self.is_linearized = false;
    }
}

impl Mechanism {
    /// Empties its lists, for a tick of the given length.
    pub fn clear(&mut self, tick: f64) {
        self.links.clear();
        self.blocks.clear();
        self.gauges.clear();
        self.readings.clear();
        self.broken.clear();
        self.lumps = Lumps::default();
        (self.size, self.tick) = (f64::INFINITY, tick);
    }

    /// Each of `gauges` comes with about the position that it last read.
    #[inline]
    pub fn add_block<const N: usize>(&mut self, block: Block, gauges: [(Gauge, DVec3); N]) {
        let first = self.gauges.len();
        for (gauge, position) in gauges {
            self.gauges.push(Gauge { block: self.blocks.len(), ..gauge });
            self.readings.push(Reading::near(position));
        }
        self.blocks.push_mut(block).gauge = first;
    }

    /// Call it once its lists are filled.
    pub fn plan(&mut self) {
        self.assign_duties();
        self.plan_system();
        self.read_gauges();
        for block in self.blocks.iter_mut().filter(|block| block.is_coupling && block.is_rigid().x)
        {
            block.limits = block.limits.map(|limit| limit.with_x(block.position.x));
        }
    }

    pub(super) fn plan_system(&mut self) {
        let gauges = self.gauges.iter().map(|it| (it.block, it.links, self.blocks[it.block].duty));
        let links = self.links.iter().map(Link::can_be_pushed);
        if !(gauges.clone().eq(self.planned_gauges.iter().copied())
            && links.clone().eq(self.planned_links.iter().copied()))
        {
            (self.planned_gauges, self.planned_links) = (gauges.collect(), links.collect());
            let is_used =
                |gauge: &Gauge| matches!(self.blocks[gauge.block].duty, Duty::Always | Duty::Tree);
            self.system = LinearSystem::new(&self.gauges, is_used, &self.planned_links);
            (self.is_linearized, self.duration) = (false, None);
        }
    }

    /// Whether it is solved by sweeps, and so not exactly.
    pub fn is_net(&self) -> bool {
        !self.system.is_direct() && !self.is_solid()
    }

    /// Adds the impulses that the links have had to their states.
    pub fn store_impulses(&mut self) {
        self.links.iter_mut().for_each(Link::store_impulses);
    }

    /// Call it whenever a link has moved.
    pub fn read_gauges(&mut self) {
        self.poses.clear();
        self.poses.extend(self.links.iter().map(Link::pose));
        for (gauge, reading) in self.gauges.iter().zip(&mut self.readings) {
            *reading = gauge.read(&self.poses, reading);
        }
        self.follow_readings();
    }

    pub(super) fn follow_readings(&mut self) {
        for block in &mut self.blocks {
            (block.position, block.curving) = (DVec3::ZERO, DVec3::ZERO);
        }
        for (gauge, reading) in self.gauges.iter().zip(&self.readings) {
            self.blocks[gauge.block].position += reading.position * gauge.weights;
        }
        self.is_linearized = false;
    }

    pub fn linearize(&mut self) {
        if core::mem::replace(&mut self.is_linearized, true) {
            return;
        }
        let links = self.links.iter().map(|link| link.velocity);
        if self.is_solid() {
            self.system.changes.clear();
            return self.system.changes.extend(links);
        }
        let jacobians = |gauge: usize| &self.readings[gauge].jacobian;
        self.system.linearize(&self.gauges, jacobians, links, self.size);
    }

    /// Holds the gaps that are left, and takes the present speeds to be those of the last kick.
    pub fn begin(&mut self) {
        self.blocks.iter_mut().for_each(Block::hold_gaps);
        self.read_speeds();
        self.solidify();
    }

    pub(super) fn read_speeds(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.history.speeds = DVec3::ZERO);
        for (gauge, reading) in self.gauges.iter().zip(&self.readings) {
            self.blocks[gauge.block].history.speeds += gauge.speeds(&reading.jacobian, &self.links);
        }
        self.blocks
            .iter_mut()
            .for_each(|block| block.history.converged_speeds = block.history.speeds);
    }

    /// Applies `impulses` along the rows of one gauge, which has the given `jacobian`.
    #[inline]
    pub fn apply(&mut self, index: usize, jacobian: &Jacobian, impulses: DVec3) {
        let gauge = &self.gauges[index];
        let pushes = gauge.pushes(jacobian, impulses);
        for (link, push) in gauge.links.into_iter().zip(pushes) {
            self.links[link].velocity.apply_impulse(push.linear, push.angular);
        }
        let block = &mut self.blocks[gauge.block];
        if block.gauge == index {
            block.total_impulse +=
                if gauge.kind.is_linear() { pushes[1].linear } else { pushes[1].angular };
        }
    }

    /// Changes the impulse of the present kick, for each block, to the one that `wanted` gives.
    pub fn set_impulses(&mut self, wanted: impl Fn(&Self, usize) -> DVec3) {
        if self.is_solid() {
            return;
        }
        for index in 0..self.gauges.len() {
            let (block, jacobian) = (self.gauges[index].block, self.readings[index].jacobian);
            let change = wanted(self, block) - self.blocks[block].impulse;
            if change != DVec3::ZERO {
                self.apply(index, &jacobian, change);
            }
        }
        for block in 0..self.blocks.len() {
            self.blocks[block].impulse = wanted(self, block);
        }
    }

    /// Starts a kick of `duration` with the forces of the last.
    pub fn warm_start(&mut self, duration: f64) {
        if self.is_net() {
            self.slacken(duration);
        }
        self.set_impulses(|this, block| this.blocks[block].history.forces * duration);
    }

    /// Ends a kick. Its impulses stand, and can no longer be taken back.
    pub fn end_kick(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.impulse = DVec3::ZERO);
    }

    /// Sets up the system for the present velocities and impulses.
    pub(super) fn pose_problem(&mut self, timing: Timing) {
        self.linearize();
        self.system.reset();
        if timing.duration > 0.0 {
            self.system.effort = Effort::Warm(NET_TOLERANCE * self.size / self.tick);
        }
        self.add_speeds();
        let kick = Kick { timing, tick: self.tick, recovery: self.system.is_direct().into() };
        for (index, block) in self.blocks.iter().enumerate() {
            self.system.rows[index].impulses = block.impulse;
            block.pose_problem(
                index,
                &self.readings[block.gauge],
                DriftEnd { position: block.position + block.curving, travel: DVec3::ZERO },
                &kick,
                &mut self.system,
            );
        }
    }

    fn add_speeds(&mut self) {
        for (gauge, reading) in self.gauges.iter().zip(&self.readings) {
            self.system.rows[gauge.block].speeds += gauge.speeds(&reading.jacobian, &self.links);
        }
    }

    /// Solves the problem that has been set up, and applies its impulses.
    pub(super) fn solve_problem(&mut self, duration: f64) {
        self.system.solve();
        self.apply_solution(duration);
    }

    /// Gives the links the changes of velocity that the system has found.
    pub(super) fn apply_changes(&mut self) {
        for (link, change) in self.links.iter_mut().zip(&self.system.changes) {
            link.velocity.add(change);
        }
    }

    fn apply_solution(&mut self, duration: f64) {
        self.duration = Some(duration);
        self.apply_changes();
        for (block, rows) in self.blocks.iter_mut().zip(&self.system.rows) {
            let change = rows.impulses - core::mem::replace(&mut block.impulse, rows.impulses);
            if change != DVec3::ZERO {
                let (gauge, reading) = (&self.gauges[block.gauge], &self.readings[block.gauge]);
                block.total_impulse += reading.jacobian.in_world(change * gauge.weights);
            }
            (block.history.speeds, block.history.is_held) = (rows.speeds, rows.is_held);
            block.history.converged_speeds = rows.speeds;
            if duration > 0.0 {
                block.history.forces = rows.impulses * duration.recip();
            }
        }
    }

    /// Brings the impulses of the present kick to those that make the velocities agree with the joints.
    pub fn solve_velocities(&mut self, timing: Timing) {
        if self.is_solid() {
            return self.solve_lumps();
        }
        self.pose_problem(timing);
        self.solve_problem(timing.duration);
    }

    /// The same, if that kick was the last to be solved and only the velocities have changed since.
    #[cfg(feature = "contacts")]
    pub fn solve_again(&mut self, timing: Timing) {
        let Some(duration) = self.duration.filter(|_| self.system.is_direct()) else {
            return self.solve_velocities(timing);
        };
        self.system.restart();
        self.add_speeds();
        self.solve_problem(duration);
    }

    /// Gives the rows of driven swivels the values that they stood for in the world, after their axes have jumped from `old`.
    pub(super) fn follow_axes(&mut self, old: &[Jacobian]) {
        for block in self
            .blocks
            .iter_mut()
            .filter(|block| block.drive.is_some_and(|drive| drive.goal.is_some()))
        {
            let turn = self.readings[block.gauge].jacobian.axes.inverse() * old[block.gauge].axes;
            let history = &mut block.history;
            for value in [
                &mut block.impulse,
                &mut history.travel,
                &mut history.speeds,
                &mut history.converged_speeds,
                &mut history.forces,
            ] {
                *value = turn * *value;
            }
        }
    }
}
