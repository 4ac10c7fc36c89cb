//! What joints add to the app.

use bevy::prelude::*;

use super::{
    graph::JointGraph,
    kinds::{
        distance::DistanceJoint, fixed::FixedJoint, gear::GearJoint, prismatic::PrismaticJoint,
        revolute::RevoluteJoint, spherical::SphericalJoint,
    },
    marks::mark_jointed_bodies,
    outputs::{Broken, JointBroke, JointForces},
    read::{IsJoint, complete_joints, read_joints},
    solve::{prepare_jointed_bodies, solve_mechanisms},
    state::JointState,
    store::{store_joints, store_links},
};
use crate::{
    body::{
        jointed::{JointMark, Jointed},
        numbering::Numbering,
        stages::{NoticeEdits, StepSchedule, StepSet},
    },
    diagnostics::{TimedStage, lap},
};

/// The parts of [`StepSet::Solve`] that are the joints' own. Contacts come between them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum JointSet {
    Solve,
    Store,
}

pub(crate) fn plugin(app: &mut App) {
    let read = (complete_joints, read_joints, mark_jointed_bodies);
    let solve = (lap(TimedStage::Prepare), solve_mechanisms, lap(TimedStage::Solver));
    let is_ticking = |time: Res<Time>| !time.delta().is_zero();
    app.register_type::<(FixedJoint, SphericalJoint, RevoluteJoint, PrismaticJoint, DistanceJoint, GearJoint)>()
        .register_type::<(JointState, JointForces, Broken)>()
        .init_resource::<JointGraph>()
        .add_message::<JointBroke>()
        .configure_sets(
            StepSchedule,
            (JointSet::Solve, JointSet::Store).chain().in_set(StepSet::Solve).run_if(has_joints.and_then(is_ticking)),
        )
        .add_systems(StepSchedule, read.chain().in_set(NoticeEdits).after(Numbering).run_if(has_joints))
        .add_systems(StepSchedule, prepare_jointed_bodies.after(StepSet::Prepare).before(StepSet::Solve).run_if(has_joints))
        .add_systems(StepSchedule, solve.chain().in_set(JointSet::Solve))
        .add_systems(StepSchedule, store_links.in_set(JointSet::Store))
        .add_systems(StepSchedule, store_joints.in_set(StepSet::Finish).run_if(has_joints));
}

/// A game with no joints pays for none of this.
pub(crate) fn has_joints(
    any: Query<(), Or<(IsJoint, With<JointMark>, With<Jointed>)>>,
    graph: Res<JointGraph>,
) -> bool {
    !(any.is_empty() && graph.joints.is_empty())
}
