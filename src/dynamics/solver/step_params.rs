//! How finely an island is solved in one tick.

/// Which hits are taken as rigid [impacts](super::impacts). The soft contacts stop the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Impacts {
    Off,
    /// Those with restitution.
    Bouncy,
    All,
}

#[derive(Clone, Copy)]
pub(crate) struct StepParams {
    pub substeps: u32,
    /// In seconds.
    pub substep: f64,
    /// Of each pass.
    pub max_iterations: usize,
    /// A pass stops once an iteration changes no speed by more than this.
    pub tolerance: f64,
    pub impacts: Impacts,
    /// Whether a [drift](super::drift) is split at each impact.
    pub can_split: bool,
    pub pair_count: usize,
}

impl StepParams {
    /// In seconds.
    pub fn tick(&self) -> f64 {
        self.substep * f64::from(self.substeps)
    }
}

/// The most that an island takes in a tick.
pub(crate) const MAX_SUBSTEPS: u32 = 128;
