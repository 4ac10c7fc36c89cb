//! Whether a point on one facet of a surface is covered by another.

use bevy::math::DVec3;

use crate::{
    body::id::BodyId,
    collision::{
        body::{Activity, ColliderRef},
        manifold::Manifold,
        view::WorldView,
        volume::Volume,
        world::PhysicsWorld,
    },
    geometry::seam::SurfacePoint,
    math::geometry::bounds::Bounds,
    shape::{
        convex::Convex,
        geometry::{Geometry, ON_EDGE},
        tolerances::{LINEAR_SLOP, MAX_LENGTH},
    },
};

/// A neighbour must reach past a point by this share of the size to count, which is over the rounding.
pub(crate) const MIN_PROTRUSION: f64 = 1e-5;

/// Short of the slop, it must also reach past by this share of its own radius. A true contact may take its
/// normal from the face of the body, which is never quite level. A ball has none.
const MIN_SLOPE: f64 = 2e-3;

/// Names the surface that a collider is a part of. All that rests is one, and each body that moves is another.
pub(crate) fn surface_of(collider: ColliderRef) -> Option<BodyId> {
    let activity = collider.body.activity;
    (!matches!(activity, Activity::Static | Activity::Stopped)).then_some(collider.proxy.body)
}

/// Whether another facet of the same surface holds `point`, and reaches out past it along `outward`. The point
/// is on the `side` of `manifold`.
pub(crate) fn is_buried(
    view: WorldView,
    manifold: &Manifold,
    side: usize,
    point: DVec3,
    outward: DVec3,
) -> bool {
    let (own_id, own_facet) = (manifold.proxies[side], manifold.record.key.facets[side] & !ON_EDGE);
    let (own, visitor) = (view.collider(own_id), view.collider(manifold.proxies[1 - side]));
    let slop = LINEAR_SLOP * manifold.size;
    let mut around = Bounds { min: point - slop, max: point + slop };
    if manifold.is_planar {
        (around.min.z, around.max.z) = (-MAX_LENGTH, MAX_LENGTH);
    }

    let on_surface = SurfacePoint { point, outward, slop, is_planar: manifold.is_planar };
    let mut is_buried = false;
    let visit = |id| {
        let other = view.collider(id);
        if is_buried
            || surface_of(other) != surface_of(own)
            || other.piece.is_sensor
            || other.piece.is_one_way() && !own.piece.is_one_way()
            || !other.interacts_with(visitor)
        {
            return;
        }

        let covers = |number: u32| {
            let convex = other.piece.geometry.facet(number);
            let slope = if manifold.curvatures[1 - side].is_ball { 0.0 } else { MIN_SLOPE };
            let least = MIN_PROTRUSION * manifold.size + slop.min(slope * convex.bounding_radius());
            (id, number) != (own_id, own_facet)
                && on_surface.is_buried_by(other.pose(&convex), least)
        };
        is_buried = match &other.piece.geometry {
            Geometry::Convex(_) => covers(0),
            // The links stand only for the inside of a ring, and would bury its true rim.
            Geometry::Ring { .. } if (id, own_facet) == (own_id, 0) => false,
            Geometry::Ring { links, .. } => {
                let local = other.trajectory.world_to_body().transform_point3(point);
                let reach = links.first().map_or(0.0, Convex::bounding_radius) + slop;
                let is_near = |link: &Convex| {
                    manifold.is_planar || link.center.distance_squared(local) <= reach * reach
                };
                (1..).zip(links).any(|(number, link)| is_near(link) && covers(number))
            }
            Geometry::Triangles(mesh, mesh_to_body) => mesh
                .triangles_in(around, &(other.trajectory.body_to_world() * *mesh_to_body))
                .into_iter()
                .any(covers),
        };
    };
    match surface_of(own) {
        None => view.world.broad_phase.query_resting(&Volume::Box(around), visit),
        Some(_) => view.world.broad_phase.query(&Volume::Box(around), visit),
    }
    is_buried
}

/// Whether `ground` is at rest, and no other piece of its surface is within `distance` of where `shape` may get to.
pub(crate) fn is_lone_ground(
    world: &PhysicsWorld,
    ground: ColliderRef,
    shape: ColliderRef,
    distance: f64,
) -> bool {
    let (None, Volume::Box(swept)) = (surface_of(ground), shape.proxy.sweep.volume()) else {
        return false;
    };
    let (around, mut count) = (Bounds { min: swept.min - distance, max: swept.max + distance }, 0);
    world.broad_phase.query_resting(&Volume::Box(around), |id| {
        count += usize::from(surface_of(world.collider(id)).is_none())
    });
    count <= 1
}
