//! Three reaction wheels aim a satellite. What they take up, the hull loses, so the total L never changes.
//!
//! Beside it, Explorer 1 falls into a flat spin.

#[path = "../common/mod.rs"]
mod common;
mod explorer;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Orbit, Paint};

const WHEEL_TORQUE: f32 = 4.0;
const TOP_SPEED: f32 = 1000.0;

pub(crate) fn main() -> AppExit {
    common::app("satellite")
        .add_plugins((TumblePlugin::default().with_interpolation(), explorer::plugin))
        .insert_resource(Gravity::ZERO)
        .insert_resource(Controls { aim: vec2(70.0, 25.0), is_aiming: true, ..default() })
        .add_systems(Startup, (common::stage(Orbit::new(Vec3::X * -0.8, 6.5), None), spawn))
        .add_systems(FixedUpdate, (aim.before(TumbleSystems), record.after(TumbleSystems)))
        .add_systems(Update, draw_aim)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Controls {
    /// The yaw and the pitch, in degrees.
    aim: Vec2,
    is_aiming: bool,
    /// About Y: the hull's L, the wheels', and the total.
    momenta: History<3>,
    total: Vec3,
}

impl Controls {
    fn goal(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.aim.x.to_radians(), self.aim.y.to_radians(), 0.0)
    }
}

#[derive(Component)]
struct Hull;

fn spawn(mut commands: Commands) {
    let wing = |x| {
        (
            Shape::from(Cuboid::new(1.2, 0.02, 0.6)),
            Mass(4.0),
            Transform::from_xyz(x, 0.0, 0.0),
            Paint(common::BLUE),
        )
    };
    let forward = Transform::from_xyz(0.0, 0.0, -0.7)
        .with_rotation(Quat::from_rotation_x(90_f32.to_radians()));
    let hull = commands
        .spawn((
            (
                Hull,
                RigidBody,
                Shape::from(Cuboid::from_length(0.8)),
                Mass(90.0),
                Paint(common::STEEL),
            ),
            children![
                wing(-1.2),
                wing(1.2),
                (Shape::from(Cone::new(0.3, 0.6)), Mass(2.0), forward, Paint(common::GOLD))
            ],
        ))
        .id();
    for (axis, color) in [(Dir3::X, common::RED), (Dir3::Y, common::GREEN), (Dir3::Z, common::CYAN)]
    {
        let pose = Transform::from_translation(axis * 0.45)
            .with_rotation(Quat::from_rotation_arc(Vec3::Y, *axis));
        let mark = (Shape::from(Cuboid::new(0.38, 0.06, 0.04)), Mass(0.0), Paint(common::SAND));
        let wheel = commands
            .spawn((
                RigidBody,
                Shape::from(Cylinder::new(0.2, 0.05)),
                Mass(5.0),
                pose,
                Paint(color),
                children![mark],
            ))
            .id();
        commands.spawn(RevoluteJoint::new(hull, wheel, axis).at(pose.translation));
    }
}

/// A motor that is short of its speed gives all of its torque, so its limit is the torque to give.
fn aim(
    hull: Single<(&Transform, &AngularVelocity), With<Hull>>,
    controls: Res<Controls>,
    mut axles: Query<&mut RevoluteJoint>,
) {
    let (pose, spin) = *hull;
    let turn = controls.goal() * pose.rotation.inverse();
    let error = (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis();
    let on_hull = (error.clamp_length_max(0.45) - spin.0 * 1.2) * 60.0;
    for mut axle in &mut axles {
        let on_wheel = -on_hull.clamp_length_max(WHEEL_TORQUE).dot(pose.rotation * *axle.axis);
        axle.motor =
            controls.is_aiming.then(|| Motor::speed(TOP_SPEED.copysign(on_wheel), on_wheel.abs()));
    }
}

fn record(
    bodies: Query<
        (&Transform, &AngularMomentum, &LinearVelocity, &ComputedMass, Has<Hull>),
        Without<explorer::Explorer>,
    >,
    mut controls: ResMut<Controls>,
    time: Res<Time>,
) {
    let [mut hull, mut wheels] = [Vec3::ZERO; 2];
    for (pose, own, velocity, mass, is_hull) in &bodies {
        let about_origin = own.0 + (*pose * mass.center()).cross(velocity.0 * mass.mass());
        *(if is_hull { &mut hull } else { &mut wheels }) += about_origin;
    }
    controls.total = hull + wheels;
    controls.momenta.record(time.elapsed_secs_f64(), [hull.y, wheels.y, hull.y + wheels.y]);
}

fn draw_aim(hull: Single<&Transform, With<Hull>>, controls: Res<Controls>, mut gizmos: Gizmos) {
    gizmos.ray(hull.translation, hull.forward() * 2.5, common::GOLD);
    gizmos.sphere(hull.translation + controls.goal() * Vec3::NEG_Z * 2.5, 0.08, Color::WHITE);
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    axles: Query<(&RevoluteJoint, &HingeRate)>,
    hull: Single<Entity, With<Hull>>,
    mut forces: Forces,
) -> Result {
    let speeds: Vec3 = axles.iter().map(|(axle, rate)| axle.axis * rate.0).sum();
    let mut is_kicked = false;
    common::panel(contexts.ctx_mut()?, "Satellite", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("It has no thrusters. Its wheels turn it toward the white mark, and keep whatever a kick gives it.");
        ui.add(widgets::slider(&mut controls.aim.x, -180.0..=180.0).text("yaw, degrees"));
        ui.add(widgets::slider(&mut controls.aim.y, -80.0..=80.0).text("pitch, degrees"));
        ui.checkbox(&mut controls.is_aiming, "Motors on");
        is_kicked = ui.button("Kick it").clicked();
        widgets::readouts(
            ui,
            "wheels",
            &[("Wheels, rad/s", speeds.as_ref()), ("Total L", controls.total.as_ref())],
        );
        let [red, green, _] = widgets::AXIS_COLORS;
        let lines = [("hull", red), ("wheels", green), ("total", egui::Color32::WHITE)];
        controls.momenta.plot(ui, "L about Y, kg·m²/s", 190.0, -5.0..=5.0, lines);
    });
    if is_kicked {
        forces.get_mut(*hull)?.apply_angular_impulse(vec3(2.0, 8.0, -1.0));
    }
    Ok(())
}
