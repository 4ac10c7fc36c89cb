//! The morph weights that a mesh is drawn with.

use bevy::{
    ecs::system::SystemParam,
    mesh::morph::{MeshMorphWeights, MorphWeights},
    prelude::*,
};

use crate::math::fingerprint::fingerprint;

/// A mesh as one entity draws it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MeshKey {
    pub asset: AssetId<Mesh>,
    /// A hash of its morph weights, unless they are all zero.
    pub morph: Option<u64>,
}

#[derive(SystemParam)]
pub(crate) struct Morphs<'w, 's> {
    own: Query<'w, 's, (Entity, &'static Mesh3d, &'static MeshMorphWeights)>,
    shared: Query<'w, 's, &'static MorphWeights>,
}

impl Morphs<'_, '_> {
    pub fn weights(&self, part: Entity) -> &[f32] {
        match self.own.get(part) {
            Ok((.., MeshMorphWeights::Value { weights })) => weights,
            Ok((.., &MeshMorphWeights::Reference(holder))) => {
                self.shared.get(holder).map_or(&[], MorphWeights::weights)
            }
            Err(_) => &[],
        }
    }

    pub fn key(&self, part: Entity, mesh: &Mesh3d) -> MeshKey {
        let weights = self.weights(part).iter().map(|&weight| f64::from(weight));
        let is_morphed = weights.clone().any(|weight| weight != 0.0);
        MeshKey { asset: mesh.id(), morph: is_morphed.then(|| fingerprint(weights)) }
    }

    /// The key of each mesh that has morph weights.
    pub fn keys(&self) -> impl Iterator<Item = MeshKey> {
        self.own.iter().map(|(part, mesh, _)| self.key(part, mesh))
    }
}
