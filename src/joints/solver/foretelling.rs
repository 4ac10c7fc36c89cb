//! Estimating where a tick takes a mechanism if it touches nothing, by one kick that is never applied.

use bevy::math::DVec3;

use super::{
    drive::{Stage, Timing},
    link::Link,
    mechanism::Mechanism,
};

/// Links that turn by fewer radians than this in a tick barely pull on each other.
const SLOW_TURN: f64 = 0.02;

/// A link at the end of the tick.
pub(crate) struct Heading {
    pub position: DVec3,
    /// In rad/s.
    pub spin: f64,
}

impl Heading {
    /// That of a `link` which is there already.
    pub fn of(link: &Link) -> Self {
        Self { position: link.pose().position, spin: link.velocity.angular.length() }
    }
}

impl Mechanism {
    /// Adds about where each link would [fly](super::flight) to. It adds none if they turn too fast for that, unless it
    /// is limp and `is_rough`: contacts will then change its course anyway.
    pub fn foretell(&mut self, is_rough: bool, headings: &mut Vec<Heading>) {
        let (tick, is_falling) = (self.tick, self.is_falling_freely());
        if !(is_falling || self.allow_for_curving(tick) || is_rough && self.is_limp()) {
            return;
        }
        let is_solved = !(is_falling || self.is_solid() || self.is_net());
        if is_solved {
            self.pose_problem(Timing { duration: tick, stage: Stage::BeforeDrift(tick) });
        } else {
            self.linearize();
            self.system.reset();
        }
        self.duration = None;
        for (link, change) in self.links.iter().zip(&mut self.system.changes) {
            if link.can_be_pushed() {
                change.apply_forces(&link.rigid, &link.forces, tick);
            }
        }
        if self.is_solid() {
            self.lumps.answer(&mut self.system.changes);
        } else if self.is_net() {
            // A few sweeps would add little to the forces of the last tick.
            for (index, block) in self.blocks.iter().enumerate() {
                self.system.apply(index, block.history.forces * tick);
            }
        } else if is_solved {
            self.system.solve();
        }
        self.blocks.iter_mut().for_each(|block| block.curving = DVec3::ZERO);
        headings.extend(self.links.iter().zip(&self.system.changes).map(|(link, change)| {
            Heading {
                position: link.rigid.position + (link.velocity.linear + change.linear) * tick,
                spin: (link.velocity.angular + change.angular).length(),
            }
        }));
    }

    /// Whether its joints have next to nothing to do in the tick: it hangs from nothing, barely turns, and has only its weight.
    fn is_falling_freely(&self) -> bool {
        let pull = |link: &Link| link.rigid.acceleration_and_torque(&link.forces);
        let first = (pull(&self.links[0]).0, DVec3::ZERO);
        self.turn_rate() * self.tick < SLOW_TURN
            && self.is_passive()
            && self
                .links
                .iter()
                .all(|it| it.can_be_pushed() && it.mass() > 0.0 && pull(it) == first)
    }
}
