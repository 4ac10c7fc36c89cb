//! One row of the table of bodies, and one of its pieces as collision sees it.

use core::iter::successors;
use std::sync::Arc;

use bevy::{
    ecs::entity::EntityHashMap,
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};
use smallvec::SmallVec;

use super::{
    broad_phase::{Proxy, ProxyId},
    colliders::Piece,
    extent::Extent,
    hooked::HookedContact,
    record::ManifoldRecord,
    rest::Rest,
    trajectory::Trajectory,
};
use crate::{
    body::{
        id::BodyId,
        jointed::{JoinedParts, Jointed},
        state::BodyType,
    },
    forces::{
        prepare::PreparedBody,
        prepared_bodies::{PreparedBodies, PreparedEntry},
    },
    shape::{convex::Convex, posed::PosedConvex},
};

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

/// A body that can act on others or fall asleep: one with colliders, a mount or a joint.
pub(crate) struct Body {
    pub entity: Entity,
    /// The number of its `SpawnOrder`.
    pub number: u32,
    pub activity: Activity,
    pub is_mounted: bool,
    /// Its index in `PreparedBodies`, once it has been prepared in this tick.
    pub prepared_index: Option<usize>,
    /// It is out of date for a body in free flight, until something comes near.
    pub trajectory: Trajectory,
    /// Whether it rests, and its proxies are where `trajectory` has them.
    pub is_placed_at_rest: bool,
    /// The pose and the values that sleepers depend on. `None` while it is awake and dynamic.
    pub rest: Option<Rest>,
    /// One for each piece, in no order.
    pub proxies: SmallVec<[ProxyId; 1]>,
    pub extent: Extent,
    /// In a pile-up, the group of bodies that it collides with.
    pub pile_group: Option<u32>,
    /// In this tick, its mechanism, if it has one.
    pub mechanism: Option<Arc<Links>>,
    /// What its joints make of it. It is the default if it has none.
    pub joints: Jointed,
    /// The body above this one, which it does not collide with while it is mounted.
    pub holder: Option<Entity>,
    /// Its own entity and each one below it.
    pub parts: EntityHashMap<Part>,
    /// Whether a character has put other pieces in place of those that were built.
    pub is_reshaped: bool,
    /// It changes each time that its pieces are built.
    pub revision: u32,
    /// Where queries see it.
    pub shown: Option<BodyPlace>,
}

pub(crate) struct Part {
    /// `None` for the body's own entity.
    pub parent: Option<Entity>,
    /// In the order of its pieces.
    pub proxies: SmallVec<[ProxyId; 1]>,
}

/// The dynamic bodies of a mechanism.
pub(crate) struct Links {
    pub bodies: Vec<BodyId>,
    /// Whether anything holds it in place.
    pub is_held: bool,
    /// Whether they are many, and neither driven nor welded, as those of a ragdoll or a rope are.
    pub are_limp: bool,
}

impl Body {
    pub fn new(entity: Entity) -> Self {
        Self {
            entity,
            number: 0,
            activity: Activity::Static,
            is_mounted: false,
            prepared_index: None,
            trajectory: default(),
            is_placed_at_rest: false,
            rest: None,
            proxies: default(),
            extent: Extent::NONE,
            pile_group: None,
            mechanism: None,
            joints: default(),
            holder: None,
            parts: default(),
            is_reshaped: false,
            revision: 0,
            shown: None,
        }
    }

    pub fn is_limp(&self) -> bool {
        self.mechanism.as_ref().is_some_and(|links| links.are_limp)
    }

    /// `None` unless it has been prepared in this tick, and is not blocked.
    #[inline]
    pub fn prepared<'a>(&self, all: &'a PreparedBodies) -> Option<&'a PreparedBody> {
        all.list[self.prepared_index?].prepared.as_ref().ok()
    }

    /// Its trajectory for this tick, if it is a dynamic root with no mount that is yet to be placed, and nothing else of it has changed.
    #[inline]
    pub fn next_trajectory(&self, entry: &PreparedEntry, dt: f64) -> Option<Trajectory> {
        let prepared = entry.prepared.as_ref().ok()?;
        let is_as_before = self.activity == Activity::Dynamic
            && !self.is_mounted
            && self.pile_group.is_none()
            && self.extent.about == Some(prepared.state.local_pivot);
        let is_loose =
            prepared.state.body_type == BodyType::Dynamic && prepared.state.anchor.is_none();
        (is_as_before && self.prepared_index.is_none() && entry.is_root && is_loose)
            .then(|| Trajectory::new(prepared, default(), dt))
            .filter(|trajectory| trajectory.is_in_range(dt))
    }

    /// Adds the `reach` of its feet to its trajectory for a tick of `dt`, and takes out any spin that moves no surface.
    #[inline]
    pub fn refine_trajectory(&mut self, reach: f64, dt: f64) {
        let Trajectory { rotation, angular_velocity, turn, .. } = self.trajectory;
        self.trajectory.uncertainty += reach;
        if self.extent.axis.is_some() && self.activity == Activity::Dynamic {
            // What is beyond its present spin comes of a torque or a joint, and may go any way.
            let beyond = (turn - angular_velocity.length() * dt).max(0.0);
            self.trajectory.turn =
                turn.min(self.extent.swing(rotation, angular_velocity) * dt + beyond);
        }
    }

    /// Whether `piece`, which is one of its own, is at or below `part`.
    pub fn is_under(&self, piece: &Piece, part: Entity) -> bool {
        successors(Some(piece.entity), |node| self.parts.get(node)?.parent).any(|node| node == part)
    }
}

/// Where a body is between ticks, and how it moves, in the world.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BodyPlace {
    pub origin: DVec3,
    pub rotation: DQuat,
    /// Its centre of mass, and the velocity of that.
    pub center: DVec3,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
    /// It is infinite if the body cannot be pushed.
    pub mass: f64,
}

impl BodyPlace {
    pub fn at_rest(origin: DVec3, rotation: DQuat) -> Self {
        Self { origin, rotation, center: origin, mass: f64::INFINITY, ..default() }
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.angular_velocity.cross(point - self.center)
    }

    pub fn body_to_world(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.origin)
    }

    #[inline(always)]
    pub fn pose<'a>(&self, convex: &'a Convex) -> PosedConvex<'a> {
        PosedConvex::new(convex, self.origin, self.rotation)
    }
}

/// A piece, with what a query needs of its body beside it.
pub(crate) struct PlacedPiece {
    pub piece: Piece,
    pub body: Entity,
    pub holder: Option<Entity>,
    pub place: BodyPlace,
}

/// One piece of one body.
#[derive(Clone, Copy)]
pub(crate) struct ColliderRef<'a> {
    pub body: &'a Body,
    pub piece: &'a Piece,
    pub proxy: &'a Proxy,
    /// Its body's, from the moment at which it is seen.
    pub trajectory: &'a Trajectory,
}

/// The contact that `record` has of two `colliders`, if either has a hook.
#[inline]
pub(crate) fn hooked_contact<'a>(
    [a, b]: [ColliderRef<'a>; 2],
    record: &ManifoldRecord,
) -> Option<HookedContact<'a>> {
    let &ManifoldRecord { key, bodies, point, normal, .. } = record;
    a.piece.hook().or(b.piece.hook()).map(|_| HookedContact {
        pieces: [a.piece, b.piece],
        bodies,
        facets: key.facets,
        point: point.as_vec3(),
        normal,
    })
}

impl ColliderRef<'_> {
    /// One of its facets, in the world.
    #[inline(always)]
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
    #[inline]
    pub fn turning_distance(self) -> f64 {
        self.proxy.turning_radius * self.trajectory.turn
    }

    /// Whether the two could ever collide. What it depends on cannot change without one of their proxies
    /// being placed afresh, so a pair that fails it need not be kept.
    #[inline]
    pub fn can_pair_with(self, other: Self) -> bool {
        self.proxy.body != other.proxy.body
            && self.piece.layers.meets(other.piece.layers)
            && (!(self.piece.is_sensor && other.piece.is_sensor)
                || self.piece.detects_sensors()
                || other.piece.detects_sensors())
            && [self.body.activity, other.body.activity] != [Activity::Static; 2]
            && (self.body.pile_group == other.body.pile_group
                || self.piece.is_sensor
                || other.piece.is_sensor
                || !(self.body.activity.can_be_pushed() && other.body.activity.can_be_pushed()))
    }

    /// Whether the two collide, or report an overlap, in this tick.
    #[inline]
    pub fn interacts_with(self, other: Self) -> bool {
        let (a, b) = (self.body, other.body);
        let has_sensor = self.piece.is_sensor || other.piece.is_sensor;
        (has_sensor || a.activity.can_be_pushed() || b.activity.can_be_pushed())
            && (has_sensor || a.joints.whole.is_none() || a.joints.whole != b.joints.whole)
            && !(self.passes_through(other) || other.passes_through(self))
            && self.can_pair_with(other)
    }

    /// Whether it ignores `other`, its body is mounted on that of `other`, or a joint that names the two turns their collisions off.
    #[inline]
    fn passes_through(self, other: Self) -> bool {
        let is_between = |joined: &JoinedParts| {
            joined.other_body == other.body.entity
                && self.body.is_under(self.piece, joined.own_part)
                && other.body.is_under(other.piece, joined.other_part)
        };
        self.body.is_mounted && self.body.holder == Some(other.body.entity)
            || self.body.joints.passes_through.iter().any(is_between)
            || self.ignores(other)
    }

    #[inline]
    pub fn ignores(self, other: Self) -> bool {
        self.piece.ignored().iter().any(|&part| other.body.is_under(other.piece, part))
    }

    /// The size that the pair's tolerances follow: the thinner of those that can be pushed, or else of both.
    #[inline]
    pub fn size_with(self, other: Self) -> f64 {
        match [self, other].map(|collider| collider.body.activity.can_be_pushed()) {
            [true, false] => self.piece.size,
            [false, true] => other.piece.size,
            _ => self.piece.size.min(other.piece.size),
        }
    }
}
