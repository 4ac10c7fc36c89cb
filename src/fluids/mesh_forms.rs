//! The forms of the meshes in a body.

use std::sync::{Arc, Weak};

use bevy::{ecs::system::SystemParam, math::DAffine3, platform::collections::HashMap, prelude::*};

use super::form::Form;
use crate::{
    mass::{
        mesh::{
            groups::{MeshInstance, MeshTree},
            library::MeshLibrary,
            morphs::MeshKey,
        },
        tree::PartNode,
    },
    math::mass::{figure::Figure, mesh::surface::Surface},
};

#[derive(SystemParam)]
pub(crate) struct MeshForms<'w, 's> {
    tree: MeshTree<'w, 's>,
    /// The form of each closed mesh that is in use, with the surface that the mesh had then.
    shared: Local<'s, HashMap<MeshKey, (Weak<Surface>, Weak<Form>)>>,
}

impl MeshForms<'_, '_> {
    /// Adds those among `nodes`, each with the entity of its `ShapeFromMesh`. A mesh that is bad or missing has stopped the weighing already.
    pub fn add(&mut self, nodes: &[PartNode], forms: &mut Vec<(Entity, Arc<Form>, DAffine3)>) {
        let (instances, _) = self.tree.instances(nodes, MeshLibrary::surface);
        for group in instances.chunk_by(|one, other| one.root == other.root) {
            let root = nodes[group[0].root].entity;
            if let Ok(Some((shape, affine))) = self.tree.fitted(nodes, group) {
                forms.extend(
                    Form::of(&shape, None)
                        .ok()
                        .flatten()
                        .map(|form| (root, Arc::new(form), affine)),
                );
                continue;
            }
            let (closed, open): (Vec<_>, Vec<_>) =
                group.iter().partition(|it| it.surface.patch.is_none());
            for instance in closed {
                forms
                    .extend(self.closed(nodes, instance).map(|form| (root, form, instance.affine)));
            }
            // They may close across each other.
            let merged = self.merged(nodes, &open, |it| it.affine);
            forms.extend(merged.map(|form| (root, form, DAffine3::IDENTITY)));
        }
    }

    fn closed(&mut self, nodes: &[PartNode], instance: &MeshInstance) -> Option<Arc<Form>> {
        let surface = Arc::downgrade(&instance.surface);
        let known = self.shared.get(&instance.key).filter(|(old, _)| old.ptr_eq(&surface));
        known.and_then(|(_, form)| form.upgrade()).or_else(|| {
            let form = self.merged(nodes, &[instance], |_| DAffine3::IDENTITY)?;
            if self.shared.len() == self.shared.capacity() {
                self.shared.retain(|_, (_, form)| form.strong_count() > 0);
            }
            self.shared.insert(instance.key, (surface, Arc::downgrade(&form)));
            Some(form)
        })
    }

    fn merged(
        &self,
        nodes: &[PartNode],
        instances: &[&MeshInstance],
        place: fn(&MeshInstance) -> DAffine3,
    ) -> Option<Arc<Form>> {
        let mut faces = Vec::new();
        for instance in instances {
            let (triangles, affine) = (
                self.tree.library.triangles(nodes[instance.node].entity, instance.key).ok()?,
                place(instance),
            );
            let is_mirror = affine.matrix3.determinant() < 0.0;
            let wound =
                triangles.iter().map(|[a, b, c]| if is_mirror { [a, c, b] } else { [a, b, c] });
            faces
                .extend(wound.map(|corners| corners.map(|corner| affine.transform_point3(corner))));
        }
        Form::new(Figure::Polyhedron(faces)).map(Arc::new)
    }
}
