//! How fast a mechanism turns and vibrates, and how far that bends its next drift.

#[cfg(feature = "contacts")]
use bevy::math::DVec3;

use super::{
    block::{Block, Duty},
    gauge::{Gauge, GaugeKind},
    mechanism::Mechanism,
};

/// A drift in which the links turn by fewer radians than the first is as good as straight. Past the second, or past this share of
/// the scale of a joint, a guess at how it curves is no good.
#[cfg(feature = "contacts")]
const CURVING_PHASES: core::ops::Range<f64> = 0.005..0.5;
#[cfg(feature = "contacts")]
const MAX_CURVING: f64 = 0.1;

/// The most links but wheels of a mechanism whose contacts can be solved directly, with its joints.
#[cfg(feature = "contacts")]
const SMALL_MECHANISM: usize = 6;

/// The radians that the tautest joint of a net should vibrate by in a substep, and the most that it may.
const NET_PHASE: f64 = 0.35;
const MAX_NET_PHASE: f64 = 0.6;

/// The fewest substeps of a net, of which each carries a load only a few links further, and the most.
const NET_SUBSTEPS: [usize; 2] = [4, 32];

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

    /// Whether it has no spring, no motor, no steering and no anchor that moves, so that its joints can do no work on it.
    #[cfg(feature = "contacts")]
    pub fn is_passive(&self) -> bool {
        let mut anchors = self.links.iter().filter(|link| !link.can_be_pushed());
        let mut drives = self.blocks.iter().filter_map(|block| block.drive.as_ref());
        anchors.all(|anchor| anchor.is_still())
            && drives.all(|it| it.settings.frequency == 0.0 && it.settings.motor_torque == 0.0)
            && !self.is_being_steered()
    }

    #[cfg(feature = "contacts")]
    pub fn is_being_steered(&self) -> bool {
        self.blocks.iter().any(|block| block.rates != DVec3::ZERO)
    }

    /// The gauge of the axle of each wheel joint.
    pub fn hubs(&self) -> impl Iterator<Item = &Gauge> {
        let is_hub =
            |it: &&Gauge| it.kind == GaugeKind::Wheel && !self.blocks[it.block].is_coupling;
        self.gauges.iter().filter(is_hub)
    }

    /// Whether it has many links, as a ragdoll or a rope has.
    #[cfg(feature = "contacts")]
    pub fn has_limbs(&self) -> bool {
        self.links.len() > SMALL_MECHANISM + self.hubs().count()
    }

    /// Whether those are neither driven nor welded. They give way to a hit, and nobody could predict how they tumble.
    #[cfg(feature = "contacts")]
    pub fn is_limp(&self) -> bool {
        self.has_limbs() && self.is_passive() && self.welded_links().next().is_none()
    }

    /// The highest √(T / (m·l)) among the joints that are no welds, for the tension T that each last had.
    pub fn transverse_frequency(&self) -> f64 {
        self.blocks.iter().map(|block| self.tautness(block)).fold(0.0, f64::max).sqrt()
    }

    /// The square of that, for one `block`.
    #[inline]
    fn tautness(&self, block: &Block) -> f64 {
        let (gauge, reading) = (&self.gauges[block.gauge], &self.readings[block.gauge]);
        if !gauge.kind.is_linear() || block.duty != Duty::Always {
            return 0.0;
        }
        // A pull on its pivot does not turn a link.
        let [a, b] = [0, 1].map(|side| {
            let lever = match gauge.kind {
                GaugeKind::Span => block.scale,
                _ => (2.0 * reading.jacobian.levers[side].length()).min(block.scale),
            };
            self.links[gauge.links[side]].rigid.inverse_mass.max_element() * lever
        });
        block.history.forces.length() * a.max(b) / (block.scale * block.scale)
    }

    /// The substeps of a tick that a net needs, or its taut joints would vibrate sideways more and more.
    pub fn substeps_for_net(&self) -> usize {
        let needed = (self.transverse_frequency() * self.tick / NET_PHASE).ceil() as usize;
        needed.clamp(NET_SUBSTEPS[0], NET_SUBSTEPS[1])
    }

    /// Cuts the forces of a net to those that a substep of `time` can follow. A joint that needs more gives way.
    pub(super) fn slacken(&mut self, time: f64) {
        for index in 0..self.blocks.len() {
            let excess = self.tautness(&self.blocks[index]) * (time / MAX_NET_PHASE).powi(2);
            if excess > 1.0 {
                self.blocks[index].history.forces /= excess;
            }
        }
    }

    /// Has the kicks before a drift of `time` allow for its curving. Contacts then bear the pull that that takes, which they would
    /// never see if the drift alone added it. Returns whether the links turn slowly enough for that.
    #[cfg(feature = "contacts")]
    pub fn allow_for_curving(&mut self, time: f64) -> bool {
        let phase = self.turn_rate() * time;
        if self.is_solid() || !CURVING_PHASES.contains(&phase) {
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
