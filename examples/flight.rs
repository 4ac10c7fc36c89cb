//! Four things thrown through the air, each beside its path in a vacuum.

mod common;

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Expired, Orbit, Paint};

/// The seconds after which all are thrown again.
const ROUND: f32 = 7.0;

pub(crate) fn main() -> AppExit {
    common::app("flight")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Spin(60.0))
        .add_systems(
            Startup,
            (
                common::stage(
                    Orbit { yaw: 0.75, pitch: -0.35, ..Orbit::new(vec3(0.0, 1.0, -3.0), 14.0) },
                    Some(0.0),
                ),
                spawn_field,
            ),
        )
        .add_systems(PreUpdate, throw.run_if(not(any_with_component::<Path>)))
        .add_systems(FixedUpdate, record.after(TumbleSystems))
        .add_systems(Update, draw_paths)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

/// That of the ball, in rad/s.
#[derive(Resource)]
struct Spin(f32);

#[derive(Component)]
struct Path {
    color: Color,
    first_velocity: Vec3,
    points: Vec<Vec3>,
}

fn spawn_field(mut commands: Commands) {
    commands.spawn(Fluid::AIR);
    commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default()), Friction(1.0)));
}

fn launch(place: Transform, first_velocity: Vec3, color: Color) -> impl Bundle {
    let path = Path { color, first_velocity, points: vec![place.translation] };
    (RigidBody, Collider, place, LinearVelocity(first_velocity), path, Paint(color))
}

/// None has any coefficient of its own but the frisbee, which is a wing.
fn throw(mut commands: Commands, spin: Res<Spin>) {
    let ball = (
        Shape::from(Sphere::new(0.16)),
        Mass(0.25),
        RollingResistance(0.3),
        AngularVelocity(Vec3::Y * spin.0),
    );
    commands.spawn((
        ball,
        launch(Transform::from_xyz(-0.5, 0.2, 3.0), vec3(0.0, 7.5, -9.0), common::GOLD),
    ));

    let tilt = Quat::from_rotation_x(0.25);
    let frisbee = (
        Shape::from(Cylinder::new(0.2, 0.025)),
        Mass(0.17),
        Hollow,
        Wing::new(1.27).with_stall_angle(0.7).with_drag(0.08, 0.25),
    );
    let place = Transform::from_xyz(1.0, 1.2, 3.0).with_rotation(tilt);
    commands.spawn((
        frisbee,
        AngularVelocity(tilt * Vec3::Y * 150.0),
        launch(place, vec3(0.0, 1.5, -9.0), common::RED),
    ));

    // The dart leaves the hand sideways.
    let place = Transform::from_xyz(2.5, 1.5, 3.0).with_rotation(Quat::from_rotation_z(1.0));
    let fin = |turn| {
        let place = Transform::from_xyz(0.0, -0.25, 0.0).with_rotation(Quat::from_rotation_y(turn));
        (Shape::from(Cuboid::new(0.24, 0.18, 0.003)), Mass(0.004), place, Paint(common::GREEN))
    };
    let tip = (
        Shape::from(Cone::new(0.035, 0.16)),
        Mass(0.1),
        Transform::from_xyz(0.0, 0.35, 0.0),
        Paint(common::STEEL),
    );
    let dart = (
        Shape::from(Cylinder::new(0.012, 0.6)),
        Mass(0.02),
        children![tip, fin(0.0), fin(FRAC_PI_2)],
    );
    commands.spawn((dart, launch(place, vec3(0.0, 6.5, -7.0), common::GREEN)));

    let place = Transform::from_xyz(4.0, 4.5, 2.0).with_rotation(Quat::from_rotation_x(1.2));
    let card = (Shape::from(Cuboid::new(0.5, 0.002, 0.25)), Mass(0.015));
    commands.spawn((card, launch(place, vec3(0.0, 0.0, -2.0), common::CYAN)));
}

fn record(
    mut bodies: Query<(Entity, &Transform, &mut Path)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, pose, mut path) in &mut bodies {
        path.points.push(pose.translation);
        if path.points.len() as f32 * time.delta_secs() > ROUND {
            commands.entity(entity).insert(Expired);
        }
    }
}

fn draw_paths(paths: Query<&Path>, gravity: Res<Gravity>, mut gizmos: Gizmos) {
    for path in &paths {
        gizmos.linestrip(path.points.iter().copied(), path.color);
        let in_vacuum =
            |time: f32| path.points[0] + (path.first_velocity + gravity.0 * time / 2.0) * time;
        let dashes =
            (0_u16..).map(|dash| [0.0, 0.02].map(|end| in_vacuum(0.04 * f32::from(dash) + end)));
        for [from, to] in dashes.take_while(|dash| dash[0].y > 0.0) {
            gizmos.line(from, to, path.color.with_alpha(0.4));
        }
    }
}

fn panel(
    mut contexts: EguiContexts,
    mut air: Single<&mut Fluid>,
    mut spin: ResMut<Spin>,
    thrown: Query<Entity, With<Path>>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Flight", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Drag, lift and their torques come from each shape. The dashes are its path in a vacuum.");
        common::legend(ui, &[common::GOLD], "a ball curls by its spin");
        common::legend(ui, &[common::RED], "a frisbee glides");
        common::legend(ui, &[common::GREEN], "a dart turns into the wind");
        common::legend(ui, &[common::CYAN], "a card flutters down");
        ui.add(widgets::slider(&mut spin.0, -100.0..=100.0).text("spin, rad/s"));
        ui.add(widgets::slider(&mut air.velocity.x, -5.0..=5.0).text("wind, m/s"));
        ui.add(widgets::slider(&mut air.density, 0.0..=3.0).text("air, kg/m³"));
        if ui.button("Throw again").clicked() {
            thrown.iter().for_each(|entity| _ = commands.entity(entity).insert(Expired));
        }
    });
    Ok(())
}
