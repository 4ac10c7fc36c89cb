//! The owners of pieces, as one tick sees them.

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};

use super::{
    build::{Colliders, MAX_LENGTH, Piece},
    parent_velocity::ParentVelocity,
    shapes::geometry::Geometry,
};
use crate::{body::state::BodyType, forces::prepare::PreparedBody, math::geometry::bounds::Bounds};

/// Pieces within this share of their size count as near, however slowly they move.
pub(crate) const SPECULATIVE_MARGIN: f64 = 0.02;

/// An owner, with where it is and how it moves at the start of the tick.
#[derive(Clone, Copy)]
pub(crate) struct BodyProxy<'a> {
    pub entity: Entity,
    pub pieces: &'a Colliders,
    pub origin: DVec3,
    pub rotation: DQuat,
    /// Its index in the `ActiveBodies`, if it is being stepped.
    pub batch: Option<usize>,
    pub body_type: BodyType,
    pub is_sleeping: bool,
    pub is_mounted: bool,
    /// Of the point that it turns about.
    pub position: DVec3,
    pub velocity: DVec3,
    pub acceleration: DVec3,
    /// What its ancestors add to its motion. `velocity` includes it.
    pub parent_velocity: ParentVelocity,
    /// That point in its own frame, and the angle that it may turn through in the tick.
    pivot: DVec3,
    turn: f64,
}

impl<'a> BodyProxy<'a> {
    pub fn parked(
        entity: Entity,
        pieces: &'a Colliders,
        (origin, rotation): (DVec3, DQuat),
        is_sleeping: bool,
    ) -> Self {
        let (position, zero) = (origin, DVec3::ZERO);
        let (body_type, batch) = (BodyType::Static, None);
        Self {
            entity,
            pieces,
            origin,
            rotation,
            batch,
            body_type,
            is_sleeping,
            is_mounted: false,
            position,
            velocity: zero,
            acceleration: zero,
            parent_velocity: default(),
            pivot: zero,
            turn: 0.0,
        }
    }

    /// `None` if it is too far out or too fast for its bounds to be held.
    pub fn moving(
        entity: Entity,
        pieces: &'a Colliders,
        index: usize,
        PreparedBody { state, forces, .. }: &PreparedBody,
        parent_velocity: ParentVelocity,
        dt: f64,
    ) -> Option<Self> {
        let rigid = &state.rigid;
        let (acceleration, torque) = rigid.rates(forces);
        let velocity = rigid.velocity + parent_velocity.linear;
        let spin = rigid.angular_velocity()
            + parent_velocity.angular
            + state.inverse_inertia() * torque * dt;
        let origin = rigid.position - rigid.spin.rotation * state.point;
        let body = Self {
            batch: Some(index),
            body_type: state.body_type,
            is_mounted: state.anchor.is_some(),
            position: rigid.position,
            velocity,
            acceleration,
            parent_velocity,
            pivot: state.point,
            turn: (spin.length() * dt).min(2.0),
            ..Self::parked(entity, pieces, (origin, rigid.spin.rotation), false)
        };
        let travel = (velocity.length() + acceleration.length() * dt) * dt;
        (travel < MAX_LENGTH && is_in_range(origin) && spin.is_finite()).then_some(body)
    }

    /// The furthest that turning can bring any of the surface of `piece` forward in the tick.
    pub fn swing(&self, piece: &Piece) -> f64 {
        let radius = if piece.is_ball() { 0.0 } else { piece.bounds.half_size().length() };
        (piece.bounds.center().distance(self.pivot) + radius) * self.turn
    }

    /// All the space that `piece` may be in during `dt`.
    pub fn swept_bounds(&self, piece: &Piece, dt: f64) -> Bounds {
        let now = piece.world_bounds(self.origin, self.rotation);
        let (travel, fall) = (self.velocity * dt, self.acceleration * dt * dt);
        let spare = self.swing(piece)
            + SPECULATIVE_MARGIN * piece.size.min(piece.bounds.half_size().length() * 2.0);
        Bounds {
            min: now.min + travel.min(DVec3::ZERO) + fall.min(DVec3::ZERO) - spare,
            max: now.max + travel.max(DVec3::ZERO) + fall.max(DVec3::ZERO) + spare,
        }
    }
}

/// Out here an `f32` position is coarser than the largest collider, so nothing is lost by ignoring it.
pub(crate) fn is_in_range(origin: DVec3) -> bool {
    origin.abs().cmplt(DVec3::splat(MAX_LENGTH * MAX_LENGTH / 1e3)).all()
}

impl Piece {
    pub fn world_bounds(&self, origin: DVec3, rotation: DQuat) -> Bounds {
        let mut bounds = match self.is_ball() {
            true => self.bounds.mapped(&DAffine3::from_translation(
                origin + rotation * self.bounds.center() - self.bounds.center(),
            )),
            false => self.bounds.mapped(&DAffine3::from_rotation_translation(rotation, origin)),
        };
        if self.is_planar {
            (bounds.min.z, bounds.max.z) = (-MAX_LENGTH, MAX_LENGTH);
        }
        bounds
    }

    fn is_ball(&self) -> bool {
        matches!(&self.geometry, Geometry::Convex(convex) if convex.is_ball())
    }
}

/// One piece of one actor.
#[derive(Clone, Copy)]
pub(crate) struct ColliderRef<'a> {
    pub body: &'a BodyProxy<'a>,
    pub piece: &'a Piece,
}

impl ColliderRef<'_> {
    /// Whether the two are ever to meet.
    pub fn meets(self, other: Self) -> bool {
        let (a, b) = (self.body, other.body);
        let holds = |holder: &BodyProxy, held: &BodyProxy| {
            held.is_mounted && held.pieces.holder == Some(holder.entity)
        };
        let yields = |body: &BodyProxy| body.body_type == BodyType::Dynamic || body.is_sleeping;
        a.entity != b.entity
            && self.piece.layers.meets(other.piece.layers)
            && !(holds(a, b) || holds(b, a))
            && match (self.piece.is_sensor, other.piece.is_sensor) {
                (false, false) => yields(a) || yields(b),
                (one, other) => one != other,
            }
    }

    /// The thickness of the thinner of those that can move.
    pub fn size_with(self, other: Self) -> f64 {
        let size = |side: Self| {
            if side.body.body_type == BodyType::Dynamic || side.body.is_sleeping {
                side.piece.size
            } else {
                f64::INFINITY
            }
        };
        Some(size(self).min(size(other)))
            .filter(|size| size.is_finite())
            .unwrap_or(self.piece.size.min(other.piece.size))
    }
}
