//! Ending a leap before any two colliders can meet.
//!
//! A party counts as the ball that holds it however it turns. What stands still counts as a ball, a box or a half-space for each piece.

use bevy::{ecs::entity::EntityHashSet, math::DVec3};

use super::{course::Course, party::Party};
use crate::{
    body::state::BodyType,
    collision::{broad_phase::ProxyId, colliders::Piece, world::PhysicsWorld},
    flight::sky::Sky,
    math::{
        geometry::{bounds::Bounds, enclosure::Enclosure},
        sort::CompactSort,
    },
    shape::{convex::ConvexCore, geometry::Geometry},
};

/// The most work of one search, in tests of two boxes: so many, and so many more for each party.
const MAX_WORK: [usize; 2] = [1_000_000, 1000];

/// A step along two courses takes as long as so many of those.
const COST_OF_STEP: usize = 100;

/// Two parties with more pairs of pieces than this are taken to collide, whatever their layers.
const MAX_PIECE_PAIRS: usize = 64;

struct Obstacle {
    course: Course,
    enclosure: Enclosure,
    proxies: Vec<ProxyId>,
}

pub(super) struct Obstacles<'a> {
    world: &'a PhysicsWorld,
    sky: &'a Sky,
    moving: Vec<Obstacle>,
    still: Vec<ProxyId>,
}

impl<'a> Obstacles<'a> {
    pub fn new(parties: &[Party], sky: &'a Sky, world: &'a PhysicsWorld) -> Self {
        let (mut moving, mut members) = (Vec::new(), EntityHashSet::new());
        for party in parties.iter().filter(|it| it.flight.state.body_type != BodyType::Static) {
            let (mut proxies, mut radius) = (Vec::new(), 0.0_f64);
            for flight in party.members() {
                let Some(body) = world.body_of(flight.entity) else { continue };
                let (state, pivot) = (&flight.state, party.flight.state.rigid.position);
                let local = state.local_pivot
                    + state.rigid.spin.rotation.conjugate() * (pivot - state.rigid.position);
                radius =
                    world.pieces_of(body).map(|piece| reach(piece, local)).fold(radius, f64::max);
                proxies.extend(&body.proxies);
                members.insert(flight.entity);
            }
            if !proxies.is_empty() {
                let (course, enclosure) = (Course::of(party, sky), Enclosure::Ball(radius));
                moving.push(Obstacle { course, enclosure, proxies });
            }
        }
        let others =
            world.ids().map(|id| world.body(id)).filter(|it| !members.contains(&it.entity));
        let still = others
            .take_while(|_| !moving.is_empty())
            .flat_map(|body| &body.proxies)
            .copied()
            .collect();
        Self { world, sky, moving, still }
    }

    /// For how much of a `span` nothing meets. `None` if that is too much work to tell.
    pub fn time_apart(&self, span: f64, tick: f64) -> Option<f64> {
        let swept = self.moving.iter().map(|it| (it.course.bounds(it.enclosure.reach(), span), it));
        let mut swept = Vec::from_iter(swept);
        swept.compact_sort_by(|one, other| one.0.min.x.total_cmp(&other.0.min.x));
        let all = swept.iter().map(|it| it.0).fold(Bounds::EMPTY, Bounds::union);
        let (mut apart, mut work_left) = (span, MAX_WORK[0] + MAX_WORK[1] * swept.len());
        let mut search = |(bounds, obstacle): (Bounds, &Obstacle),
                          others: &[(Bounds, &Obstacle)]| {
            for (other_bounds, other) in others.iter().take_while(|it| it.0.min.x <= bounds.max.x) {
                work_left = work_left.checked_sub(1)?;
                if other_bounds.overlaps(bounds) {
                    let (radius, course) =
                        (other.enclosure.reach(), (&obstacle.course, &obstacle.enclosure));
                    let (time, steps) = other.course.time_apart(radius, course, span, tick);
                    work_left = work_left.checked_sub(COST_OF_STEP * steps as usize)?;
                    if time < apart && self.interact(obstacle, other) {
                        apart = time;
                    }
                }
            }
            Some(())
        };
        for (index, &obstacle) in swept.iter().enumerate() {
            search(obstacle, &swept[index + 1..])?;
        }
        for &proxy in &self.still {
            let collider = self.world.collider(proxy);
            let bounds = match collider.piece.is_planar || collider.piece.geometry.is_half_space() {
                true => all,
                false => collider.piece.bounds.mapped(&collider.trajectory.body_to_world()),
            };
            if bounds.overlaps(all) {
                search((bounds, &self.standing(proxy, bounds)), &swept)?;
            }
        }
        Some(apart)
    }

    /// A piece that is within these world `bounds`.
    fn standing(&self, proxy: ProxyId, bounds: Bounds) -> Obstacle {
        let collider = self.world.collider(proxy);
        let (piece, place) = (collider.piece, collider.trajectory);
        // A planet is far smaller than its box.
        let mut cores = self.sky.0.iter().map(|source| source.attractor.center);
        let core = cores.find(|&it| bounds.overlaps(Bounds::of([it])));
        let core = core.map(|it| place.world_to_body().transform_point3(it));
        let (center, enclosure) = match (&piece.geometry, core) {
            (Geometry::Convex(it), _) if piece.geometry.is_half_space() => {
                (it.center, Enclosure::HalfSpace(place.rotation * (it.rotation * DVec3::Y)))
            }
            (_, Some(core)) => (core, Enclosure::Ball(reach(piece, core))),
            _ => (
                piece.bounds.center(),
                Enclosure::Cuboid { rotation: place.rotation, half_size: piece.bounds.half_size() },
            ),
        };
        let course = Course::still(place.origin + place.rotation * center);
        Obstacle { course, enclosure, proxies: vec![proxy] }
    }

    fn interact(&self, one: &Obstacle, other: &Obstacle) -> bool {
        let interact =
            |a: ProxyId, b: ProxyId| self.world.collider(a).interacts_with(self.world.collider(b));
        one.proxies.len() * other.proxies.len() > MAX_PIECE_PAIRS
            || one.proxies.iter().any(|&a| other.proxies.iter().any(|&b| interact(a, b)))
    }
}

/// The distance to the furthest point of a `piece`, `from` one in its body's frame.
fn reach(piece: &Piece, from: DVec3) -> f64 {
    let of_box = ((piece.bounds.center() - from).abs() + piece.bounds.half_size()).length();
    match &piece.geometry {
        Geometry::Convex(convex) => match (&convex.core, convex.stretch) {
            (ConvexCore::HalfSpace, _) => f64::INFINITY,
            (ConvexCore::Capsule { half, .. }, None) => {
                convex.center.distance(from) + f64::from(half + convex.radius)
            }
            _ => of_box,
        },
        Geometry::Ring { .. } => of_box,
        Geometry::Triangles(mesh, affine) => {
            let corners =
                (0..mesh.triangle_counts().0 as u32).flat_map(|index| mesh.corners(index));
            corners
                .map(|it| affine.transform_point3(it).distance_squared(from))
                .fold(0.0, f64::max)
                .sqrt()
        }
    }
}
