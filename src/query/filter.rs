//! Which colliders a query sees.

use core::fmt;

use bevy::{math::DVec3, prelude::*};
use smallvec::SmallVec;

use crate::collision::body::PlacedPiece;

/// Chooses the colliders that a [`SpatialQuery`](crate::SpatialQuery) sees. By default that is all but the sensors.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # #[derive(Component)]
/// # struct Glass;
/// fn look(space: SpatialQuery, glass: Query<(), With<Glass>>, eye: Single<(Entity, &Transform), With<Camera>>) {
///     let (viewer, pose) = *eye;
///     let filter = SpatialFilter::default().without(viewer).matching(|_body, part| !glass.contains(part));
///     if let Some(hit) = space.cast_ray(Ray3d::new(pose.translation, pose.forward()), 100.0, &filter) {
///         info!("looking at {}", hit.body);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(look);
/// ```
#[derive(Clone)]
pub struct SpatialFilter<F: ?Sized = fn(Entity, Entity) -> bool> {
    layers: u32,
    excluded: SmallVec<[Entity; 2]>,
    sees_sensors: bool,
    pub(super) ignores_start: bool,
    pub(super) origin: DVec3,
    predicate: F,
}

/// A filter with any closure.
pub(super) type AnyFilter<'a> = SpatialFilter<dyn Fn(Entity, Entity) -> bool + 'a>;

impl Default for SpatialFilter {
    fn default() -> Self {
        Self {
            layers: u32::MAX,
            excluded: default(),
            sees_sensors: false,
            ignores_start: false,
            origin: DVec3::ZERO,
            predicate: |_, _| true,
        }
    }
}

impl<F> SpatialFilter<F> {
    /// Leaves out a body or a part. Call it once for each.
    #[must_use]
    pub fn without(mut self, entity: Entity) -> Self {
        self.excluded.push(entity);
        self
    }

    /// Sees only what is in one of these [layers](crate::CollisionLayers::memberships), given as bits.
    #[must_use]
    pub fn with_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sees [`Sensor`](crate::Sensor)s too.
    #[must_use]
    pub fn with_sensors(self) -> Self {
        Self { sees_sensors: true, ..self }
    }

    /// Makes a cast leave out each convex piece or triangle that it starts inside. If a shape only rests on that, as on a
    /// floor, it leaves out the rest of the same flat surface too.
    #[must_use]
    pub fn ignoring_start(self) -> Self {
        Self { ignores_start: true, ..self }
    }

    /// Has the query's ray, pose or point start from `origin`, so that it keeps its digits far out. Its hits are still in the world:
    /// read their [`world_point`](crate::Hit::world_point).
    #[must_use]
    pub fn with_origin(self, origin: DVec3) -> Self {
        Self { origin, ..self }
    }

    /// Sees only the colliders for whose body and part `predicate` is true. It replaces any earlier one.
    #[must_use]
    pub fn matching<P: Fn(Entity, Entity) -> bool>(self, predicate: P) -> SpatialFilter<P> {
        let Self { layers, excluded, sees_sensors, ignores_start, origin, .. } = self;
        SpatialFilter { layers, excluded, sees_sensors, ignores_start, origin, predicate }
    }
}

impl AnyFilter<'_> {
    #[inline]
    pub(super) fn sees(&self, PlacedPiece { body, piece, .. }: &PlacedPiece) -> bool {
        (self.layers == u32::MAX || piece.layers.memberships & self.layers != 0)
            && (self.sees_sensors || !piece.is_sensor)
            && !self.excluded.iter().any(|&it| it == *body || it == piece.entity)
            && (self.predicate)(*body, piece.entity)
    }
}

impl<F: ?Sized> fmt::Debug for SpatialFilter<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpatialFilter")
            .field("layers", &self.layers)
            .field("excluded", &self.excluded)
            .field("sees_sensors", &self.sees_sensors)
            .field("ignores_start", &self.ignores_start)
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
