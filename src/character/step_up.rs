//! Looking one tick ahead, for the slope or the step that a character has to be lifted onto.

use core::f64::consts::SQRT_2;

use bevy::math::DVec3;

use super::walker::{CLEARANCE, Ground, Walker};

/// It looks this many skins past the end of its way, since the character is wider than its probe.
const SKINS_AHEAD: f64 = 1.5;

/// A step is noticed if the way meets it at an angle of at least this sine.
const MIN_GLANCE: f64 = 0.05;

/// The shares of a whole step that are tried in turn. A low one fits under a lintel that a high one would not.
const RAISES: [f64; 3] = [0.25, 0.5, 1.0];

/// The most walls that a way is turned along.
const MAX_TURNS: usize = 3;

/// A body with less than this share of the character's mass is pushed and not climbed, unless it is lower than this share of a step.
const LIGHT: f64 = 0.25;

/// Where a character would stand at the end of its way.
struct Arrival<'a> {
    ground: Ground<'a>,
    way: DVec3,
}

impl<'a> Walker<'a> {
    /// What to add to a level `travel` for the probe to reach all that the character would. `None` if the way is clear.
    pub(super) fn look_ahead(&self, support: &Ground<'a>, travel: DVec3) -> Option<DVec3> {
        let (direction, margin) = (travel.try_normalize()?, SKINS_AHEAD * self.skin());
        let obstacle =
            self.cast(self.just_above(support), direction, travel.length() + margin / MIN_GLANCE)?;
        // The margin has to be whole across the obstacle's face too.
        let inward = -obstacle.normal.reject_from_normalized(self.weight.up).normalize_or_zero();
        Some((direction + inward * (1.0 - direction.dot(inward))) * margin)
    }

    /// The longest that a [`look_ahead`](Self::look_ahead) is.
    pub(super) fn most_look_ahead(&self) -> f64 {
        SQRT_2 * SKINS_AHEAD * self.skin()
    }

    /// The offset at which the probe is just clear of `support`.
    fn just_above(&self, support: &Ground) -> DVec3 {
        self.weight.up * (CLEARANCE * self.skin() - support.drop)
    }

    /// The higher ground that it gets to by a level `travel` from `support`, if it can.
    pub(super) fn step_up(&self, support: &Ground<'a>, travel: DVec3) -> Option<Ground<'a>> {
        let (up, (direction, distance)) = (self.weight.up, travel.normalize_and_length());
        let start = self.just_above(support);
        self.cast(start, direction, distance)?;

        let most = self.highest_step(distance);
        let headroom = self.headroom(start, most).min(most + CLEARANCE * self.skin())
            - CLEARANCE * self.skin();
        let mut best = None::<Arrival>;
        for raise in
            RAISES.map(|share| (share * most).min(headroom)).into_iter().filter(|&it| it > 0.0)
        {
            let arrival = self.arrive(support, start + up * raise, travel);
            let progress = |it: &Arrival| it.way.dot(direction);
            if let Some(arrival) =
                arrival.filter(|new| best.as_ref().is_none_or(|old| progress(new) > progress(old)))
            {
                best = Some(arrival);
            }
            if raise == headroom || best.as_ref().is_some_and(|it| it.way == travel) {
                break;
            }
        }
        best.map(|it| it.ground).filter(|ground| ground.drop < support.drop)
    }

    /// Goes forward from a `raised` offset, and down. What it comes down on but cannot climb is a wall to go along.
    fn arrive(
        &self,
        support: &Ground<'a>,
        raised: DVec3,
        mut travel: DVec3,
    ) -> Option<Arrival<'a>> {
        let (up, height) = (self.weight.up, raised.dot(self.weight.up));
        for _ in 0..MAX_TURNS {
            let way = self.slide(raised, travel);
            let found = self.cast(raised + way, -up, height + support.drop)?;
            match self
                .as_ground(found, found.distance - height)
                .filter(|ground| self.can_climb(support, ground, way))
            {
                Some(ground) => return Some(Arrival { ground, way }),
                None => {
                    travel = travel.reject_from_normalized(
                        found.normal.reject_from_normalized(up).try_normalize()?,
                    )
                }
            }
        }
        None
    }

    /// How far it gets from `offset` toward `travel`, sliding along walls.
    fn slide(&self, offset: DVec3, travel: DVec3) -> DVec3 {
        let (mut way, mut left) = (DVec3::ZERO, travel);
        for _ in 0..MAX_TURNS {
            let Some(direction) = left.try_normalize().filter(|_| left.dot(travel) > 0.0) else {
                break;
            };
            let Some(wall) = self.cast(offset + way, direction, left.length()) else {
                return way + left;
            };
            let advance = direction * (wall.distance - CLEARANCE * self.skin()).max(0.0);
            way += advance;
            let Some(normal) = wall.normal.reject_from_normalized(self.weight.up).try_normalize()
            else {
                break;
            };
            left = (left - advance).reject_from_normalized(normal);
        }
        way
    }

    fn can_climb(&self, from: &Ground, to: &Ground, way: DVec3) -> bool {
        let (rise, placed) =
            ((to.found.point - from.found.point).dot(self.weight.up), to.found.placed);
        if placed.body != from.found.placed.body && placed.place.mass < LIGHT * self.motion.mass {
            return rise <= LIGHT * self.step_height;
        }
        // The point at which a round foot touches jumps up a slope as it reaches it.
        rise <= self.highest_step(way.length()) + CLEARANCE * self.skin()
            || self.is_on_face(&to.found)
    }
}
