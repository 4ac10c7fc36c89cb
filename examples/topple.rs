//! Throw balls at a row of dominoes and a stack of crates.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

pub(crate) fn main() -> AppExit {
    common::app("topple")
        .add_plugins((TumblePlugin::default().with_interpolation(), MeshPickingPlugin))
        .insert_resource(Throw { speed: 14.0, mass: 3.0 })
        .add_systems(
            Startup,
            (
                common::stage(
                    Orbit { yaw: 0.15, pitch: -0.4, ..Orbit::new(vec3(-0.7, 0.5, 0.0), 7.0) },
                    Some(0.0),
                ),
                spawn_ground,
            ),
        )
        .add_systems(PreUpdate, set_up.run_if(not(any_with_component::<RigidBody>)))
        .add_systems(EguiPrimaryContextPass, panel)
        .add_observer(throw)
        .run()
}

#[derive(Resource)]
struct Throw {
    speed: f32,
    mass: f32,
}

fn spawn_ground(mut commands: Commands) {
    commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
}

fn set_up(mut commands: Commands) {
    let block = |size, color| {
        (RigidBody, Collider, Shape::from(Cuboid::from_size(size)), Density(40.0), Paint(color))
    };
    for index in 0..24 {
        let turn = Quat::from_rotation_y(index as f32 * 0.13 - 1.5);
        let place = Transform::from_translation(turn * vec3(0.0, 0.25, 2.2)).with_rotation(turn);
        commands.spawn((
            block(vec3(0.06, 0.5, 0.26), Color::hsl(index as f32 * 14.0, 0.7, 0.58)),
            place,
            Friction(0.3),
        ));
    }
    for row in 0..6 {
        for column in 0..6 - row {
            let at = vec3(1.06 * (column as f32 + 0.5 * row as f32 - 2.5), row as f32 + 0.5, -1.0)
                * 0.36;
            commands.spawn((
                block(Vec3::splat(0.36), [common::SAND, common::STEEL][(row + column) % 2]),
                Transform::from_translation(at),
            ));
        }
    }
}

fn throw(
    mut click: On<Pointer<Click>>,
    cameras: Query<&GlobalTransform>,
    throw: Res<Throw>,
    mut commands: Commands,
) {
    click.propagate(false);
    let (Some(target), Ok(camera), PointerButton::Primary) =
        (click.hit.position, cameras.get(click.hit.camera), click.button)
    else {
        return;
    };
    let from = camera.transform_point(vec3(0.0, -0.5, -0.5));
    let seconds = from.distance(target) / throw.speed;
    commands.spawn((
        (
            RigidBody,
            Collider,
            Shape::from(Sphere::new(0.14)),
            Mass(throw.mass),
            Restitution(0.3),
            RollingResistance(0.05),
        ),
        LinearVelocity((target - from) / seconds + Vec3::Y * 9.81 * seconds / 2.0),
        Transform::from_translation(from),
        Paint(common::RED),
    ));
}

fn panel(
    mut contexts: EguiContexts,
    mut throw: ResMut<Throw>,
    bodies: Query<(Entity, Has<Sleeping>), With<RigidBody>>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Topple", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Click on a domino or a crate to throw a ball at it. Drag with the right button to look around.");
        ui.add(widgets::slider(&mut throw.speed, 6.0..=200.0).logarithmic(true).text("speed, m/s"));
        ui.add(widgets::slider(&mut throw.mass, 0.1..=50.0).logarithmic(true).text("mass, kg"));
        let awake = bodies.iter().filter(|(_, is_asleep)| !is_asleep).count() as f32;
        widgets::readouts(
            ui,
            "bodies",
            &[("Awake, %", &[100.0 * awake / bodies.count().max(1) as f32])],
        );
        if ui.button("Set up again").clicked() {
            bodies.iter().for_each(|(body, _)| _ = commands.entity(body).insert(common::Expired));
        }
    });
    Ok(())
}
