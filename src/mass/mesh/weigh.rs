//! The mass of the meshes in one body.

use core::hash::BuildHasher;
use std::sync::Arc;

use bevy::{ecs::system::SystemParam, math::DAffine3, platform::hash::FixedHasher, prelude::*};

use super::{
    components::FillHoles,
    groups::{MeshInstance, MeshTree},
    library::MeshLibrary,
    morphs::MeshKey,
};
use crate::{
    body::{Fault, Flaw, Input, blocker::Blocker, inherited::Inherited, labels::EntityLabels},
    mass::{
        parts::{Hollow, Mass},
        shape::Shape,
        tree::PartNode,
    },
    math::{
        MassProperties,
        geometry::{tensor::distortion, triangles::Triangles},
        mass::{
            figure::triangles,
            mesh::{
                holes::filled,
                surface::{Patch, Solid, Surface},
            },
            moments::Distribution,
        },
    },
};

/// Scales within this share of each other differ only by the rounding of `f32`.
const EVEN_SCALE: f64 = 1e-6;

/// Two volumes within this share of each other are of the same solids.
const SAME_VOLUME: f64 = 1e-4;

/// Open pieces that weigh less than this share of the solids beside them are decals and the like, and need no warning.
const NEGLIGIBLE_SHEETS: f64 = 0.1;

#[derive(SystemParam)]
pub(crate) struct MeshWeigher<'w, 's> {
    tree: MeshTree<'w, 's>,
    hollow: Query<'w, 's, (), With<Hollow>>,
    filled: Query<'w, 's, (), With<FillHoles>>,
    masses: Query<'w, 's, &'static Mass, Without<Shape>>,
    handles: Query<'w, 's, &'static Mesh3d>,
    labels: EntityLabels<'w, 's>,
}

/// A solid or a shell, and the index of the node that it counts toward.
struct Region {
    node: usize,
    matter: Distribution,
}

/// A [`Mass`] that is shared among the meshes below it, and the index of its node.
#[derive(Clone, Copy)]
struct SharedMass {
    node: usize,
    mass: f32,
}

impl MeshWeigher<'_, '_> {
    pub fn has_mesh(&self, entity: Entity) -> bool {
        self.tree.is_root(entity)
    }

    /// Gives a part to each node that has a mesh, and an empty one to each that shares out a `Mass`.
    pub fn weigh(
        &mut self,
        nodes: &[PartNode],
        densities: &[f32],
        parts: &mut [Option<MassProperties>],
    ) -> Result<(), Blocker> {
        let (instances, found_all) = self.tree.instances(nodes, MeshLibrary::surface);
        found_all?;
        for group in instances.chunk_by(|one, other| one.root == other.root) {
            let root = group[0].root;
            let hollow = self.hollow.contains(nodes[root].entity);
            if let Some((shape, affine)) = self.tree.fitted(nodes, group)? {
                let mass = self.masses.get(nodes[root].entity).ok().map(|mass| mass.0);
                let part = shape.weigh(hollow, &affine, mass, densities[root]);
                parts[root] = Some(part.map_err(|flaw| Fault::Part(nodes[root].entity, flaw))?);
                continue;
            }
            let regions = match hollow {
                true => self.shells(nodes, group)?,
                false => self.solids_or_shells(nodes, group)?,
            };
            self.distribute_mass(nodes, root, &regions, densities, parts)?;
        }
        Ok(())
    }

    /// What `group` encloses, with its open pieces as thin sheets. If it encloses nothing, it is all a shell.
    fn solids_or_shells(
        &mut self,
        nodes: &[PartNode],
        group: &[MeshInstance],
    ) -> Result<Vec<Region>, Blocker> {
        let (mut regions, open) = solids(nodes, group);
        let Some(first) = open.first() else { return Ok(regions) };
        if self.filled.contains(nodes[first.root].entity)
            && let Some(filled) = self.fill_holes(nodes, &open)?
        {
            let closed = open.iter().copied().filter_map(closed_solid);
            regions.extend(regions_of(closed.chain([(first.node, filled)]).collect()));
            return Ok(regions);
        }
        let (mut solids, mut sheets) = (Vec::new(), Vec::new());
        for primitives in open.chunk_by(|one, other| one.affine == other.affine) {
            let joined = self.joined(nodes, primitives)?;
            for instance in if joined.is_some() { &primitives[..1] } else { primitives } {
                let MeshInstance { node, affine, .. } = **instance;
                let surface = joined.as_ref().unwrap_or(&instance.surface);
                solids.extend(surface.solid.map(|solid| (node, solid.mapped(&affine))));
                sheets.extend(
                    surface.patch.iter().map(|it| Region { node, matter: it.sheet(&affine) }),
                );
            }
        }
        let measure = |regions: &[Region]| regions.iter().map(|it| it.matter.measure).sum::<f64>();
        regions.extend(regions_of(solids));
        if measure(&sheets) >= NEGLIGIBLE_SHEETS * measure(&regions) {
            open.iter().for_each(|it| self.warn_open(nodes[it.node].entity, it.key));
        }
        if regions.is_empty() {
            return self.shells(nodes, group);
        }
        regions.extend(sheets);
        Ok(regions)
    }

    /// Each region takes its density, and then those below a `Mass` are rescaled to add up to it.
    fn distribute_mass(
        &self,
        nodes: &[PartNode],
        root: usize,
        regions: &[Region],
        densities: &[f32],
        parts: &mut [Option<MassProperties>],
    ) -> Result<(), Fault> {
        let check = |node: usize, value, input| {
            Flaw::check(value, input).map_err(|flaw| Fault::Part(nodes[node].entity, flaw))
        };
        let mut inherited = Inherited::default();
        let mut shared_mass_of = |node: usize| {
            let nearest =
                inherited.resolve(node, nodes, None, |above: Option<SharedMass>, node| {
                    let own = self.masses.get(nodes[node].entity).ok();
                    // A `Mass` above the `ShapeFromMesh` is a part of its own.
                    let above = above.filter(|_| node != root);
                    Ok(own.map(|mass| SharedMass { node, mass: mass.0 }).or(above))
                });
            nearest.ok().flatten()
        };
        let mut totals = vec![0.0; nodes.len()];
        for &Region { node, matter } in regions {
            let mass = matter.measure * check(node, densities[node], Input::Density)?;
            if let Some(shared) = shared_mass_of(node) {
                totals[shared.node] += mass;
            }
        }
        for &Region { node, matter } in regions {
            let mut mass = matter.measure * f64::from(densities[node]);
            if let Some(shared) = shared_mass_of(node) {
                if totals[shared.node] <= 0.0 {
                    continue;
                }
                mass *= check(shared.node, shared.mass, Input::Mass)? / totals[shared.node];
                parts[shared.node].get_or_insert_default();
            }
            *parts[node].get_or_insert_default() += matter.with_mass(mass);
        }
        Ok(())
    }

    /// What the open pieces of the `open` meshes enclose, once their holes are capped.
    fn fill_holes(
        &mut self,
        nodes: &[PartNode],
        open: &[&MeshInstance],
    ) -> Result<Option<Solid>, Blocker> {
        let [only] = open else {
            // One hole may run across several meshes.
            return Ok(self.merged(nodes, open, |it| it.affine)?.as_ref().and_then(filled));
        };
        let library = &mut self.tree.library;
        let solid = match library.known(only.key).filled {
            Some(solid) => solid,
            None => filled(&library.triangles(nodes[only.node].entity, only.key)?),
        };
        library.known(only.key).filled = Some(solid);
        Ok(solid.map(|solid| solid.mapped(&only.affine)))
    }

    /// The surface of `primitives`, which share a frame, if some of their open pieces close across them. Those of two
    /// materials do, while a decal stays open.
    fn joined(
        &mut self,
        nodes: &[PartNode],
        primitives: &[&MeshInstance],
    ) -> Result<Option<Arc<Surface>>, Blocker> {
        let [first, _, ..] = primitives else { return Ok(None) };
        let library = &mut self.tree.library;
        let contents = Vec::from_iter(
            primitives.iter().map(|it| (it.key, library.known(it.key).contents.clone())),
        );
        let contents = FixedHasher.hash_one(contents);
        if let Some((_, surface)) =
            library.known(first.key).joined.as_ref().filter(|it| it.0 == contents)
        {
            return Ok(surface.clone());
        }
        let volume = |surface: &Surface| surface.solid.map_or(0.0, |it| it.inside.measure.abs());
        let apart: f64 = primitives.iter().map(|it| volume(&it.surface)).sum();
        let surface = self
            .merged(nodes, primitives, |_| DAffine3::IDENTITY)?
            .map(|triangles| Arc::new(Surface::new(&triangles)))
            .filter(|surface| volume(surface) > (1.0 + SAME_VOLUME) * apart);
        self.tree.library.known(first.key).joined = Some((contents, surface.clone()));
        Ok(surface)
    }

    /// All of `instances` as one mesh, each in its `place`. `None` if that overflows.
    fn merged(
        &self,
        nodes: &[PartNode],
        instances: &[&MeshInstance],
        place: fn(&MeshInstance) -> DAffine3,
    ) -> Result<Option<Triangles<'static>>, Blocker> {
        let (mut positions, mut indices) = (Vec::new(), Vec::new());
        for instance in instances {
            let triangles =
                self.tree.library.triangles(nodes[instance.node].entity, instance.key)?;
            triangles.append_mapped(&place(instance), &mut positions, &mut indices);
        }
        let is_finite = positions.as_flattened().iter().all(|it| it.is_finite());
        Ok(is_finite.then(|| Triangles { positions: positions.into(), indices: indices.into() }))
    }

    /// An uneven scale changes each triangle's share of the area, so only then are they gone over again.
    fn shells(&self, nodes: &[PartNode], group: &[MeshInstance]) -> Result<Vec<Region>, Blocker> {
        let shell = |&MeshInstance { node, key, ref surface, ref affine, .. }: &MeshInstance| {
            let matter = match distortion(affine.matrix3) < 1.0 + EVEN_SCALE {
                true => surface.shell.mapped(affine, affine.matrix3.x_axis.length_squared()),
                false => {
                    triangles(self.tree.library.triangles(nodes[node].entity, key)?.iter(), affine)
                }
            };
            Ok(Region { node, matter })
        };
        group.iter().map(shell).collect()
    }

    fn warn_open(&mut self, entity: Entity, key: MeshKey) {
        if !core::mem::replace(
            &mut self.tree.library.known(MeshKey { morph: None, ..key }).warned,
            true,
        ) {
            let path = self.handles.get(entity).ok().and_then(|mesh| mesh.0.path());
            warn!(
                "The mesh {}on {} is open or flat, so it is weighed as a thin shell. Add FillHoles to weigh it \
                 as a solid, Hollow to weigh all as a shell with Density per area, or MeshFit for a stand-in.",
                path.map(|path| format!("{path} ")).unwrap_or_default(),
                self.labels.of(entity),
            );
        }
    }
}

/// The solids that `group` encloses, and the meshes that are left open.
///
/// Patches are first closed among siblings, which in a glTF are the primitives of one node, and
/// those still open are then tried all together.
fn solids<'a>(
    nodes: &[PartNode],
    group: &'a [MeshInstance],
) -> (Vec<Region>, Vec<&'a MeshInstance>) {
    let close = |instances: &mut Vec<&MeshInstance>, solids: &mut Vec<(usize, Solid)>| {
        let patches = instances
            .iter()
            .filter_map(|instance| Some((instance.surface.patch.as_deref()?, &instance.affine)));
        if let Some(solid) = (instances.len() > 1).then(|| Patch::close(patches)).flatten() {
            solids.push((instances[0].node, solid));
            solids.extend(instances.drain(..).filter_map(closed_solid));
        }
    };
    let (mut regions, mut open) = (Vec::new(), Vec::new());
    for siblings in group.chunk_by(|one, other| nodes[one.node].parent == nodes[other.node].parent)
    {
        let (mut patched, whole): (Vec<_>, Vec<_>) =
            siblings.iter().partition(|instance| instance.surface.patch.is_some());
        let mut solids = Vec::from_iter(whole.into_iter().filter_map(closed_solid));
        close(&mut patched, &mut solids);
        regions.extend(regions_of(solids));
        open.extend(patched);
    }
    let mut solids = Vec::new();
    close(&mut open, &mut solids);
    regions.extend(regions_of(solids));
    (regions, open)
}

/// What the closed pieces of a mesh enclose, and its node.
fn closed_solid(instance: &MeshInstance) -> Option<(usize, Solid)> {
    Some((instance.node, instance.surface.solid?.mapped(&instance.affine)))
}

/// Each of `solids` has its node, and may be a cavity in another.
fn regions_of(solids: Vec<(usize, Solid)>) -> impl Iterator<Item = Region> {
    let (nodes, solids): (Vec<_>, Vec<_>) = solids.into_iter().unzip();
    let volumes = Solid::volumes(&solids);
    let region = |((node, solid), measure): ((usize, Solid), f64)| Region {
        node,
        matter: Distribution { measure, ..solid.inside },
    };
    nodes.into_iter().zip(solids).zip(volumes).map(region)
}
