//! Which rows each kind of joint gives the solver.

use bevy::math::{DQuat, DVec2, DVec3};

use super::{
    solver::{
        block::{Limits, NO_LIMITS},
        drive::Drive,
        gauge::{GaugeKind, twist_of},
    },
    spec::{JointKind, JointSpec},
    state::JointState,
};
use crate::math::motion::hinge_drive::HingeDrive;

const RIGID: Limits = [DVec3::ZERO; 2];

/// A ball joint that swings by fewer radians than this is an axle.
const NO_SWING: f64 = 1e-3;

/// What one block of a joint measures, and asks.
pub(super) struct BlockRows {
    pub kind: GaugeKind,
    pub limits: Limits,
    pub drive: Option<Drive>,
}

/// The blocks of each kind of joint.
pub(super) struct JointRows {
    pub linear: Option<BlockRows>,
    pub angular: Option<BlockRows>,
    pub oval: Option<BlockRows>,
    /// Of a rod, a rope or a spring.
    pub length: f64,
}

impl JointRows {
    /// `bases` are its [frames](super::state::bases). The inertias of the drives are measured later.
    pub fn of(spec: &JointSpec, state: &JointState, bases: [DQuat; 2]) -> Self {
        let rigid = |kind| BlockRows { kind, limits: RIGID, drive: None };
        let driven = |kind, others: Limits, settings: HingeDrive, goal| BlockRows {
            kind,
            limits: with_first(others, settings.limits),
            drive: Drive::new(settings, 0.0, goal),
        };
        let (linear, angular) = match spec.kind {
            JointKind::Wheel(hub) => {
                let camber = (bases[0] * DVec3::X).dot(bases[1] * DVec3::Y);
                let held = DVec3::new(0.0, state.steering, libm::asin(camber.clamp(-1.0, 1.0)));
                let turning = driven(GaugeKind::Wheel, [held; 2], hub.drive, None);
                (driven(GaugeKind::Slide, RIGID, spec.drive, None), Some(turning))
            }
            JointKind::Fixed
            | JointKind::Gear { .. }
            | JointKind::Differential
            | JointKind::AntiRollBar => (rigid(GaugeKind::Point), Some(rigid(GaugeKind::Weld))),
            JointKind::Revolute => {
                (rigid(GaugeKind::Point), Some(driven(GaugeKind::Axle, RIGID, spec.drive, None)))
            }
            JointKind::Prismatic => {
                (driven(GaugeKind::Slide, RIGID, spec.drive, None), Some(rigid(GaugeKind::Weld)))
            }
            JointKind::Spherical { cone, target, is_pinned } => {
                let goal = bases[0].conjugate() * target * bases[1];
                let angular = if cone.widest() < NO_SWING {
                    let twist = twist_of(goal);
                    let settings = HingeDrive {
                        rest: spec.drive.rest + twist,
                        target: spec.drive.target.map(|angle| angle + twist),
                        ..spec.drive
                    };
                    driven(GaugeKind::Axle, RIGID, settings, None)
                } else {
                    let most = if cone.oval.is_some() { f64::INFINITY } else { cone.max_swing };
                    driven(GaugeKind::Swivel, swing_limit(most), spec.drive, Some(goal))
                };
                let oval = cone.oval.filter(|_| cone.widest() >= NO_SWING).map(|(_, along)| {
                    let [along, across] = [along, cone.max_swing].map(|it| it.max(NO_SWING));
                    let least = along.min(across);
                    let kind =
                        GaugeKind::Oval { scales: DVec2::new(least / along, least / across) };
                    BlockRows { kind, limits: swing_limit(least), drive: None }
                });
                let (linear, angular) = (
                    is_pinned.then(|| rigid(GaugeKind::Point)),
                    Some(angular).filter(|_| !spec.is_free_ball()),
                );
                // A joint needs some block, though it be idle.
                let idle = BlockRows { limits: NO_LIMITS, ..rigid(GaugeKind::Weld) };
                return Self {
                    angular: angular.or(linear.is_none().then_some(idle)),
                    linear,
                    oval,
                    length: 0.0,
                };
            }
            JointKind::Distance { length, is_rod, goes_slack } => {
                let (length, [low, high]) = (length.unwrap_or(state.length), spec.drive.limits);
                let limits = if is_rod {
                    [length; 2]
                } else {
                    [if low > 0.0 { low } else { f64::NEG_INFINITY }, high]
                };
                let settings = HingeDrive { limits, rest: length + spec.drive.rest, ..spec.drive };
                // At no length it has no direction to act along.
                let linear = if limits[1] == 0.0 {
                    rigid(GaugeKind::Point)
                } else {
                    let span = driven(GaugeKind::Span, NO_LIMITS, settings, None);
                    let is_winch = low == 0.0 && settings.motor_torque > 0.0;
                    let drive =
                        span.drive.map(|drive| Drive { is_winch, is_bungee: goes_slack, ..drive });
                    BlockRows { drive, ..span }
                };
                return Self {
                    linear: Some(linear),
                    angular: None,
                    oval: None,
                    length: if limits[1].is_finite() { limits[1] } else { length },
                };
            }
        };
        Self { linear: Some(linear), angular, oval: None, length: 0.0 }
    }
}

/// `limits`, with `first` for those of the first row.
pub(super) fn with_first(limits: Limits, first: [f64; 2]) -> Limits {
    [limits[0].with_x(first[0]), limits[1].with_x(first[1])]
}

fn swing_limit(most: f64) -> Limits {
    [NO_LIMITS[0], NO_LIMITS[1].with_y(most)]
}
