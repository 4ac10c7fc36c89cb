//! Breaking the welds of a structure that is overloaded.
//!
//! The structure stays rigid all along, so it has no bend to spring back from. A load is put on only until the worst welds have had their strength
//! times a tick. Those break, and what is left takes the rest of the load in the same way. Engineers call that an event-to-event
//! analysis (Rots, "Sequentially linear continuum model for concrete fracture", 2001).

use bevy::math::DVec3;

use super::{
    block::{Block, Duty, YIELD},
    jacobian::Push,
    mechanism::Mechanism,
};

/// Each event takes a new factorisation. So a weld may bear this share more than its strength, for others to break along with it: the first
/// figure, and the second for each joint that has broken in the tick.
const LEEWAY: [f64; 2] = [0.1, 0.02];

/// An event takes at least this share of a load, so that a weld of no strength has something to break under.
const LEAST_SHARE: f64 = 1e-9;

/// What becomes of the part of a load that has acted on the links, and that broken welds could not have borne.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Excess {
    /// The links get it back.
    Returned,
    /// They would be flung by it, since they have turned far or it may be a contact's.
    Lost,
}

impl Mechanism {
    /// Lets go of each joint that has had more than its strength allows in a tick.
    pub fn break_overloaded_joints(&mut self, excess: Excess) {
        if self.can_fracture {
            self.share_load(excess);
        }
        self.break_lone_joints();
    }

    /// The same under contacts, up to the first event. Returns the share of the load that leads to that, or else one. The links get the rest
    /// back, and the contacts must then be cut to that share and solved again.
    #[cfg(feature = "contacts")]
    pub fn give_way(&mut self) -> f64 {
        let Some((share, rest)) = self.take_event() else {
            self.break_lone_joints();
            return 1.0;
        };
        for (link, push) in self.links.iter_mut().zip(rest) {
            link.velocity.apply_impulse(push.linear, push.angular);
        }
        self.duration = None;
        share
    }

    /// Those that share no load.
    pub(super) fn break_lone_joints(&mut self) {
        let overloaded =
            self.blocks.iter().filter(|it| it.is_overloaded()).filter_map(|it| it.joint);
        for joint in Vec::from_iter(overloaded) {
            if !self.broken.contains(&joint) {
                self.broken.push(joint);
                self.duration = None;
                self.blocks
                    .iter_mut()
                    .filter(|block| block.joint == Some(joint))
                    .for_each(Block::release);
            }
        }
    }

    /// Takes all the events of a load.
    fn share_load(&mut self, excess: Excess) {
        while let Some((_, rest)) = self.take_event() {
            self.answer(&Vec::from_iter(rest.into_iter().enumerate()));
            self.count_answer(1.0);
            if excess == Excess::Returned {
                self.apply_changes();
            }
        }
    }

    /// Shares out what the tree or the lumps have borne since it last did. If welds break on the way, it stops there. It then returns the share
    /// that it has taken, and the pushes that would undo the rest of what the joints did.
    fn take_event(&mut self) -> Option<(f64, Vec<Push>)> {
        let mut pushes = match self.is_solid() {
            true => self.lumps.take_pushes(),
            false => self.pushes_of_tree(|block| self.blocks[block].total_impulse),
        };
        let loads = self.shared(&pushes);
        let share = self.bearable_share(&loads);
        self.cut_other_joints(share, &mut pushes);
        self.bear(&loads, share);
        (share < 1.0).then(|| (share, pushes.into_iter().map(|it| it * (share - 1.0)).collect()))
    }

    /// The share of its last [answer](Self::answer) that it can give before some welds break.
    #[cfg(feature = "contacts")]
    pub fn bearable_share_of_answer(&self) -> f64 {
        if !self.can_fracture {
            return 1.0;
        }
        let pushes = match self.is_solid() {
            true => self.lumps.last_pushes(),
            false => self.pushes_of_tree(|block| self.system.rows[block].impulses),
        };
        self.bearable_share(&self.shared(&pushes))
    }

    /// Ends a tick: gives each weld its share of the load.
    pub fn settle_welds(&mut self) {
        if self.shares_load {
            self.share_load(Excess::Lost);
            for block in &mut self.blocks {
                let Some(borne) = block.borne else { continue };
                let gauge = &self.gauges[block.gauge];
                let frame = self.links[gauge.links[0]].pose().rotation * gauge.frames[0];
                block.total_impulse = frame * borne;
            }
        }
    }

    /// What the blocks of the tree do to each link with the given `impulses`.
    fn pushes_of_tree(&self, impulses: impl Fn(usize) -> DVec3) -> Vec<Push> {
        let mut sums = vec![Push::default(); self.links.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            if block.duty == Duty::Tree && impulses(index) != DVec3::ZERO {
                let (gauge, reading) = (&self.gauges[block.gauge], &self.readings[block.gauge]);
                let pushes = gauge.pushes(&reading.jacobian, impulses(index));
                gauge.links.into_iter().zip(pushes).for_each(|(link, push)| sums[link] += push);
            }
        }
        sums
    }

    /// Leaves the joints that are no welds a `share` of what they have borne since the last call, and adds all of that to the `pushes`.
    /// A rope has only pulled so hard because the wall that it is tied to seemed to hold.
    fn cut_other_joints(&mut self, share: f64, pushes: &mut [Push]) {
        for block in self.blocks.iter_mut().filter(|it| it.duty == Duty::Always && !it.is_coupling)
        {
            let (gauge, impulse) =
                (&self.gauges[block.gauge], block.total_impulse - block.confirmed_impulse);
            let own = self.readings[block.gauge].jacobian.pushes(impulse);
            gauge.links.into_iter().zip(own).for_each(|(link, push)| pushes[link] += push);
            block.confirmed_impulse += impulse * share;
            block.total_impulse = block.confirmed_impulse;
            block.impulse *= share;
            block.history.forces *= share;
        }
    }

    /// The load of each block, when all the welds give those `pushes` together.
    fn shared(&self, pushes: &[Push]) -> Vec<DVec3> {
        let mut loads = vec![DVec3::ZERO; self.blocks.len()];
        if pushes.iter().any(|push| *push != Push::default()) {
            let rotations = Vec::from_iter(self.links.iter().map(|link| link.pose().rotation));
            self.sharing.share(pushes, &rotations, &mut loads);
        }
        loads
    }

    /// The share of `loads` that leads up to the next event, or else one.
    fn bearable_share(&self, loads: &[DVec3]) -> f64 {
        let shares = |overload: f64| {
            let blocks = self.blocks.iter().zip(loads);
            blocks.filter_map(move |(block, &load)| share_to_reach(block, load, overload))
        };
        let leeway = LEEWAY[0] + LEEWAY[1] * self.broken.len() as f64;
        match shares(1.0 + leeway).fold(1.0, f64::min) {
            1.0 => 1.0,
            most => shares(YIELD).filter(|&share| share <= most).fold(LEAST_SHARE, f64::max),
        }
    }

    /// Puts a `share` of the `loads` on the welds, in place of what the tree has, and breaks those that are then overloaded.
    fn bear(&mut self, loads: &[DVec3], share: f64) {
        let broken_before = self.broken.len();
        for (block, &load) in self.blocks.iter_mut().zip(loads) {
            if let Some(borne) = &mut block.borne {
                (*borne, block.total_impulse) = (*borne + load * share, DVec3::ZERO);
            }
        }
        let is_overloaded = |block: &Block| {
            let square = block.borne.map_or(0.0, DVec3::length_squared);
            block.is_sound_weld() && square > block.max_impulse * block.max_impulse
        };
        for weld in self.blocks.chunk_by_mut(|one, other| one.joint == other.joint) {
            if weld.iter().any(is_overloaded) {
                self.broken.extend(weld[0].joint);
                for block in weld {
                    block.duty = Duty::Broken;
                    block.release();
                }
            }
        }
        if self.broken.len() > broken_before {
            self.replace_broken_welds();
        }
    }
}

/// The share of `load` with which `block` has borne so many times its strength, if all of it would be more than that.
fn share_to_reach(block: &Block, load: DVec3, overload: f64) -> Option<f64> {
    let (borne, most) = (block.borne?, block.max_impulse * overload);
    (block.is_sound_weld() && (borne + load).length_squared() > most * most).then(|| {
        let (along, square) = (borne.dot(load), load.length_squared());
        ((along * along + square * (most * most - borne.length_squared())).sqrt() - along) / square
    })
}
