//! Change ticks, which tell a game's writes from ours.

use bevy::{
    ecs::{
        change_detection::{CheckChangeTicks, Tick},
        system::{SystemChangeTick, SystemParam},
    },
    prelude::*,
};

/// The change tick at which each stage last ended.
///
/// A stage is one exclusive system that runs a schedule of its own. So no system of a game's,
/// however it is ordered, can write in the middle of one and have that write taken for ours.
#[derive(Resource, Default)]
pub(crate) struct StageEnds {
    pub weighing: Tick,
    pub step: Tick,
}

impl StageEnds {
    pub fn since_weighing(&self, now: Tick) -> TickRange {
        TickRange { last: self.weighing, now }
    }

    pub fn since_step(&self, now: Tick) -> TickRange {
        TickRange { last: self.step, now }
    }
}

/// Keeps [`StageEnds`] from wrapping around during a long pause.
pub(crate) fn age_stage_ends(check: On<CheckChangeTicks>, mut ends: ResMut<StageEnds>) {
    ends.weighing.check_tick(*check);
    ends.step.check_tick(*check);
}

/// The ranges of change ticks in which a write is a game's.
#[derive(SystemParam)]
pub(crate) struct StageTicks<'w> {
    ends: Res<'w, StageEnds>,
    system: SystemChangeTick,
}

impl StageTicks<'_> {
    pub fn since_weighing(&self) -> TickRange {
        self.ends.since_weighing(self.system.this_run())
    }

    /// Since the calling system last ran. Unlike the others, this takes in the step's own writes.
    #[cfg(feature = "contacts")]
    pub fn since_last_run(&self) -> TickRange {
        TickRange { last: self.system.last_run(), now: self.system.this_run() }
    }

    pub fn since_step(&self) -> TickRange {
        self.ends.since_step(self.system.this_run())
    }
}

/// The range of change ticks from the end of a stage until now.
#[derive(Clone, Copy)]
pub(crate) struct TickRange {
    last: Tick,
    now: Tick,
}

impl TickRange {
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn contains(self, tick: Tick) -> bool {
        self.now.get().wrapping_sub(tick.get()) < self.now.get().wrapping_sub(self.last.get())
    }

    /// It never stops early, so that it compiles to vector instructions.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn contains_any(self, ticks: &[Tick]) -> bool {
        ticks.iter().fold(false, |any, &tick| any | self.contains(tick))
    }

    /// Calls `visit` with the index of each of `ticks` that is in the range.
    pub fn find(self, ticks: &[Tick], visit: &mut dyn FnMut(usize)) {
        const BLOCK: usize = 64;
        for (block, ticks) in
            ticks.chunks(BLOCK).enumerate().filter(|(_, ticks)| self.contains_any(ticks))
        {
            let found = ticks.iter().enumerate().filter(|&(_, &tick)| self.contains(tick));
            found.for_each(|(row, _)| visit(block * BLOCK + row));
        }
    }
}
