//! Three rows of a joint: what is asked of them, and how they stand.

use bevy::math::{BVec3, DVec3};

use super::{
    drive::{Drive, Room, RowHistory, Stage, Timing},
    gauge::Reading,
    system::equations::LinearSystem,
};

/// A row within this share of its scale of a limit is at it.
pub(crate) const AT_LIMIT: f64 = 1e-5;

/// A row that presses on a limit may end a drift this share of its scale short of it.
pub(super) const NEAR_LIMIT: f64 = 1e-3;

/// A row gains no more than this many times its kinetic energy in the drift that takes it to a limit.
const MAX_HIT_GAIN: f64 = 1.5;

/// A joint gives way at a little over its strength, so that one which has given way is sure to break.
pub(super) const YIELD: f64 = 1.001;

/// The least and the greatest value of each row. A row is *rigid* if they are equal.
pub(crate) type Limits = [DVec3; 2];

pub(crate) const NO_LIMITS: Limits = [DVec3::NEG_INFINITY, DVec3::INFINITY];

/// Whether a block is [needed](super::welds).
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duty {
    Always,
    /// It is of a weld in the tree.
    Tree,
    /// Other welds hold its links together already.
    Spare,
    /// It is of a weld that shared its load, and has broken in this tick.
    Broken,
}

#[derive(Clone, Copy)]
pub(crate) struct Block {
    /// Its index among the mechanism's joints. The drive of a mounted link has none.
    pub joint: Option<usize>,
    /// Its first gauge.
    pub gauge: usize,
    /// What counts as large for its positions: a radian, or the size of the joint.
    pub scale: f64,
    pub limits: Limits,
    /// The limits for this tick, which take in where it began. Closing a gap by way of speed would add energy.
    pub held: Limits,
    pub drive: Option<Drive>,
    /// The restitution of the limits of its first row, and the speed at which that leaves a limit that the present drift reaches.
    pub bounce: f64,
    pub rebound: f64,
    /// How fast the limits of its rigid rows move in this tick, as those of a wheel that is being steered do.
    pub rates: DVec3,
    /// Whether it has a gauge of each of two other joints. A rigid one has no zero, and is where it should be as each tick begins.
    pub is_coupling: bool,
    pub duty: Duty,
    /// If it is of a weld that shares its load with others, its share of the tick so far, in its own frame. Such a one never gives way by itself.
    pub borne: Option<DVec3>,
    /// The impulse in one tick past which its joint breaks.
    pub max_impulse: f64,
    /// One over its stiffness. It is zero unless it closes a [loop](super::loops).
    pub flexibility: f64,
    pub position: DVec3,
    /// How much further than their speeds say the coming drift takes its rows, since the links go round.
    pub curving: DVec3,
    pub history: RowHistory,
    /// Of the kick that is being solved.
    pub impulse: DVec3,
    /// On the second link, in the world, in all of the tick so far.
    pub total_impulse: DVec3,
    /// The part of that which the welds of its mechanism have been [found to hold against](super::fracture).
    pub confirmed_impulse: DVec3,
}

/// Where a drift takes the rows of a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct DriftEnd {
    pub position: DVec3,
    /// Along the mean Jacobian. It differs from the change of position only on a curved path.
    pub travel: DVec3,
}

/// What the laws of all blocks are made for.
#[derive(Clone, Copy)]
pub(crate) struct Kick {
    pub timing: Timing,
    pub tick: f64,
    /// The share of any error since the tick began that a drift is to make good.
    pub recovery: f64,
}

impl Block {
    pub fn new(joint: Option<usize>, limits: Limits) -> Self {
        Self {
            joint,
            gauge: 0,
            scale: 1.0,
            limits,
            held: limits,
            rates: DVec3::ZERO,
            is_coupling: false,
            duty: Duty::Always,
            borne: None,
            drive: None,
            bounce: 0.0,
            rebound: 0.0,
            max_impulse: f64::INFINITY,
            flexibility: 0.0,
            position: DVec3::ZERO,
            curving: DVec3::ZERO,
            history: RowHistory::default(),
            impulse: DVec3::ZERO,
            total_impulse: DVec3::ZERO,
            confirmed_impulse: DVec3::ZERO,
        }
    }

    pub fn is_rigid(&self) -> BVec3 {
        self.limits[0].cmpeq(self.limits[1])
    }

    pub fn is_sound_weld(&self) -> bool {
        matches!(self.duty, Duty::Tree | Duty::Spare)
    }

    /// The most that one row gives at a time.
    pub fn max_kick(&self) -> f64 {
        if self.borne.is_some() { f64::INFINITY } else { self.max_impulse * YIELD }
    }

    /// Whether it has had more than its strength allows in a tick.
    pub fn is_overloaded(&self) -> bool {
        self.borne.is_none()
            && self.total_impulse.length_squared() > self.max_impulse * self.max_impulse
    }

    /// How far each row is past its limits.
    pub fn gap(&self) -> DVec3 {
        self.position - self.position.max(self.limits[0]).min(self.limits[1])
    }

    /// Takes the gaps that it has now to be right, for the rest of the tick.
    pub fn hold_gaps(&mut self) {
        let widened = [self.limits[0].min(self.position), self.limits[1].max(self.position)];
        self.held = widened.map(|limit| DVec3::select(self.is_rigid(), self.position, limit));
    }

    /// Moves its limits on by `time`.
    pub fn advance_limits(&mut self, time: f64) {
        let travel = self.rates * time;
        self.limits.iter_mut().chain(&mut self.held).for_each(|limit| *limit += travel);
    }

    /// Whether each row is at its lower limit, and at its upper one.
    pub fn is_at_limits(&self) -> [BVec3; 2] {
        self.is_near_limits(AT_LIMIT)
    }

    /// The same, but for a `share` of its scale.
    fn is_near_limits(&self, share: f64) -> [BVec3; 2] {
        let is_at = |room: DVec3| room.cmple(DVec3::splat(share * self.scale)) | self.is_rigid();
        [is_at(self.position - self.held[0]), is_at(self.held[1] - self.position)]
    }

    /// Sets the rebound for the coming kick and drift. It goes by the speed that the row will have gained by its limit, at the rate
    /// at which it did so in the last drift, which took `last_time`.
    pub fn aim_bounce(&mut self, last_time: f64) {
        let (speed, travel) = (self.history.converged_speeds.x, self.history.travel.x);
        let room = self.held[usize::from(speed > 0.0)].x - self.position.x;
        let gain =
            if travel * speed > 0.0 { 2.0 * (speed - travel / last_time) / last_time } else { 0.0 };
        let square = (speed * speed + 2.0 * gain * room).min(MAX_HIT_GAIN * speed * speed);
        self.rebound =
            if square > 0.0 { -self.bounce * square.sqrt().copysign(speed) } else { 0.0 };
    }

    /// The least and the greatest speed of each row. A drift with the present speeds would take them to `end`.
    #[inline]
    fn speed_bounds(&self, kick: &Kick, end: DriftEnd) -> Limits {
        let Stage::BeforeDrift(time) = kick.timing.stage else {
            let [low, high] = self.is_at_limits();
            let rebound = DVec3::X
                * if kick.timing.duration > 0.0 && low.x != high.x { self.rebound } else { 0.0 };
            return [
                DVec3::select(low, rebound.max(DVec3::ZERO), NO_LIMITS[0]),
                DVec3::select(high, rebound.min(DVec3::ZERO), NO_LIMITS[1]),
            ];
        };
        let error = self.position - self.position.max(self.held[0]).min(self.held[1]);
        let shift = error * (1.0 - kick.recovery) + end.travel - end.position;
        [(self.held[0] + shift) * time.recip(), (self.held[1] + shift) * time.recip()]
    }

    /// Tells `system` what is asked of the rows in `kick`. `reading` is that of its gauge, and `end` is where a drift with the
    /// present speeds would take them.
    pub fn pose_problem(
        &self,
        index: usize,
        reading: &Reading,
        end: DriftEnd,
        kick: &Kick,
        system: &mut LinearSystem,
    ) {
        let [low, high] = self.speed_bounds(kick, end);
        let bounds = [low + self.rates, high + self.rates];
        let drive = self.drive.as_ref().filter(|_| kick.timing.duration > 0.0);
        let is_plain = self.is_rigid() & BVec3::splat(self.max_kick() == f64::INFINITY);
        if self.flexibility > 0.0 {
            let rows = &mut system.rows[index];
            (rows.softness, rows.rest_impulses) = match kick.timing.stage {
                Stage::BeforeDrift(time) => {
                    (self.flexibility / (kick.timing.duration * time), DVec3::ZERO)
                }
                Stage::AfterDrift => (self.instant_softness(kick.tick), rows.impulses),
            };
        }
        system.hold(index, is_plain, bounds[0]);
        if is_plain.all() {
            return;
        }
        let driven = drive.map(|drive| {
            let response = system.responses(index).element_sum();
            let [is_low, is_high] = self.is_near_limits(NEAR_LIMIT);
            let pulls = drive.pulls(
                (self.position.x, reading),
                &self.history,
                Room { speeds: bounds, is_low, is_high },
                kick.timing,
                kick.tick,
                response,
            );
            (drive.row_count(), pulls)
        });
        for row in (0..3).filter(|&row| !is_plain.test(row)) {
            let speeds = [bounds[0][row], bounds[1][row]];
            let pulls = driven.as_ref().filter(|(rows, _)| row < *rows);
            if pulls.is_some() || speeds != [f64::NEG_INFINITY, f64::INFINITY] {
                system.add_law(index, row, &self.history, self.scale / kick.tick, |law| {
                    pulls.inspect(|(_, pulls)| pulls.write(row, law));
                    law.confine(speeds, self.max_kick());
                });
            }
        }
    }

    /// Its compliance where no time passes, which is what it has over a quarter of a `tick`.
    pub fn instant_softness(&self, tick: f64) -> f64 {
        self.flexibility * 16.0 / (tick * tick)
    }

    /// From now on it holds nothing.
    pub fn release(&mut self) {
        (self.limits, self.held, self.drive, self.impulse) =
            (NO_LIMITS, NO_LIMITS, None, DVec3::ZERO);
        (self.history.forces, self.rates) = (DVec3::ZERO, DVec3::ZERO);
    }
}
