//! The resources that pushes need.

use bevy::prelude::*;

use super::{
    docking::{Heirlooms, hand_down},
    held::Gravity,
    queue::QueuedPushes,
};
use crate::mass::Density;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Gravity>().init_resource::<QueuedPushes>().insert_resource(Heirlooms(
        vec![
            hand_down::<Density>,
            #[cfg(feature = "mesh")]
            crate::mass::mesh::groups::hand_down_meshes,
        ],
    ));
}
