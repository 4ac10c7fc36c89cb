//! The spring, the motor and the friction of a joint, as laws of its rows.

use bevy::math::{BVec3, DQuat, DVec3};

use super::{gauge::Reading, law::Law};
use crate::math::{
    geometry::tensor::rotation_from_vector,
    motion::{hinge_drive::HingeDrive, steering::approach_speed},
};

/// The share of its torque that a motor plans to brake with. The rest is for loads, and for an inertia that it has misjudged.
const BRAKING_SHARE: f64 = 0.5;

/// Lengths take the place of angles where the joint slides.
#[derive(Clone, Copy)]
pub(crate) struct Drive {
    pub settings: HingeDrive,
    /// The mass or the moment that the spring's frequency is meant for, and the one that the motor has to brake.
    pub sprung_inertia: f64,
    pub driven_inertia: f64,
    /// For a swivel, which is driven about all three axes: the relative rotation that its angles count from.
    pub goal: Option<DQuat>,
    /// Whether it has a motor that only pulls, as on a rope.
    pub is_winch: bool,
    /// The same for its spring.
    pub is_bungee: bool,
}

/// The position of a block's first row, and the reading of its first gauge.
pub(crate) type Stance<'a> = (f64, &'a Reading);

/// What their limits leave the rows of a block.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// The least and the greatest.
    pub speeds: [DVec3; 2],
    /// Whether each is near enough to its lower limit to have been leaning on it, and to its upper one.
    pub is_low: BVec3,
    pub is_high: BVec3,
}

/// The time over which a kick's forces act, and its place in the substep.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    pub duration: f64,
    pub stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Stage {
    /// Before a drift of so many seconds. The speeds are its means.
    BeforeDrift(f64),
    #[default]
    AfterDrift,
}

impl Timing {
    /// For an impact, in which no finite force has time to act.
    pub const INSTANT: Self = Self { duration: 0.0, stage: Stage::AfterDrift };
}

/// How a block has been moving, along its rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct RowHistory {
    /// In the last drift.
    pub travel: DVec3,
    /// As last solved, also by an iteration of Newton's method.
    pub speeds: DVec3,
    pub is_held: BVec3,
    /// As the last kick left them. Newton's method would not converge on laws that followed its iterations.
    pub converged_speeds: DVec3,
    pub forces: DVec3,
}

impl Drive {
    /// `None` if it would do nothing.
    pub fn new(settings: HingeDrive, inertia: f64, goal: Option<DQuat>) -> Option<Self> {
        settings.is_powered().then_some(Self {
            settings,
            sprung_inertia: inertia,
            driven_inertia: inertia,
            goal,
            is_winch: false,
            is_bungee: false,
        })
    }

    pub fn row_count(&self) -> usize {
        if self.goal.is_some() { 3 } else { 1 }
    }

    /// How far the joint is past `angle`, along each row.
    fn offset(&self, (position, reading): Stance, angle: f64) -> DVec3 {
        match self.goal {
            Some(goal) => reading.turn_from(goal * rotation_from_vector(DVec3::X * angle)),
            None => DVec3::X * (position - angle),
        }
    }

    /// The speeds that the motor aims for. It takes no less than a `tick` to arrive, however strong it is.
    pub fn motor_speeds(&self, stance: Stance, tick: f64) -> DVec3 {
        let Some(target) = self.settings.target else { return DVec3::X * self.settings.speed };
        let (direction, distance) = self.offset(stance, target).normalize_and_length();
        if distance == 0.0 {
            return DVec3::ZERO;
        }
        let braking = BRAKING_SHARE * self.settings.motor_torque / self.driven_inertia;
        direction * -approach_speed(distance, braking, tick).min(self.settings.speed)
    }

    /// What it does to each row, which has so much `room`. `response` is at least the most speed that a unit
    /// impulse gives in any direction, which need not be along a row.
    ///
    /// The spring pulls by its mean stretch over the drift, in both kicks. That keeps its energy at any stiffness.
    pub fn pulls(
        &self,
        stance: Stance,
        history: &RowHistory,
        room: Room,
        timing: Timing,
        tick: f64,
        response: f64,
    ) -> Pulls {
        let (settings, Timing { duration, stage }) = (&self.settings, timing);
        let stiffness = self.sprung_inertia * settings.frequency * settings.frequency;
        let mut damping = 2.0 * settings.damping_ratio * self.sprung_inertia * settings.frequency;
        let mut pull = if stiffness > 0.0 {
            self.offset(stance, settings.rest) * -stiffness
        } else {
            DVec3::ZERO
        };
        if self.is_bungee && pull.x >= 0.0 {
            damping = 0.0;
        }
        match stage {
            Stage::BeforeDrift(time) => damping += stiffness * time / 2.0,
            Stage::AfterDrift => pull += history.travel * (stiffness / 2.0),
        }
        // A force away from a limit that the row is at is the limit's, and takes no share of the motor or the friction.
        let last_speeds = history.converged_speeds;
        let last_force = history.forces - pull + last_speeds * damping;
        let last_force = DVec3::select(room.is_low, last_force.min(DVec3::ZERO), last_force);
        let last_force = DVec3::select(room.is_high, last_force.max(DVec3::ZERO), last_force);
        // The force is shared among the axes by their least inertia. By any more, the shares would overshoot from kick to kick,
        // and the joint would chatter.
        let least_inertia = response.recip().min(self.driven_inertia);
        let budgets = |speeds: DVec3, most: f64| match self.goal {
            Some(_) if 0.0 < most && most < f64::INFINITY => {
                let wanted = last_force + (speeds - last_speeds) * (least_inertia / duration);
                share_among_axes(wanted, most) * duration
            }
            _ => DVec3::splat(most * duration),
        };
        let speeds =
            if settings.motor_torque > 0.0 { self.motor_speeds(stance, tick) } else { DVec3::ZERO };
        let speeds = speeds.max(room.speeds[0]).min(room.speeds[1]);
        let (motor, friction) = (
            budgets(speeds, settings.motor_torque),
            budgets(DVec3::ZERO, settings.friction_torque),
        );
        let at_rest = DVec3::ZERO.max(room.speeds[0]).min(room.speeds[1]);
        Pulls {
            bias: pull * duration,
            slope: damping * duration,
            motor: [speeds, motor],
            friction: [at_rest, friction],
            is_winch: self.is_winch,
            is_bungee: self.is_bungee,
        }
    }
}

/// The impulses of a drive in one kick, for each row.
pub(crate) struct Pulls {
    bias: DVec3,
    slope: f64,
    /// The speed that the motor holds, and the most impulse that it gives.
    motor: [DVec3; 2],
    /// The same for the friction.
    friction: [DVec3; 2],
    is_winch: bool,
    is_bungee: bool,
}

impl Pulls {
    /// Adds those of one `row` to its `law`.
    pub fn write(&self, row: usize, law: &mut Law) {
        law.set_line(self.bias[row], self.slope, self.is_bungee);
        let [speeds, impulses] = self.motor;
        if self.is_winch {
            law.confine([f64::NEG_INFINITY, speeds[row]], impulses[row]);
        } else {
            law.hold(speeds[row], impulses[row]);
        }
        let [speeds, impulses] = self.friction;
        law.hold(speeds[row], impulses[row]);
    }
}

/// The most torque about each axis that keeps the whole within `most`, if about the other two it is as `wanted`.
fn share_among_axes(wanted: DVec3, most: f64) -> DVec3 {
    let shares = wanted / wanted.length().max(most);
    (shares * shares + (1.0 - shares.length_squared()).max(0.0)).map(f64::sqrt) * most
}
