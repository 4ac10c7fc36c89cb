//! Putting a [`Fault`] on a body, with one warning, and taking it off again.

use bevy::{ecs::system::SystemParam, prelude::*};

use crate::body::{Fault, labels::EntityLabels};

#[derive(SystemParam)]
pub(super) struct FaultReporter<'w, 's> {
    pub commands: Commands<'w, 's>,
    faults: Query<'w, 's, &'static Fault>,
    labels: EntityLabels<'w, 's>,
}

impl FaultReporter<'_, '_> {
    pub fn report(&mut self, entity: Entity, result: Result<(), Fault>) {
        if result.as_ref().err() == self.faults.get(entity).ok() {
            return;
        }
        let Err(fault) = result else {
            self.commands.entity(entity).try_remove::<Fault>();
            return;
        };
        warn!("Body {} is frozen until this is mended: {fault}", self.labels.of(entity));
        self.commands.entity(entity).try_insert(fault);
    }
}
