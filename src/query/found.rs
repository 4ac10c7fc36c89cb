//! What a search has found, and which of several finds it gives.

use core::cmp::Ordering;
use std::borrow::Cow;

use bevy::math::DVec3;
use smallvec::SmallVec;

use super::hit::Hit;
use crate::{
    collision::body::PlacedPiece,
    geometry::seam::SurfacePoint,
    math::sort::CompactSort,
    shape::{convex::Convex, geometry::Geometry},
};

/// A [`Hit`] in `f64`.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub placed: &'a PlacedPiece,
    /// While the search goes on, a cast that starts inside has minus its depth, so that the deepest piece comes first.
    pub distance: f64,
    pub point: DVec3,
    pub normal: DVec3,
    pub triangle: Option<u32>,
}

impl Found<'_> {
    /// Ties go by rank, so that nothing depends on the trees.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        let key = |it: &Self| {
            (it.placed.piece.rank, it.placed.piece.entity, it.placed.piece.index, it.triangle)
        };
        (self.distance + 0.0)
            .total_cmp(&(other.distance + 0.0))
            .then_with(|| key(self).cmp(&key(other)))
    }

    /// Its convex piece or its triangle.
    fn facet(&self) -> Cow<'_, Convex> {
        self.placed.piece.geometry.facet(self.triangle.unwrap_or(0))
    }

    /// How far that reaches out past the plane that `other` has found.
    fn height_over(&self, other: &Self) -> f64 {
        self.placed.place.pose(&self.facet()).support_distance(other.normal)
            - other.normal.dot(other.point)
    }

    /// Whether the two are on one body, or both on what stands still.
    pub(super) fn is_on_surface_of(&self, other: &Self) -> bool {
        let is_still = |it: &Self| {
            let place = &it.placed.place;
            place.mass.is_infinite()
                && place.velocity == DVec3::ZERO
                && place.angular_velocity == DVec3::ZERO
        };
        let is_ring = |it: &Self| matches!(it.placed.piece.geometry, Geometry::Ring { .. });
        (self.placed.body == other.placed.body || is_still(self) && is_still(other))
            && !(is_ring(self) || is_ring(other))
    }

    pub fn belt_velocity(&self) -> DVec3 {
        self.placed
            .piece
            .belt_velocity(self.placed.place.rotation)
            .reject_from_normalized(self.normal)
    }

    pub(super) fn hit(self) -> Hit {
        Hit {
            body: self.placed.body,
            part: self.placed.piece.entity,
            distance: self.distance as f32,
            point: self.point.as_vec3(),
            world_point: self.point,
            normal: self.normal.as_vec3(),
            triangle: self.triangle,
            velocity: (self.placed.place.velocity_at(self.point) + self.belt_velocity()).as_vec3(),
        }
    }
}

/// The nearest that has been found so far, and all that are as near.
pub(super) struct Nearest<'a> {
    ties: SmallVec<[Found<'a>; 2]>,
    /// Distances that differ by less are the same.
    tolerance: f64,
    max_distance: f64,
    /// Whether the probe sees everything along Z.
    is_planar: bool,
    /// Nothing further is of interest.
    pub limit: f64,
    /// The surfaces that a cast starts on, if it leaves out its start.
    pub starts: Vec<Found<'a>>,
}

impl<'a> Nearest<'a> {
    pub fn new(max_distance: f64, tolerance: f64, is_planar: bool) -> Self {
        Self {
            ties: SmallVec::new(),
            tolerance,
            max_distance,
            is_planar,
            limit: max_distance,
            starts: Vec::new(),
        }
    }

    #[inline]
    pub fn offer(&mut self, found: Option<Found<'a>>) {
        let Some(found) =
            found.filter(|found| !self.starts.iter().any(|start| self.is_rest_of(start, found)))
        else {
            return;
        };
        let least = self.ties.iter().fold(found.distance, |least, it| least.min(it.distance));
        self.ties.push(found);
        self.ties.retain(|it| it.distance <= least + self.tolerance);
        self.limit = (least.max(0.0) + self.tolerance).min(self.max_distance);
    }

    /// Whether `found` is only the next piece of the surface that the probe has sunk into at its `start`.
    fn is_rest_of(&self, start: &Found, found: &Found) -> bool {
        found.is_on_surface_of(start)
            && start.normal.dot(found.point - start.point) >= start.distance - self.tolerance
            && found.height_over(start) <= self.tolerance
    }

    /// Forgets all but the `starts`, if one of those would have left out something that it has. Returns whether it did.
    pub fn start_again(&mut self) -> bool {
        let is_stale =
            self.starts.iter().any(|start| self.ties.iter().any(|it| self.is_rest_of(start, it)));
        if is_stale {
            self.ties.clear();
            self.limit = self.max_distance;
        }
        is_stale
    }

    /// The first of the ties whose normal the whole surface has. On a seam, the side of one tile is buried in the next.
    #[inline]
    pub fn take(&mut self) -> Option<Found<'a>> {
        self.limit = self.max_distance;
        if self.ties.len() < 2 {
            return self.ties.pop();
        }
        self.ties.compact_sort_by(Found::order);
        let is_exposed = |found: &&Found| {
            let buries = |other: &Found| {
                let PlacedPiece { piece, place, .. } = other.placed;
                let on_surface = SurfacePoint {
                    point: found.point,
                    outward: found.normal,
                    slop: self.tolerance,
                    is_planar: self.is_planar || piece.is_planar,
                };
                other.is_on_surface_of(found)
                    && on_surface.is_buried_by(place.pose(&other.facet()), self.tolerance)
            };
            self.tolerance == 0.0 || !self.ties.iter().any(buries)
        };
        let found = self.ties.iter().find(is_exposed).or(self.ties.first()).copied();
        self.ties.clear();
        found
    }
}
