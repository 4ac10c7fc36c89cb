//! The triangles of a Bevy mesh.

use core::{hash::BuildHasher, mem::discriminant};
use std::borrow::Cow;

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology, morph::MorphAttributes},
    platform::hash::FixedHasher,
    prelude::*,
};

use crate::{
    body::Flaw,
    math::{fingerprint::fingerprint, geometry::triangles::Triangles},
};

/// An edit of one vertex has so many looked at again.
const VERTICES_PER_HASH: usize = 1024;

/// They are as drawn with these `morph_weights`. Lines and points give no triangles.
pub(super) fn triangles<'a>(mesh: &'a Mesh, morph_weights: &[f32]) -> Result<Triangles<'a>, Flaw> {
    let none = Triangles { positions: default(), indices: default() };
    let is_strip = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => false,
        PrimitiveTopology::TriangleStrip => true,
        _ => return Ok(none),
    };
    // Such a mesh keeps its data until it is first drawn. Using it then would make that a race.
    if !mesh.asset_usage.contains(RenderAssetUsages::MAIN_WORLD) {
        return Err(Flaw::MeshNotInMainWorld);
    }
    let (Ok(positions), Ok(indices)) =
        (mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION), mesh.try_indices_option())
    else {
        return Err(Flaw::MeshNotInMainWorld);
    };
    let Some(positions) = positions else { return Ok(none) };
    let mut positions = Cow::from(positions.as_float3().ok_or(Flaw::BadVertex)?);
    let targets = morph_targets(mesh).chunks(positions.len().max(1));
    for (target, &weight) in targets.zip(morph_weights).filter(|&(_, &weight)| weight != 0.0) {
        for (position, shift) in positions.to_mut().iter_mut().zip(target) {
            *position = (Vec3::from(*position) + shift.position * weight).into();
        }
    }
    if positions.as_flattened().iter().fold(false, |any, coordinate| any | !coordinate.is_finite())
    {
        return Err(Flaw::BadVertex);
    }

    let (order, restart): (Cow<[u32]>, _) = match indices {
        Some(Indices::U32(order)) => (order.into(), u32::MAX),
        Some(Indices::U16(order)) => {
            (order.iter().map(|&index| index.into()).collect(), u16::MAX.into())
        }
        None => ((0..positions.len() as u32).collect(), u32::MAX),
    };
    let indices: Cow<[[u32; 3]]> = match order {
        order if is_strip => {
            let strips = order.split(|&index| index == restart);
            let corners = strips.flat_map(|strip| strip.array_windows().enumerate());
            corners
                .map(|(place, &[a, b, c])| if place % 2 == 0 { [a, b, c] } else { [b, a, c] })
                .collect()
        }
        Cow::Borrowed(order) => order.as_chunks().0.into(),
        Cow::Owned(order) => order.as_chunks().0.to_vec().into(),
    };
    let count = u32::try_from(positions.len()).unwrap_or(u32::MAX);
    if indices.as_flattened().iter().fold(false, |any, &index| any | (index >= count)) {
        return Err(Flaw::BadIndex);
    }
    Ok(Triangles { positions, indices })
}

/// The shift of every vertex, for one target after another.
fn morph_targets(mesh: &Mesh) -> &[MorphAttributes] {
    mesh.try_morph_targets().map_or(&[], Vec::as_slice)
}

/// Hashes of a mesh, which change whenever its [`triangles`] may have.
#[derive(Clone, PartialEq, Hash)]
pub(crate) struct Contents {
    /// One for each run of [`VERTICES_PER_HASH`].
    positions: Vec<u64>,
    /// Of all else.
    layout: u64,
}

impl Contents {
    pub(super) fn of(mesh: &Mesh) -> Self {
        let positions = mesh.try_attribute_option(Mesh::ATTRIBUTE_POSITION).ok().flatten();
        let (short, long): (&[u16], &[u32]) = match mesh.try_indices_option() {
            Ok(Some(Indices::U16(indices))) => (indices, &[]),
            Ok(Some(Indices::U32(indices))) => (&[], indices),
            _ => (&[], &[]),
        };
        let format = positions.map(|values| (discriminant(values), values.len()));
        let settings = (mesh.primitive_topology(), mesh.asset_usage, format);
        let shifts = morph_targets(mesh).iter().flat_map(|it| it.position.as_dvec3().to_array());
        let bytes = positions.map_or(&[][..], |values| values.get_bytes());
        let runs = bytes.chunks(VERTICES_PER_HASH * size_of::<[f32; 3]>());
        Self {
            positions: runs.map(|run| FixedHasher.hash_one(run)).collect(),
            layout: FixedHasher.hash_one((settings, short, long, fingerprint(shifts))),
        }
    }

    /// The vertices that may have moved since it was `earlier`. `None` if anything else has changed.
    #[cfg(feature = "contacts")]
    pub(crate) fn moved_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> Option<impl Iterator<Item = usize> + 'a> {
        let runs = self.positions.iter().zip(&earlier.positions).enumerate();
        let changed = runs.filter(|(_, (new, old))| new != old);
        (self.layout == earlier.layout).then(|| {
            changed.flat_map(|(run, _)| run * VERTICES_PER_HASH..(run + 1) * VERTICES_PER_HASH)
        })
    }
}
