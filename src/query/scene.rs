//! Every collider, at the pose that queries see.
//!
//! The collision world cannot serve: it holds the poses of the start of a tick, and only estimates those of bodies in flight.

use std::sync::Arc;

use bevy::{
    ecs::entity::EntityHashMap,
    math::{DAffine3, DQuat, DVec3},
    prelude::*,
};
use slab::Slab;
use smallvec::SmallVec;

use super::trace::Traces;
use crate::{
    collision::{
        colliders::{ColliderSet, Piece},
        shapes::{convex::Convex, posed::PosedConvex},
        trajectory::Trajectory,
        tree::VolumeTree,
        volume::{BoundingShape, Volume},
    },
    math::geometry::bounds::Bounds,
};

/// The box of a piece that moves has this share of its radius to spare, and room for so many more moves like its last.
const SPARE: f64 = 0.1;
const MOVES_AHEAD: f64 = 3.0;

/// Where a body is and how it moves, in the world.
#[derive(Clone, Copy, PartialEq)]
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
        let zero = DVec3::ZERO;
        Self {
            origin,
            rotation,
            center: origin,
            velocity: zero,
            angular_velocity: zero,
            mass: f64::INFINITY,
        }
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.angular_velocity.cross(point - self.center)
    }

    pub fn body_to_world(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation, self.origin)
    }

    pub fn pose<'a>(&self, convex: &'a Convex) -> PosedConvex<'a> {
        PosedConvex::new(convex, self.origin, self.rotation)
    }
}

pub(crate) struct PlacedPiece {
    pub body: Entity,
    /// The body above that one.
    pub holder: Option<Entity>,
    pub piece: Piece,
    pub place: BodyPlace,
    /// What its tree holds.
    volume: Volume,
}

struct SceneBody {
    /// That of its `SpawnOrder`.
    number: u32,
    colliders: Arc<ColliderSet>,
    /// One for each piece.
    leaves: SmallVec<[u32; 1]>,
    has_moved: bool,
}

/// A cache: filled afresh from the components, it gives the same hits.
#[derive(Resource, Default)]
pub(crate) struct QueryScene {
    /// It stays empty until something is going to ask, and then all of it has to be filled once.
    pub is_wanted: bool,
    pub is_filled: bool,
    pub pieces: Slab<PlacedPiece>,
    bodies: EntityHashMap<SceneBody>,
    /// For the pieces that have never moved, and for the rest.
    pub trees: [VolumeTree; 2],
    pub traces: Traces,
}

impl QueryScene {
    pub fn bodies(&self) -> impl Iterator<Item = Entity> {
        self.bodies.keys().copied()
    }

    /// Adds a body, or brings it up to date. That shows after the next [`commit`](Self::commit).
    pub fn set(
        &mut self,
        entity: Entity,
        number: u32,
        colliders: &Arc<ColliderSet>,
        place: BodyPlace,
    ) {
        let Some(body) = self
            .bodies
            .get_mut(&entity)
            .filter(|it| it.number == number && Arc::ptr_eq(&it.colliders, colliders))
        else {
            return self.add(entity, number, colliders, place);
        };
        let had_moved = body.has_moved;
        for &leaf in &body.leaves {
            let placed = &mut self.pieces[leaf as usize];
            let old = core::mem::replace(&mut placed.place, place);
            if (old.origin, old.rotation) == (place.origin, place.rotation) {
                continue;
            }
            if !had_moved {
                body.has_moved = true;
                self.trees[0].remove(leaf);
            }
            let (tight, roomy) = placed.volumes(place.origin - old.origin);
            if !(had_moved
                && placed.volume.contains(&tight)
                && is_no_larger(&placed.volume, &roomy))
            {
                placed.volume = roomy;
                self.trees[1].set(leaf, &roomy);
            }
        }
    }

    fn add(&mut self, entity: Entity, number: u32, colliders: &Arc<ColliderSet>, place: BodyPlace) {
        self.remove(entity);
        let add_piece = |piece: &Piece| {
            let volume = BoundingShape::new(piece)
                .volume(&Trajectory::at_rest(place.origin, place.rotation));
            let placed = PlacedPiece {
                body: entity,
                holder: colliders.holder,
                piece: piece.in_body(number),
                place,
                volume,
            };
            let leaf = self.pieces.insert(placed) as u32;
            self.trees[0].set(leaf, &volume);
            leaf
        };
        let leaves = colliders.pieces.iter().map(add_piece).collect();
        self.bodies.insert(
            entity,
            SceneBody { number, colliders: colliders.clone(), leaves, has_moved: false },
        );
    }

    pub fn remove(&mut self, entity: Entity) {
        let Some(body) = self.bodies.remove(&entity) else { return };
        for leaf in body.leaves {
            self.pieces.remove(leaf as usize);
            self.trees[usize::from(body.has_moved)].remove(leaf);
        }
    }

    pub fn commit(&mut self) {
        self.trees.iter_mut().for_each(VolumeTree::commit);
    }

    /// Whether `placed` is at or below `part`.
    pub fn is_under(&self, placed: &PlacedPiece, part: Entity) -> bool {
        self.bodies.get(&placed.body).is_some_and(|it| it.colliders.is_under(&placed.piece, part))
    }

    /// The piece of `body` with this part and index.
    pub fn find(&self, body: Entity, part: Entity, index: u32) -> Option<&PlacedPiece> {
        let body = self.bodies.get(&body)?;
        let place = body.colliders.find(part, index)?;
        Some(&self.pieces[body.leaves[place] as usize])
    }
}

impl PlacedPiece {
    /// The space that it takes up, and more that should last a while, given its last `travel`.
    fn volumes(&self, travel: DVec3) -> (Volume, Volume) {
        let shape = BoundingShape::new(&self.piece);
        let tight = shape.volume(&Trajectory::at_rest(self.place.origin, self.place.rotation));
        let Volume::Box(Bounds { min, max }) = tight else { return (tight, tight) };
        // A teleport says nothing of the next move.
        let (ahead, spare) =
            (travel.clamp_length_max(shape.radius()) * MOVES_AHEAD, shape.radius() * SPARE);
        let roomy = Bounds {
            min: min + ahead.min(DVec3::ZERO) - spare,
            max: max + ahead.max(DVec3::ZERO) + spare,
        };
        (tight, Volume::Box(roomy))
    }
}

/// Whether `old` is not much larger than `new`, as it would be once its body has slowed down.
fn is_no_larger(old: &Volume, new: &Volume) -> bool {
    match (old, new) {
        (Volume::Box(old), Volume::Box(new)) => old.half_size().cmple(new.half_size() * 1.5).all(),
        _ => true,
    }
}
