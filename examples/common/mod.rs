//! The window, the lights and the camera that the examples share. None of it is physics.

#![allow(dead_code, reason = "no one example uses all of it")]

pub mod orbit;
mod paint;
mod panels;

use bevy::{asset::AssetMetaCheck, light::CascadeShadowConfigBuilder, prelude::*};
use bevy_egui::EguiPlugin;
use bevy_tumble::prelude::*;
pub use orbit::Orbit;
#[allow(unused_imports, reason = "no one example uses all of it")]
pub use {paint::*, panels::*};

/// An app with a window, egui and the orbit camera's controls.
pub fn app(title: &str) -> App {
    let window = Window {
        title: format!("bevy_tumble: {title}"),
        fit_canvas_to_parent: true,
        // A browser keeps its own keys, such as F5.
        prevent_default_event_handling: false,
        ..default()
    };
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(AssetPlugin { meta_check: AssetMetaCheck::Never, ..default() });
    let mut app = App::new();
    app.insert_resource(ClearColor(BACKGROUND))
        .add_plugins(plugins)
        .add_plugins((EguiPlugin::default(), orbit::plugin))
        .insert_gizmo_config(
            DefaultGizmoConfigGroup,
            GizmoConfig { line: GizmoLineConfig { width: 3.0, ..default() }, ..default() },
        )
        .add_systems(First, despawn_expired)
        .add_systems(Update, (paint::paint, panels::fit_view));
    app
}

/// Despawns its entity when the next frame begins. An example spawns the next in `PreUpdate`, so no
/// frame is empty.
#[derive(Component)]
pub struct Expired;

fn despawn_expired(expired: Query<Entity, With<Expired>>, mut commands: Commands) {
    expired.iter().for_each(|entity| commands.entity(entity).despawn());
}

/// The library's gizmos, with only the items that `choose` copies from the full set.
pub fn gizmos(choose: fn(&TumbleGizmos, &mut TumbleGizmos)) -> impl Plugin {
    move |app: &mut App| {
        let mut store =
            app.add_plugins(TumbleGizmosPlugin).world_mut().resource_mut::<GizmoConfigStore>();
        let (_, shown) = store.config_mut::<TumbleGizmos>();
        *shown = TumbleGizmos::HIDDEN;
        choose(&TumbleGizmos::default(), shown);
    }
}

const BACKGROUND: Color = Color::srgb(0.07, 0.085, 0.12);

/// A startup system that spawns a camera, lights, and a floor at the height `floor`, if any.
pub fn stage(
    orbit: Orbit,
    floor: Option<f32>,
) -> impl Fn(Commands, ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>) {
    move |mut commands, mut meshes, mut materials| {
        let scale = orbit.distance;
        let mut camera = commands.spawn((
            Camera3d::default(),
            AmbientLight { brightness: 600.0, ..default() },
            orbit,
            orbit::Home(orbit),
        ));
        if floor.is_some() {
            let falloff = FogFalloff::Linear { start: 1.5 * scale, end: 5.0 * scale };
            camera.insert(DistanceFog { color: BACKGROUND, falloff, ..default() });
        }
        commands.spawn((
            DirectionalLight {
                illuminance: 5000.0,
                shadow_maps_enabled: floor.is_some(),
                ..default()
            },
            CascadeShadowConfigBuilder {
                num_cascades: 1,
                maximum_distance: 3.0 * scale,
                ..default()
            }
            .build(),
            Transform::from_xyz(1.5, 6.0, 2.5).looking_at(Vec3::ZERO, Vec3::Y),
        ));
        // WebGL2 allows only one.
        #[cfg(not(target_arch = "wasm32"))]
        commands.spawn((
            DirectionalLight {
                illuminance: 1500.0,
                color: Color::srgb(0.75, 0.85, 1.0),
                ..default()
            },
            Transform::from_xyz(-2.0, -0.5, 3.0).looking_at(Vec3::ZERO, Vec3::Y),
        ));
        if let Some(height) = floor {
            commands.spawn((
                Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(20.0 * scale)))),
                MeshMaterial3d(materials.add(StandardMaterial {
                    base_color: Color::srgb(0.13, 0.15, 0.2),
                    perceptual_roughness: 1.0,
                    reflectance: 0.1,
                    ..default()
                })),
                Transform::from_xyz(0.0, height, 0.0),
                Pickable::IGNORE,
            ));
        }
    }
}
