//! The order of weighing.

use bevy::{ecs::schedule::ScheduleLabel, prelude::*};

use super::{
    parts::{ComputedMass, Density, Hollow, InertiaScale, Mass, RigidBody, TotalMass},
    shape::Shape,
    tree::PartOwner,
    watch::{
        StaleOwners, find_stale, watch, watch_estranged, watch_inherited, watch_orphans,
        watch_scales, watch_transforms,
    },
    weigh::{CenterShifts, forget_former_bodies, weigh_bodies},
};
use crate::body::{
    InverseInertiaLocal,
    changes::{StageEnds, serial_schedule},
    edits::Edited,
};

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MassSchedule;

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MassSet {
    Watch,
    Weigh,
}

pub(crate) fn plugin(app: &mut App) {
    let watchers = (
        watch::<RigidBody, ()>,
        watch::<Shape, ()>,
        watch::<Mass, ()>,
        watch::<Hollow, ()>,
        watch::<TotalMass, ()>,
        watch::<InertiaScale, ()>,
        watch::<InverseInertiaLocal, With<PartOwner>>,
        watch::<ComputedMass, ()>,
        watch_inherited::<Density>,
        watch_inherited::<ChildOf>,
        watch_estranged,
        watch_orphans,
        watch_transforms,
        watch_scales,
    );
    app.init_resource::<Edited>()
        .init_resource::<StaleOwners>()
        .init_resource::<CenterShifts>()
        .add_systems(Last, watch_orphans)
        .add_schedule(serial_schedule(MassSchedule))
        .configure_sets(MassSchedule, (MassSet::Watch, MassSet::Weigh).chain())
        .add_systems(MassSchedule, watchers.chain().in_set(MassSet::Watch))
        .add_systems(
            MassSchedule,
            (forget_former_bodies, find_stale, weigh_bodies).chain().in_set(MassSet::Weigh),
        );

    #[cfg(feature = "mesh")]
    app.add_plugins(super::mesh::schedule::plugin);
}

/// Brings every body's mass up to date.
pub(crate) fn update_masses(world: &mut World) {
    // This fails only if an observer that the schedule set off asks for it again.
    if world.try_run_schedule(MassSchedule).is_ok() {
        let end = world.increment_change_tick();
        world.resource_mut::<StageEnds>().weighing = end;
    }
}
