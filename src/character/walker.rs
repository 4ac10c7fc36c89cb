//! Feeling for the ground with a character's own shape.

use bevy::{math::DVec3, prelude::*};

use super::{
    components::Grounded,
    input::{CharacterItem, Motion},
    stance::{rescaled, solid_bounds, solid_pieces},
    upright::Weight,
};
use crate::{
    collision::{
        CollisionLayers,
        colliders::ColliderSet,
        footing::PieceName,
        tolerances::{ARRIVED, LINEAR_SLOP},
    },
    query::{
        probe::Probe,
        scene::{PlacedPiece, QueryScene},
        search::{Found, Search},
    },
};

/// The probe is thinner than the character by this share of its size on each side, so that it is clear of any wall that the
/// character is pressed against.
const SKIN: f64 = 0.01;

/// The share of its size by which a character is taken out of the ground, or kept on ground that has been moved.
const FOLLOWING: f64 = 0.1;

/// The default step, as a share of its standing height.
const STEP_SHARE: f64 = 0.18;

/// A character has left the ground once it rises from it by this many sizes a second.
const LEAVING_SPEED: f64 = 0.5;

/// Two normals with a larger cosine are those of one face.
const SAME_FACE: f64 = 0.999;

pub(super) struct Walker<'a> {
    scene: &'a QueryScene,
    entity: Entity,
    passes_through: &'a [Entity],
    layers: CollisionLayers,
    probe: Probe,
    /// Its lowest piece.
    pub foot: PieceName,
    pub motion: Motion,
    pub weight: Weight,
    pub walk: DVec3,
    pub size: f64,
    pub step_height: f64,
    pub min_ground_cosine: f64,
}

/// Something that a character could stand on.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub found: Found<'a>,
    /// How far the character has to go down to touch it.
    pub drop: f64,
    /// That of the surface, which on an edge is not that of the contact.
    pub normal: DVec3,
    /// Whether the contact is too steep to stand on, were it a slope.
    pub is_on_edge: bool,
}

impl<'a> Walker<'a> {
    /// `None` if `colliders` have nothing solid.
    pub fn new(
        character: &'a CharacterItem,
        colliders: &ColliderSet,
        motion: Motion,
        weight: Weight,
        scene: &'a QueryScene,
    ) -> Option<Self> {
        let pieces = solid_pieces(colliders);
        let (foot, _) = pieces
            .clone()
            .min_by(|one, other| one.0.bounds.min.y.total_cmp(&other.0.bounds.min.y))?;
        let convexes =
            pieces.map(|(_, convex)| rescaled(convex, 1.0 - 2.0 * SKIN, 1.0, 0.0)).collect();
        let height =
            2.0 * solid_bounds(character.stances.standing(&character.colliders.0)).half_size().y;
        Some(Self {
            scene,
            entity: character.entity,
            passes_through: character.joints.map_or(&[], |joints| &joints.passes_through),
            layers: foot.layers,
            probe: Probe {
                convexes,
                origin: motion.origin,
                rotation: motion.rotation,
                is_planar: foot.is_planar,
            },
            foot: (foot.entity, foot.index),
            motion,
            weight,
            walk: character.walk(weight.up),
            size: foot.size,
            step_height: character.controller.step_height.map_or(STEP_SHARE * height, f64::from),
            min_ground_cosine: character.min_ground_cosine(),
        })
    }

    pub fn skin(&self) -> f64 {
        SKIN * self.size
    }

    /// How far the steepest ground rises over `distance`.
    pub fn steepest_rise(&self, distance: f64) -> f64 {
        distance * (1.0 - self.min_ground_cosine * self.min_ground_cosine).sqrt()
            / self.min_ground_cosine
    }

    /// The first thing that stops the character on its way from `offset` along the unit `direction`.
    pub fn cast(&self, offset: DVec3, direction: DVec3, distance: f64) -> Option<Found<'a>> {
        self.search(
            &Probe { origin: self.probe.origin + offset, ..self.probe.clone() },
            direction,
            distance,
        )
    }

    fn cast_ray_down(&self, from: DVec3, distance: f64) -> Option<Found<'a>> {
        self.search(&Probe::point(from, self.probe.is_planar), -self.weight.up, distance)
    }

    fn search(&self, probe: &Probe, direction: DVec3, max_distance: f64) -> Option<Found<'a>> {
        let sees = |PlacedPiece { body, holder, piece, .. }: &PlacedPiece| {
            !(piece.is_sensor
                || *body == self.entity
                || *holder == Some(self.entity)
                || self.passes_through.contains(body))
                && piece.layers.meets(self.layers)
        };
        let direction = Some(direction);
        Search {
            probe,
            direction,
            max_distance,
            ignores_start: true,
            passes_one_way: true,
            sees: &sees,
        }
        .first(self.scene)
    }

    pub fn is_walkable(&self, normal: DVec3) -> bool {
        normal.dot(self.weight.up) >= self.min_ground_cosine
    }

    /// How far down it looks for the ground, if it `was_grounded` a moment ago.
    pub fn usual_depth(&self, was_grounded: bool) -> f64 {
        if was_grounded { FOLLOWING * self.size } else { 2.0 * self.skin() }
    }

    /// The first thing under it, by up to `depth`. Its distance is from where the character is.
    pub fn feel_below(&self, depth: f64) -> Option<Found<'a>> {
        let (up, rise) = (self.weight.up, FOLLOWING * self.size);
        self.cast(up * rise, -up, rise + depth)
            .map(|found| Found { distance: found.distance - rise, ..found })
    }

    /// What it stands on, given what is `below` it.
    pub fn support(&self, below: Found<'a>) -> Option<Ground<'a>> {
        let Some(mut ground) = self.as_ground(below, below.distance) else {
            return self.wedge(below);
        };
        let (up, lean) = (self.weight.up, below.normal.reject_from_normalized(self.weight.up));
        let under_middle =
            below.point + (self.motion.origin - below.point).reject_from_normalized(up);
        // It follows the edge of a stair down, but walks straight off a cliff.
        // Its middle may be past a narrow tread already, and over the one after.
        let is_leaving_edge = ground.is_on_edge && self.walk.dot(lean) > 0.0;
        let past_edge = below.point + lean.normalize_or_zero() * (FOLLOWING * self.size);
        let is_over_tread =
            |from| self.cast_ray_down(from, self.step_height + self.skin()).is_some();
        if is_leaving_edge && !is_over_tread(under_middle) && !is_over_tread(past_edge) {
            return None;
        }
        // A flat foot touches all over, and its weight belongs in the middle.
        if below.placed.place.mass.is_finite()
            && let Some(middle) =
                self.cast_ray_down(under_middle + up * self.skin(), 2.0 * self.skin())
            && middle.placed.body == below.placed.body
        {
            ground.found.point = under_middle;
        }
        Some(ground)
    }

    /// `found` as ground, if it is gentle enough, or is the edge of something that is.
    pub fn as_ground(&self, found: Found<'a>, drop: f64) -> Option<Ground<'a>> {
        if self.is_walkable(found.normal) {
            return Some(Ground { found, drop, normal: found.normal, is_on_edge: false });
        }
        let normal = self.surface_beyond(&found).filter(|&normal| self.is_walkable(normal))?;
        Some(Ground { found, drop, normal, is_on_edge: true })
    }

    /// Whether `found` is on a face, and not on an edge.
    pub fn is_on_face(&self, found: &Found) -> bool {
        self.surface_beyond(found).is_some_and(|normal| normal.dot(found.normal) > SAME_FACE)
    }

    /// The normal of the surface just past the point of `found`.
    fn surface_beyond(&self, found: &Found) -> Option<DVec3> {
        let (up, skin) = (self.weight.up, self.skin());
        let (inward, leeway) = (
            -found.normal.reject_from_normalized(up).normalize_or_zero(),
            skin + self.steepest_rise(skin),
        );
        self.cast_ray_down(found.point + inward * skin + up * leeway, 2.0 * leeway)
            .map(|it| it.normal)
    }

    /// Ground where it is caught between a `steep` slope and something else, and could otherwise never jump out.
    fn wedge(&self, steep: Found<'a>) -> Option<Ground<'a>> {
        let up = self.weight.up;
        let downhill = (-up).reject_from_normalized(steep.normal).try_normalize()?;
        let other =
            self.cast(up * (self.skin() - steep.distance), downhill, FOLLOWING * self.size)?;
        if self.is_walkable(other.normal) && other.distance > 2.0 * self.skin() {
            return None;
        }
        let crease = steep.normal.cross(other.normal).try_normalize()?;
        let normal =
            up.reject_from_normalized(crease).try_normalize().filter(|&it| self.is_walkable(it))?;
        Some(Ground { found: steep, drop: steep.distance, normal, is_on_edge: true })
    }

    /// The change of velocity with which it stays on `ground`. `None` if it is rising away.
    ///
    /// Where a lift stops or starts down, a body would hop. A character holds on, if the hop would be less than a step.
    pub fn hold_on(&self, ground: &Ground, before: Option<&Grounded>) -> Option<DVec3> {
        let (up, place) = (self.weight.up, &ground.found.placed.place);
        let ground_speed = place.velocity_at(ground.found.point).dot(up);
        let parting = self.motion.velocity.dot(up) - ground_speed;
        let recoil = before.map_or(0.0, |before| before.velocity.as_dvec3().dot(up) - ground_speed);
        let can_hold = place.mass.is_infinite()
            && recoil * recoil <= 2.0 * self.weight.acceleration * self.step_height;
        let leaving = LEAVING_SPEED * self.size;
        let held = if can_hold && recoil > LINEAR_SLOP * leaving {
            parting.min(recoil).max(0.0)
        } else {
            0.0
        };
        (parting - held <= leaving).then_some(-up * held)
    }

    /// How far to move it up to set it on `ground`. The little that it has sunk in is left, since the solver wants that.
    pub fn settling(&self, ground: &Ground) -> f64 {
        if (-LINEAR_SLOP..ARRIVED).contains(&(ground.drop / self.size)) {
            0.0
        } else {
            -ground.drop
        }
    }

    /// How much faster than `ground` its middle goes if it stands still, since it leans round with its up.
    pub fn leaning_velocity(&self, ground: &Ground) -> DVec3 {
        let height =
            (self.motion.origin - ground.found.point).project_onto_normalized(self.weight.up);
        self.weight.turning.cross(height)
    }

    /// That of the surface of `ground`. A belt counts only across up, as the foothold is level.
    pub fn velocity_of(&self, ground: &Ground) -> DVec3 {
        let Found { placed, point, .. } = ground.found;
        placed.place.velocity_at(point)
            + placed
                .piece
                .belt_velocity(placed.place.rotation)
                .reject_from_normalized(self.weight.up)
    }
}
