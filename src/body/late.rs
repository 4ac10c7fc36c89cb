//! Commands that wait for the end of a stage.
//!
//! A game may observe the components that the plugin adds and removes. An observer that ran in the middle of a stage would
//! have its writes taken for the plugin's own, or overwritten. So those changes come after it, like a game's edits.

use bevy::prelude::*;

type LateCommand = Box<dyn FnOnce(&mut World) + Send + Sync>;

#[derive(Resource, Default)]
pub(crate) struct LateCommands(Vec<LateCommand>);

/// Holds `command` until the stage is over.
pub(crate) fn queue_late(
    world: &mut World,
    command: impl FnOnce(&mut World) + Send + Sync + 'static,
) {
    world.resource_mut::<LateCommands>().0.push(Box::new(command));
}

/// Returns whether there were any.
pub(crate) fn apply_late_commands(world: &mut World) -> bool {
    let commands = core::mem::take(&mut world.resource_mut::<LateCommands>().0);
    let has_any = !commands.is_empty();
    for command in commands {
        command(world);
        world.flush();
    }
    has_any
}

/// They do nothing to an entity that is gone by then.
pub(crate) trait LateEntityCommands {
    fn edit_late(&mut self, edit: impl FnOnce(&mut EntityWorldMut) + Send + Sync + 'static);

    fn insert_late(&mut self, bundle: impl Bundle) {
        self.edit_late(|entity| _ = entity.insert(bundle));
    }

    fn remove_late<B: Bundle>(&mut self) {
        self.edit_late(|entity| _ = entity.remove::<B>());
    }
}

impl LateEntityCommands for EntityCommands<'_> {
    fn edit_late(&mut self, edit: impl FnOnce(&mut EntityWorldMut) + Send + Sync + 'static) {
        let entity = self.id();
        let command = move |world: &mut World| {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                edit(&mut entity);
            }
        };
        self.commands().queue(|world: &mut World| queue_late(world, command));
    }
}
