//! What contacts add to the app.

use bevy::{prelude::*, reflect::GetTypeRegistration};

use super::{
    build::{build_colliders, release_scenery, watch_kinds},
    components::{
        Collider, CollisionLayers, Friction, Restitution, RollingResistance, Sensor,
        SleepingDisabled, SpinningResistance,
    },
    contacts::Contacts,
    events::{ContactEnded, ContactStarted},
    tree::StaticTree,
};
use crate::{
    body::Sleeping,
    forces::docking::{InheritedComponents, copy_inherited},
    mass::{
        schedule::{MassSchedule, MassSet},
        watch::watch_inherited,
    },
};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(Contacts, Sleeping, SleepingDisabled)>()
        .init_resource::<Contacts>()
        .init_resource::<StaticTree>()
        .add_message::<ContactStarted>()
        .add_message::<ContactEnded>()
        .add_systems(MassSchedule, (release_scenery, watch_kinds).chain().in_set(MassSet::Watch))
        .add_systems(MassSchedule, build_colliders.after(MassSet::Weigh))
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
    app.register_type::<T>().add_systems(MassSchedule, watch_inherited::<T>.in_set(MassSet::Watch));
    app.world_mut().resource_mut::<InheritedComponents>().0.push(copy_inherited::<T>);
}
