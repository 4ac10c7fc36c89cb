//! The order of the step.

use bevy::{ecs::schedule::ScheduleLabel, prelude::*};

use super::{
    free::step_free_bodies,
    general::{
        Leftovers, clear_pushes, flag_pushed_bodies, load_special_bodies, step_remaining_bodies,
    },
    upkeep::{
        complete_bodies, find_disturbed_static_bodies, hold_static_bodies, report_scenery,
        warn_of_idle_mounts,
    },
};
use crate::{
    body::changes::{StageEnds, age_stage_ends, serial_schedule},
    forces::{
        part_forces::{PartForces, gather_part_forces},
        prepare::ActiveBodies,
    },
    mass::{
        schedule::{MassSchedule, MassSet},
        watch::watch_scales,
    },
};

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct StepSchedule;

pub(crate) fn plugin(app: &mut App) {
    let step = (
        // For the next weighing: the step is about to hide these writes under its own.
        watch_scales,
        report_scenery,
        warn_of_idle_mounts,
        find_disturbed_static_bodies.pipe(hold_static_bodies),
        gather_part_forces,
        flag_pushed_bodies,
        load_special_bodies,
        #[cfg(feature = "contacts")]
        crate::dynamics::tick::solve_contacts,
        step_free_bodies,
        step_remaining_bodies,
        clear_pushes,
        #[cfg(feature = "contacts")]
        crate::dynamics::sleeping::seal_sleepers,
    );
    app.add_schedule(serial_schedule(StepSchedule))
        .add_systems(StepSchedule, step.chain())
        .add_systems(MassSchedule, complete_bodies.before(MassSet::Watch))
        .init_resource::<StageEnds>()
        .init_resource::<PartForces>()
        .init_resource::<ActiveBodies>()
        .init_resource::<Leftovers>()
        .add_observer(age_stage_ends);
}

/// Advances every body by one tick.
pub(crate) fn step_bodies(world: &mut World) {
    world.run_schedule(StepSchedule);
    let end = world.increment_change_tick();
    world.resource_mut::<StageEnds>().step = end;
}
