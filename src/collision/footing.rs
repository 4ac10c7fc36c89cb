//! The contacts of a character.
//!
//! While it stands, all of the ground is one *foothold*: a single contact with a level plane, which the ground carries. Its
//! feet are a belt, so friction there walks it, and the ground gets the opposite of every impulse. Whatever else would
//! hold it up is left out if it is no higher than that and there is room to be lifted out of it, and is otherwise an upright
//! wall. So is what slopes down to its head, which would wedge it into the ground. Walls have no friction.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};

use super::{
    body::{Activity, Body, ColliderRef},
    broad_phase::ProxyId,
    colliders::Piece,
    contact_graph::Manifolds,
    facet_pair::FacetPair,
    manifold::Manifold,
    shape_pair::ShapePair,
};
use crate::{
    geometry::points::{ContactPoint, ContactPoints},
    shape::posed::PosedConvex,
};

/// A contact whose normal has less than this cosine with the character's up does not hold it up.
const MIN_LIFT: f64 = 1e-3;

/// A surface that slopes by fewer radians than this is flat.
const MIN_SLOPE: f64 = 0.01;

/// A point within this share of the size of the foothold's height is level with it.
const SAME_HEIGHT: f64 = 0.02;

/// The facets in the key of a foothold, which no triangle has.
pub(crate) const FOOTHOLD_FACETS: [u32; 2] = [u32::MAX; 2];

/// How one character meets things in this tick. Vectors are in the world.
pub(crate) struct Footing {
    pub up: DVec3,
    /// The least cosine between up and the normal of what it can stand on.
    pub min_ground_cosine: f64,
    /// The friction of its feet, and the velocity that they would give it.
    pub grip: f64,
    pub walk: DVec3,
    pub foothold: Option<Foothold>,
    /// How far its feet may take it off its course in this tick, as it lands, jumps or steps up.
    pub reach: f64,
    /// Whether it is dropping through whatever is one-way.
    pub is_dropping: bool,
}

/// A piece, by its part and its index among that part's.
pub(crate) type PieceName = (Entity, u32);

pub(crate) struct Foothold {
    pub foot: PieceName,
    pub ground: PieceName,
    /// In the frame of the ground's body.
    pub point: DVec3,
    /// How far the character's origin is above that when the two just touch.
    pub height: f64,
    /// Whether the point is on an edge, which the foot touches at a steep angle.
    pub is_on_edge: bool,
    /// How far the character could be lifted out of a slope. It is infinite where there is plenty of room.
    pub headroom: f64,
    /// Whether the character has been lifted onto it, ahead of getting there.
    pub is_ahead: bool,
    /// Zero unless it jumps.
    pub jump_speed: f64,
    /// What the character has over the ground just by standing, where its up goes round.
    pub leaning_velocity: DVec3,
}

/// Those of this tick, by body.
#[derive(Default)]
pub(crate) struct Footings(pub EntityHashMap<Footing>);

impl Footings {
    /// If two `colliders` are a character's foot and its foothold: the side of the foot, and the character's footing.
    #[inline]
    pub fn foothold_of(&self, colliders: [ColliderRef; 2]) -> Option<(usize, &Footing, &Foothold)> {
        if self.0.is_empty() {
            return None;
        }
        (0..2).find_map(|side| {
            let (own, other) = (colliders[side], colliders[1 - side]);
            let footing =
                self.0.get(&own.body.entity).filter(|_| own.body.activity == Activity::Dynamic)?;
            let (foothold, name) =
                (footing.foothold.as_ref()?, |piece: &Piece| (piece.entity, piece.index));
            let is_it = [name(own.piece), name(other.piece)] == [foothold.foot, foothold.ground];
            (is_it && other.body.activity != Activity::Sleeping)
                .then_some((side, footing, foothold))
        })
    }

    /// Whether either of two `colliders` is a character's.
    #[inline]
    pub fn involve(&self, colliders: [ColliderRef; 2]) -> bool {
        !self.0.is_empty() && colliders.iter().any(|it| self.0.contains_key(&it.body.entity))
    }

    pub fn reach_of(&self, body: Entity) -> f64 {
        self.0.get(&body).map_or(0.0, |footing| footing.reach)
    }

    /// Makes the `manifolds` of two solid `colliders` those of a character, if either is one.
    pub fn apply(
        &self,
        colliders: [ColliderRef; 2],
        proxies: [ProxyId; 2],
        manifolds: &mut Manifolds,
        dt: f64,
    ) {
        for (side, collider) in colliders.into_iter().enumerate() {
            if let Some(footing) = self.0.get(&collider.body.entity) {
                let other = colliders[1 - side].body;
                let origin = collider.trajectory.origin;
                manifolds.retain(|manifold| footing.adapt(manifold, side, origin, other));
            }
        }
        if let Some((side, footing, foothold)) = self.foothold_of(colliders) {
            manifolds.extend(footing.manifold(
                foothold,
                &ShapePair::new(colliders, dt),
                proxies,
                side,
                dt,
            ));
        }
    }
}

/// What turns the normal of a manifold into the direction in which one `side` is pushed.
fn sign_of(side: usize) -> f64 {
    if side == 0 { -1.0 } else { 1.0 }
}

impl Footing {
    /// Returns whether to keep `manifold`, which has the character on `side` with its `origin`, and the body `other`.
    fn adapt(&self, manifold: &mut Manifold, side: usize, origin: DVec3, other: &Body) -> bool {
        let lift = self.up.dot(manifold.geometry.normal) * sign_of(side);
        let is_walkable = lift >= self.min_ground_cosine;
        manifold.material.friction = 0.0;
        // It keeps its tilt, so its points stay where they are on it.
        manifold.curvatures[side] = default();
        let Some(foothold) = &self.foothold else {
            if is_walkable {
                self.tread(manifold, side);
            }
            return true;
        };
        let height_of = |point: &ContactPoint| {
            self.up.dot(manifold.on_each_shape(point)[1 - side] - origin) + foothold.height
        };
        let tolerance = SAME_HEIGHT * manifold.size;
        let is_firm = !other.activity.can_be_pushed();
        if lift < -MIN_LIFT && is_firm && foothold.jump_speed == 0.0 {
            make_upright(manifold, self.up, 0.0);
            return true;
        }
        if lift < MIN_LIFT {
            // A flat foot that has just been lifted onto a step would catch on the top of its riser.
            return !(foothold.is_ahead
                && manifold.geometry.points.iter().all(|it| height_of(it) <= tolerance));
        }
        let above_foothold = height_of(&manifold.geometry.deepest());
        // A box meets a steep slope at the very height of its foothold.
        let is_cleared = above_foothold
            <= if is_walkable || foothold.is_on_edge { tolerance } else { -tolerance };
        if is_cleared {
            // One that jumps is not set down after the tick, so it would stay in the slope.
            return foothold.jump_speed > 0.0
                || foothold.headroom.is_finite()
                    && make_upright(manifold, self.up, foothold.headroom * lift);
        }
        // The planks of a bridge tilt and rise within the tick, which stepping up cannot foresee. So they stay
        // slopes, and the foot presses them down.
        if !is_walkable || is_firm || other.joints == default() {
            make_upright(manifold, self.up, 0.0);
        }
        true
    }

    fn tread(&self, manifold: &mut Manifold, side: usize) {
        manifold.material.friction = self.grip;
        manifold.surface_velocity -= self.walk * sign_of(side);
    }

    /// That of `foothold`, for a `pair` in which the character is on `side`.
    fn manifold(
        &self,
        foothold: &Foothold,
        pair: &ShapePair,
        proxies: [ProxyId; 2],
        side: usize,
        dt: f64,
    ) -> Option<Manifold> {
        let (own, ground) = (pair.colliders[side].trajectory, pair.colliders[1 - side].trajectory);
        let position = ground.origin + ground.rotation * foothold.point;
        let separation = self.up.dot(own.origin - position) - foothold.height;
        let contact = ContactPoints {
            normal: self.up,
            points: [ContactPoint::new(position, separation)].into_iter().collect(),
        };
        let contact = if side == 0 { contact.flipped() } else { contact };
        let facets = FacetPair::new(
            [PosedConvex::half_space(position, self.up); 2],
            FOOTHOLD_FACETS,
            contact,
        );
        let mut manifold = Manifold::new(pair, proxies, facets, DVec3::ZERO, dt);
        // The plane stays level as the ground tilts.
        manifold.curvatures = default();
        self.tread(&mut manifold, side);
        manifold.surface_velocity -= foothold.leaning_velocity * sign_of(side);
        manifold.material.kick = manifold.material.kick.max(foothold.jump_speed);
        separation.is_finite().then_some(manifold)
    }
}

/// Turns the normal of `manifold` level, so that a slope is a wall, which it may go into by `leeway` along the old normal.
/// Returns false, and leaves it as it is, if it is too flat for that.
fn make_upright(manifold: &mut Manifold, up: DVec3, leeway: f64) -> bool {
    let old = manifold.geometry.normal;
    let (normal, cosine) = old.reject_from_normalized(up).normalize_and_length();
    if cosine < MIN_SLOPE {
        return false;
    }
    let swept = core::mem::take(&mut manifold.sweep_offset).dot(old);
    for point in &mut manifold.geometry.points {
        point.separation = (point.separation - swept + leeway) / cosine;
    }
    (manifold.geometry.normal, manifold.record.normal) = (normal, normal.as_vec3());
    manifold.curvatures = default();
    true
}
