//! Putting a [`Fault`] on a body or a joint, with one warning, and taking it off again.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{fault::Fault, labels::EntityLabels, late::LateEntityCommands};

#[derive(SystemParam)]
pub(crate) struct FaultReporter<'w, 's> {
    pub commands: Commands<'w, 's>,
    faults: Query<'w, 's, &'static Fault>,
    labels: EntityLabels<'w, 's>,
}

impl FaultReporter<'_, '_> {
    pub fn report(&mut self, entity: Entity, result: Result<(), Fault>) {
        self.report_as(["Body", "is frozen"], entity, result);
    }

    /// For what nothing moves, whose sound parts go on colliding.
    pub fn report_collider(&mut self, entity: Entity, result: Result<(), Fault>) {
        self.report_as(["Collider", "is not whole"], entity, result);
    }

    #[cfg(feature = "joints")]
    pub fn report_joint(&mut self, entity: Entity, result: Result<(), Fault>) {
        self.report_as(["Joint", "holds nothing"], entity, result);
    }

    #[cfg(feature = "fluids")]
    pub fn report_fluid(&mut self, entity: Entity, result: Result<(), Fault>) {
        self.report_as(["Fluid", "acts on nothing"], entity, result);
    }

    fn report_as(&mut self, [noun, effect]: [&str; 2], entity: Entity, result: Result<(), Fault>) {
        if result.as_ref().err() == self.faults.get(entity).ok() {
            return;
        }
        let Err(fault) = result else {
            self.commands.entity(entity).remove_late::<Fault>();
            return;
        };
        warn!("{noun} {} {effect} until this is mended: {fault}", self.labels.of(entity));
        self.commands.entity(entity).insert_late(fault);
    }
}
