//! A server, which has none of the features that show bodies, opens what a client has saved.

use bevy::{prelude::*, world_serialization::serde::WorldDeserializer};
use bevy_tumble::prelude::*;
use serde::de::DeserializeSeed;

#[test]
fn a_scene_that_was_saved_with_interpolation_and_gizmos_opens_without_them() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), TumblePlugin::default()))
        .register_type::<Name>();
    let registry = app.world().resource::<AppTypeRegistry>().clone();
    let mut assets = app.world().resource::<AssetServer>().clone();
    let saved = include_str!("../../tests/data/format_1.scn.ron");
    assert!(saved.contains("bevy_transform_interpolation::RotationEasingState"));
    for text in [saved, include_str!("../../tests/data/format_1_view.scn.ron")] {
        let reader =
            WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut assets };
        let scene = reader.deserialize(&mut ron::Deserializer::from_str(text).unwrap()).unwrap();
        scene.write_to_world(app.world_mut(), &mut default()).unwrap();
    }
    // What a client would want back is kept.
    let world = app.world_mut();
    assert_eq!(world.query::<(&Interpolated, &AngularMomentum)>().iter(world).count(), 1);
    assert_eq!(world.query::<&BodyGizmos>().single(world).unwrap().radius, 2.0);
}
