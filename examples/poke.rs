//! Click a floating body to hit it there. The further from its centre, the more it spins.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

pub(crate) fn main() -> AppExit {
    common::app("poke")
        .add_plugins((TumblePlugin::default().with_interpolation(), MeshPickingPlugin))
        .insert_resource(Gravity::ZERO)
        .insert_resource(Finger { strength: 2.0, last: None })
        .add_systems(
            Startup,
            common::stage(Orbit { yaw: 0.2, ..Orbit::new(Vec3::X * -1.0, 9.0) }, Some(-2.5)),
        )
        .add_systems(PreUpdate, spawn.run_if(not(any_with_component::<RigidBody>)))
        .add_systems(Update, draw_last_hit)
        .add_systems(EguiPrimaryContextPass, panel)
        .add_systems(Startup, |mut store: ResMut<GizmoConfigStore>| {
            store.config_mut::<DefaultGizmoConfigGroup>().0.depth_bias = -1.0
        })
        .add_observer(poke)
        .run()
}

#[derive(Resource)]
struct Finger {
    strength: f32,
    /// The centre of mass, the point and the impulse.
    last: Option<[Vec3; 3]>,
}

fn spawn(mut commands: Commands) {
    let floating = |x, y| {
        (
            RigidBody,
            TotalMass(2.0),
            LinearDamping(0.8),
            AngularDamping(0.15),
            Transform::from_xyz(x, y, 0.0),
        )
    };
    commands.spawn((
        floating(-2.2, 1.0),
        Shape::from(Cuboid::new(1.8, 1.0, 0.3)),
        Paint(common::RED),
    ));
    commands.spawn((floating(-2.0, -1.0), Shape::from(Torus::new(0.5, 0.9)), Paint(common::GREEN)));
    commands.spawn((floating(2.6, 0.0), Shape::from(Cone::new(0.7, 1.6)), Paint(common::BLUE)));
    let head = (
        Shape::from(Cuboid::new(1.1, 0.5, 0.5)),
        Density(8.0),
        Transform::from_xyz(0.0, 1.2, 0.0),
        Paint(common::STEEL),
    );
    commands.spawn((
        floating(0.3, 0.0),
        Shape::from(Cylinder::new(0.13, 2.4)),
        Paint(common::SAND),
        children![head],
    ));
}

fn poke(
    mut click: On<Pointer<Click>>,
    cameras: Query<&GlobalTransform>,
    mut forces: Forces,
    mut finger: ResMut<Finger>,
) {
    click.propagate(false);
    // The entity may be any part of a body.
    if let (Ok(mut body), Some(point), Ok(camera)) =
        (forces.get_mut(click.entity), click.hit.position, cameras.get(click.hit.camera))
    {
        let impulse = (point - camera.translation()).normalize() * finger.strength;
        body.apply_impulse_at(impulse, point);
        finger.last = Some([body.center_of_mass(), point, impulse]);
    }
}

fn draw_last_hit(finger: Res<Finger>, mut gizmos: Gizmos) {
    if let Some([center, point, impulse]) = finger.last {
        // A hard hit would otherwise reach off the screen.
        let impulse = impulse.clamp_length_max(3.0);
        gizmos.line(center, point, common::GOLD);
        gizmos.sphere(center, 0.05, common::GOLD);
        gizmos.arrow(point - impulse * 0.4, point, Color::WHITE).with_tip_length(0.15);
        gizmos
            .arrow(center, center + (point - center).cross(impulse) * 0.6, common::CYAN)
            .with_tip_length(0.15);
    }
}

fn panel(
    mut contexts: EguiContexts,
    mut finger: ResMut<Finger>,
    bodies: Query<Entity, With<RigidBody>>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Poke", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Click a body. It gains the same speed wherever you hit it, and spin in proportion to the lever arm.");
        ui.add(widgets::slider(&mut finger.strength, 0.2..=8.0).text("impulse, N·s"));
        common::legend(ui, &[Color::WHITE], "Impulse");
        common::legend(ui, &[common::GOLD], "Lever arm, from the centre of mass");
        common::legend(ui, &[common::CYAN], "Angular impulse: arm × impulse");
        if ui.button("Reset").clicked() {
            finger.last = None;
            bodies.iter().for_each(|body| _ = commands.entity(body).insert(common::Expired));
        }
    });
    Ok(())
}
