//! Feeling for the ground with a character's own shape.

use bevy::{math::DVec3, prelude::*};

use super::{
    components::Grounded,
    input::{CharacterItem, Motion},
    stance::{keep_head, rescaled, solid_bounds, solid_pieces},
    upright::Weight,
};
use crate::{
    collision::{
        body::PlacedPiece, colliders::Piece, footing::PieceName, hooked::HookedContact,
        world::PhysicsWorld,
    },
    math::geometry::bounds::Bounds,
    query::{found::Found, probe::Probe, search::Search},
    shape::tolerances::{ARRIVED, LINEAR_SLOP},
};

/// The probe is thinner than the character by this share of its size on each side, so that it is clear of any wall that the
/// character is pressed against.
const SKIN: f64 = 0.01;

/// The share of the skin by which a probe keeps off what it slides along.
pub(super) const CLEARANCE: f64 = 0.2;

/// The share of its size by which a character is taken out of the ground, or kept on ground that has been moved.
pub(super) const FOLLOWING: f64 = 0.1;

/// The default step, as a share of its standing height.
const STEP_SHARE: f64 = 0.18;

/// A character has left the ground once it rises from it by this many sizes a second.
const LEAVING_SPEED: f64 = 0.5;

/// One that rises or falls by fewer sizes a second than this is held up by something.
const STILL: f64 = 1e-3;

/// Two normals with a larger cosine are those of one face.
const SAME_FACE: f64 = 0.999;

/// The most surfaces that a slide is followed along. Three hold any body, but a curved one is met again and again.
const MAX_WEDGE_SIDES: usize = 6;

/// A slide that goes into a surface by less than this share of the pull goes along it.
const SLIDE_ROUNDING: f64 = 1e-9;

pub(super) struct Walker<'a> {
    scene: &'a PhysicsWorld,
    entity: Entity,
    /// The parts that it ignores, or that its joints turn off collisions with.
    passes_through: Vec<Entity>,
    is_dropping: bool,
    /// Its lowest piece.
    foot_piece: &'a Piece,
    probe: Probe,
    /// In its own frame.
    bounds: Bounds,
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
    /// Whether it is only a crack between steep slopes.
    pub is_wedged: bool,
}

impl<'a> Walker<'a> {
    /// `None` if `colliders` have nothing solid.
    pub fn new(
        character: &'a CharacterItem,
        colliders: &'a [Piece],
        motion: Motion,
        weight: Weight,
        scene: &'a PhysicsWorld,
    ) -> Option<Self> {
        let pieces = solid_pieces(colliders);
        let (foot, _) = pieces
            .clone()
            .min_by(|one, other| one.0.bounds.min.y.total_cmp(&other.0.bounds.min.y))?;
        let convexes =
            pieces.map(|(_, convex)| rescaled(convex, 1.0 - 2.0 * SKIN, 1.0, 0.0)).collect();
        let height = 2.0 * solid_bounds(&character.stances.standing).half_size().y;
        Some(Self {
            scene,
            entity: character.entity,
            passes_through: (character.joints.iter().flat_map(|joints| &joints.passes_through))
                .filter(|joined| scene.is_under(character.entity, foot, joined.own_part))
                .map(|joined| joined.other_part)
                .chain(foot.ignored().iter().copied())
                .collect(),
            is_dropping: character.is_dropping,
            foot_piece: foot,
            probe: Probe {
                convexes,
                origin: motion.origin,
                rotation: motion.rotation,
                is_planar: foot.is_planar,
            },
            bounds: solid_bounds(colliders),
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

    /// How far it may rise over `distance`, by a step or a slope.
    pub fn highest_step(&self, distance: f64) -> f64 {
        self.step_height.max(self.steepest_rise(distance))
    }

    /// The first thing that stops the character on its way from `offset` along the unit `direction`. It leaves out what it
    /// starts in.
    pub fn cast(&self, offset: DVec3, direction: DVec3, distance: f64) -> Option<Found<'a>> {
        search(&self.probe_at(offset), direction, distance, &|it| self.sees(it)).first(self.scene)
    }

    fn cast_ray(&self, from: DVec3, direction: DVec3, distance: f64) -> Option<Found<'a>> {
        let probe = Probe::point(from, self.probe.is_planar);
        search(&probe, direction, distance, &|it| self.sees(it)).first(self.scene)
    }

    fn cast_ray_down(&self, from: DVec3, distance: f64) -> Option<Found<'a>> {
        self.cast_ray(from, -self.weight.up, distance)
    }

    fn probe_at(&self, offset: DVec3) -> Probe {
        Probe { origin: self.probe.origin + offset, ..self.probe.clone() }
    }

    fn sees(&self, PlacedPiece { body, holder, piece, .. }: &PlacedPiece) -> bool {
        !(piece.is_sensor
            || self.is_dropping && piece.is_one_way()
            || *body == self.entity
            || *holder == Some(self.entity)
            || self.passes_through.iter().any(|&part| self.scene.is_under(*body, piece, part)))
            && piece.layers.meets(self.foot_piece.layers)
            && !piece
                .ignored()
                .iter()
                .any(|&part| self.scene.is_under(self.entity, self.foot_piece, part))
            && (piece.hook().or(self.foot_piece.hook()).is_none()
                || self.would_stand_on(piece, *body))
    }

    /// Whether hooks would let it stand on `piece` of `body` where it is.
    fn would_stand_on(&self, piece: &Piece, body: Entity) -> bool {
        let contact = HookedContact {
            pieces: [piece, self.foot_piece],
            bodies: [body, self.entity],
            facets: [u32::MAX; 2],
            point: (self.motion.origin + self.weight.up * self.bounds.min.y).as_vec3(),
            normal: self.weight.up.as_vec3(),
        };
        contact.usual_response().is_some()
    }

    /// Whether `placed` is solid from every side, and too heavy to be pushed out of the way.
    fn is_firm(&self, placed: &PlacedPiece) -> bool {
        placed.place.mass > self.motion.mass && !placed.piece.is_one_way() && self.sees(placed)
    }

    /// How far it can rise from `offset`. It is infinite if that is more than `limit`, and negative if its head is in something.
    pub fn headroom(&self, offset: DVec3, limit: f64) -> f64 {
        let (up, lowered) = (self.weight.up, FOLLOWING * self.size);
        let mut probe = self.probe_at(offset - up * lowered);
        probe.convexes.iter_mut().for_each(keep_head);
        let ceiling = search(&probe, up, lowered + limit, &|it| self.is_firm(it)).first(self.scene);
        ceiling.map_or(f64::INFINITY, |it| it.distance - lowered)
    }

    pub fn is_walkable(&self, normal: DVec3) -> bool {
        normal.dot(self.weight.up) >= self.min_ground_cosine
    }

    /// How far down it looks for the ground, if it `was_grounded` a moment ago.
    pub fn usual_depth(&self, was_grounded: bool) -> f64 {
        if was_grounded { FOLLOWING * self.size } else { 2.0 * self.skin() }
    }

    /// The first thing under it, by up to `depth`. Its distance is from where the character is.
    fn feel_below(&self, depth: f64) -> Option<Found<'a>> {
        let (up, rise) = (self.weight.up, FOLLOWING * self.size + self.sunk_depth());
        self.cast(up * rise, -up, rise + depth)
            .map(|found| Found { distance: found.distance - rise, ..found })
    }

    /// How far the ground is above its feet, as when it has been spawned there. It has to reach no higher than its middle.
    fn sunk_depth(&self) -> f64 {
        let (up, is_firm) = (self.weight.up, |placed: &PlacedPiece| self.is_firm(placed));
        let middle = self.motion.origin + self.motion.rotation * self.bounds.center();
        let (point, reach) =
            (Probe::point(middle, self.probe.is_planar), self.bounds.half_size().y);
        let ground = search(&point, -up, reach - self.skin(), &is_firm).first(self.scene);
        ground.map_or(0.0, |it| reach - it.distance + self.steepest_rise(self.size / 2.0))
    }

    /// What it stands on, if that is within `depth`. Otherwise, the normal of any steep slope that it is against.
    pub fn support(&self, depth: f64) -> Result<Ground<'a>, Option<DVec3>> {
        let rises = self.motion.velocity.dot(self.weight.up);
        let is_borne = rises.abs() < STILL * self.size;
        self.support_of_probe(depth).or_else(|steep| {
            // A ledge that is narrower than the skin holds the character up, though its probe goes past.
            let full = is_borne.then(|| self.at_full_width().support_of_probe(depth).ok());
            full.flatten().ok_or(steep)
        })
    }

    fn at_full_width(&self) -> Self {
        let convexes =
            self.probe.convexes.iter().map(|it| rescaled(it, (1.0 - 2.0 * SKIN).recip(), 1.0, 0.0));
        let probe = Probe { convexes: convexes.collect(), ..self.probe.clone() };
        Self { probe, passes_through: self.passes_through.clone(), ..*self }
    }

    fn support_of_probe(&self, depth: f64) -> Result<Ground<'a>, Option<DVec3>> {
        // The probe is thinner than the character, so it meets a steep slope further down.
        let below = self.feel_below(depth.max(self.size / 2.0)).ok_or(None)?;
        let (ground, up) = (self.as_ground(below, below.distance), self.weight.up);
        let is_touching = below.distance * below.normal.dot(up) <= 2.0 * self.skin();
        match ground {
            Some(ground) if below.distance <= depth => self.foothold_on(ground).ok_or(None),
            _ if is_touching || below.distance <= depth => {
                self.wedge(below).ok_or(Some(below.normal))
            }
            _ => Err(None),
        }
    }

    /// `ground` with the point that it stands at. `None` if it is walking off it.
    fn foothold_on(&self, mut ground: Ground<'a>) -> Option<Ground<'a>> {
        let below = ground.found;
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
            return Some(Ground {
                found,
                drop,
                normal: found.normal,
                is_on_edge: false,
                is_wedged: false,
            });
        }
        let normal = self.surface_beyond(&found).filter(|&normal| self.is_walkable(normal))?;
        Some(Ground { found, drop, normal, is_on_edge: true, is_wedged: false })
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
        let above = found.point + up * leeway;
        // A ray that started behind a steep face of a mesh would find the inside of that.
        if inward != DVec3::ZERO
            && self.cast_ray(above - inward * skin, inward, 2.0 * skin).is_some()
        {
            return None;
        }
        self.cast_ray_down(above + inward * skin, 2.0 * leeway).map(|it| it.normal)
    }

    /// Ground where it is caught between a `steep` slope and other things, and could otherwise never jump out.
    ///
    /// It follows the way that it would slide: down the slope, and then along the crease of two.
    fn wedge(&self, steep: Found<'a>) -> Option<Ground<'a>> {
        let (up, skin) = (self.weight.up, self.skin());
        let mut offset = up * (CLEARANCE * skin - steep.distance);
        let (mut normals, mut slide) =
            (vec![steep.normal], (-up).reject_from_normalized(steep.normal));
        while normals.len() <= MAX_WEDGE_SIDES {
            let direction = slide.try_normalize()?;
            let next = self.cast(offset, direction, self.size / 2.0)?;
            offset += direction * (next.distance - CLEARANCE * skin).max(0.0);
            // The character itself is as near as that, but for the skin.
            if -offset.dot(next.normal) > 2.0 * skin {
                return None;
            }
            normals.push(next.normal);
            slide = slide_among(-up, &normals);
            let normal = (up + slide).normalize_or_zero();
            if self.is_walkable(normal) {
                return Some(Ground {
                    found: steep,
                    drop: 0.0,
                    normal,
                    is_on_edge: false,
                    is_wedged: true,
                });
            }
        }
        None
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

    /// The move that takes it out of all that is firm, if a tick has left it in anything by more than its skin.
    ///
    /// Contacts keep it out, but one may be missed where its feet turn it sharply or where pieces of a level cross. If there
    /// is no way out, as under a press, it stays.
    pub fn way_out(&self) -> DVec3 {
        let (mut offset, is_firm) = (DVec3::ZERO, |placed: &PlacedPiece| self.is_firm(placed));
        for _ in 0..MAX_WEDGE_SIDES {
            let probe = self.probe_at(offset);
            let overlap = Search { direction: None, ..search(&probe, DVec3::ZERO, 0.0, &is_firm) };
            match overlap.first(self.scene).filter(|it| it.distance < -self.skin() / 2.0) {
                Some(deepest) => offset -= deepest.normal * deepest.distance,
                None if offset.length() < self.size / 2.0 => return offset,
                None => break,
            }
        }
        DVec3::ZERO
    }

    /// The same walker, moved by `offset`.
    pub fn moved(mut self, offset: DVec3) -> Self {
        self.probe.origin += offset;
        self.motion.origin += offset;
        self
    }

    /// How far to move it up to set it on `ground`, as far as there is room. The little that it has sunk in is left, since the
    /// solver wants that.
    pub fn settling(&self, ground: &Ground) -> f64 {
        match ground.drop / self.size {
            ARRIVED.. => -ground.drop,
            share if share >= -LINEAR_SLOP => 0.0,
            _ => self.headroom(DVec3::ZERO, -ground.drop).clamp(0.0, -ground.drop),
        }
    }

    /// How much faster than `ground` its middle goes if it stands still, since it leans round with its up.
    pub fn leaning_velocity(&self, ground: &Ground) -> DVec3 {
        let height =
            (self.motion.origin - ground.found.point).project_onto_normalized(self.weight.up);
        let placed = ground.found.placed;
        let is_planet = self.weight.planet == Some(placed.body);
        if is_planet { placed.place.angular_velocity } else { self.weight.turning }.cross(height)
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

/// A cast that leaves out what it starts in.
fn search<'a>(
    probe: &'a Probe,
    direction: DVec3,
    max_distance: f64,
    sees: &'a dyn Fn(&PlacedPiece) -> bool,
) -> Search<'a> {
    let direction = Some(direction);
    Search { probe, direction, max_distance, ignores_start: true, passes_one_way: true, sees }
}

/// The part of `pull` that is left once surfaces with these `normals` have pushed back.
fn slide_among(pull: DVec3, normals: &[DVec3]) -> DVec3 {
    let along_faces = normals.iter().map(|&normal| pull.reject_from_normalized(normal));
    let creases = normals.iter().enumerate().flat_map(|(index, one)| {
        normals[..index].iter().filter_map(|&other| one.cross(other).try_normalize())
    });
    along_faces
        .chain(creases.map(|crease| pull.project_onto_normalized(crease)))
        .filter(|slide| normals.iter().all(|normal| slide.dot(*normal) > -SLIDE_ROUNDING))
        .max_by(|one, other| one.length_squared().total_cmp(&other.length_squared()))
        .unwrap_or_default()
}
