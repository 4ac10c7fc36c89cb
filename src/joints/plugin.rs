//! What joints add to the app.

use bevy::prelude::*;

use super::{
    graph::JointGraph,
    kinds::{
        axle_pair::{AntiRollBar, Differential},
        distance::DistanceJoint,
        fixed::FixedJoint,
        gear::GearJoint,
        prismatic::{PrismaticJoint, SlidePosition, SlideSpeed},
        revolute::RevoluteJoint,
        spherical::SphericalJoint,
        wheel::WheelJoint,
    },
    outputs::{Broken, JointBroke, JointForces, WheelState},
    read::IsJoint,
    state::JointState,
};
use crate::body::jointed::{JointMark, Jointed};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(FixedJoint, SphericalJoint, RevoluteJoint, PrismaticJoint, DistanceJoint, GearJoint)>()
        .register_type::<(JointState, JointForces, Broken, SlidePosition, SlideSpeed)>()
        .register_type::<(WheelJoint, WheelState, Differential, AntiRollBar)>()
        .init_resource::<JointGraph>()
        .add_message::<JointBroke>();
}

/// A game with no joints pays for none of this.
pub(crate) fn has_joints(
    any: Query<(), Or<(IsJoint, With<JointMark>, With<Jointed>)>>,
    graph: Res<JointGraph>,
) -> bool {
    !(any.is_empty() && graph.joints.is_empty())
}
