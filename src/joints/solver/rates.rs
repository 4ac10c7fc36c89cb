//! How fast a mechanism turns and vibrates, and how far that bends its next drift.

#[cfg(feature = "contacts")]
use bevy::math::DVec3;

use super::{
    block::Duty,
    gauge::{Gauge, GaugeKind},
    mechanism::Mechanism,
};

/// A drift in which the links turn by fewer radians than the first is as good as straight. Past the second, or past this share of
/// the scale of a joint, a guess at how it curves is no good.
#[cfg(feature = "contacts")]
const CURVING_PHASES: core::ops::Range<f64> = 0.005..0.5;
#[cfg(feature = "contacts")]
const MAX_CURVING: f64 = 0.1;

impl Mechanism {
    /// How fast its links turn, as a root mean square in rad/s. A mass on a rod goes round without turning, and that counts too.
    pub fn turn_rate(&self) -> f64 {
        let spins = self.links.iter().map(|link| link.velocity.angular.length_squared());
        let swings = self
            .gauges
            .iter()
            .zip(&self.readings)
            .filter(|(gauge, _)| gauge.kind == GaugeKind::Span)
            .map(|(gauge, reading)| {
                let ([a, b], levers) =
                    (gauge.links.map(|link| &self.links[link].velocity), reading.jacobian.levers);
                let length = self.blocks[gauge.block].scale;
                a.at(levers[0]).distance_squared(b.at(levers[1])) / (length * length)
            });
        let movable = self.links.iter().filter(|link| link.can_be_pushed()).count().max(1);
        (spins.chain(swings).sum::<f64>() / movable as f64).sqrt()
    }

    /// Whether it has no spring, no motor and no anchor that moves, so that its joints can do no work on it.
    #[cfg(feature = "contacts")]
    pub fn is_passive(&self) -> bool {
        let mut anchors = self.links.iter().filter(|link| !link.can_be_pushed());
        let mut drives = self.blocks.iter().filter_map(|block| block.drive.as_ref());
        anchors.all(|it| [it.velocity.linear, it.velocity.angular] == [DVec3::ZERO; 2])
            && drives.all(|it| it.settings.frequency == 0.0 && it.settings.motor_torque == 0.0)
    }

    /// The highest √(T / (m·l)) among the joints that are no welds, for the tension T that each last had.
    pub fn transverse_frequency(&self) -> f64 {
        let can_swing =
            |it: &&Gauge| it.kind.is_linear() && self.blocks[it.block].duty == Duty::Always;
        let joints = self.gauges.iter().zip(&self.readings).filter(|it| can_swing(&it.0));
        let squares = joints.map(|(gauge, reading)| {
            let block = &self.blocks[gauge.block];
            // A pull on its pivot does not turn a link.
            let [a, b] = [0, 1].map(|side| {
                let lever = match gauge.kind {
                    GaugeKind::Span => block.scale,
                    _ => (2.0 * reading.jacobian.levers[side].length()).min(block.scale),
                };
                self.links[gauge.links[side]].rigid.inverse_mass.max_element() * lever
            });
            block.history.forces.length() * a.max(b) / (block.scale * block.scale)
        });
        squares.fold(0.0, f64::max).sqrt()
    }

    /// Has the kicks before a drift of `time` allow for its curving. Contacts then bear the pull that that takes, which they would
    /// never see if the drift alone added it. Returns whether the links turn slowly enough for that.
    #[cfg(feature = "contacts")]
    pub fn foresee(&mut self, time: f64) -> bool {
        let phase = self.turn_rate() * time;
        if !CURVING_PHASES.contains(&phase) {
            return phase < CURVING_PHASES.end;
        }
        self.poses.clear();
        self.poses.extend(self.links.iter().map(|link| link.carried(&link.guessed(time), time)));
        for (gauge, start) in
            self.gauges.iter().zip(&self.readings).filter(|it| it.0.kind.is_linear())
        {
            let travel = gauge.read(&self.poses, start).position - start.position;
            self.blocks[gauge.block].curving +=
                travel * gauge.weights - gauge.speeds(&start.jacobian, &self.links) * time;
        }
        let is_good = self.blocks.iter().all(|it| it.curving.length() <= MAX_CURVING * it.scale);
        if !is_good {
            self.blocks.iter_mut().for_each(|block| block.curving = DVec3::ZERO);
        }
        is_good
    }
}
