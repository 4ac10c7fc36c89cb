//! The resources that pushes need.

use bevy::prelude::*;

use super::{
    docking::{InheritedComponents, copy_inherited},
    held::Gravity,
    queue::QueuedPushes,
};
use crate::{body::loading::load_whole, mass::Density};

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(load_whole::<QueuedPushes>);
    app.init_resource::<Gravity>().init_resource::<QueuedPushes>().insert_resource(
        InheritedComponents(vec![
            copy_inherited::<Density>,
            #[cfg(feature = "mesh")]
            crate::mass::mesh::groups::copy_inherited_mesh_shape,
        ]),
    );
}
