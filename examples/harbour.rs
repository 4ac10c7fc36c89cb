//! Logs that find the angle for their density, and a boat to load until it capsizes.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Expired, Orbit, Paint};

/// The boat's beam, depth and length.
const HULL: Vec3 = vec3(2.0, 0.9, 4.5);
const PLANK: f32 = 0.06;
const CARGO: Vec3 = vec3(1.2, 0.4, 1.6);
const CARGO_MASS: f32 = 350.0;

/// Densities as shares of that of water, and the angles at which long square logs of them float.
const LOGS: [(f32, f32); 4] = [(0.2, 0.0), (0.22, 13.7), (0.25, 26.6), (0.5, 45.0)];

const DEPTH: f32 = 4.0;

pub(crate) fn main() -> AppExit {
    common::app("harbour")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_gizmo_config(
            Markers,
            GizmoConfig {
                depth_bias: -1.0,
                line: GizmoLineConfig { width: 4.0, ..default() },
                ..default()
            },
        )
        .init_resource::<WaveHeight>()
        .add_systems(
            Startup,
            (
                common::stage(
                    Orbit { yaw: 0.25, pitch: -0.25, ..Orbit::new(vec3(-0.6, 0.6, 0.0), 11.5) },
                    Some(-DEPTH),
                ),
                spawn_harbour,
            ),
        )
        .add_systems(PreUpdate, spawn_boat.run_if(not(any_with_component::<Boat>)))
        .add_systems(FixedUpdate, move_waves.before(TumbleSystems))
        .add_systems(Update, (shape_water, draw_centers))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Component)]
struct Boat;

#[derive(Component)]
struct Cargo;

/// Its place in [`LOGS`].
#[derive(Component)]
struct Log(usize);

#[derive(Resource, Default)]
struct WaveHeight(f32);

/// Lines that are drawn in front of everything.
#[derive(Default, GizmoConfigGroup, Reflect)]
struct Markers;

fn spawn_harbour(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let level = Shape::from(InfinitePlane3d::default());
    let surface = meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(60.0)).mesh().subdivisions(119));
    let water =
        StandardMaterial { perceptual_roughness: 0.4, ..Color::srgba(0.1, 0.35, 0.55, 0.6).into() };
    commands.spawn((
        Fluid::WATER,
        level.clone(),
        Mesh3d(surface),
        MeshMaterial3d(materials.add(water)),
    ));
    commands.spawn((Static, Collider, level, Transform::from_xyz(0.0, -DEPTH, 0.0)));
    for (index, (density, _)) in LOGS.into_iter().enumerate() {
        let place = Transform::from_xyz(1.0 + 1.2 * index as f32, 0.3, 0.0)
            .with_rotation(Quat::from_rotation_z(0.15));
        let log = (
            Shape::from(Cuboid::new(0.6, 0.6, 4.0)),
            Density(1000.0 * density),
            Paint(common::SAND),
        );
        commands.spawn((Log(index), RigidBody, Collider, log, Buoyancy::default(), place));
    }
}

fn spawn_boat(mut commands: Commands) {
    // It floats by its whole hull, and not by its planks alone.
    let hull = (Displacement(Cuboid::from_size(HULL).into()), Buoyancy::default());
    let mut boat = commands.spawn((
        Boat,
        RigidBody,
        Collider,
        hull,
        Transform::from_xyz(-2.0, 0.4, 0.0),
        Visibility::default(),
    ));
    for side in [Vec3::NEG_Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let plank = Cuboid::from_size(HULL + side.abs() * (PLANK - HULL));
        let place = Transform::from_translation(side * (HULL - PLANK) / 2.0);
        boat.with_child((
            Shape::from(plank),
            Density(500.0),
            Friction(1.0),
            place,
            Paint(common::RED),
        ));
    }
}

/// Stacks one more crate on the boat. It is lashed down, as a part of it.
fn load(boat: Single<Entity, With<Boat>>, cargo: Query<(), With<Cargo>>, mut commands: Commands) {
    let count = cargo.count();
    let place =
        Transform::from_xyz(0.01, PLANK - HULL.y / 2.0 + CARGO.y * (count as f32 + 0.5), 0.0);
    let paint = Paint([common::GREEN, common::STEEL][count % 2]);
    commands.spawn((
        Cargo,
        Shape::from(Cuboid::from_size(CARGO)),
        Mass(CARGO_MASS),
        place,
        paint,
        ChildOf(*boat),
    ));
}

/// The height of deep-water waves that are 12 m long.
fn swell(height: f32, seconds: f32) -> impl Fn(Vec3) -> f32 {
    const WAVENUMBER: f32 = core::f32::consts::TAU / 12.0;
    let phase = (9.81 * WAVENUMBER).sqrt() * seconds;
    move |point| height / 2.0 * ops::sin(WAVENUMBER * point.x - phase)
}

fn move_waves(
    water: Single<Entity, With<Fluid>>,
    height: Res<WaveHeight>,
    time: Res<Time>,
    mut commands: Commands,
) {
    // Nothing sleeps on waves that keep changing.
    if height.0 > 0.0 || height.is_changed() {
        commands.entity(*water).insert(Waves::new(swell(height.0, time.elapsed_secs_wrapped())));
    }
}

fn shape_water(
    water: Single<&Mesh3d, With<Fluid>>,
    height: Res<WaveHeight>,
    time: Res<Time>,
    mut meshes: ResMut<Assets<Mesh>>,
) {
    let Some(mut mesh) = meshes.get_mut(*water) else { return };
    let swell = swell(height.0, time.elapsed_secs_wrapped());
    let points =
        mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|it| it.as_float3()).unwrap_or_default();
    let points = Vec::from_iter(points.iter().map(|&it| Vec3::from(it).with_y(swell(it.into()))));
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, points);
    mesh.compute_smooth_normals();
}

fn draw_centers(
    bodies: Query<(&Transform, &ComputedMass, &Buoyancy)>,
    mut gizmos: Gizmos<Markers>,
) {
    for (pose, mass, buoyancy) in &bodies {
        let length = 0.1 * ops::cbrt(mass.mass());
        for (center, way, color) in [
            (*pose * mass.center(), -1.0, common::GOLD),
            (buoyancy.center, buoyancy.mass / mass.mass(), common::CYAN),
        ] {
            if way != 0.0 {
                gizmos.sphere(center, 0.04, color);
                gizmos.arrow(center, center + Vec3::Y * way * length, color).with_tip_length(0.12);
            }
        }
    }
}

fn panel(
    mut contexts: EguiContexts,
    boat: Single<(Entity, &Transform, &ComputedMass), With<Boat>>,
    logs: Query<(&Log, &Transform)>,
    mut waves: ResMut<WaveHeight>,
    mut commands: Commands,
) -> Result {
    let (boat, pose, mass) = *boat;
    common::panel(contexts.ctx_mut()?, "Harbour", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("A boat rights itself while its buoyancy moves out further than its weight does. Stack it high enough, and it no longer can.");
        common::legend(ui, &[common::GOLD], "weight, at the centre of mass");
        common::legend(ui, &[common::CYAN], "buoyancy, at its centre");
        ui.horizontal(|ui| {
            if ui.button("Load a crate").clicked() {
                commands.run_system_cached(load);
            }
            if ui.button("Start again").clicked() {
                commands.entity(boat).insert(Expired);
            }
        });
        ui.label(format!(
            "{:.0} kg, heeling by {:.0}°",
            mass.mass(),
            pose.up().angle_between(Vec3::Y).to_degrees()
        ));
        if ui
            .add(
                widgets::slider(&mut waves.bypass_change_detection().0, 0.0..=1.0).text("waves, m"),
            )
            .changed()
        {
            waves.set_changed();
        }
        ui.separator();
        egui::Grid::new("logs").show(ui, |ui| {
            ["A log's density", "Its angle", "In theory"]
                .into_iter()
                .for_each(|it| _ = ui.strong(it));
            ui.end_row();
            for (log, pose) in logs.iter().sort_by_key::<&Log, _>(|log| log.0) {
                let (density, expected) = LOGS[log.0];
                let angle = ops::asin(pose.right().y.abs().min(pose.up().y.abs())).to_degrees();
                [format!("{density}"), format!("{angle:.1}°"), format!("{expected:.1}°")]
                    .into_iter()
                    .for_each(|it| _ = ui.label(it));
                ui.end_row();
            }
        });
    });
    Ok(())
}
