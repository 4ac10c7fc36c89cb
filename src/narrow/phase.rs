//! The narrow phase: the manifolds of each pair.

use bevy::math::DVec3;

use super::{
    neighbours::is_lone_ground,
    one_way,
    recycling::Recyclable,
    seams::{correct_internal_edges, is_ground_for, may_have_ghost},
};
use crate::{
    collision::{
        body::{Activity, ColliderRef},
        broad_phase::ProxyId,
        contact_graph::{ContactGraph, ContactPair, Manifolds},
        facet_pair::FacetPair,
        manifold::Manifold,
        record::{ManifoldRecord, find_record},
        shape_pair::ShapePair,
        view::WorldView,
        world::PhysicsWorld,
    },
    geometry::{
        contact::Clipper,
        points::{ContactPoint, ContactPoints},
    },
    math::{parallel::par_map, sort::CompactSort},
    shape::{geometry::Geometry, tolerances::LINEAR_SLOP},
};

/// Enough pairs to be worth a thread.
const PAIRS_PER_JOB: usize = 32;

/// A manifold that has slid onto another facet takes over from one whose normal had this cosine or more.
const SAME_CONTACT: f32 = 0.99;

/// Replaces the manifolds of every pair, warm started from those of the last tick. A fast pair gets none.
pub(crate) fn update_manifolds(world: &PhysicsWorld, graph: &mut ContactGraph, dt: f64) {
    let view = WorldView::at_start(world);
    collide_all(view, graph, dt, |pair, clipper| {
        pair.retire_records();
        let colliders @ [a, b] = view.colliders(pair.proxies);
        read_surfaces(colliders, pair);
        // A sleeper that anything had come near would have been woken by now.
        if !pair.is_sensor && colliders.iter().any(|it| it.body.activity == Activity::Sleeping) {
            return false;
        }
        let (shapes, foothold) = (
            ShapePair::new(colliders, dt).with_records(&pair.previous),
            world.footings.foothold_of(colliders),
        );
        pair.motion = shapes.motion() as f32;
        pair.was_pressed = pair.previous.iter().any(ManifoldRecord::is_pressed);
        let mut is_carried = false;
        if let Some(recyclable) = Recyclable::new(&shapes).filter(|_| {
            !(shapes.mesh_side().is_some() && (pair.has_rules || world.footings.involve(colliders)))
        }) {
            is_carried = recyclable.add_to(&mut pair.manifolds, pair.proxies, dt, clipper);
        } else if pair.is_sensor || !shapes.is_fast() {
            let has_near_miss =
                find_manifolds(&shapes, pair.proxies, dt, clipper, &mut pair.manifolds);
            pair.is_grazing = has_near_miss && !pair.is_sensor;
        } else {
            pair.is_fast = foothold.is_some() || pair.was_pressed || shapes.may_meet();
        }
        let pressed = pair.previous.iter().filter(|it| pair.previous.len() > 1 && it.is_pressed());
        let records =
            pressed.chain(pair.manifolds.iter().map(|it| &it.record)).chain(&pair.previous);
        pair.normal = records.map(|record| record.normal).next().unwrap_or_default();
        if pair.has_ground && (pair.is_edge() || foothold.is_some()) {
            pair.has_ground = false;
            for (ground, shape) in
                [(a, b), (b, a)].into_iter().filter(|&(ground, shape)| is_ground_for(ground, shape))
            {
                let is_lone = || is_lone_ground(world, ground, shape, 2.0 * shapes.margin);
                match (&ground.piece.geometry, &shape.piece.geometry) {
                    (Geometry::Convex(_), _) => pair.has_ground |= !is_lone(),
                    (Geometry::Triangles(..), Geometry::Convex(_)) => {
                        (pair.has_ground, pair.is_on_lone_mesh) = (true, is_lone())
                    }
                    _ => pair.has_ground = true,
                }
            }
        }
        // A character's feet may turn it toward what it was going to miss.
        let may_swerve = |it: ColliderRef| world.footings.reach_of(it.body.entity) > 0.0;
        pair.is_grazing = pair.is_grazing && (pair.has_ground || may_swerve(a) || may_swerve(b));
        if let Some((_, footing, foothold)) = foothold {
            pair.has_belt |= footing.walk + foothold.leaning_velocity != DVec3::ZERO;
        }
        // Those that were ghosts have not been kept.
        !(is_carried && pair.is_on_lone_mesh) && may_trip(pair)
    });
}

/// Sets all that `pair` has from its two colliders alone.
#[inline]
fn read_surfaces([a, b]: [ColliderRef; 2], pair: &mut ContactPair) {
    (pair.is_fast, pair.is_pinched, pair.is_on_lone_mesh) = (false, false, false);
    pair.is_sensor = a.piece.is_sensor | b.piece.is_sensor;
    pair.has_tire = a.piece.tread.is_some() | b.piece.tread.is_some();
    pair.has_rules = a.piece.rules.is_some() | b.piece.rules.is_some();
    pair.has_ring = [a, b].iter().any(|it| matches!(it.piece.geometry, Geometry::Ring { .. }));
    pair.has_bounce = a.piece.material.restitution + b.piece.material.restitution > 0.0;
    pair.has_kick = a.piece.material.kick + b.piece.material.kick > 0.0;
    pair.has_siblings = a.piece.has_siblings | b.piece.has_siblings;
    pair.has_ground = is_ground_for(a, b) | is_ground_for(b, a);
    pair.has_belt = a.belt_velocity() != b.belt_velocity();
}

/// Replaces the manifolds of some solid `pairs` within a tick, by those for the next `time`. They are warm started from their
/// previous records. Pairs with one surface must come together, and in the order of their keys.
pub(crate) fn refresh_manifolds(
    view: WorldView,
    pairs: &mut [&mut ContactPair],
    time: f64,
    clipper: &mut Clipper,
) {
    for pair in &mut *pairs {
        pair.manifolds.clear();
        pair.is_fast = false;
        let colliders = view.colliders(pair.proxies);
        // Absurd masses or forces can fling a body out of range within a tick.
        if !colliders.iter().all(|it| it.trajectory.is_in_range(time)) {
            continue;
        }
        let [a, b] = colliders.map(|it| it.proxy.shape.sweep(it.trajectory, time));
        if a.volume().overlaps(&b.volume()) {
            let mut shapes = ShapePair::new(colliders, time).with_records(&pair.previous);
            // What is a wall to a character goes by where it is, and not by where it is heading.
            if view.world.footings.involve(colliders) {
                (shapes.travel, shapes.distance) = (DVec3::ZERO, 0.0);
            }
            find_manifolds(&shapes, pair.proxies, time, clipper, &mut pair.manifolds);
        }
    }
    if pairs.iter().any(|pair| may_trip(pair)) {
        correct_internal_edges(view, pairs, time);
    }
    for pair in pairs {
        finish_manifolds(view, pair, time);
        pair.normal = pair.manifolds.first().map_or(pair.normal, |it| it.record.normal);
    }
}

/// Whether a ghost may be among the manifolds of `pair`.
#[inline]
fn may_trip(pair: &ContactPair) -> bool {
    pair.has_ground
        && !pair.manifolds.is_empty()
        && (!pair.is_on_lone_mesh || may_have_ghost(&pair.manifolds))
}

/// Has `collide` find the manifolds of each pair, and tell whether a ghost may be among them. Then it makes one surface of each floor's pieces, hands the previous
/// records on, and lists the graph's edges.
fn collide_all(
    view: WorldView,
    graph: &mut ContactGraph,
    dt: f64,
    collide: impl Fn(&mut ContactPair, &mut Clipper) -> bool + Sync,
) {
    let outcomes = par_map(graph.pairs_in_memory().chunks_mut(PAIRS_PER_JOB), |pairs| {
        let mut clipper = Clipper::default();
        Vec::from_iter(pairs.iter_mut().map(|pair| {
            if pair.is_removed {
                return (None, false);
            }
            pair.is_grazing = false;
            let may_trip = collide(pair, &mut clipper);
            if !may_trip {
                finish_manifolds(view, pair, dt);
            }
            (pair.is_edge().then_some(pair.bodies), may_trip)
        }))
    });
    let mut on_ground = Vec::new();
    graph.edges.clear();
    for &id in &graph.near {
        let (edge, may_trip) = outcomes[id.index() / PAIRS_PER_JOB][id.index() % PAIRS_PER_JOB];
        graph.edges.extend(edge.map(|bodies| (id, bodies)));
        on_ground.extend(may_trip.then_some(id));
    }
    if on_ground.is_empty() {
        return;
    }
    let mut on_ground = Vec::from_iter(graph.pairs_mut(on_ground.into_iter()));
    correct_internal_edges(view, &mut on_ground, dt);
    let are_edges = par_map(on_ground.chunks_mut(PAIRS_PER_JOB), |pairs| {
        pairs.iter_mut().for_each(|pair| finish_manifolds(view, pair, dt));
        pairs.iter().all(|pair| pair.is_edge())
    });
    if are_edges.contains(&false) {
        graph.edges = graph.edges.iter().copied().filter(|&(id, _)| graph[id].is_edge()).collect();
    }
}

fn finish_manifolds(view: WorldView, pair: &mut ContactPair, dt: f64) {
    let records = &pair.previous[..];
    if !(view.world.footings.0.is_empty() || pair.is_fast || pair.is_sensor) {
        view.world.footings.apply(
            view.colliders(pair.proxies),
            pair.proxies,
            &mut pair.manifolds,
            dt,
        );
    }
    if !(pair.manifolds.is_empty() || records.is_empty()) {
        inherit_records(&mut pair.manifolds, records);
    }
    if pair.has_rules && !pair.manifolds.is_empty() {
        let colliders = view.colliders(pair.proxies);
        let is_one_way = !pair.is_sensor && colliders.iter().any(|it| it.piece.is_one_way());
        let is_dropping = |it: &ColliderRef| {
            view.world.footings.0.get(&it.body.entity).is_some_and(|it| it.is_dropping)
        };
        pair.manifolds.retain(|manifold| {
            (!is_one_way
                || !colliders.iter().any(is_dropping) && one_way::holds(colliders, manifold))
                && manifold.apply_hooks(colliders)
        });
        for manifold in &pair.manifolds {
            pair.has_belt |= manifold.surface_velocity != DVec3::ZERO;
        }
    }
}

/// Adds a manifold for each two facets of `pair` that may touch, in the order of their keys. Returns whether any others were
/// within the margin, but were missed by the sweep.
pub(crate) fn find_manifolds(
    pair: &ShapePair,
    proxies: [ProxyId; 2],
    time: f64,
    clipper: &mut Clipper,
    manifolds: &mut Manifolds,
) -> bool {
    if let Some(manifold) = inside_mesh_sensor(pair, proxies, time) {
        manifolds.push(manifold);
        return false;
    }
    let (slop, mut has_near_miss) = (LINEAR_SLOP * pair.size, false);
    pair.for_each_contact(clipper, |clipper, mut facets| {
        let closing = -pair.travel.dot(facets.contact.normal);
        let is_closing_fast = pair.distance > slop && closing > facets.contact.separation();
        let was_pressed =
            || pair.records.iter().any(|old| old.key.facets == facets.facets && old.is_pressed());
        let mut sweep_offset = DVec3::ZERO;
        if is_closing_fast && !facets.is_smooth && !was_pressed() {
            match pair.sweep(clipper, facets.shapes, facets.contact.clone()) {
                Some(hit) => (facets.contact, sweep_offset) = (hit.contact, pair.travel * hit.time),
                // The sweep is straight, so it cannot rule out a hit that turning brings about.
                None if pair.turning_distance() > facets.contact.separation().max(slop) => {}
                None => {
                    has_near_miss = true;
                    return;
                }
            }
        }
        manifolds.push(Manifold::new(pair, proxies, facets, sweep_offset, time));
    });
    has_near_miss
}

/// A manifold at the centre of a shape that is inside a sensor made of a closed mesh, where it may touch no triangle.
fn inside_mesh_sensor(pair: &ShapePair, proxies: [ProxyId; 2], dt: f64) -> Option<Manifold> {
    let [a, b] = pair.colliders;
    let (sensor, visitor) = if a.piece.is_sensor { (a, b) } else { (b, a) };
    let Geometry::Triangles(mesh, mesh_to_body) = &sensor.piece.geometry else { return None };
    if !sensor.piece.is_sensor || matches!(visitor.piece.geometry, Geometry::Triangles(..)) {
        return None;
    }
    let position = visitor.pose(&visitor.piece.geometry.facet(0)).center;
    let world_to_mesh = (sensor.trajectory.body_to_world() * *mesh_to_body).inverse();
    mesh.contains(world_to_mesh.transform_point3(position)).then(|| {
        let points = [ContactPoint::new(position, 0.0)].into_iter().collect();
        let (contact, convexes) = (
            ContactPoints { normal: DVec3::Y, points },
            [a, b].map(|it| it.piece.geometry.facet(0)),
        );
        let facets = FacetPair::new(pair.pose([&convexes[0], &convexes[1]]), [0; 2], contact);
        Manifold::new(pair, proxies, facets, DVec3::ZERO, dt)
    })
}

/// Gives each of a pair's `manifolds` its record of the last tick: the one of the same facets, or failing
/// that, one that no manifold has the facets of and that faced the same way.
fn inherit_records(manifolds: &mut [Manifold], records: &[ManifoldRecord]) {
    if manifolds.iter().map(|it| &it.record.key).eq(records.iter().map(|old| &old.key)) {
        return manifolds.iter_mut().zip(records).for_each(|(manifold, old)| manifold.inherit(old));
    }
    let is_unclaimed = |old: &&ManifoldRecord| {
        manifolds.binary_search_by_key(&old.key, |it| it.record.key).is_err()
    };
    let mut unclaimed: Vec<_> = records.iter().filter(is_unclaimed).collect();
    unclaimed.compact_sort_by_key(|old| !old.is_pressed());
    for manifold in manifolds {
        let old = find_record(records, manifold.record.key).or_else(|| {
            let is_alike =
                |old: &&ManifoldRecord| old.normal.dot(manifold.record.normal) >= SAME_CONTACT;
            unclaimed.iter().position(is_alike).map(|index| unclaimed.remove(index))
        });
        if let Some(old) = old {
            manifold.inherit(old);
        }
    }
}
