//! What contacts add to the app.

use bevy::{prelude::*, reflect::GetTypeRegistration};

use super::{
    build::{Colliders, build_colliders, release_scenery},
    components::{
        Collider, CollisionLayers, Friction, Restitution, RollingResistance, Sensor,
        SleepingDisabled, SpinningResistance,
    },
    contacts::Contacts,
    events::{ContactEnded, ContactStarted},
    tree::StaticTree,
};
use crate::{
    body::{
        InverseInertiaLocal, Kinematic, Sleeping, Static,
        edits::{Edit, WatchEdits},
        stages::{MassSchedule, NoticeEdits, StepSchedule, StepSet},
    },
    dynamics::{sleeping::seal_sleepers, tick::solve_contacts},
    forces::docking::{InheritedComponents, copy_inherited},
    mass::schedule::Weigh,
    mounts::Planar,
};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(Contacts, Sleeping, SleepingDisabled)>()
        .init_resource::<Contacts>()
        .init_resource::<StaticTree>()
        .add_message::<ContactStarted>()
        .add_message::<ContactEnded>()
        .watch_presence::<InverseInertiaLocal, With<Colliders>>(Edit::Part)
        .watch_presence::<Static, With<Colliders>>(Edit::Part)
        .watch_presence::<Kinematic, With<Colliders>>(Edit::Part)
        .watch_presence::<Planar, With<Colliders>>(Edit::Part)
        .add_systems(MassSchedule, release_scenery.before(NoticeEdits))
        .add_systems(MassSchedule, build_colliders.after(Weigh))
        .add_systems(StepSchedule, solve_contacts.in_set(StepSet::Solve))
        .add_systems(StepSchedule, seal_sleepers.in_set(StepSet::Settle))
        .add_plugins((
            inherited::<Collider>,
            inherited::<Friction>,
            inherited::<Restitution>,
            inherited::<RollingResistance>,
            inherited::<SpinningResistance>,
            inherited::<CollisionLayers>,
            inherited::<Sensor>,
        ));
}

fn inherited<T: Component + Clone + GetTypeRegistration>(app: &mut App) {
    app.register_type::<T>().watch::<T, ()>(Edit::Subtree);
    app.world_mut().resource_mut::<InheritedComponents>().0.push(copy_inherited::<T>);
}
