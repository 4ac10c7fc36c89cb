//! Adding up the parts of each stale body.

use bevy::{
    ecs::{entity::EntityHashMap, query::QueryData, system::SystemParam},
    math::{DAffine3, DMat3, DVec3},
    prelude::*,
};

#[cfg(feature = "mesh")]
use super::mesh::weigh::MeshWeigher;
use super::{
    draining::{Drain, Draining, Drains, drain},
    parts::{
        ComputedMass, Density, Hollow, InertiaScale, Mass, PackedMass, PartOf, PartOwner,
        RigidBody, TotalMass,
    },
    shape::Shape,
    tally::Tally,
    tree::{PartNode, PartTree, set_part_of},
    watch::{Stale, StaleOwners},
};
use crate::{
    body::{
        Fault, Flaw, Input, InverseInertiaLocal,
        blocker::{Blocker, MassBlocked},
        edits::Edits,
        fault::non_negative,
        inherited::Inherited,
    },
    math::{
        MassProperties,
        geometry::{
            principal::principal_axes,
            tensor::{mapped, rotation_matrix},
        },
    },
};

/// The share by which `f32` totals that are meant to add up exactly may miss.
const TOTAL_ROUNDING: f64 = 1e-6;

/// How far the parts that moved this tick have shifted each body's centre of mass, in its own axes.
#[derive(Resource, Default)]
pub(crate) struct CenterShifts(pub EntityHashMap<DVec3>);

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct MassOutputs {
    part_owner: &'static mut PartOwner,
    computed: &'static mut ComputedMass,
    packed_mass: &'static mut PackedMass,
    inertia: &'static mut InverseInertiaLocal,
    inflation: Option<&'static InertiaScale>,
    blocker: Option<&'static MassBlocked>,
    from_parts: Has<InertiaFromParts>,
    tally: Option<&'static mut Tally>,
}

/// On a body whose [`InverseInertiaLocal`] is an output.
#[derive(Component)]
pub(crate) struct InertiaFromParts;

/// Weighs the parts of one body after another.
#[derive(SystemParam)]
pub(crate) struct PartWeigher<'w, 's> {
    parts: Query<'w, 's, (Option<&'static Shape>, Option<&'static Mass>, Has<Hollow>)>,
    densities: Query<'w, 's, &'static Density>,
    totals: Query<'w, 's, &'static TotalMass>,
    #[cfg(feature = "mesh")]
    meshes: MeshWeigher<'w, 's>,
    parents: Query<'w, 's, &'static ChildOf>,
    inherited_densities: Local<'s, Inherited<Option<Density>>>,
    /// The density of each node of the body being weighed.
    node_densities: Local<'s, Vec<f32>>,
}

impl PartWeigher<'_, '_> {
    /// Gives each node its part, if it has one. Returns whether the inertia comes from them.
    fn weigh(
        &mut self,
        nodes: &[PartNode],
        parts: &mut [Option<MassProperties>],
    ) -> Result<bool, Blocker> {
        let own = |entity| self.densities.get(entity).ok().copied();
        self.node_densities.clear();
        self.node_densities.extend(nodes.iter().map(|node| {
            self.inherited_densities.nearest(node.entity, &self.parents, own).unwrap_or_default().0
        }));
        #[cfg(feature = "mesh")]
        self.meshes.weigh(nodes, &self.node_densities, parts)?;

        let mut shaped = false;
        for ((node, part), &density) in
            nodes.iter().zip(&mut *parts).zip(self.node_densities.iter())
        {
            let Ok((shape, mass, hollow)) = self.parts.get(node.entity) else { continue };
            let own = match (shape, mass, &part) {
                _ if node.is_absent => continue,
                (Some(shape), ..) => {
                    shape.weigh(hollow, &node.affine, mass.map(|mass| mass.0), density)
                }
                (None, Some(mass), None) => point(mass.0, &node.affine),
                (None, ..) => {
                    shaped |= part.is_some();
                    continue;
                }
            };
            shaped |= shape.is_some();
            let own = own.map_err(|flaw| Fault::Part(node.entity, flaw))?;
            *part = Some(part.map_or(own, |meshes| meshes + own));
        }
        let total = |node: usize| {
            self.totals
                .get(nodes[node].entity)
                .ok()
                .filter(|_| !nodes[node].is_absent)
                .map(|it| it.0)
        };
        if (0..nodes.len()).any(|node| total(node).is_some()) {
            rescale(nodes, total, parts)?;
        }
        Ok(shaped || parts[1..].iter().any(Option::is_some))
    }

    /// Whether the part of each of `nodes` follows from its own entity alone.
    fn are_independent(&self, nodes: &[PartNode]) -> bool {
        #[cfg(feature = "mesh")]
        if nodes.iter().any(|node| self.meshes.has_mesh(node.entity)) {
            return false;
        }
        !nodes.iter().any(|node| self.totals.contains(node.entity))
    }

    /// Brings `tally` up to date, if only the masses of some of its parts have changed. Returns their indices.
    fn reweigh(&self, stale: &Stale, tally: &mut Tally) -> Option<Vec<usize>> {
        let reweigh = |&entity: &Entity| {
            let index = tally.index_of(entity)?;
            let (node, (shape, mass, hollow)) = (tally.nodes[index], self.parts.get(entity).ok()?);
            let mass = mass.filter(|_| tally.parts[index].is_some())?.0;
            let part = match shape {
                // Its `Mass` stands in place of any density.
                Some(shape) => shape.weigh(hollow, &node.affine, Some(mass), 1.0),
                None => point(mass, &node.affine),
            };
            tally.set(index, part.ok()?);
            Some(index)
        };
        stale.has_same_shapes().then(|| stale.reweighed.iter().map(reweigh).collect())?
    }
}

/// The mass at and below one node.
#[derive(Clone, Copy, Default)]
struct SubtreeMass {
    /// The mass that no [`TotalMass`] has set yet, and the mass that one has.
    scalable: f64,
    fixed: f64,
    /// What the node's own [`TotalMass`], if it has one, multiplies the scalable mass by.
    factor: Option<f64>,
}

/// Makes the parts at and below each node that has a `total` add up to it.
fn rescale(
    nodes: &[PartNode],
    total: impl Fn(usize) -> Option<f32>,
    parts: &mut [Option<MassProperties>],
) -> Result<(), Fault> {
    let own_mass = |part: &Option<MassProperties>| SubtreeMass {
        scalable: part.map_or(0.0, |part| part.mass),
        ..default()
    };
    let mut subtrees: Vec<_> = parts.iter().map(own_mass).collect();
    // Children come after their parents, so going backward finishes each subtree before it is used.
    for (index, node) in nodes.iter().enumerate().rev() {
        let SubtreeMass { mut scalable, mut fixed, .. } = subtrees[index];
        if let Some(total) = total(index) {
            let flawed = |flaw| Fault::Part(node.entity, flaw);
            let total = Flaw::check(total, Input::TotalMass).map_err(flawed)?;
            if total < fixed * (1.0 - TOTAL_ROUNDING) {
                return Err(flawed(Flaw::TotalTooSmall));
            }
            let mass = (total - fixed).max(0.0);
            if scalable > 0.0 {
                subtrees[index].factor = Some(mass / scalable);
            } else if parts[index].is_none() {
                let place = point(0.0, &node.affine).map_err(flawed)?;
                parts[index] = Some(MassProperties { mass, ..place });
                subtrees[index].factor = Some(1.0);
            }
            (scalable, fixed) = (0.0, total);
        }
        if let Some(parent) = node.parent {
            subtrees[parent].scalable += scalable;
            subtrees[parent].fixed += fixed;
        }
    }
    let mut factors = Inherited::default();
    for (index, part) in parts.iter_mut().enumerate() {
        let factor = factors.nearest(index, nodes, |node| subtrees[node].factor);
        if let (Some(part), Some(factor)) = (part, factor) {
            (part.mass, part.tensor) = (part.mass * factor, part.tensor * factor);
        }
    }
    Ok(())
}

fn point(mass: f32, affine: &DAffine3) -> Result<MassProperties, Flaw> {
    let mass = Flaw::check(mass, Input::Mass)?;
    Ok(MassProperties { mass, center: affine.translation, tensor: DMat3::ZERO })
}

pub(crate) fn weigh_bodies(
    (stale, mut edits, mut shifts): (Res<StaleOwners>, ResMut<Edits>, ResMut<CenterShifts>),
    mut bodies: Query<MassOutputs, With<RigidBody>>,
    mut part_marks: Query<&mut PartOf>,
    (mut tanks, mut drains): (Query<&mut Draining>, ResMut<Drains>),
    (tree, mut weigher): (PartTree, PartWeigher),
    mut scratch: Local<Tally>,
    mut commands: Commands,
) {
    weigher.inherited_densities.clear();
    for (&entity, stale @ Stale { scale, .. }) in &stale.0 {
        let Ok(mut body) = bodies.get_mut(entity) else { continue };
        let mut kept = body.tally.take().filter(|_| body.blocker.is_none());
        let reweighed = kept.as_mut().and_then(|tally| weigher.reweigh(stale, tally));
        let (tally, shaped) = match (&mut kept, &reweighed) {
            (Some(tally), Some(_)) => (&mut **tally, Ok(body.from_parts)),
            _ => {
                let Tally { nodes, parts, .. } = &mut *scratch;
                let walked = tree.walk(entity, scale.clone().unwrap_or(DVec3::ONE), nodes);
                parts.clear();
                parts.resize(nodes.len(), None);
                let shaped =
                    walked.map_err(Blocker::from).and_then(|()| weigher.weigh(nodes, parts));
                scratch.add_up(|part| tanks.contains(part));
                if scratch.is_large() && weigher.are_independent(&scratch.nodes) {
                    commands.entity(entity).try_insert(scratch.indexed());
                } else if scratch.is_large() || kept.is_some() || body.blocker.is_some() {
                    commands.entity(entity).try_remove::<Tally>();
                }
                (&mut *scratch, shaped)
            }
        };
        let (sum, Tally { nodes, parts, has_tanks, .. }) = (tally.sum(), &*tally);
        let result = shaped.and_then(|shaped| {
            body.store(sum, shaped, &mut commands.entity(entity))?;
            Ok(sum.mass)
        });

        let rescaled = body.part_owner.scale.is_some_and(|old| Ok(old) != *scale);
        *body.part_owner = tree.measured(entity, scale.clone().ok());
        let loss =
            (result.is_ok() && *has_tanks).then(|| drain(&mut tanks, nodes, parts)).flatten();
        if let Some(loss) = loss.as_ref().filter(|_| !rescaled) {
            let (mut before, after) = (loss.before, body.computed.0);
            if body.inflate(&mut before.tensor).is_ok() {
                // An inertia that the game has given does not follow the mass.
                before.tensor = if body.from_parts { before.tensor } else { after.tensor };
                drains.0.entry(entity).or_default().push(Drain { before, after });
            }
        }
        let mut moved = DVec3::ZERO;
        let changed =
            reweighed.filter(|_| result.is_ok()).unwrap_or_else(|| (0..nodes.len()).collect());
        for index in changed.into_iter().filter(|&index| index > 0) {
            let (node, part) = (nodes[index], parts[index].filter(|_| result.is_ok()));
            let mark = PartOf {
                body: entity,
                center: part.map(|part| part.center),
                mass: part.map_or(0.0, |part| part.mass),
            };
            if let (Some(old), Some(part)) =
                (set_part_of(&mut part_marks, &mut commands, node.entity, mark), part)
                && !loss.as_ref().is_some_and(|loss| loss.has_drained[index])
            {
                moved += (part.center - old) * part.mass;
            }
        }
        if let (Ok(mass), false, false) = (&result, rescaled, moved == DVec3::ZERO) {
            *shifts.0.entry(entity).or_default() += moved / mass;
        }

        match (result, body.blocker) {
            (Ok(_), None) => {}
            (Ok(_), Some(_)) => _ = commands.entity(entity).try_remove::<MassBlocked>(),
            (Err(blocker), old) => {
                if blocker == Blocker::Waiting {
                    edits.parts.push(entity);
                }
                if old.is_none_or(|old| old.0 != blocker) {
                    commands.entity(entity).try_insert(MassBlocked(blocker));
                }
            }
        }
    }
}

impl MassOutputsItem<'_, '_> {
    fn store(
        &mut self,
        mut sum: MassProperties,
        shaped: bool,
        commands: &mut EntityCommands,
    ) -> Result<(), Fault> {
        let inertia = if shaped {
            self.inflate(&mut sum.tensor)?;
            InverseInertiaLocal::try_from_mass_properties(&sum)?
        } else if self.from_parts && !self.inertia.is_changed() {
            // What its last parts left there is not the game's.
            InverseInertiaLocal::ZERO
        } else {
            *self.inertia
        };
        if !shaped && inertia.check().is_ok() {
            sum.tensor = inertia.tensor();
        }
        if !(sum.mass().is_finite() && sum.center().is_finite() && sum.tensor().is_finite()) {
            return Err(Fault::Overflow);
        }

        if shaped || self.from_parts {
            self.inertia.set_if_neq(inertia);
        }
        self.computed.set_if_neq(ComputedMass(sum));
        *self.packed_mass = PackedMass { center: sum.center(), mass: sum.mass() };
        match (shaped, self.from_parts) {
            (true, false) => _ = commands.try_insert(InertiaFromParts),
            (false, true) => _ = commands.try_remove::<InertiaFromParts>(),
            _ => {}
        }
        if sum.mass() > 0.0 { Ok(()) } else { Err(Fault::NoMass) }
    }

    fn inflate(&self, tensor: &mut DMat3) -> Result<(), Fault> {
        let Some(&InertiaScale { factor, floor }) = self.inflation else { return Ok(()) };
        non_negative(factor, Input::InertiaScale)?;
        non_negative(floor, Input::InertiaScale)?;
        let (moments, frame) = principal_axes(*tensor);
        let least = moments.max_element() * f64::from(floor.min(1.0));
        if floor >= 1.0 {
            *tensor = DMat3::IDENTITY * least;
        } else if moments.min_element() < least {
            let raised = DMat3::from_diagonal(moments.max(DVec3::splat(least)));
            *tensor = mapped(raised, rotation_matrix(frame));
        }
        *tensor *= f64::from(factor);
        Ok(())
    }
}

/// Takes the outputs of weighing off the entities that are no longer [`RigidBody`]s.
pub(crate) fn forget_former_bodies(
    former: Query<Entity, (With<ComputedMass>, Without<RigidBody>)>,
    mut commands: Commands,
) {
    for entity in &former {
        commands
            .entity(entity)
            .try_remove::<(ComputedMass, PackedMass, MassBlocked, InertiaFromParts, Tally)>();
    }
}
