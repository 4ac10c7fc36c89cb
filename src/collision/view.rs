//! The collision world at some moment within a tick.

use super::{body::ColliderRef, broad_phase::ProxyId, trajectory::Trajectory, world::PhysicsWorld};
use crate::body::id::BodyId;

/// Where a body has got to since the tick began, and where it is heading now.
pub(crate) struct MovedBody {
    pub id: BodyId,
    pub trajectory: Trajectory,
}

/// The world, with some bodies moved on. The trees still serve, since their volumes cover the whole tick.
#[derive(Clone, Copy)]
pub(crate) struct WorldView<'a> {
    pub world: &'a PhysicsWorld,
    /// In the order of their ids.
    pub moved: &'a [MovedBody],
}

impl<'a> WorldView<'a> {
    pub fn at_start(world: &'a PhysicsWorld) -> Self {
        Self { world, moved: &[] }
    }

    #[inline]
    pub fn collider(self, id: ProxyId) -> ColliderRef<'a> {
        let mut collider = self.world.collider(id);
        if let Ok(index) = self.moved.binary_search_by_key(&collider.proxy.body, |body| body.id) {
            collider.trajectory = &self.moved[index].trajectory;
        }
        collider
    }

    #[inline]
    pub fn colliders(self, ids: [ProxyId; 2]) -> [ColliderRef<'a>; 2] {
        [self.collider(ids[0]), self.collider(ids[1])]
    }
}
