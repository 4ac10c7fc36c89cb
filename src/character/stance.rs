//! A character's colliders, standing and crouched.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    prelude::*,
};

use super::components::{CharacterController, Crouching};
use crate::{
    body::edits::Edits,
    collision::{
        colliders::{Colliders, Piece},
        world::PhysicsWorld,
    },
    math::{geometry::bounds::Bounds, sort::CompactSort},
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        posed::ALIGNED,
    },
};

/// A cache of a character's pieces, in the order of their ranks. While it crouches, its body has a squashed copy.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Stances {
    /// The revision of its body that they are from.
    revision: u32,
    pub standing: Arc<[Piece]>,
    /// The latest that have been made, with their share of its height.
    squashed: Option<(f64, Arc<[Piece]>)>,
    is_crouched: bool,
}

/// A character's pieces, and the share of its height that they have if it crouches.
pub(super) struct Stance {
    pub pieces: Arc<[Piece]>,
    pub crouch: Option<f64>,
}

impl Stances {
    /// Those that its body has.
    pub fn current(&self) -> &Arc<[Piece]> {
        self.squashed.as_ref().filter(|_| self.is_crouched).map_or(&self.standing, |it| &it.1)
    }

    pub(super) fn stance(&self, crouch: Option<f64>) -> Stance {
        let pieces = match (crouch, &self.squashed) {
            (None, _) => self.standing.clone(),
            (Some(share), Some((known, pieces))) if share == *known => pieces.clone(),
            (Some(share), _) => squashed(&self.standing, share),
        };
        Stance { pieces, crouch }
    }

    /// Gives the body of `entity` that `stance`. Returns whether it had another.
    pub(super) fn take(
        &mut self,
        stance: Stance,
        entity: Entity,
        world: &mut PhysicsWorld,
    ) -> bool {
        let is_new = !Arc::ptr_eq(self.current(), &stance.pieces);
        let Some(id) = world.id(entity).filter(|_| is_new) else { return false };
        // If it has been built again since, it is standing already.
        if world.body(id).revision == self.revision {
            for pieces in stance.pieces.chunk_by(|one, other| one.entity == other.entity) {
                let parent =
                    world.body(id).parts.get(&pieces[0].entity).and_then(|part| part.parent);
                world.set_part(id, pieces[0].entity, parent, pieces);
            }
            world.body_mut(id).is_reshaped = stance.crouch.is_some();
        }
        self.is_crouched = stance.crouch.is_some();
        self.squashed = stance.crouch.map(|share| (share, stance.pieces)).or(self.squashed.take());
        true
    }
}

/// The share of its height that a character has when it crouches.
pub(super) fn crouched_share(controller: &CharacterController) -> f64 {
    let share = f64::from(controller.crouch_height);
    if share.is_nan() { 1.0 } else { share.clamp(0.1, 1.0) }
}

/// Gives each character the colliders that go with its `Crouching`, which a snapshot may have brought or taken away.
pub(crate) fn follow_crouching(
    mut characters: Query<
        (Entity, &CharacterController, &mut Stances, Has<Crouching>),
        With<Colliders>,
    >,
    mut world: ResMut<PhysicsWorld>,
    mut edits: ResMut<Edits>,
) {
    for (entity, controller, mut stances, is_crouching) in &mut characters {
        let Some(body) = world.body_of(entity) else { continue };
        if body.revision != stances.revision {
            let mut pieces = Vec::from_iter(world.pieces_of(body).cloned());
            pieces.compact_sort_by_key(|piece| (piece.rank, piece.entity, piece.index));
            *stances = Stances { revision: body.revision, standing: pieces.into(), ..default() };
        }
        if is_crouching != stances.is_crouched {
            let stance = stances.stance(is_crouching.then(|| crouched_share(controller)));
            stances.take(stance, entity, &mut world);
            edits.motion.insert(entity);
        }
    }
}

/// The pieces that make a character's size and feel for the ground, each with its shape.
pub(super) fn solid_pieces(colliders: &[Piece]) -> impl Iterator<Item = (&Piece, &Convex)> + Clone {
    colliders.iter().filter_map(|piece| match &piece.geometry {
        Geometry::Convex(convex) if !piece.is_sensor => Some((piece, convex)),
        _ => None,
    })
}

pub(super) fn solid_bounds(colliders: &[Piece]) -> Bounds {
    solid_pieces(colliders).map(|(piece, _)| piece.bounds).fold(Bounds::EMPTY, Bounds::union)
}

/// `colliders` with a `share` of their height, and their feet where they were.
fn squashed(colliders: &[Piece], share: f64) -> Arc<[Piece]> {
    let feet = solid_bounds(colliders).min.y;
    let squash = |piece: &Piece| match &piece.geometry {
        Geometry::Convex(convex) if !piece.is_sensor => {
            let geometry = Geometry::Convex(rescaled(convex, 1.0, share, feet));
            Piece { bounds: geometry.bounds(DQuat::IDENTITY), geometry, ..piece.clone() }
                .fingerprinted()
        }
        _ => piece.clone(),
    };
    colliders.iter().map(squash).collect()
}

/// `convex` with shares of its `width` and its `height`, about the point at `level` along its body's Y. An upright capsule
/// keeps round ends.
pub(super) fn rescaled(convex: &Convex, width: f64, height: f64, level: f64) -> Convex {
    let axes = DMat3::from_quat(convex.rotation)
        * convex.stretch.map_or(DMat3::IDENTITY, |it| it.as_dmat3());
    let mut map = DAffine3::from_scale(DVec3::new(width, height, width));
    map.translation.y = level * (1.0 - height);
    let place = DAffine3::from_mat3_translation(axes, convex.center);
    let ConvexCore::Capsule { radius, half } = convex.core else {
        return Convex::new(convex.core.clone(), &(map * place));
    };
    let radius = radius + convex.radius;
    if axes.y_axis.with_y(0.0).length() > f64::from(ALIGNED) * axes.y_axis.length() {
        return Convex::new(ConvexCore::Capsule { radius, half }, &(map * place));
    }
    let (reach, radius) = ((half + radius) * height as f32, radius * width as f32);
    // One that would be lower than it is wide becomes a ball.
    let excess = f64::from((radius - reach).max(0.0)) * axes.y_axis.length();
    let place = DAffine3::from_mat3_translation(
        axes,
        map.transform_point3(convex.center) + DVec3::Y * excess,
    );
    Convex::new(ConvexCore::Capsule { radius, half: (reach - radius).max(0.0) }, &place)
}

/// Cuts an upright capsule down to the ball at its top, which is all that can meet a ceiling.
pub(super) fn keep_head(convex: &mut Convex) {
    let axis = convex.rotation * DVec3::Y;
    if let ConvexCore::Capsule { half, .. } = &mut convex.core
        && convex.stretch.is_none()
        && axis.with_y(0.0).length() <= f64::from(ALIGNED)
    {
        convex.center += axis * f64::from(core::mem::take(half)).copysign(axis.y);
    }
}
