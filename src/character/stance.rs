//! A character's colliders, standing and crouched.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DMat3, DQuat, DVec3},
    prelude::*,
};

use crate::{
    collision::{
        colliders::{ColliderSet, Piece},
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

    /// The same with a `share` of their height, if they have been made.
    pub fn crouched(&self, current: &Arc<ColliderSet>, share: f64) -> Option<&Arc<ColliderSet>> {
        let is_current =
            |it: &&Crouched| it.share == share && Arc::ptr_eq(&it.standing, self.standing(current));
        self.0.as_ref().filter(is_current).map(|it| &it.squashed)
    }

    pub fn remember(&mut self, standing: Arc<ColliderSet>, squashed: Arc<ColliderSet>, share: f64) {
        self.0 = Some(Crouched { standing, squashed, share });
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
pub(super) fn squashed(colliders: &ColliderSet, share: f64) -> ColliderSet {
    let feet = solid_bounds(colliders).min.y;
    let squash = |piece: &Piece| match &piece.geometry {
        Geometry::Convex(convex) if !piece.is_sensor => {
            let geometry = Geometry::Convex(rescaled(convex, 1.0, share, feet));
            Piece { bounds: geometry.bounds(DQuat::IDENTITY), geometry, ..piece.clone() }
        }
        _ => piece.clone(),
    };
    ColliderSet::new(colliders.pieces.iter().map(squash).collect(), colliders.holder)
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
