//! The one rigid body that welded bodies make, which is what steering has to turn.

use bevy::{
    ecs::entity::EntityHashSet,
    math::{DMat3, DVec3},
    prelude::*,
};

use crate::{
    body::{jointed::Jointed, state::BodyState},
    math::{
        MassProperties,
        geometry::tensor::{mapped, rotation_matrix},
        rotation::freedom::RotationFreedom,
    },
    mounts::read::BodyReader,
};

/// How `body` turns together with all that is welded to it, in its own axes. `None` if nothing is.
pub(super) fn welded_freedom(
    body: Entity,
    marks: &Query<&Jointed>,
    reader: &mut BodyReader,
) -> Option<RotationFreedom> {
    let members = welded_bodies(body, marks)?;
    let own = reader.read(body).ok()?;
    let (mut sum, mut holder) = (MassProperties::ZERO, own);
    let to_own = rotation_matrix(own.rigid.spin.rotation).transpose();
    let local = |point: DVec3| to_own * (point - own.rigid.position);
    for member in members {
        let Ok(state) = reader.read(member) else { continue };
        let tensor = reader.bodies.get(member).map_or(DMat3::ZERO, |it| it.inertia.tensor());
        sum += MassProperties {
            mass: state.mass,
            center: local(state.world_center()),
            tensor: mapped(tensor, to_own * rotation_matrix(state.rigid.spin.rotation)),
        };
        if holder.anchor.is_none() && state.anchor.is_some() {
            holder = state;
        }
    }
    let BodyState { anchor, rigid, .. } = holder;
    let tensor = anchor.map_or(sum.tensor, |_| sum.precise_tensor_about(local(rigid.position)));
    Some(match rigid.freedom {
        RotationFreedom::ThreeAxes(_) => RotationFreedom::free(tensor),
        RotationFreedom::TwoAxes { locked, .. } => RotationFreedom::TwoAxes { locked, tensor },
        RotationFreedom::OneAxis { axis, .. } => {
            RotationFreedom::about(axis, tensor, own.rigid.spin.rotation)
        }
    })
}

/// `body` and all that welds connect it to, in the order of their joints. `None` if it has no welds.
fn welded_bodies(body: Entity, marks: &Query<&Jointed>) -> Option<Vec<Entity>> {
    marks.get(body).ok()?.welded_to.first()?;
    let (mut members, mut seen, mut next) = (vec![body], EntityHashSet::from([body]), 0);
    while let Some(&member) = members.get(next) {
        let neighbours = marks.get(member).into_iter().flat_map(|mark| &mark.welded_to);
        members.extend(neighbours.filter(|&&neighbour| seen.insert(neighbour)));
        next += 1;
    }
    Some(members)
}
