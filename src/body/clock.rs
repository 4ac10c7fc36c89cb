//! The setting that pauses, steps, slows and warps the physics alone.

use bevy::prelude::*;

/// Pauses, steps, slows and warps the physics, while the rest of the game runs on.
///
/// While it is paused, bodies are still weighed, and follow a game's writes and impulses. Forces act on them only for
/// the time that passes for them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn debug_keys(keys: Res<ButtonInput<KeyCode>>, mut clock: ResMut<TumbleClock>) {
///     clock.is_paused ^= keys.just_pressed(KeyCode::KeyP);
///     if keys.just_pressed(KeyCode::Period) {
///         clock.step();
///     }
///     clock.speed = if keys.pressed(KeyCode::Tab) { 0.1 } else { 1.0 };
/// }
/// # bevy::ecs::system::assert_is_system(debug_keys);
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct TumbleClock {
    /// The seconds that are to pass for the bodies in each of the schedule's. One by default.
    ///
    /// Below one, ticks are shorter, so slow motion stays smooth. Above it they are never longer. What touches nothing, or rests on
    /// what moves, leaps ahead in closed form. The rest takes more ticks, up to [`max_ticks`](Self::max_ticks), and past that the clock
    /// runs [slower](Self::achieved_speed).
    pub speed: f32,
    /// Whether no time passes.
    pub is_paused: bool,
    /// The most ticks in one run of the schedule, which bounds its cost. Any speed up to this is always reached. It is 64 by default.
    pub max_ticks: u32,
    #[reflect(ignore)]
    #[cfg_attr(feature = "serialize", serde(skip))]
    pub(crate) achieved_speed: f64,
    /// The ticks that are to run despite the pause.
    steps: u32,
}

impl Default for TumbleClock {
    fn default() -> Self {
        Self { speed: 1.0, is_paused: false, max_ticks: 64, achieved_speed: 0.0, steps: 0 }
    }
}

impl TumbleClock {
    /// Runs one more tick, and then stays paused.
    pub const fn step(&mut self) {
        self.is_paused = true;
        self.steps = self.steps.saturating_add(1);
    }

    /// The seconds that passed for the bodies in each of the schedule's, on its last run. Multiply `Time::delta` by it after
    /// [`TumbleSystems`](crate::TumbleSystems) to keep the time of the simulation.
    #[must_use]
    pub const fn achieved_speed(&self) -> f64 {
        self.achieved_speed
    }

    /// The speed that the next run will aim for. It is zero during a pause, unless a step is waiting.
    #[must_use]
    pub const fn effective_speed(&self) -> f32 {
        if !self.is_paused || self.steps > 0 { self.speed } else { 0.0 }
    }

    /// The speed of the next tick, which uses up a step.
    pub(crate) const fn take_speed(&mut self) -> f32 {
        let speed = self.effective_speed();
        self.steps = if self.is_paused { self.steps.saturating_sub(1) } else { 0 };
        speed
    }
}
