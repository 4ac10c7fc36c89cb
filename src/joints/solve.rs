//! The systems that take each awake mechanism through the tick, over the compute pool.

use bevy::prelude::*;

#[cfg(feature = "contacts")]
use super::solver::foretelling::Heading;
use super::{
    graph::{Joint, JointGraph},
    group::JointGroup,
    load::load,
    settle::{settle_poses, settle_velocities},
    solver::{drift::Drifter, flight::fly},
    state::JointState,
    surroundings::{Ancestries, Surroundings},
};
#[cfg(feature = "contacts")]
use crate::collision::colliders::Colliders;
use crate::{
    body::{InverseInertiaLocal, Static, jointed::Jointed, waking::NotAsleep},
    forces::{prepare::BodyPreparer, prepared_bodies::PreparedBodies},
    math::parallel::par_map,
    mounts::read::BodyReader,
};

/// Enough joints to be worth a thread.
const JOINTS_PER_JOB: usize = 24;

pub(crate) fn prepare_jointed_bodies(
    bodies: Query<Entity, (With<Jointed>, With<InverseInertiaLocal>, Without<Static>, NotAsleep)>,
    mut preparer: BodyPreparer,
    mut prepared_bodies: ResMut<PreparedBodies>,
) {
    preparer.reader.clear_pose_cache();
    prepared_bodies.prepare_all(bodies.iter(), &mut preparer);
}

/// Loads each group that is awake and has not been loaded, and takes it to the end of the tick as if it touched nothing. Of one
/// that may touch, that is only foretold.
pub(crate) fn begin_mechanisms(
    mut graph: ResMut<JointGraph>,
    prepared_bodies: Res<PreparedBodies>,
    states: Query<&'static JointState>,
    #[cfg(feature = "contacts")] colliders: Query<(), With<Colliders>>,
    mut reader: BodyReader,
    mut ancestries: Local<Ancestries>,
    time: Res<Time>,
) {
    let JointGraph { joints, groups, .. } = &mut *graph;
    let is_awake =
        |group: &JointGroup| group.bodies.iter().any(|&body| prepared_bodies.get(body).is_some());
    let mut waiting =
        Vec::from_iter(groups.iter_mut().filter(|group| !group.is_loaded && is_awake(group)));
    ancestries.find(
        waiting.iter().flat_map(|group| &group.joints).map(|&joint| &joints[joint]),
        &mut reader,
    );
    let dt = time.delta_secs().into();
    let world = Surroundings {
        joints,
        prepared_bodies: &prepared_bodies,
        reader: &reader,
        states: &states,
        ancestries: &ancestries,
        dt,
    };
    for_each(&mut waiting, |group, drifter| {
        load(group, &world);
        let _jump = settle_poses(group, world.joints);
        (group.is_loaded, group.is_finished) = (true, false);
        #[cfg(feature = "contacts")]
        {
            group.can_touch = group.bodies.iter().any(|&body| colliders.contains(body));
            group.jump = _jump.filter(|_| group.can_touch);
            if group.jump.is_some() {
                return;
            }
        }
        begin_tick(group, world.joints, drifter);
    });
}

/// Goes on from poses that agree with the joints.
pub(crate) fn begin_tick(group: &mut JointGroup, joints: &[Joint], drifter: &mut Drifter) {
    settle_velocities(group, joints);
    #[cfg(feature = "contacts")]
    if group.can_touch {
        group.headings.clear();
        group.mechanism.foretell(group.is_rough(), &mut group.headings);
        if group.headings.is_empty() {
            group.mechanism.save(&mut group.start);
            fly(&mut group.mechanism, drifter);
            group.finish(false);
            group.headings.extend(group.mechanism.links.iter().map(Heading::of));
        }
        return;
    }
    fly(&mut group.mechanism, drifter);
    group.finish(false);
}

/// Takes the mechanisms that were only foretold, and that contacts have not taken, to the end of the tick.
#[cfg(feature = "contacts")]
pub(crate) fn fly_untouched(mut graph: ResMut<JointGraph>) {
    let left = graph.groups.iter_mut().filter(|group| group.is_loaded && !group.is_finished);
    for_each(&mut Vec::from_iter(left), |group, drifter| {
        fly(&mut group.mechanism, drifter);
        group.finish(false);
    });
}

fn for_each(groups: &mut [&mut JointGroup], work: impl Fn(&mut JointGroup, &mut Drifter) + Sync) {
    let mut in_job = 0;
    let jobs = groups.chunk_by_mut(|last, _| {
        in_job = if in_job < JOINTS_PER_JOB { in_job } else { 0 } + last.joints.len();
        in_job < JOINTS_PER_JOB
    });
    par_map(jobs, |groups| {
        let mut drifter = Drifter::default();
        groups.iter_mut().for_each(|group| work(group, &mut drifter));
    });
}
