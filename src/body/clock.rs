//! The setting that pauses, steps and slows the physics alone.

use bevy::prelude::*;

/// Pauses, steps and slows the physics, while the rest of the game runs on.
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
    /// The length of a tick, as a multiple of the schedule's own. Slow motion therefore stays smooth. One by default.
    pub speed: f32,
    /// Whether no time passes.
    pub is_paused: bool,
    /// The ticks that are to run despite the pause.
    steps: u32,
}

impl Default for TumbleClock {
    fn default() -> Self {
        Self { speed: 1.0, is_paused: false, steps: 0 }
    }
}

impl TumbleClock {
    /// Runs one more tick, and then stays paused.
    pub const fn step(&mut self) {
        self.is_paused = true;
        self.steps = self.steps.saturating_add(1);
    }

    /// The speed that the next tick will have. It is zero during a pause, unless a step is waiting.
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
