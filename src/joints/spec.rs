//! A joint of any kind, once its values have been checked.

use bevy::{math::DQuat, prelude::*};

use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative, non_negative_or_infinite},
    },
    math::{fingerprint::fingerprint, motion::hinge_drive::HingeDrive},
    mounts::Hinge,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JointKind {
    Fixed,
    Spherical {
        cone: Cone,
        target: DQuat,
        is_pinned: bool,
    },
    Revolute,
    Prismatic,
    Distance {
        length: Option<f64>,
        is_rod: bool,
        goes_slack: bool,
    },
    /// The axis and the drive of its spec are those of its strut.
    Wheel(Hub),
    Gear {
        ratio: f64,
    },
    Differential,
    AntiRollBar,
}

/// How a wheel turns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Hub {
    /// Local to the first end.
    pub axle: Vec3,
    /// Whether the first anchor is found from the poses.
    pub finds_anchor: bool,
    pub drive: HingeDrive,
    pub steering: f64,
    pub steering_speed: f64,
}

/// Where the axis of a ball joint may swing to. Its directions are local to the first end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cone {
    /// `None` if it is the axis.
    pub center: Option<Vec3>,
    /// In radians.
    pub max_swing: f64,
    /// A direction that is not along the centre, and the greatest swing toward and away from that.
    pub oval: Option<(Vec3, f64)>,
}

impl Cone {
    /// The greatest swing in any direction.
    pub fn widest(&self) -> f64 {
        self.oval.map_or(self.max_swing, |(_, swing)| swing.max(self.max_swing))
    }
}

/// What every kind of joint has, as its component gives it.
#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    /// The entities that it names.
    pub ends: [Entity; 2],
    pub anchor: Vec3,
    pub second_anchor: Option<Vec3>,
    pub strength: f32,
    pub collides: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct JointSpec {
    pub kind: JointKind,
    pub attachment: Attachment,
    pub torque_strength: f32,
    pub axis: Vec3,
    /// The limits, the spring, the motor and the friction of its one free row, or of a ball joint's twist.
    pub drive: HingeDrive,
    pub sprung_mass: Option<f32>,
}

impl JointSpec {
    pub fn new(kind: JointKind, attachment: Attachment) -> Result<Self, Fault> {
        finite(attachment.anchor, Input::JointAnchor)?;
        finite(attachment.second_anchor.unwrap_or_default(), Input::JointAnchor)?;
        non_negative_or_infinite(attachment.strength, Input::JointStrength)?;
        Ok(Self {
            kind,
            attachment,
            torque_strength: f32::INFINITY,
            axis: Vec3::X,
            drive: HingeDrive::FREE,
            sprung_mass: None,
        })
    }

    pub fn with_torque_strength(self, torque_strength: f32) -> Result<Self, Fault> {
        non_negative_or_infinite(torque_strength, Input::JointStrength)?;
        Ok(Self { torque_strength, ..self })
    }

    /// With the axis and the settings of `hinge`.
    pub fn with_drive(self, hinge: Hinge) -> Result<Self, Fault> {
        Ok(Self { axis: *hinge.axis, drive: hinge.drive(true, |field| field)?, ..self })
    }

    pub fn with_sprung_mass(self, sprung_mass: Option<f32>) -> Result<Self, Fault> {
        non_negative(sprung_mass.unwrap_or(0.0), Input::JointSpring)?;
        Ok(Self { sprung_mass, ..self })
    }

    /// Whether it is a ball joint that does nothing to how its ends turn.
    pub fn is_free_ball(&self) -> bool {
        matches!(
            self.kind,
            JointKind::Spherical { cone: Cone { max_swing: f64::INFINITY, oval: None, .. }, .. }
        ) && self.drive.limits == HingeDrive::FREE.limits
            && !self.drive.is_powered()
    }

    /// Whether it leaves its ends no way to move.
    pub fn is_weld(&self) -> bool {
        let is_locked = self.drive.limits[0] == self.drive.limits[1];
        match self.kind {
            JointKind::Fixed => true,
            JointKind::Revolute | JointKind::Prismatic => is_locked,
            JointKind::Spherical { cone, is_pinned, .. } => {
                is_pinned && is_locked && cone.widest() == 0.0
            }
            _ => false,
        }
    }

    /// A hash of all but its entities, which loading a scene changes.
    pub fn fingerprint(&self) -> u64 {
        const NONE: f32 = f32::MAX;
        let (kind, [a, b, c, d, e]) = match self.kind {
            JointKind::Fixed => (0.0, [0.0; 5]),
            JointKind::Spherical { cone, target, .. } => {
                (1.0, [cone.max_swing, target.x, target.y, target.z, target.w])
            }
            JointKind::Revolute => (2.0, [0.0; 5]),
            JointKind::Prismatic => (3.0, [0.0; 5]),
            JointKind::Distance { length, is_rod, goes_slack } => {
                (4.0, [length.unwrap_or(NONE.into()), is_rod.into(), goes_slack.into(), 0.0, 0.0])
            }
            JointKind::Gear { ratio } => (5.0, [ratio; 5]),
            JointKind::Wheel(Hub { axle, finds_anchor, steering, .. }) => {
                (6.0, [axle.x.into(), axle.y.into(), axle.z.into(), finds_anchor.into(), steering])
            }
            JointKind::Differential => (7.0, [0.0; 5]),
            JointKind::AntiRollBar => (8.0, [0.0; 5]),
        };
        let Attachment { anchor, second_anchor, strength, collides, .. } = self.attachment;
        let vectors =
            [anchor, second_anchor.unwrap_or(Vec3::splat(NONE)), self.axis].map(|it| it.to_array());
        let others =
            [strength, self.torque_strength, collides.into(), self.sprung_mass.unwrap_or(NONE)];
        let values = vectors.as_flattened().iter().chain(&others).map(|&value| f64::from(value));
        let mut options = Vec::new();
        if let JointKind::Spherical { cone, is_pinned, .. } = self.kind {
            options.extend(cone.center.iter().flat_map(|it| it.as_dvec3().to_array()));
            options.extend(cone.oval.iter().flat_map(|it| it.0.as_dvec3().extend(it.1).to_array()));
            options.extend((!is_pinned).then_some(0.0));
        } else if let JointKind::Wheel(hub) = self.kind {
            options.extend(hub.drive.values().into_iter().chain([hub.steering_speed]));
        }
        fingerprint(values.chain([kind, a, b, c, d, e]).chain(self.drive.values()).chain(options))
    }
}
