//! Parts whose mass leaves the body with its momentum.

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::tree::PartNode;
use crate::math::MassProperties;

/// On a part such as a fuel tank: the mass that it loses leaves with the velocity that it had, so the rest of the body
/// moves on as before. Without this the body keeps all its angular momentum, and spins up as it gets lighter.
///
/// It covers the parts below it too. Mass that they gain brings no angular momentum, as ever. It remembers what they
/// weighed, so a snapshot must include it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let tank = (Draining::default(), Shape::from(Sphere::new(0.5)), Mass(400.0), Transform::from_xyz(2.0, 0.0, 0.0));
/// world.spawn((RigidBody, Shape::from(Cuboid::default()), Mass(300.0), children![tank]));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Draining {
    /// As last weighed, in the frame of `ComputedMass`.
    contents: MassProperties,
}

/// A body before and after its parts lost mass, with all else as it is now.
#[derive(Clone, Copy)]
pub(crate) struct Drain {
    pub before: MassProperties,
    pub after: MassProperties,
}

/// Those of this tick, for each body. It has several if it was weighed several times.
#[derive(Resource, Default)]
pub(crate) struct Drains(pub EntityHashMap<Vec<Drain>>);

/// What has drained from one body since it was last weighed.
#[derive(Default)]
pub(super) struct Loss {
    /// The sum of the parts, with the drained ones as they were.
    pub before: MassProperties,
    /// For each node, whether it has drained.
    pub has_drained: Vec<bool>,
}

/// Brings each [`Draining`] among `nodes` up to date with the `parts`. `None` if none has lost mass.
pub(super) fn drain(
    tanks: &mut Query<&mut Draining>,
    nodes: &[PartNode],
    parts: &[Option<MassProperties>],
) -> Option<Loss> {
    // Parents come before their children.
    let mut tank_of: Vec<Option<usize>> = Vec::new();
    let mut contents = vec![MassProperties::ZERO; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        let inherited = node.parent.and_then(|parent| tank_of[parent]);
        let tank = tanks.contains(node.entity).then_some(index).or(inherited);
        tank_of.push(tank);
        if let Some((tank, part)) = tank.zip(parts[index]) {
            contents[tank] += part;
        }
    }
    let mut loss = Loss::default();
    for (index, node) in nodes.iter().enumerate() {
        let mut has_drained =
            tank_of[index].is_some_and(|tank| tank < index && loss.has_drained[tank]);
        if let Ok(mut tank) = tanks.get_mut(node.entity) {
            let old = tank.contents;
            has_drained =
                old.mass > contents[index].mass && (old.tensor * old.center * old.mass).is_finite();
            if has_drained {
                loss.before += old;
            }
            tank.set_if_neq(Draining { contents: contents[index] });
        }
        if let Some(part) = parts[index].filter(|_| !has_drained) {
            loss.before += part;
        }
        loss.has_drained.push(has_drained);
    }
    loss.has_drained.contains(&true).then_some(loss)
}
