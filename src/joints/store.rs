//! The end of a mechanism's tick: handing its bodies on to be written back, and telling the game.

use bevy::prelude::*;

use super::{
    graph::JointGraph,
    kinds::prismatic::{SlidePosition, SlideSpeed},
    outputs::{Broken, JointBroke, JointForces, WheelState},
    spec::JointKind,
    state::JointState,
};
use crate::{
    body::late::{LateEntityCommands, queue_late},
    forces::prepared_bodies::PreparedBodies,
    mounts::{HingeAngle, HingeRate},
};

/// Leaves each dynamic link's state in its prepared body.
pub(crate) fn store_links(graph: Res<JointGraph>, mut prepared_bodies: ResMut<PreparedBodies>) {
    for group in graph.groups.iter().filter(|group| group.is_loaded) {
        for (link, index) in group
            .mechanism
            .links
            .iter()
            .zip(&group.prepared_indices)
            .filter(|(link, _)| link.can_be_pushed())
        {
            if let Some(Ok(prepared)) = index.map(|index| &mut prepared_bodies.list[index].prepared)
            {
                (prepared.state.rigid, prepared.got_impulse) = (link.rigid, true);
            }
        }
    }
}

/// Writes the outputs of the joints, and breaks those that have given way.
pub(crate) fn store_joints(
    mut graph: ResMut<JointGraph>,
    mut outputs: Query<(
        &mut JointState,
        &mut JointForces,
        Option<(&mut HingeAngle, &mut HingeRate)>,
        (Option<&mut SlidePosition>, Option<&mut SlideSpeed>),
        Option<&mut WheelState>,
    )>,
    mut breaks: MessageWriter<JointBroke>,

    mut commands: Commands,
) {
    let JointGraph { joints, groups, idle, .. } = &mut *graph;
    for group in groups.iter_mut().filter(|group| group.is_loaded) {
        group.is_loaded = false;

        for (index, (&new_state, &new_forces)) in group.states.iter().zip(&group.forces).enumerate()
        {
            let joint = &joints[group.joints[index]];
            let Ok((mut state, mut forces, readings, slide, wheel)) =
                outputs.get_mut(joint.wiring.entity)
            else {
                continue;
            };
            state.set_if_neq(new_state);
            forces.set_if_neq(new_forces);
            if let Some((mut angle, mut rate)) =
                readings.filter(|_| joint.spec.kind == JointKind::Revolute)
            {
                angle.set_if_neq(HingeAngle(new_state.position()));
                rate.set_if_neq(HingeRate(new_state.speed()));
            }
            if joint.spec.kind == JointKind::Prismatic {
                slide.0.map(|mut it| it.set_if_neq(SlidePosition(new_state.position())));
                slide.1.map(|mut it| it.set_if_neq(SlideSpeed(new_state.speed())));
            }
            if let (Some(mut wheel), JointKind::Wheel(_)) = (wheel, joint.spec.kind) {
                wheel.set_if_neq(group.wheel_state(index).unwrap_or_default());
            }
            if group.mechanism.broken.contains(&index) {
                let broke = JointBroke {
                    entity: joint.wiring.entity,
                    bodies: joint.wiring.bodies,
                    forces: new_forces,
                };
                breaks.write(broke);
                commands.entity(broke.entity).insert_late(Broken);
                commands.queue(move |world: &mut World| {
                    queue_late(world, move |world| world.trigger(broke))
                });
            }
        }
    }
    for &entity in &*idle {
        if let Ok((_, mut forces, .., wheel)) = outputs.get_mut(entity) {
            forces.set_if_neq(default());
            wheel.map(|mut it| it.set_if_neq(default()));
        }
    }
}
