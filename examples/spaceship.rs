//! A ship that turns to where you click, and docks with a module or sheds it. No gain is ever tuned.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

const PORT: Vec3 = vec3(1.6, 0.0, 0.6);

pub(crate) fn main() -> AppExit {
    common::app("spaceship")
        .add_plugins((TumblePlugin::default().with_interpolation(), MeshPickingPlugin))
        .add_plugins(common::gizmos(|all, shown| {
            (shown.torque, shown.center) = (all.torque, all.center)
        }))
        .insert_resource(Gravity::ZERO)
        .add_systems(
            Startup,
            (common::stage(Orbit { pitch: -0.7, ..Orbit::new(Vec3::X * -1.5, 15.0) }, None), spawn),
        )
        .add_systems(Update, draw_aim)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Component)]
struct Module;

#[derive(Component)]
struct Beacon;

fn spawn(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
    let beacon = commands
        .spawn((
            Beacon,
            Shape::from(Sphere::new(0.2)),
            Transform::from_xyz(4.5, 0.0, -1.0),
            Paint(common::GOLD),
        ))
        .id();
    let along = |z| {
        Transform::from_xyz(0.0, 0.0, z).with_rotation(Quat::from_rotation_x(-90_f32.to_radians()))
    };
    commands.spawn((
        (
            RigidBody,
            Density(300.0),
            LinearDamping(0.5),
            Steering::track(Dir3::NEG_Z, beacon, 1500.0),
            Visibility::default(),
        ),
        children![
            (Shape::from(Cylinder::new(0.5, 2.4)), along(0.0), Paint(common::STEEL)),
            (Shape::from(Cone::new(0.5, 1.2)), along(-1.8), Paint(common::RED)),
            (
                Shape::from(Cuboid::new(2.4, 0.1, 0.9)),
                Transform::from_xyz(0.0, 0.0, 0.6),
                Paint(common::BLUE)
            ),
            (
                Module,
                Shape::from(Cuboid::new(0.8, 0.8, 1.4)),
                Mass(600.0),
                Transform::from_translation(PORT),
                Paint(common::GREEN)
            ),
        ],
    ));
    let sky = (
        Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(200.0)))),
        Transform::from_xyz(0.0, -0.01, 0.0),
    );
    commands.spawn(sky).observe(
        |click: On<Pointer<Click>>, mut beacon: Single<&mut Transform, With<Beacon>>| {
            if let (Some(point), PointerButton::Primary) = (click.hit.position, click.button) {
                beacon.translation = point;
            }
        },
    );
}

fn draw_aim(ship: Single<(&Transform, &ComputedMass), With<Steering>>, mut gizmos: Gizmos) {
    let center = ship.0.translation + ship.0.rotation * ship.1.center();
    gizmos.ray(center, ship.0.forward() * 30.0, common::GOLD.with_alpha(0.4));
    gizmos.grid(
        Isometry3d::new(Vec3::NEG_Y, Quat::from_rotation_x(90_f32.to_radians())),
        UVec2::splat(24),
        Vec2::splat(2.0),
        Color::srgb(0.14, 0.17, 0.24),
    );
}

fn panel(
    mut contexts: EguiContexts,
    ship: Single<(Entity, &Transform, &ComputedMass, &mut Steering)>,
    module: Single<(Entity, Has<RigidBody>), With<Module>>,
    mut commands: Commands,
) -> Result {
    let ((ship, transform, mass, mut steering), (module, is_free)) = (ship.into_inner(), *module);
    common::panel(contexts.ctx_mut()?, "Spaceship", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Click to move the beacon; drag with the right button to look around. The pink arrow is the torque. A module shed in mid-turn flies off as it was moving.");
        ui.add(
            widgets::slider(&mut steering.max_torque, 100.0..=10_000.0)
                .logarithmic(true)
                .text("torque, N·m"),
        );
        widgets::readouts(
            ui,
            "ship",
            &[("Mass, kg", &[mass.mass()]), ("Moments, kg·m²", mass.principal_moments().as_ref())],
        );
        if is_free && ui.button("Fetch and dock the module").clicked() {
            commands.entity(module).insert(*transform * Transform::from_translation(PORT));
            commands.entity(ship).attach(module);
        } else if !is_free && ui.button("Shed the module").clicked() {
            commands.entity(module).detach();
        }
    });
    Ok(())
}
