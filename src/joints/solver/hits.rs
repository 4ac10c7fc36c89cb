//! Sudden impulses on a mechanism: those of an impact, and those that a game has written.

use bevy::math::DVec3;

use super::{
    block::{DriftEnd, Kick},
    drive::Timing,
    jacobian::Push,
    mechanism::Mechanism,
    system::equations::Effort,
};

/// A row that would stray by less than this share of its scale in a tick has only the rounding of `f32` velocities.
const IN_STEP: f64 = 1e-6;

impl Mechanism {
    /// Makes the velocities that an impact has left agree with the joints.
    #[cfg(feature = "contacts")]
    pub fn absorb_impact(&mut self) {
        self.end_kick();
        self.read_speeds();
        self.absorb_impulses(&[]);
    }

    /// Works out how the links would answer some sudden `pushes`, and leaves that in the system. It moves nothing.
    pub fn answer(&mut self, pushes: &[(usize, Push)]) {
        self.linearize();
        self.system.reset();
        (self.duration, self.system.effort) = (None, Effort::Hit);
        for &(link, push) in pushes {
            self.system.changes[link].apply_impulse(push.linear, push.angular);
        }
        if self.is_solid() {
            return self.lumps.answer(&mut self.system.changes);
        }
        let kick = Kick { timing: Timing::INSTANT, tick: self.tick, recovery: 0.0 };
        for (index, block) in self.blocks.iter().enumerate() {
            let end = DriftEnd { position: block.position, travel: DVec3::ZERO };
            self.system.rows[index].speeds = block.rates;
            block.pose_problem(index, &self.readings[block.gauge], end, &kick, &mut self.system);
        }
        self.system.solve();
    }

    /// Adds a `share` of the impulses of its last answer to the totals of its blocks.
    pub fn count_answer(&mut self, share: f64) {
        if self.is_solid() {
            return self.lumps.count(share);
        }
        for (block, rows) in self.blocks.iter_mut().zip(&self.system.rows) {
            block.total_impulse += self.readings[block.gauge].jacobian.axes * rows.impulses * share;
        }
    }

    /// Takes the velocities that a game has written, or has pushed the links to, as a dead impact would. Each of `rates`
    /// is a block, and the speed that its first row is to have. Call it after [`begin`](Self::begin).
    pub fn absorb_impulses(&mut self, rates: &[(usize, f64)]) {
        if self.is_solid() {
            return self.solve_lumps();
        }
        // Sweeps cannot resolve an impact. The substeps work it off.
        if rates.is_empty() && (!self.system.is_direct() || self.is_in_step(IN_STEP)) {
            return;
        }
        self.pose_problem(Timing::INSTANT);
        for &(block, rate) in rates {
            let [low, high] = self.blocks[block].is_at_limits();
            let is_barred = if rate < 0.0 { low.x } else { high.x };
            self.system.hold_row(block, 0, if is_barred { 0.0 } else { rate });
        }
        self.solve_problem(0.0);
        self.end_kick();
    }

    /// Whether the speeds that it began with agree with the joints, but for a `share` of their scales in a tick.
    pub fn is_in_step(&self, share: f64) -> bool {
        self.blocks.iter().all(|block| {
            let speeds = block.history.speeds - block.rates;
            let [low, high] = block.is_at_limits();
            let closing = DVec3::select(low, -speeds, DVec3::ZERO).max(DVec3::select(
                high,
                speeds,
                DVec3::ZERO,
            ));
            closing.max_element() * self.tick <= share * block.scale
        })
    }
}
