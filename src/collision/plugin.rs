//! What collision adds to the app.

use bevy::{prelude::*, reflect::GetTypeRegistration};

use super::{
    colliders::Colliders,
    components::{
        Collider, CollisionLayers, DetectsSensors, Friction, IgnoreCollisions, Restitution,
        RollingResistance, Sensor, SpinningResistance,
    },
    contacts::Contacts,
    events::{ContactChanges, ContactEnded, ContactStarted},
    hook::ContactHook,
    pair_list::PairList,
    saved_contacts::SavedContacts,
    surfaces::{
        Bumper, Conveyor, FrictionCombine, MaterialPairs, OneWay, RestitutionCombine,
        SurfaceMaterial, TriangleMaterials,
    },
    tire::{Tire, TireSlip},
    world::PhysicsWorld,
};
use crate::{
    body::{
        InverseInertiaLocal, Kinematic, Static,
        edits::{Edit, WatchEdits},
        loading::load_whole,
    },
    forces::docking::{InheritedComponents, copy_inherited},
    mounts::Planar,
};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((
        load_whole::<Contacts>,
        load_whole::<MaterialPairs>,
        load_whole::<TriangleMaterials>,
    ))
    .register_type::<(SavedContacts, TireSlip)>()
    .init_resource::<MaterialPairs>()
    .init_resource::<Contacts>()
    .init_resource::<ContactChanges>()
    .init_resource::<PhysicsWorld>()
    .init_resource::<PairList>()
    .add_message::<ContactStarted>()
    .add_message::<ContactEnded>()
    .watch_presence::<InverseInertiaLocal, With<Colliders>>(Edit::Part)
    .watch_presence::<Static, With<Colliders>>(Edit::Part)
    .watch_presence::<Kinematic, With<Colliders>>(Edit::Part)
    .watch_presence::<Planar, With<Colliders>>(Edit::Part)
    .watch::<TriangleMaterials, ()>(Edit::Subtree)
    .add_plugins((
        inherited::<DetectsSensors>,
        inherited::<IgnoreCollisions>,
        watch_inherited::<ContactHook>,
    ))
    .add_plugins((
        inherited::<Collider>,
        inherited::<Friction>,
        inherited::<Restitution>,
        inherited::<RollingResistance>,
        inherited::<SpinningResistance>,
        inherited::<CollisionLayers>,
        inherited::<Sensor>,
        inherited::<FrictionCombine>,
        inherited::<RestitutionCombine>,
        inherited::<SurfaceMaterial>,
        inherited::<Conveyor>,
        inherited::<OneWay>,
        inherited::<Bumper>,
        inherited::<Tire>,
    ));
    #[cfg(feature = "mesh")]
    {
        use super::decomposition::{ConvexDecomposition, ConvexHulls};
        use crate::body::blocker::AwaitedLevels;
        app.register_type::<ConvexDecomposition>()
            .add_plugins(load_whole::<ConvexHulls>)
            .watch::<ConvexDecomposition, ()>(Edit::Part)
            .watch_presence::<AwaitedLevels, ()>(Edit::Motion);
    }
}

/// Registers a component that applies to everything below its entity.
fn inherited<T: Component + Clone + GetTypeRegistration>(app: &mut App) {
    watch_inherited::<T>(app.register_type::<T>());
}

fn watch_inherited<T: Component + Clone>(app: &mut App) {
    app.watch::<T, ()>(Edit::Subtree);
    app.world_mut().resource_mut::<InheritedComponents>().0.push(copy_inherited::<T>);
}
