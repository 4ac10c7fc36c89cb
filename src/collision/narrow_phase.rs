//! The manifolds of each pair of pieces.

use bevy::{
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};

use super::{
    body_proxy::{ColliderRef, SPECULATIVE_MARGIN},
    broad_phase::{CollisionWorld, PieceId, to_aabb},
    build::MAX_LENGTH,
    contacts::{Key, MAX_POINTS, Manifold, find},
    convex_pair::points::{ContactPoints, NarrowPhaseScratch},
    shapes::{
        convex::{Convex, ConvexCore, Hub, PosedConvex},
        geometry::Geometry,
    },
};
use crate::{body::state::BodyType, math::geometry::bounds::Bounds};

/// A hit that would get no deeper than this share of the size is only a graze.
pub(crate) const LINEAR_SLOP: f64 = 0.005;

/// A manifold of this tick.
#[derive(Clone, Copy)]
pub(crate) struct ContactManifold {
    pub key: Key,
    pub pair: [PieceId; 2],
    pub touch: ContactPoints,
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

impl ContactManifold {
    /// The least gap at the start of the tick.
    pub fn separation(&self) -> f64 {
        self.touch.separation() - self.advance.dot(self.touch.normal)
    }
}

/// One pair, and how far apart its pieces may be and still meet.
pub(crate) struct ShapePair<'a> {
    sides: [ColliderRef<'a>; 2],
    travel: DVec3,
    margin: f64,
    size: f64,
}

impl<'a> ShapePair<'a> {
    pub fn new(sides @ [a, b]: [ColliderRef<'a>; 2], dt: f64) -> Self {
        let pulls = [a.body.acceleration, b.body.acceleration];
        let squares = pulls[0].length_squared().max(pulls[1].length_squared());
        let fall = squares.max(pulls[0].distance_squared(pulls[1])).sqrt();
        let swing = a.body.swing(a.piece) + b.body.swing(b.piece);
        Self::along(sides, (b.body.velocity - a.body.velocity) * dt, fall * dt * dt + swing)
    }

    /// With the second moving by `travel` relative to the first, give or take `spare`.
    pub fn along(sides @ [a, b]: [ColliderRef<'a>; 2], travel: DVec3, spare: f64) -> Self {
        let size = a.size_with(b);
        Self { sides, travel, margin: travel.length() + spare + SPECULATIVE_MARGIN * size, size }
    }

    /// Calls `visit` with each two convex pieces that are near, their facets, and their touch.
    pub fn each_touch(
        &self,
        scratch: &mut NarrowPhaseScratch,
        mut visit: impl FnMut(&mut NarrowPhaseScratch, [PosedConvex; 2], [u32; 2], ContactPoints),
    ) {
        let [a, b] = self.sides.map(|side| side.piece);
        scratch.is_flat = a.is_planar || b.is_planar || a.is_flat && b.is_flat;
        // The scale is held down where it would take the other piece, or the way to it, out of range.
        let widest = a.bounds.half_size().max(b.bounds.half_size()).max_element() + self.margin;
        scratch.scale = self.size.recip().min(MAX_LENGTH / widest) as f32;
        let mut links = [false; 2];
        // A ring's rim is tried first, and stands if it was the rim that was touched.
        while let Some(ring) = self.try_facets(scratch, links, &mut visit) {
            links[ring] = true;
        }
    }

    /// Returns the side whose rim will not do, if there is one, before it visits anything.
    fn try_facets(
        &self,
        scratch: &mut NarrowPhaseScratch,
        links: [bool; 2],
        visit: &mut impl FnMut(&mut NarrowPhaseScratch, [PosedConvex; 2], [u32; 2], ContactPoints),
    ) -> Option<usize> {
        let place = |side: usize, convex| {
            PosedConvex::new(convex, self.sides[side].body.origin, self.sides[side].body.rotation)
        };
        if let [Geometry::Convex(first), Geometry::Convex(second)] =
            self.sides.map(|side| &side.piece.geometry)
        {
            let placed = [place(0, first), place(1, second)];
            let touch = scratch.touch(placed[0], placed[1], self.margin)?;
            visit(scratch, placed, [0, 0], touch);
            return None;
        }

        let [firsts, seconds] = [0, 1].map(|side| self.facets(side, links[side], scratch.is_flat));
        let mut touches = Vec::new();
        for (one, first) in &firsts {
            for (other, second) in &seconds {
                let placed = [place(0, first), place(1, second)];
                let Some(touch) = scratch.touch(placed[0], placed[1], self.margin) else {
                    continue;
                };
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
            .for_each(|(placed, facets, touch)| visit(scratch, placed, facets, touch));
        None
    }

    fn misses_rim(&self, side: usize, rim: PosedConvex, touch: &ContactPoints) -> bool {
        let Geometry::Ring { hole_radius, wall, .. } = self.sides[side].piece.geometry else {
            return false;
        };
        let axis = rim.rotation * DVec3::Y;
        let in_hole = |&(point, separation): &(DVec3, f64)| {
            (point + touch.normal * separation * side as f64 - rim.center).cross(axis).length()
                < hole_radius
        };
        touch.separation() < -0.5 * wall.max(LINEAR_SLOP * self.size)
            || touch.points().iter().any(in_hole)
    }

    /// The convex pieces of one side that are near the other, with a number for each.
    fn facets(&self, side: usize, links: bool, is_flat: bool) -> Vec<(u32, Convex)> {
        let (own, other) = (self.sides[side], self.sides[1 - side]);
        let mut near = other.piece.world_bounds(other.body.origin, other.body.rotation);
        let spare = self.margin - self.travel.length();
        let travel = if side == 0 { self.travel } else { -self.travel };
        near = Bounds {
            min: near.min + travel.min(DVec3::ZERO) - spare,
            max: near.max + travel.max(DVec3::ZERO) + spare,
        };
        let endless = other.piece.geometry.is_half_space();
        let to_world = DAffine3::from_rotation_translation(own.body.rotation, own.body.origin);
        if is_flat {
            let depth = own.piece.bounds.mapped(&to_world);
            (near.min.z, near.max.z) = (depth.min.z - spare, depth.max.z + spare);
        }
        match &own.piece.geometry {
            Geometry::Ring { links: all, .. } if links => {
                let near = near.mapped(&DAffine3::from_translation(-own.body.origin));
                let numbered = (1..)
                    .zip(all)
                    .filter(|(_, link)| endless || link.bounds(own.body.rotation).overlaps(near));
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
            Geometry::Triangles(mesh, affine) => {
                let local = to_aabb(near.mapped(&(to_world * *affine).inverse()));
                let mut numbers: Vec<_> = mesh.tree.intersect_aabb(&local).collect();
                numbers.sort_unstable();
                let triangle = |number: u32| {
                    let corners = mesh.triangles[number as usize]
                        .map(|corner| affine.transform_point3(corner));
                    let center = corners.iter().sum::<DVec3>() / 3.0;
                    let core =
                        ConvexCore::Triangle(corners.map(|corner| (corner - center).as_vec3()));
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
pub(crate) fn find_manifolds(
    world: &CollisionWorld,
    pair: [PieceId; 2],
    old: &[Manifold],
    dt: f64,
    scratch: &mut NarrowPhaseScratch,
    found: &mut Vec<ContactManifold>,
) {
    let sides = pair.map(|id| world.side(id));
    let shape_pair = ShapePair::new(sides, dt);
    let ShapePair { travel, margin, size, .. } = shape_pair;
    let (slop, on_fixed) =
        (LINEAR_SLOP * size, sides.iter().any(|side| side.body.body_type != BodyType::Dynamic));
    shape_pair.each_touch(scratch, |scratch, [a, b], facets, mut touch| {
        let key = Key {
            parts: sides.map(|side| side.piece.entity),
            pieces: sides.map(|side| side.piece.index),
            facets,
        };
        let is_fast = travel.length() > slop && -travel.dot(touch.normal) > touch.separation();
        let mut advance = DVec3::ZERO;
        if (is_fast || on_fixed) && find(old, key).is_none_or(|old| old.impulse == Vec3::ZERO) {
            if is_fast {
                let Some((swept, time)) = scratch.sweep(a, b, touch, travel, margin, slop) else {
                    return;
                };
                (touch, advance) = (swept, travel * time);
            }
            if on_fixed && advance == DVec3::ZERO && scratch.is_seam(a, b, &touch, slop) {
                return;
            }
        }
        let mut hubs = [[Hub::default(); 2]; _];
        for (hubs, &(point, separation)) in hubs.iter_mut().zip(touch.points()) {
            *hubs = [
                a.hub(point, touch.normal),
                b.hub(point + touch.normal * separation - advance, -touch.normal),
            ];
        }
        found.push(ContactManifold {
            key,
            pair,
            touch,
            advance,
            hubs,
            axes: [a, b].map(|it| it.rotation * DVec3::Y),
            balls: [a, b].map(|it| it.convex.is_ball()),
            rolls: [(a, 0), (b, 1)].map(|(it, side)| {
                matches!(it.convex.core, ConvexCore::Capsule { .. })
                    || hubs[0][side].spoke > 0.0
                    || it.convex.radius > 0.0
            }),
            is_flat: scratch.is_flat,
            size,
        });
    });
}

/// A manifold before it is solved, with the last tick's forces.
pub(crate) fn begin_manifold(
    world: &CollisionWorld,
    found: &ContactManifold,
    old: &[Manifold],
    dt: f64,
) -> Manifold {
    let sides @ [a, b] = found.pair.map(|id| world.side(id));
    let (points, normal) = (found.touch.points(), found.touch.normal);
    let is_sensor = a.piece.is_sensor || b.piece.is_sensor;
    let closing = (a.body.velocity - b.body.velocity).dot(normal);
    let crosses = found.advance != DVec3::ZERO && found.separation() < closing * dt;
    let until_touch = if 0.0 < found.separation() && found.separation() < closing * dt {
        found.separation() / closing
    } else {
        0.0
    };
    let nearest = points
        .iter()
        .filter(|point| point.1 <= found.touch.separation() + LINEAR_SLOP * found.size);
    let middle = nearest.clone().map(|point| point.0).sum::<DVec3>() / nearest.count() as f64;
    let old = find(old, found.key);
    // Once touching, a contact has to open a little to end, so that a resting one does not flicker.
    let within = if old.is_some_and(|old| old.is_touching) && !is_sensor {
        LINEAR_SLOP * found.size
    } else {
        0.0
    };
    Manifold {
        key: found.key,
        bodies: sides.map(|side| side.body.entity),
        is_sensor,
        is_touching: found.separation() <= within || is_sensor && crosses,
        point: (middle + a.body.velocity * until_touch).as_vec3(),
        normal: normal.as_vec3(),
        impulse: Vec3::ZERO,
        forces: old.map_or([None; _], |old| old.forces),
        torque: old.map_or(Vec3::ZERO, |old| old.torque),
        still_seconds: old.map_or(0.0, |old| old.still_seconds),
        island: None,
        signature: None,
    }
}
