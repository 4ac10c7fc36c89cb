//! A query against a torus, a tube or an arc.

use bevy::math::DVec3;

use super::{
    found::{Found, Nearest},
    rim::Rim,
    search::Search,
};
use crate::{
    collision::body::PlacedPiece,
    geometry::{cast::ConvexHit, support::Support},
    narrow::rings::PosedRing,
    shape::{convex::Convex, geometry::Geometry, posed::PosedConvex},
};

/// How often a link of a ring is turned to face its meeting. Each time squares the error.
const LINK_TURNS: usize = 3;

/// How often it is turned while it is swollen, each time by a third as much.
const SWOLLEN_TURNS: usize = 6;

impl Search<'_> {
    /// The outside of a ring is its rim. Anywhere else it is a link, once that has turned to face the meeting.
    pub(super) fn test_ring<'s>(&self, placed: &'s PlacedPiece, best: &mut Nearest<'s>) {
        let (geometry, place) = (&placed.piece.geometry, &placed.place);
        let (Geometry::Ring { links, .. }, Some(rim)) = (geometry, Rim::of(placed)) else {
            return;
        };
        for probe in self.probe.posed() {
            let Some(on_rim) = self.meet(placed, rim.disc, probe, best.limit) else { continue };
            // If the probe's core is in the disc, it matters where that is.
            let core_height = on_rim.distance + Support::new(probe, self.probe.is_planar).radius;
            let sunk = on_rim.normal.unwrap_or_default() * core_height.min(0.0);
            if rim.is_solid_at(on_rim.point + sunk) {
                best.offer(self.finish(placed, [rim.disc, probe], on_rim));
                continue;
            }
            if self.direction.is_some() && on_rim.normal.is_none() {
                best.offer(self.start_in_ring(placed, links, probe));
            }
            for (facet, link) in (1..).zip(links) {
                if let Some(ring) = PosedRing::new(geometry, facet, place.origin, place.rotation)
                    && let limit = best.limit + link.bounding_radius()
                    && let link = place.pose(link)
                    && let Some((link, meeting)) = self
                        .meet_end_link(placed, &ring, link, probe, limit)
                        .or_else(|| self.meet_link(placed, &ring, link, probe, limit))
                    && meeting.distance <= best.limit
                {
                    best.offer(self.finish(placed, [link, probe], meeting));
                }
            }
        }
    }

    /// The link at the end of an arc is turned outward only if the meeting is then still on the arc.
    fn meet_end_link<'l>(
        &self,
        placed: &PlacedPiece,
        ring: &PosedRing,
        unturned: PosedConvex<'l>,
        probe: PosedConvex,
        limit: f64,
    ) -> Option<(PosedConvex<'l>, ConvexHit)> {
        let ring = ring.past_end()?;
        self.meet_link(placed, &ring, unturned, probe, limit)
            .filter(|(_, meeting)| ring.can_turn_by(ring.angle_to(unturned, meeting.point)))
    }

    /// Turns a link until it faces its meeting with `probe`. It starts swollen, so that it holds all of the true surface, which
    /// a cast may only graze.
    fn meet_link<'l>(
        &self,
        placed: &PlacedPiece,
        ring: &PosedRing,
        unturned: PosedConvex<'l>,
        probe: PosedConvex,
        limit: f64,
    ) -> Option<(PosedConvex<'l>, ConvexHit)> {
        let meet = |link: PosedConvex, swelling: f64| {
            let convex =
                &Convex { radius: link.convex.radius + swelling as f32, ..link.convex.clone() };
            let meeting = self.meet(placed, PosedConvex { convex, ..link }, probe, limit)?;
            let turned =
                ring.turn_link(unturned, ring.angle_to(unturned, self.focus(&meeting, probe)));
            Some((turned, meeting))
        };
        let (mut link, mut swelling) =
            (unturned, if self.direction.is_some() { ring.sagitta(unturned) } else { 0.0 });
        for _ in 0..SWOLLEN_TURNS {
            let Some((turned, _)) = meet(link, swelling) else { break };
            (link, swelling) = (turned, swelling / 3.0);
            if swelling == 0.0 || meet(link, 0.0).is_some() {
                link = (0..LINK_TURNS)
                    .try_fold(link, |link, _| Some(meet(link, 0.0)?.0))
                    .unwrap_or(link);
                return Some((link, meet(link, 0.0)?.1));
            }
        }
        None
    }

    /// The hit of a cast that starts inside the link that faces it. It may be on its way out, and miss every link that is unturned.
    fn start_in_ring<'s>(
        &self,
        placed: &'s PlacedPiece,
        links: &[Convex],
        probe: PosedConvex,
    ) -> Option<Found<'s>> {
        let place = &placed.place;
        let distance = |link: &PosedConvex| link.center.distance_squared(probe.center);
        let (facet, nearest) = (1..)
            .zip(links.iter().map(|link| place.pose(link)))
            .min_by(|(_, one), (_, other)| distance(one).total_cmp(&distance(other)))?;
        let ring = PosedRing::new(&placed.piece.geometry, facet, place.origin, place.rotation)?;
        let link = ring.turn_link(nearest, ring.angle_to(nearest, probe.center));
        let meeting = self.meet(placed, link, probe, 0.0).filter(|it| it.normal.is_none())?;
        self.finish(placed, [link, probe], meeting)
    }

    /// The point of the probe's core that a link should face.
    fn focus(&self, meeting: &ConvexHit, probe: PosedConvex) -> DVec3 {
        let gap = if self.direction.is_some() { 0.0 } else { meeting.distance };
        meeting.point
            + meeting.normal.unwrap_or_default()
                * (gap + Support::new(probe, self.probe.is_planar).radius)
    }
}
