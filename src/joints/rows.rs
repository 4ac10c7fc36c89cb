//! Which rows each kind of joint gives the solver.

use bevy::math::{DQuat, DVec3};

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
    pub linear: BlockRows,
    pub angular: Option<BlockRows>,
    /// Of a rod, a rope or a spring.
    pub length: f64,
}

impl JointRows {
    /// `basis` takes X to the joint's axis. The inertias of the drives are measured later.
    pub fn of(spec: &JointSpec, state: &JointState, basis: DQuat) -> Self {
        let rigid = |kind| BlockRows { kind, limits: RIGID, drive: None };
        let driven = |kind, others: Limits, settings: HingeDrive, goal| BlockRows {
            kind,
            limits: with_first(others, settings.limits),
            drive: Drive::new(settings, 0.0, goal),
        };
        let (linear, angular) = match spec.kind {
            JointKind::Fixed | JointKind::Gear { .. } => {
                (rigid(GaugeKind::Point), Some(rigid(GaugeKind::Weld)))
            }
            JointKind::Revolute => {
                (rigid(GaugeKind::Point), Some(driven(GaugeKind::Axle, RIGID, spec.drive, None)))
            }
            JointKind::Prismatic => {
                (driven(GaugeKind::Slide, RIGID, spec.drive, None), Some(rigid(GaugeKind::Weld)))
            }
            JointKind::Spherical { .. } if spec.is_free_ball() => (rigid(GaugeKind::Point), None),
            JointKind::Spherical { max_swing: ..NO_SWING, target } => {
                let twist = twist_of(basis.conjugate() * target * basis);
                let settings = HingeDrive {
                    rest: spec.drive.rest + twist,
                    target: spec.drive.target.map(|angle| angle + twist),
                    ..spec.drive
                };
                (rigid(GaugeKind::Point), Some(driven(GaugeKind::Axle, RIGID, settings, None)))
            }
            JointKind::Spherical { max_swing, target } => {
                let swing = [NO_LIMITS[0], NO_LIMITS[1].with_y(max_swing)];
                let goal = Some(basis.conjugate() * target * basis);
                (rigid(GaugeKind::Point), Some(driven(GaugeKind::Swivel, swing, spec.drive, goal)))
            }
            JointKind::Distance { length, is_rod } => {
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
                    let drive = span.drive.map(|drive| Drive { is_winch, ..drive });
                    BlockRows { drive, ..span }
                };
                return Self {
                    linear,
                    angular: None,
                    length: if limits[1].is_finite() { limits[1] } else { length },
                };
            }
        };
        Self { linear, angular, length: 0.0 }
    }
}

/// `limits`, with `first` for those of the first row.
pub(super) fn with_first(limits: Limits, first: [f64; 2]) -> Limits {
    [limits[0].with_x(first[0]), limits[1].with_x(first[1])]
}
