//! A body as collision sees it.

use std::sync::Arc;

use bevy::{math::DVec3, prelude::*};
use smallvec::SmallVec;

use super::{
    broad_phase::{Proxy, ProxyId},
    colliders::{ColliderSet, Piece},
    rank::Rank,
    shapes::{convex::Convex, posed::PosedConvex},
    trajectory::Trajectory,
};
use crate::body::jointed::{JoinedParts, Jointed};

/// What a body is doing in this tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    /// `Static`, a collider with no body, or frozen by a fault.
    Static,
    /// Kinematic, with no velocity.
    Stopped,
    /// Dynamic, and asleep.
    Sleeping,
    Kinematic,
    Dynamic,
}

impl Activity {
    pub fn is_moving(self) -> bool {
        matches!(self, Self::Kinematic | Self::Dynamic)
    }

    pub fn is_kinematic(self) -> bool {
        matches!(self, Self::Kinematic | Self::Stopped)
    }

    pub fn can_be_pushed(self) -> bool {
        matches!(self, Self::Dynamic | Self::Sleeping)
    }
}

pub(crate) struct BodyProxy {
    pub entity: Entity,
    /// That of its `SpawnOrder`.
    pub number: u32,
    pub colliders: Arc<ColliderSet>,
    /// Those of its colliders, which are slower to reach.
    pub least_size: f64,
    pub fingerprint: u64,
    /// One for each piece.
    pub proxies: SmallVec<[ProxyId; 1]>,
    pub activity: Activity,
    pub is_mounted: bool,
    /// What its joints make of it. It is the default if it has none.
    pub joints: Jointed,
    /// In a pile-up, the group of bodies that it collides with.
    pub pile_group: Option<u32>,
    /// It is out of date for a body in free flight, until something comes near.
    pub trajectory: Trajectory,
}

impl Default for BodyProxy {
    fn default() -> Self {
        Self {
            entity: Entity::PLACEHOLDER,
            number: 0,
            colliders: default(),
            least_size: f64::INFINITY,
            fingerprint: 0,
            proxies: default(),
            activity: Activity::Static,
            is_mounted: false,
            joints: default(),
            pile_group: None,
            trajectory: default(),
        }
    }
}

impl BodyProxy {
    /// The rank of each part that collides, once for each of its pieces.
    pub fn ranks(&self) -> impl Iterator<Item = (Entity, Rank)> {
        self.colliders.pieces.iter().map(|piece| (piece.entity, piece.rank.in_body(self.number)))
    }

    /// `None` unless `part` is one of its own, and collides.
    pub fn rank_of(&self, part: Entity) -> Option<Rank> {
        Some(self.colliders.pieces[self.colliders.find(part, 0)?].rank.in_body(self.number))
    }
}

/// One piece of one body.
#[derive(Clone, Copy)]
pub(crate) struct ColliderRef<'a> {
    pub body: &'a BodyProxy,
    pub piece: &'a Piece,
    pub proxy: &'a Proxy,
    /// Its body's, from the moment at which it is seen.
    pub trajectory: &'a Trajectory,
}

impl ColliderRef<'_> {
    /// One of its facets, in the world.
    pub fn pose<'b>(self, facet: &'b Convex) -> PosedConvex<'b> {
        PosedConvex::new(facet, self.trajectory.origin, self.trajectory.rotation)
    }

    #[inline]
    pub fn belt_velocity(self) -> DVec3 {
        self.piece.belt_velocity(self.trajectory.rotation)
    }

    pub fn turning_radius(self) -> f64 {
        self.proxy.turning_radius
    }

    /// The furthest that turning can bring any of its surface forward in its trajectory's time.
    pub fn turning_distance(self) -> f64 {
        self.proxy.turning_radius * self.trajectory.turn
    }

    /// Whether the two could ever collide. What it depends on cannot change without one of their proxies
    /// being placed afresh, so a pair that fails it need not be kept.
    pub fn can_pair_with(self, other: Self) -> bool {
        self.proxy.body != other.proxy.body
            && self.piece.layers.meets(other.piece.layers)
            && !(self.piece.is_sensor && other.piece.is_sensor)
            && [self.body.activity, other.body.activity] != [Activity::Static; 2]
            && (self.body.pile_group == other.body.pile_group
                || self.piece.is_sensor
                || other.piece.is_sensor
                || !(self.body.activity.can_be_pushed() && other.body.activity.can_be_pushed()))
    }

    /// Whether the two collide, or report an overlap, in this tick.
    pub fn interacts_with(self, other: Self) -> bool {
        let (a, b) = (self.body, other.body);
        let has_sensor = self.piece.is_sensor || other.piece.is_sensor;
        (has_sensor || a.activity.can_be_pushed() || b.activity.can_be_pushed())
            && !(self.passes_through(other) || other.passes_through(self))
            && self.can_pair_with(other)
    }

    /// Whether its body is mounted on that of `other`, or a joint that names the two turns their collisions off.
    fn passes_through(self, other: Self) -> bool {
        let is_between = |joined: &JoinedParts| {
            joined.other_body == other.body.entity
                && self.body.colliders.is_under(self.piece, joined.own_part)
                && other.body.colliders.is_under(other.piece, joined.other_part)
        };
        self.body.is_mounted && self.body.colliders.holder == Some(other.body.entity)
            || self.body.joints.passes_through.iter().any(is_between)
    }

    /// The size that the pair's tolerances follow: the thinner of those that can be pushed, or else of both.
    pub fn size_with(self, other: Self) -> f64 {
        match [self, other].map(|collider| collider.body.activity.can_be_pushed()) {
            [true, false] => self.piece.size,
            [false, true] => other.piece.size,
            _ => self.piece.size.min(other.piece.size),
        }
    }
}
