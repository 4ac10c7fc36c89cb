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
        colliders::{ColliderSet, Colliders, Piece},
        shapes::{
            convex::{Convex, ConvexCore},
            geometry::Geometry,
            posed::ALIGNED,
        },
    },
    math::geometry::bounds::Bounds,
};

/// A cache. While a character crouches, its `Colliders` are a squashed copy of those that were built.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Stances(Option<Crouched>);

struct Crouched {
    standing: Arc<ColliderSet>,
    squashed: Arc<ColliderSet>,
    share: f64,
}

impl Stances {
    /// The colliders as they were built, given the body's `current` ones.
    pub fn standing<'a>(&'a self, current: &'a Arc<ColliderSet>) -> &'a Arc<ColliderSet> {
        self.0
            .as_ref()
            .filter(|it| Arc::ptr_eq(&it.squashed, current))
            .map_or(current, |it| &it.standing)
    }

    /// The same with a `share` of their height. They are made anew unless they have been remembered.
    pub fn crouched(&self, current: &Arc<ColliderSet>, share: f64) -> Arc<ColliderSet> {
        let standing = self.standing(current);
        match &self.0 {
            Some(it) if it.share == share && Arc::ptr_eq(&it.standing, standing) => {
                it.squashed.clone()
            }
            _ => Arc::new(squashed(standing, share)),
        }
    }

    pub fn remember(&mut self, current: &Arc<ColliderSet>, squashed: Arc<ColliderSet>, share: f64) {
        self.0 = Some(Crouched { standing: self.standing(current).clone(), squashed, share });
    }
}

/// The share of its height that a character has when it crouches.
pub(super) fn crouched_share(controller: &CharacterController) -> f64 {
    let share = f64::from(controller.crouch_height);
    if share.is_nan() { 1.0 } else { share.clamp(0.1, 1.0) }
}

/// Gives each character the colliders that go with its `Crouching`, which a snapshot may have brought or taken away.
pub(super) fn follow_crouching(
    mut characters: Query<(
        Entity,
        &CharacterController,
        &mut Colliders,
        &mut Stances,
        Has<Crouching>,
    )>,
    mut edits: ResMut<Edits>,
) {
    for (entity, controller, mut colliders, mut stances, is_crouching) in &mut characters {
        let standing = stances.standing(&colliders.0).clone();
        let is_standing = Arc::ptr_eq(&standing, &colliders.0);
        if is_crouching && is_standing {
            let share = crouched_share(controller);
            colliders.0 = stances.crouched(&standing, share);
            stances.remember(&standing, colliders.0.clone(), share);
            edits.motion.insert(entity);
        } else if !is_crouching && !is_standing {
            colliders.0 = standing;
            edits.motion.insert(entity);
        }
    }
}

/// The pieces that make a character's size and feel for the ground, each with its shape.
pub(super) fn solid_pieces(
    colliders: &ColliderSet,
) -> impl Iterator<Item = (&Piece, &Convex)> + Clone {
    colliders.pieces.iter().filter_map(|piece| match &piece.geometry {
        Geometry::Convex(convex) if !piece.is_sensor => Some((piece, convex)),
        _ => None,
    })
}

pub(super) fn solid_bounds(colliders: &ColliderSet) -> Bounds {
    solid_pieces(colliders).map(|(piece, _)| piece.bounds).fold(Bounds::EMPTY, Bounds::union)
}

/// `colliders` with a `share` of their height, and their feet where they were.
fn squashed(colliders: &ColliderSet, share: f64) -> ColliderSet {
    let feet = solid_bounds(colliders).min.y;
    let squash = |piece: &Piece| match &piece.geometry {
        Geometry::Convex(convex) if !piece.is_sensor => {
            let geometry = Geometry::Convex(rescaled(convex, 1.0, share, feet));
            Piece { bounds: geometry.bounds(DQuat::IDENTITY), geometry, ..piece.clone() }
        }
        _ => piece.clone(),
    };
    let pieces = colliders.pieces.iter().map(squash).collect();
    ColliderSet::new(pieces, colliders.nodes.clone(), colliders.holder)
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
