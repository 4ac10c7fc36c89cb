//! The backstop of continuous collision: stopping a body that a hit has sent through something it was not heading for.

use std::sync::Arc;

use bevy::{math::DVec3, prelude::*};

use super::context::DynamicsContext;
use crate::{
    body::id::BodyId,
    collision::{
        body::ColliderRef, broad_phase::ProxyId, contact_graph::ContactGraph,
        facet_pair::FacetPair, hooked::HookedContact, record::PairKey, shape_pair::ShapePair,
        volume::Volume, world::PhysicsWorld,
    },
    forces::{prepare::PreparedBody, prepared_bodies::PreparedBodies},
    geometry::contact::Clipper,
    math::{geometry::bounds::Bounds, parallel::par_map, sort::CompactSort},
    narrow::one_way::face_each_other,
    shape::tolerances::{FAST_MOTION, MAX_LENGTH},
};

/// Enough bodies to be worth a thread.
const BODIES_PER_JOB: usize = 256;

/// A piece that has gone off course.
struct Stray {
    proxy: ProxyId,
    /// The space that it has moved through.
    path: Volume,
}

/// Holds each body that went far off its course at the first thing in its way. It keeps its velocity,
/// so the next tick makes the hit.
pub(crate) fn clamp_motion(mut context: DynamicsContext) {
    context.clear_caches();
    let mut clamps: Vec<(BodyId, f64)> = Vec::new();
    let mut clipper = Clipper::default();
    let motions = Motions::new(&context);
    let strays = par_map(context.world.prepared.chunks(BODIES_PER_JOB), |bodies| {
        find_strays(motions, bodies)
    });
    for stray in strays.into_iter().flatten() {
        let mut obstacles = Vec::new();
        context.world.broad_phase.query(&stray.path, |obstacle| obstacles.push(obstacle));
        let mut time = 1.0_f64;
        for obstacle in obstacles {
            let ColliderRef { body, proxy, .. } = context.world.collider(obstacle);
            // Holding a mechanism back would not keep its own links apart.
            let [own, other] = [context.world.broad_phase[stray.proxy].body, proxy.body]
                .map(|id| context.world.body(id).mechanism.as_ref());
            if own.zip(other).is_some_and(|(own, other)| Arc::ptr_eq(own, other)) {
                continue;
            }
            if body.activity.is_moving() {
                context.prepare_for_contacts(proxy.body);
            }
            if context.world.collider(obstacle).proxy.sweep.volume().overlaps(&stray.path) {
                time = time.min(time_of_hit(
                    Motions::new(&context),
                    &context.contacts.graph,
                    [obstacle, stray.proxy],
                    &mut clipper,
                ));
            }
        }
        if time < 1.0 {
            clamps.push((context.world.collider(stray.proxy).proxy.body, time));
        }
    }

    // Each body stops at the earliest hit of any of its pieces. A mechanism is moved as a whole, or else not at all.
    let motions = Motions::new(&context);
    let mut excesses = Vec::from_iter(clamps.into_iter().filter_map(|(id, time)| {
        let links = context.world.body(id).mechanism.as_ref();
        let first = links.map_or(Some(id), |links| (!links.is_held).then_some(links.bodies[0]))?;
        Some((first, motions.travel(id) * (1.0 - time), context.world.body(id).number))
    }));
    excesses.compact_sort_by(|one, other| {
        one.0
            .cmp(&other.0)
            .then(other.1.length_squared().total_cmp(&one.1.length_squared()))
            .then(one.2.cmp(&other.2))
    });
    excesses.dedup_by_key(|&mut (body, ..)| body);
    for (first, excess, _) in excesses {
        let links = context.world.body(first).mechanism.clone();
        for &id in links.as_ref().map_or(&[first][..], |links| &links.bodies) {
            if let Some(index) = context.world.body(id).prepared_index
                && let Ok(prepared) = &mut context.prepared_bodies.list[index].prepared
            {
                prepared.state.rigid.position -= excess;
            }
        }
    }
}

/// Where the bodies were heading, and where the solver has taken them.
#[derive(Clone, Copy)]
struct Motions<'a> {
    world: &'a PhysicsWorld,
    prepared_bodies: &'a PreparedBodies,
    dt: f64,
}

impl<'a> Motions<'a> {
    fn new(context: &'a DynamicsContext) -> Self {
        Self { world: &context.world, prepared_bodies: &context.prepared_bodies, dt: context.dt() }
    }

    fn solved(self, id: BodyId) -> Option<&'a PreparedBody> {
        self.world.body(id).prepared(self.prepared_bodies).filter(|prepared| prepared.got_impulse)
    }

    /// How far a body moves through the world in this tick.
    fn travel(self, id: BodyId) -> DVec3 {
        let start = &self.world.body(id).trajectory;
        match self.solved(id) {
            Some(end) => {
                end.state.rigid.position - start.pivot + start.parent_velocity.linear * self.dt
            }
            None => start.velocity * self.dt,
        }
    }
}

fn find_strays(motions: Motions, bodies: &[BodyId]) -> Vec<Stray> {
    let (mut strays, dt) = (Vec::new(), motions.dt);
    for &id in bodies.iter().filter(|&&id| motions.solved(id).is_some()) {
        let (body, travel) = (motions.world.body(id), motions.travel(id));
        let deflection = body.trajectory.deflection(travel, dt);
        if deflection <= (FAST_MOTION * body.extent.least_size).max(body.trajectory.uncertainty) {
            continue;
        }
        for &proxy in body.proxies.iter().filter(|_| travel.length() < MAX_LENGTH) {
            let collider = motions.world.collider(proxy);
            if !collider.piece.is_sensor
                && deflection > FAST_MOTION * collider.piece.size
                && let Volume::Box(start) = collider.proxy.shape.volume(&body.trajectory)
            {
                let end = Bounds { min: start.min + travel, max: start.max + travel };
                strays.push(Stray { proxy, path: Volume::Box(start.union(end)) });
            }
        }
    }
    strays
}

/// The share of its travel that the second of `proxies` can make before it hits the first.
fn time_of_hit(
    motions: Motions,
    graph: &ContactGraph,
    proxies: [ProxyId; 2],
    clipper: &mut Clipper,
) -> f64 {
    let colliders @ [obstacle, stray] = proxies.map(|id| motions.world.collider(id));
    let relative = motions.travel(stray.proxy.body) - motions.travel(obstacle.proxy.body);
    if obstacle.piece.is_sensor || !stray.interacts_with(obstacle) || relative.length() > MAX_LENGTH
    {
        return 1.0;
    }
    let key = PairKey::new(obstacle.piece, stray.piece);
    let known = graph.find(key.with_facets([0; 2]).ordered().pair());
    if known.is_some_and(|pair| pair.is_fast || pair.tracked_records.is_some()) {
        return 1.0;
    }
    let (pair, mut time) = (ShapePair::along(colliders, relative, 0.0), 1.0_f64);
    pair.for_each_facet_pair(clipper, |clipper, FacetPair { shapes, facets, contact, .. }| {
        let hooked = HookedContact {
            pieces: colliders.map(|it| it.piece),
            bodies: colliders.map(|it| it.body.entity),
            facets,
            point: contact.deepest().position.as_vec3(),
            normal: contact.normal.as_vec3(),
        };
        if !face_each_other(colliders, contact.normal) || hooked.usual_response().is_none() {
            return;
        }
        let key = key.with_facets(facets).ordered();
        if known.is_some_and(|pair| pair.manifolds.iter().any(|it| it.record.key == key)) {
            // The solver has seen to this one, unless it ran out of iterations and let the centre slip by.
            let height = (shapes[1].center - contact.points[0].position).dot(contact.normal);
            let closing = -relative.dot(contact.normal);
            if 0.0 < height && height < closing {
                time = time.min((height - 0.5 * stray.piece.size).max(0.0) / closing);
            }
        } else if let Some(hit) = pair.sweep(clipper, shapes, contact)
            && hit.time > 0.0
        {
            let overshoot = hit.contact.separation() / relative.dot(hit.contact.normal);
            time = time.min((hit.time - overshoot).max(0.0));
        }
    });
    time
}
