//! The whole order of a tick.
//!
//! Each of its two stages is one exclusive system that runs a serial schedule. A group with a condition costs a game
//! nothing until it uses that feature.

use bevy::{ecs::system::ScheduleSystem, prelude::*};

#[cfg(any(feature = "contacts", feature = "joints"))]
use crate::body::numbering;
#[cfg(feature = "fluids")]
use crate::fluids;
#[cfg(feature = "joints")]
use crate::joints::{self, plugin::has_joints};
use crate::{
    body::{
        changes::StageEnds,
        edits::{notice_motion_edits, notice_part_edits},
        late::apply_late_commands,
        stages::{MassSchedule, StepSchedule, run_stage, serial_schedule},
    },
    diagnostics::{self, StageTimer, TimedStage::*, lap},
    forces::{attractors, grab, part_forces},
    mass::{disabling::follow_disabling, schedule::update_masses, watch, weigh},
    step::{
        self, animated,
        clock::{is_leap_due, with_clock},
        free::step_free_bodies,
        general, immobile, parents,
    },
    sync::world_position,
    warp,
};
#[cfg(feature = "contacts")]
use crate::{
    character::{self, input, landing, stance, stride},
    collision::{self, build},
    dynamics::{self, detection, sleeping},
    query, sync,
};

type Systems = bevy::ecs::schedule::ScheduleConfigs<ScheduleSystem>;

/// The systems in this order.
macro_rules! chain {
    ($($systems:tt)*) => { ($($systems)*).chain() };
}

pub(crate) fn plugin(app: &mut App) {
    let step = chain![
        read_edits(),
        prepare(),
        #[cfg(any(feature = "contacts", feature = "joints"))]
        solve().run_if(is_ticking),
        advance(),
        finish(),
    ];
    app.add_schedule(serial_schedule(MassSchedule))
        .add_schedule(serial_schedule(StepSchedule))
        .add_systems(MassSchedule, weigh_and_build())
        .add_systems(StepSchedule, step);
}

/// [`TumbleStage::Step`](crate::TumbleStage::Step): advances every body by one tick, or by more if the clock is fast. It tells observers after each.
pub(crate) fn step_bodies(world: &mut World) {
    with_clock(world, |world, is_first| {
        // An observer of the last tick may have edited a part.
        if !is_first {
            update_masses(world);
        }
        StageTimer::start(world);
        _ = run_stage(world, StepSchedule);
        let end = world.increment_change_tick();
        world.resource_mut::<StageEnds>().step = end;
        apply_late_commands(world);
        #[cfg(feature = "contacts")]
        collision::events::tell_observers(world);
    });
}

fn is_ticking(time: Res<Time>) -> bool {
    !time.delta().is_zero()
}

/// Brings the mass and the pieces of each edited body up to date.
fn weigh_and_build() -> Systems {
    let rebuild = chain![
        watch::list_children,
        watch::find_stale_owners,
        watch::mark_ancestors,
        weigh::weigh_bodies,
        #[cfg(feature = "contacts")]
        build::build_colliders,
        #[cfg(all(feature = "contacts", feature = "mesh"))]
        collision::level_loading::hold_new_bodies,
    ];
    chain![
        step::repair::complete_bodies,
        weigh::forget_former_bodies,
        #[cfg(feature = "contacts")]
        build::clear_former_owners,
        #[cfg(feature = "mesh")]
        crate::mass::mesh::plugin::notice_asset_edits(),
        #[cfg(feature = "big_space")]
        crate::sync::cells::notice_written_cells,
        world_position::apply_world_positions.run_if(world_position::is_used),
        notice_part_edits,
        watch::notice_moved_parts,
        watch::notice_rescaling,
        #[cfg(feature = "contacts")]
        build::notice_material_pairs,
        follow_disabling,
        rebuild.run_if(watch::has_part_edits),
        #[cfg(feature = "fluids")]
        chain![
            fluids::build::drop_hulls,
            fluids::build::build_hulls.run_if(any_with_component::<fluids::Fluid>)
        ]
        .run_if(fluids::plugin::is_used),
        #[cfg(all(feature = "contacts", feature = "mesh"))]
        collision::level_loading::release_bodies,
        #[cfg(feature = "mesh")]
        crate::mass::mesh::waiting::mark_waiting,
        #[cfg(feature = "contacts")]
        chain![character::plugin::add_caches, stance::follow_crouching]
            .run_if(any_with_component::<character::CharacterController>),
    ]
}

/// Finds what a game has written since the last step.
fn read_edits() -> Systems {
    chain![
        #[cfg(feature = "big_space")]
        crate::sync::cells::notice_written_cells,
        world_position::apply_world_positions.run_if(world_position::is_used),
        animated::head_for_targets.run_if(animated::is_used.and_then(is_ticking)),
        attractors::gather_attractors,
        #[cfg(feature = "fluids")]
        fluids::region::gather_fluids.run_if(fluids::plugin::is_used),
        notice_motion_edits,
        watch::notice_rescaling,
        #[cfg(feature = "contacts")]
        chain![sync::edits::notice_replaced_contacts, sync::edits::notice_moved_ancestors],
        follow_disabling,
        #[cfg(any(feature = "contacts", feature = "joints"))]
        chain![numbering::restore_removed, numbering::number_entities],
        #[cfg(feature = "joints")]
        chain![
            joints::read::complete_joints,
            joints::read::read_joints,
            joints::marks::mark_jointed_bodies
        ]
        .run_if(has_joints),
    ]
}

/// Finds each character's footing, and reads the bodies that the lanes cannot take into `f64`.
fn prepare() -> Systems {
    chain![
        #[cfg(feature = "contacts")]
        chain![
            character::plugin::add_caches,
            character::plugin::clear_caches,
            stance::follow_crouching,
            input::check_characters,
            query::sync::want_scene,
            query::sync::sync_scene,
            stride::plan_strides,
        ]
        .run_if(character::plugin::has_work),
        chain![
            immobile::report_collider_faults,
            immobile::warn_of_idle_mounts,
            immobile::hold_static_bodies
        ],
        grab::pull_grabbed.run_if(any_with_component::<grab::Grab>),
        part_forces::gather_part_forces,
        general::mark_edited_bodies,
        #[cfg(feature = "contacts")]
        step::resume::resume_bodies,
        parents::record_parent_starts.run_if(parents::has_children),
        #[cfg(feature = "fluids")]
        step::in_fluid::push_free_bodies
            .pipe(step::in_fluid::prepare_the_rest)
            .run_if(fluids::plugin::is_used),
        general::prepare_special_bodies.run_if(general::has_special_bodies),
        #[cfg(feature = "joints")]
        joints::solve::prepare_jointed_bodies.run_if(has_joints),
        lap(Prepare),
    ]
}

/// Takes the bodies that act on each other to the end of the tick.
#[cfg(feature = "contacts")]
fn solve() -> Systems {
    #[cfg(feature = "joints")]
    use {
        dynamics::{jumps::hold_back_links, mechanisms},
        joints::solve::begin_mechanisms,
    };
    let wake = chain![
        sync::migration::find_supports.run_if(sync::edits::are_contacts_replaced),
        sync::edits::notice_pushed_sleepers,
        sync::edits::apply_edits,
        detection::place_and_wake,
    ];
    let place = chain![detection::prepare_touching, dynamics::free_flight::place_flying_bodies];
    #[cfg(feature = "joints")]
    let foretell = || chain![begin_mechanisms, hold_back_links, lap(Solver)];
    chain![
        chain![wake, lap(Prepare), place, lap(BroadPhase)],
        // First it is foretold where the links of each mechanism will go if they touch nothing.
        #[cfg(feature = "joints")]
        chain![foretell(), mechanisms::place_links, mechanisms::list_links].run_if(has_joints),
        chain![dynamics::pile_ups::split_pile_ups, detection::find_pairs, lap(BroadPhase)],
        // That may have woken more of them.
        #[cfg(feature = "joints")]
        chain![foretell(), mechanisms::list_links].run_if(has_joints),
        chain![detection::run_narrow_phase, lap(NarrowPhase)],
        chain![dynamics::islands::update_islands, lap(Islands)],
        chain![dynamics::solve::solve_islands, lap(Solver)],
        #[cfg(feature = "joints")]
        chain![joints::solve::fly_untouched, lap(Solver), joints::store::store_links]
            .run_if(has_joints),
        chain![dynamics::ccd::clamp_motion, lap(ContinuousCollision)],
        chain![
            sleeping::update_sleep_timers,
            dynamics::recording::record_contacts,
            dynamics::tire_slip::report_tire_slips
                .run_if(any_with_component::<collision::TireSlip>),
            lap(SleepAndEvents)
        ],
    ]
    .run_if(sync::plugin::has_work)
}

#[cfg(all(feature = "joints", not(feature = "contacts")))]
fn solve() -> Systems {
    chain![joints::solve::begin_mechanisms, lap(Solver), joints::store::store_links]
        .run_if(has_joints)
}

/// Advances all the other bodies, and writes every body's components: roots first, and children once their parents have moved.
fn advance() -> Systems {
    // A body that gains or loses a `Fault` changes from ordinary to special or back. Commands wait until
    // all of these have run, or it would be stepped twice.
    let children =
        (parents::record_parent_ends, step_free_bodies::<With<ChildOf>>, lap(FreeBodies));
    let advance = (
        step_free_bodies::<Without<ChildOf>>,
        lap(FreeBodies),
        step::locked::step_locked_bodies.run_if(general::has_special_bodies),
        general::step_leftovers.run_if(general::has_leftovers),
        general::step_special_bodies.run_if(general::has_special_bodies),
        lap(WriteBack),
        children.chain_ignore_deferred().run_if(parents::has_children),
        general::step_leftovers.run_if(general::has_leftovers),
    );
    chain![
        general::mark_pushed_bodies,
        advance.chain_ignore_deferred(),
        general::clear_pushes,
        lap(WriteBack)
    ]
}

/// Acts on the state as it has been rounded and stored, leaps ahead under time warp, and drops what was only for this tick.
fn finish() -> Systems {
    chain![
        #[cfg(feature = "contacts")]
        chain![
            query::sync::sync_scene.run_if(query::sync::is_wanted),
            chain![
                stride::restore_frozen_characters,
                landing::land_characters,
                landing::place_characters
            ]
            .run_if(character::plugin::has_work),
            sleeping::put_to_sleep.run_if(sleeping::are_falling_asleep),
            sleeping::clear_prepared_indices,
            lap(SleepAndEvents),
        ],
        animated::restore_targets.run_if(animated::is_used.and_then(is_ticking)),
        #[cfg(feature = "joints")]
        joints::store::store_joints.run_if(has_joints),
        #[cfg(feature = "contacts")]
        warp::rides::time_rides.run_if(warp::rides::are_timed),
        chain![
            warp::leap::leap,
            #[cfg(feature = "contacts")]
            query::sync::sync_scene.run_if(query::sync::is_wanted),
            lap(FreeBodies),
        ]
        .run_if(is_leap_due),
        #[cfg(feature = "big_space")]
        crate::sync::cells::change_cells,
        #[cfg(feature = "fluids")]
        fluids::reader::report_buoyancy.run_if(any_with_component::<fluids::Buoyancy>),
        world_position::publish_world_positions.run_if(world_position::is_used),
        #[cfg(not(feature = "contacts"))]
        general::clear_prepared_bodies,
        general::end_tick,
        diagnostics::publish_stage_times,
    ]
}
