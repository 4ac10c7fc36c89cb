//! Rolling over the seams of a floor that is made of tiles or triangles.
//!
//! A ball is sunk a little into the tile that it is on, so it meets the edge of the next at a slant, and
//! would hop. But a contact holds it above a whole plane, and it cannot hit what is all below that plane.

use bevy::math::DVec3;

use super::{
    body_proxy::ColliderRef,
    broad_phase::CollisionWorld,
    contacts::Manifold,
    narrow_phase::{ContactManifold, LINEAR_SLOP},
    shapes::{convex::PosedConvex, geometry::Geometry},
};
use crate::body::state::BodyType;

/// Two normals with a larger cosine are as one: a hundredth of a radian is no bump.
const SAME_NORMAL: f64 = 1.0 - 5e-5;

/// A round piece is tested against no more planes than this, the nearest.
const MAX_PLANES: usize = 4;

/// A manifold as its round side sees it.
#[derive(Clone, Copy)]
struct Footing<'a> {
    index: usize,
    found: &'a ContactManifold,
    /// Which side is the ground.
    ground: usize,
}

impl Footing<'_> {
    fn up(&self) -> DVec3 {
        self.found.touch.normal * [1.0, -1.0][self.ground]
    }

    /// How far along `up` the ground's facet reaches.
    fn top(&self, world: &CollisionWorld, up: DVec3) -> f64 {
        let ColliderRef { body, piece } = world.side(self.found.pair[self.ground]);
        match &piece.geometry {
            geometry if geometry.is_half_space() && up.dot(self.up()) < SAME_NORMAL => {
                f64::INFINITY
            }
            Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } => {
                PosedConvex::new(convex, body.origin, body.rotation).top(up)
            }
            Geometry::Triangles(mesh, affine) => {
                let corners = mesh.triangles[self.found.key.facets[self.ground] as usize];
                let placed = |corner| body.origin + body.rotation * affine.transform_point3(corner);
                DVec3::from(corners.map(|corner| up.dot(placed(corner)))).max_element()
            }
        }
    }

    /// The place of its plane along [`up`](Self::up).
    fn level(&self) -> f64 {
        let (point, separation) = self.found.touch.points()[0];
        let on_second = point + self.found.touch.normal * separation - self.found.advance;
        self.up().dot([point, on_second][self.ground])
    }
}

/// Takes out of `found`, and of their `manifolds`, those that are only a seam under something round.
pub(crate) fn remove_internal_edges(
    world: &CollisionWorld,
    found: &mut Vec<&ContactManifold>,
    manifolds: &mut Vec<Manifold>,
) {
    let mut footings = Vec::new();
    for (index, &found) in
        found.iter().enumerate().filter(|&(index, _)| !manifolds[index].is_sensor)
    {
        for ground in (0..2).filter(|ground| found.rolls[1 - ground]) {
            let (roller, floor) = (found.pair[1 - ground], world.side(found.pair[ground]).body);
            if world.side(roller).body.body_type == BodyType::Dynamic {
                // All that is parked is one floor, and each body that moves is another.
                footings.push(((roller, floor.batch), Footing { index, found, ground }));
            }
        }
    }
    footings.sort_by(|one, other| {
        one.0.cmp(&other.0).then(one.1.found.separation().total_cmp(&other.1.found.separation()))
    });

    let (mut is_seam, mut planes) = (vec![false; found.len()], Vec::<Footing>::new());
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
                !is_seam[plane.index]
                    && plane.up().dot(footing.up()) < SAME_NORMAL
                    && footing.top(world, plane.up())
                        <= plane.level() + LINEAR_SLOP * footing.found.size
            };
            is_seam[footing.index] |= planes.iter().any(hides);
        }
    }
    if is_seam.contains(&true) {
        let mut flags = is_seam.iter().cycle();
        found.retain(|_| flags.next() == Some(&false));
        manifolds.retain(|_| flags.next() == Some(&false));
    }
}
