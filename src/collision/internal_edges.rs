//! Rolling over the seams of a floor that is made of tiles or triangles.
//!
//! A ball is sunk a little into the tile that it is on, so it meets the edge of the next at a slant, and
//! would hop. But a contact holds it above a whole plane, and it cannot hit what is all below that plane.

use bevy::math::DVec3;

use super::{
    body_proxy::{Activity, ColliderRef},
    contact_graph::{ContactGraph, ManifoldId},
    manifold::ContactManifold,
    shapes::{geometry::Geometry, posed::PosedConvex},
    tolerances::LINEAR_SLOP,
    trajectory::Trajectory,
    world::CollisionWorld,
};

/// Two normals with a larger cosine are as one: a hundredth of a radian is no bump.
const SAME_NORMAL: f64 = 1.0 - 5e-5;

/// A round piece is tested against no more planes than this, the nearest.
const MAX_PLANES: usize = 4;

/// A manifold as its round side sees it.
#[derive(Clone, Copy)]
struct Footing<'a> {
    id: ManifoldId,
    manifold: &'a ContactManifold,
    /// Which side is the ground.
    ground: usize,
}

impl Footing<'_> {
    fn up(&self) -> DVec3 {
        self.manifold.contact.normal * [1.0, -1.0][self.ground]
    }

    /// How far along `up` the ground's facet reaches.
    fn top(&self, world: &CollisionWorld, up: DVec3) -> f64 {
        let ColliderRef { body, piece, .. } = world.collider(self.manifold.proxies[self.ground]);
        let Trajectory { origin, rotation, .. } = body.trajectory;
        match &piece.geometry {
            geometry if geometry.is_half_space() => f64::INFINITY,
            Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } => {
                PosedConvex::new(convex, origin, rotation).support_distance(up)
            }
            Geometry::Triangles(mesh, affine) => {
                let triangle = mesh.triangle(self.manifold.record.key.facets[self.ground], affine);
                PosedConvex::new(&triangle, origin, rotation).support_distance(up)
            }
        }
    }

    /// The place of its plane along [`up`](Self::up).
    fn level(&self) -> f64 {
        self.up().dot(self.manifold.on_each_shape(&self.manifold.contact.points[0])[self.ground])
    }
}

/// Removes the manifolds that are only a seam under something round.
pub(crate) fn remove_internal_edges(world: &CollisionWorld, graph: &mut ContactGraph) {
    let mut footings = Vec::new();
    for (id, manifold) in graph.manifolds().filter(|(_, it)| !it.record.is_sensor) {
        for ground in (0..2).filter(|ground| manifold.is_curved[1 - ground]) {
            let (roller, floor) =
                (manifold.proxies[1 - ground], world.collider(manifold.proxies[ground]).body);
            if world.collider(roller).body.activity == Activity::Dynamic {
                let floor = floor.activity.is_moving().then_some(floor.entity);
                footings.push(((roller, floor), Footing { id, manifold, ground }));
            }
        }
    }
    footings.sort_by(|one, other| {
        one.0
            .cmp(&other.0)
            .then(one.1.manifold.separation().total_cmp(&other.1.manifold.separation()))
    });

    let (mut seams, mut planes) = (Vec::new(), Vec::<Footing>::new());
    for group in footings.chunk_by(|one, other| one.0 == other.0).filter(|group| group.len() > 1) {
        planes.clear();
        for &(_, footing) in group {
            if planes.len() < MAX_PLANES
                && planes.iter().all(|plane| plane.up().dot(footing.up()) < SAME_NORMAL)
            {
                planes.push(footing);
            }
        }
        for (_, footing) in group.iter().rev() {
            let hides = |plane: &Footing| {
                plane.up().dot(footing.up()) < SAME_NORMAL
                    && footing.top(world, plane.up())
                        <= plane.level() + LINEAR_SLOP * footing.manifold.size
            };
            if planes.iter().any(hides) {
                seams.push(footing.id);
                planes.retain(|plane| plane.id != footing.id);
            }
        }
    }
    seams.sort_unstable();
    seams.dedup();
    graph.remove_manifolds(&seams);
}
