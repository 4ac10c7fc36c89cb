//! The mass of the meshes in one body.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    components::FillHoles,
    groups::{MeshInstance, MeshTree},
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
        geometry::tensor::distortion,
        mass::{
            figure::triangles,
            mesh::{
                holes::filled,
                surface::{Patch, Solid},
                triangles::Triangles,
            },
            moments::Distribution,
        },
    },
};

/// Scales within this share of each other differ only by the rounding of `f32`.
const EVEN_SCALE: f64 = 1e-6;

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
    /// Gives a part to each node that has a mesh, and an empty one to each that shares out a `Mass`.
    pub fn weigh(
        &mut self,
        nodes: &[PartNode],
        densities: &[f32],
        parts: &mut [Option<MassProperties>],
    ) -> Result<(), Blocker> {
        let (instances, found_all) = self.tree.instances(nodes);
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
            let (mut regions, mut open) =
                if hollow { (Vec::new(), group.iter().collect()) } else { solids(nodes, group) };
            if !hollow
                && self.filled.contains(nodes[root].entity)
                && let Some(solids) = self.fill_holes(nodes, &open)?
            {
                regions.extend(regions_of(solids));
                open.clear();
            }
            for instance in open {
                if !hollow {
                    self.warn_open(nodes[instance.node].entity, instance.id);
                }
                let matter = self.shell(&nodes[instance.node], instance)?;
                regions.push(Region { node: instance.node, matter });
            }
            self.distribute_mass(nodes, root, &regions, densities, parts)?;
        }
        Ok(())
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

    /// The solids of the `open` meshes, once their holes are capped. `None` if that encloses nothing.
    fn fill_holes(
        &mut self,
        nodes: &[PartNode],
        open: &[&MeshInstance],
    ) -> Result<Option<Vec<(usize, Solid)>>, Blocker> {
        let library = &mut self.tree.library;
        let solid = match *open {
            [] => None,
            [only] => {
                let solid = match library.known(only.id).filled {
                    Some(solid) => solid,
                    None => filled(&library.triangles(nodes[only.node].entity, only.id)?),
                };
                library.known(only.id).filled = Some(solid);
                solid.map(|solid| solid.mapped(&only.affine))
            }
            // One hole may run across several meshes.
            _ => {
                let (mut positions, mut indices) = (Vec::new(), Vec::new());
                for instance in open {
                    let triangles = library.triangles(nodes[instance.node].entity, instance.id)?;
                    triangles.append_mapped(&instance.affine, &mut positions, &mut indices);
                }
                let is_finite = positions.as_flattened().iter().all(|it| it.is_finite());
                is_finite.then(|| filled(&Triangles { positions: &positions, indices })).flatten()
            }
        };
        let closed = open.iter().filter_map(|instance| closed_solid(instance));
        Ok(solid.map(|solid| closed.chain([(open[0].node, solid)]).collect()))
    }

    /// An uneven scale changes each triangle's share of the area, so only then are they gone over again.
    fn shell(&self, node: &PartNode, instance: &MeshInstance) -> Result<Distribution, Blocker> {
        let (affine, linear) = (&instance.affine, instance.affine.matrix3);
        if distortion(linear) < 1.0 + EVEN_SCALE {
            return Ok(instance.surface.shell.mapped(affine, linear.x_axis.length_squared()));
        }
        Ok(triangles(self.tree.library.triangles(node.entity, instance.id)?.iter(), affine))
    }

    fn warn_open(&mut self, entity: Entity, id: AssetId<Mesh>) {
        if !core::mem::replace(&mut self.tree.library.known(id).warned, true) {
            let path = self.handles.get(entity).ok().and_then(|mesh| mesh.0.path());
            warn!(
                "The mesh {}on {} is open or flat, so it is weighed as a thin shell, with Density per \
                 area. Add Hollow to accept that, FillHoles to weigh it as a solid, or MeshFit for a stand-in.",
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
