//! The manifolds of each pair of pieces.

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};

use super::{
    broad::{Cast, PieceId, to_aabb},
    build::MAX_LENGTH,
    cache::{Key, MAX_POINTS, Manifold, find},
    geometry::{
        convex::{Convex, Core, Hub, Placed},
        pieces::Geometry,
        touch::{Finder, Touch},
    },
    scene::{SKIN, Side},
};
use crate::{body::state::BodyType, math::geometry::bounds::Bounds};

/// A hit that would get no deeper than this share of the size is only a graze.
pub(super) const SLOP: f64 = 0.005;

/// A manifold of this tick.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub key: Key,
    pub pair: [PieceId; 2],
    pub touch: Touch,
    /// How far the second had moved, relative to the first, when `touch` was taken.
    pub advance: DVec3,
    /// For each point and each side.
    pub hubs: [[Hub; 2]; MAX_POINTS],
    /// The Y axis of each piece.
    pub axes: [DVec3; 2],
    pub balls: [bool; 2],
    /// Whether each touches with a curved surface.
    pub rolls: [bool; 2],
    pub is_flat: bool,
    pub size: f64,
}

impl Found {
    /// The least gap at the start of the tick.
    pub fn gap(&self) -> f64 {
        self.touch.gap() - self.advance.dot(self.touch.normal)
    }
}

/// One pair, and how far apart its pieces may be and still meet.
pub(super) struct Encounter<'a> {
    sides: [Side<'a>; 2],
    travel: DVec3,
    margin: f64,
    size: f64,
}

impl<'a> Encounter<'a> {
    pub fn new(sides @ [a, b]: [Side<'a>; 2], dt: f64) -> Self {
        let pulls = [a.actor.acceleration, b.actor.acceleration];
        let squares = pulls[0].length_squared().max(pulls[1].length_squared());
        let fall = squares.max(pulls[0].distance_squared(pulls[1])).sqrt();
        let swing = a.actor.swing(a.piece) + b.actor.swing(b.piece);
        Self::along(sides, (b.actor.velocity - a.actor.velocity) * dt, fall * dt * dt + swing)
    }

    /// With the second moving by `travel` relative to the first, give or take `spare`.
    pub fn along(sides @ [a, b]: [Side<'a>; 2], travel: DVec3, spare: f64) -> Self {
        let size = a.size_with(b);
        Self { sides, travel, margin: travel.length() + spare + SKIN * size, size }
    }

    /// Calls `visit` with each two convex pieces that are near, their facets, and their touch.
    pub fn each_touch(
        &self,
        finder: &mut Finder,
        mut visit: impl FnMut(&mut Finder, [Placed; 2], [u32; 2], Touch),
    ) {
        let [a, b] = self.sides.map(|side| side.piece);
        finder.is_flat = a.is_planar || b.is_planar || a.is_flat && b.is_flat;
        // The scale is held down where it would take the other piece, or the way to it, out of range.
        let widest = a.bounds.half_size().max(b.bounds.half_size()).max_element() + self.margin;
        finder.scale = self.size.recip().min(MAX_LENGTH / widest) as f32;
        let mut links = [false; 2];
        // A ring's rim is tried first, and stands if it was the rim that was touched.
        while let Some(ring) = self.try_facets(finder, links, &mut visit) {
            links[ring] = true;
        }
    }

    /// Returns the side whose rim will not do, if there is one, before it visits anything.
    fn try_facets(
        &self,
        finder: &mut Finder,
        links: [bool; 2],
        visit: &mut impl FnMut(&mut Finder, [Placed; 2], [u32; 2], Touch),
    ) -> Option<usize> {
        let place = |side: usize, convex| {
            Placed::new(convex, self.sides[side].actor.origin, self.sides[side].actor.rotation)
        };
        if let [Geometry::Convex(first), Geometry::Convex(second)] =
            self.sides.map(|side| &side.piece.geometry)
        {
            let placed = [place(0, first), place(1, second)];
            let touch = finder.touch(placed[0], placed[1], self.margin)?;
            visit(finder, placed, [0, 0], touch);
            return None;
        }

        let [firsts, seconds] = [0, 1].map(|side| self.facets(side, links[side], finder.is_flat));
        let mut touches = Vec::new();
        for (one, first) in &firsts {
            for (other, second) in &seconds {
                let placed = [place(0, first), place(1, second)];
                let Some(touch) = finder.touch(placed[0], placed[1], self.margin) else { continue };
                let missed = (0..2)
                    .find(|&side| !links[side] && self.misses_rim(side, placed[side], &touch));
                if missed.is_some() {
                    return missed;
                }
                touches.push((placed, [*one, *other], touch));
            }
        }
        touches
            .into_iter()
            .for_each(|(placed, facets, touch)| visit(finder, placed, facets, touch));
        None
    }

    fn misses_rim(&self, side: usize, rim: Placed, touch: &Touch) -> bool {
        let Geometry::Ring { hole_radius, wall, .. } = self.sides[side].piece.geometry else {
            return false;
        };
        let axis = rim.rotation * DVec3::Y;
        let in_hole = |&(point, gap): &(DVec3, f64)| {
            (point + touch.normal * gap * side as f64 - rim.center).cross(axis).length()
                < hole_radius
        };
        touch.gap() < -0.5 * wall.max(SLOP * self.size) || touch.points().iter().any(in_hole)
    }

    /// The convex pieces of one side that are near the other, with a number for each.
    fn facets(&self, side: usize, links: bool, is_flat: bool) -> Vec<(u32, Convex)> {
        let (own, other) = (self.sides[side], self.sides[1 - side]);
        let mut near = other.piece.world_bounds(other.actor.origin, other.actor.rotation);
        let spare = self.margin - self.travel.length();
        let travel = if side == 0 { self.travel } else { -self.travel };
        near = Bounds {
            min: near.min + travel.min(DVec3::ZERO) - spare,
            max: near.max + travel.max(DVec3::ZERO) + spare,
        };
        let endless = other.piece.geometry.is_endless();
        let to_world = DAffine3::from_rotation_translation(own.actor.rotation, own.actor.origin);
        if is_flat {
            let depth = own.piece.bounds.mapped(&to_world);
            (near.min.z, near.max.z) = (depth.min.z - spare, depth.max.z + spare);
        }
        match &own.piece.geometry {
            Geometry::Ring { links: all, .. } if links => {
                let near = near.mapped(&DAffine3::from_translation(-own.actor.origin));
                let numbered = (1..)
                    .zip(all)
                    .filter(|(_, link)| endless || link.bounds(own.actor.rotation).overlaps(near));
                numbered.map(|(number, link)| (number, link.clone())).collect()
            }
            Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } => {
                vec![(0, convex.clone())]
            }
            Geometry::Triangles(..)
                if endless || matches!(other.piece.geometry, Geometry::Triangles(..)) =>
            {
                Vec::new()
            }
            Geometry::Triangles(soup, affine) => {
                let local = to_aabb(near.mapped(&(to_world * *affine).inverse()));
                let mut numbers: Vec<_> = soup.tree.intersect_aabb(&local).collect();
                numbers.sort_unstable();
                let triangle = |number: u32| {
                    let corners = soup.triangles[number as usize]
                        .map(|corner| affine.transform_point3(corner));
                    let center = corners.iter().sum::<DVec3>() / 3.0;
                    let core = Core::Triangle(corners.map(|corner| (corner - center).as_vec3()));
                    (
                        number,
                        Convex {
                            core,
                            stretch: None,
                            radius: 0.0,
                            rotation: DQuat::IDENTITY,
                            center,
                        },
                    )
                };
                numbers.into_iter().map(triangle).collect()
            }
        }
    }
}

/// Adds the manifolds of `pair` to `found`, in the order of their keys.
pub(super) fn find_manifolds(
    cast: &Cast,
    pair: [PieceId; 2],
    old: &[Manifold],
    dt: f64,
    finder: &mut Finder,
    found: &mut Vec<Found>,
) {
    let sides = pair.map(|id| cast.side(id));
    let encounter = Encounter::new(sides, dt);
    let Encounter { travel, margin, size, .. } = encounter;
    let (slop, on_fixed) =
        (SLOP * size, sides.iter().any(|side| side.actor.body_type != BodyType::Dynamic));
    encounter.each_touch(finder, |finder, [a, b], facets, mut touch| {
        let key = Key {
            parts: sides.map(|side| side.piece.entity),
            pieces: sides.map(|side| side.piece.index),
            facets,
        };
        let is_fast = travel.length() > slop && -travel.dot(touch.normal) > touch.gap();
        let mut advance = DVec3::ZERO;
        if (is_fast || on_fixed) && find(old, key).is_none_or(|old| old.impulse == Vec3::ZERO) {
            if is_fast {
                let Some((swept, time)) = finder.sweep(a, b, touch, travel, margin, slop) else {
                    return;
                };
                (touch, advance) = (swept, travel * time);
            }
            if on_fixed && advance == DVec3::ZERO && finder.is_seam(a, b, &touch, slop) {
                return;
            }
        }
        let mut hubs = [[Hub::default(); 2]; _];
        for (hubs, &(point, gap)) in hubs.iter_mut().zip(touch.points()) {
            *hubs = [
                a.hub(point, touch.normal),
                b.hub(point + touch.normal * gap - advance, -touch.normal),
            ];
        }
        found.push(Found {
            key,
            pair,
            touch,
            advance,
            hubs,
            axes: [a, b].map(|it| it.rotation * DVec3::Y),
            balls: [a, b].map(|it| it.convex.is_ball()),
            rolls: [(a, 0), (b, 1)].map(|(it, side)| {
                matches!(it.convex.core, Core::Pill { .. })
                    || hubs[0][side].spoke > 0.0
                    || it.convex.radius > 0.0
            }),
            is_flat: finder.is_flat,
            size,
        });
    });
}

/// A manifold before it is solved, with the last tick's forces.
pub(super) fn begin_manifold(cast: &Cast, found: &Found, old: &[Manifold], dt: f64) -> Manifold {
    let sides @ [a, b] = found.pair.map(|id| cast.side(id));
    let (points, normal) = (found.touch.points(), found.touch.normal);
    let is_sensor = a.piece.is_sensor || b.piece.is_sensor;
    let closing = (a.actor.velocity - b.actor.velocity).dot(normal);
    let crosses = found.advance != DVec3::ZERO && found.gap() < closing * dt;
    let until_touch =
        if 0.0 < found.gap() && found.gap() < closing * dt { found.gap() / closing } else { 0.0 };
    let nearest = points.iter().filter(|point| point.1 <= found.touch.gap() + SLOP * found.size);
    let middle = nearest.clone().map(|point| point.0).sum::<DVec3>() / nearest.count() as f64;
    let old = find(old, found.key);
    // Once touching, a contact has to open a little to end, so that a resting one does not flicker.
    let within =
        if old.is_some_and(|old| old.is_touching) && !is_sensor { SLOP * found.size } else { 0.0 };
    Manifold {
        key: found.key,
        bodies: sides.map(|side| side.actor.entity),
        is_sensor,
        is_touching: found.gap() <= within || is_sensor && crosses,
        point: (middle + a.actor.velocity * until_touch).as_vec3(),
        normal: normal.as_vec3(),
        impulse: Vec3::ZERO,
        forces: old.map_or([None; _], |old| old.forces),
        torque: old.map_or(Vec3::ZERO, |old| old.torque),
        still_seconds: old.map_or(0.0, |old| old.still_seconds),
        island: None,
        signature: None,
    }
}
