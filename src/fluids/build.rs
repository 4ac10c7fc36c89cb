//! Keeping each body's [`Hull`] true to its parts.

use std::sync::Arc;

use bevy::{
    ecs::system::SystemParam,
    math::{DAffine3, DVec3},
    prelude::*,
};

#[cfg(feature = "mesh")]
use super::mesh_forms::MeshForms;
use super::{
    components::{Displacement, DragCoefficient, Fluid, MagnusCoefficient},
    explicit::QuickHull,
    form::Form,
    hull::Hull,
    skin::Coefficients,
    wing::Wing,
};
use crate::{
    body::{Fault, Flaw, Input, InverseInertiaLocal, fluid_push::FluidPush},
    mass::{
        ComputedMass, RigidBody, Shape,
        parts::PartOwner,
        tree::{PartNode, PartTree},
        watch::StaleOwners,
    },
    math::{parallel::par_map, sort::CompactSort},
    mounts::Planar,
};

/// Enough bodies to be worth a thread.
const BODIES_PER_JOB: usize = 128;

/// Each part of a body, with its map to the body's axes and origin.
type Forms = Vec<(Arc<Form>, DAffine3, Option<Wing>)>;

#[derive(SystemParam)]
pub(crate) struct FormReader<'w, 's> {
    tree: PartTree<'w, 's>,
    bodies: Query<
        'w,
        's,
        (
            &'static PartOwner,
            Option<&'static DragCoefficient>,
            Option<&'static MagnusCoefficient>,
            Has<Planar>,
        ),
    >,
    shapes: Query<'w, 's, &'static Shape, Without<Fluid>>,
    displacements: Query<'w, 's, &'static Displacement>,
    wings: Query<'w, 's, &'static Wing>,
    #[cfg(feature = "mesh")]
    meshes: MeshForms<'w, 's>,
}

impl FormReader<'_, '_> {
    fn read(
        &mut self,
        body: Entity,
        nodes: &mut Vec<PartNode>,
    ) -> Result<(Forms, Coefficients), Fault> {
        let (owner, drag, magnus, is_planar) = self.bodies.get(body).map_err(|_| Fault::NoMass)?;
        let of_body = |flaw| Fault::Part(body, flaw);
        let drag = drag
            .map(|it| Flaw::check(it.0, Input::DragCoefficient))
            .transpose()
            .map_err(of_body)?;
        let magnus = magnus.map(|it| f64::from(it.0));
        if magnus.is_some_and(|it| !it.is_finite()) {
            return Err(of_body(Flaw::NotFinite(Input::MagnusCoefficient)));
        }
        self.tree.walk(body, owner.scale.unwrap_or(DVec3::ONE), nodes)?;

        let mut forms = Vec::new();
        for index in 0..nodes.len() {
            // What a `Displacement` stands for is as good as absent.
            nodes[index].is_absent |=
                nodes[index].parent.is_some_and(|parent| nodes[parent].is_absent);
            let PartNode { entity, mut affine, is_absent: false, .. } = nodes[index] else {
                continue;
            };
            let displacement = self.displacements.get(entity).ok();
            nodes[index].is_absent = displacement.is_some();
            let Some(shape) = displacement.map(|it| &it.0).or(self.shapes.get(entity).ok()) else {
                continue;
            };
            let form = Form::of(shape, is_planar.then_some(1.0))
                .map_err(|flaw| Fault::Part(entity, flaw))?;
            if form.as_ref().is_some_and(|form| form.is_planar) {
                affine.matrix3.z_axis = DVec3::Z;
            }
            forms.extend(form.map(|form| (entity, Arc::new(form), affine)));
        }
        #[cfg(feature = "mesh")]
        self.meshes.add(nodes, &mut forms);

        let with_wing = |(entity, form, affine)| {
            let wing = self.wings.get(entity).ok().copied();
            wing.iter().try_for_each(Wing::check).map_err(|flaw| Fault::Part(entity, flaw))?;
            Ok((form, affine, wing))
        };
        Ok((
            forms.into_iter().map(with_wing).collect::<Result<_, Fault>>()?,
            Coefficients { drag, magnus },
        ))
    }
}

pub(crate) fn build_hulls(
    stale: Res<StaleOwners>,
    bare: Query<Entity, (With<RigidBody>, Without<Hull>)>,
    masses: Query<(&ComputedMass, &InverseInertiaLocal)>,
    mut hulls: Query<(&mut Hull, &mut QuickHull)>,
    mut reader: FormReader,
    mut commands: Commands,
) {
    let quick = |entity, hull: &Hull| match masses.get(entity) {
        Ok((mass, inertia)) => hull.quick(
            mass.0.center,
            mass.0.mass,
            inertia.precise().at(bevy::math::DQuat::IDENTITY.into()).inverse_tensor().into(),
        ),
        Err(_) => QuickHull::NEVER,
    };
    let mut due = Vec::from_iter(&bare);
    due.compact_sort_by_key(|entity| entity.index_u32());
    for (&entity, stale) in stale.0.iter().filter(|_| stale.is_changed()) {
        match hulls.get_mut(entity) {
            Ok((hull, mut old)) if stale.has_same_shapes() => *old = quick(entity, &hull),
            Ok(_) => due.push(entity),
            Err(_) => {}
        }
    }
    if due.is_empty() {
        return;
    }

    let mut nodes = Vec::new();
    let mut read = due.iter().map(|&entity| (entity, reader.read(entity, &mut nodes))).peekable();
    let jobs = core::iter::from_fn(|| {
        read.peek().is_some().then(|| Vec::from_iter(read.by_ref().take(BODIES_PER_JOB)))
    });
    let built = par_map(jobs, |bodies| {
        Vec::from_iter(bodies.into_iter().map(|(entity, forms)| {
            let hull = match forms {
                Ok((forms, coefficients)) => Hull::new(forms, coefficients),
                Err(fault) => Hull { fault: Some(fault), ..Hull::EMPTY },
            };
            (entity, quick(entity, &hull), hull)
        }))
    });
    for (entity, quick, hull) in built.into_iter().flatten() {
        match hulls.get_mut(entity) {
            Ok(mut old) => (*old.0, *old.1) = (hull, quick),
            Err(_) => _ = commands.entity(entity).try_insert((hull, quick)),
        }
    }
}

/// Takes the hulls off what is no longer a [`RigidBody`], and off all bodies once no fluid is left.
pub(crate) fn drop_hulls(
    fluids: Query<(), With<Fluid>>,
    all: Query<Entity, With<Hull>>,
    former: Query<Entity, (With<Hull>, Without<RigidBody>)>,
    mut commands: Commands,
) {
    let mut dropped =
        if fluids.is_empty() { Vec::from_iter(&all) } else { Vec::from_iter(&former) };
    dropped.compact_sort_by_key(|entity| entity.index_u32());
    for entity in dropped {
        commands.entity(entity).try_remove::<(Hull, QuickHull, FluidPush)>();
    }
}
