//! A car and a trailer on real wheels: struts, tyres, a limited-slip differential and anti-roll bars, over hills and ramps.

mod common;

use std::collections::VecDeque;

use bevy::{mesh::VertexAttributeValues, prelude::*};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Expired, Orbit, Paint};

const WHEEL_RADIUS: f32 = 0.42;
const TOP_SPEED: f32 = 25.0;
const GROUND_SIZE: f32 = 200.0;
const MAX_MARKS: usize = 2000;

pub(crate) fn main() -> AppExit {
    common::app("car")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Controls {
            spring: Spring::new(1.5, 0.6),
            torque: 2200.0,
            has_trailer: true,
        })
        .init_resource::<SkidMarks>()
        .add_systems(
            Startup,
            (
                common::stage(Orbit { yaw: 0.6, ..Orbit::new(Vec3::ZERO, 16.0) }, Some(-4.0)),
                spawn_ground,
                spawn_ramps,
            ),
        )
        .add_systems(PreUpdate, spawn_car.run_if(not(any_with_component::<Chassis>)))
        .add_systems(FixedUpdate, (drive.before(TumbleSystems), mark_skids.after(TumbleSystems)))
        .add_systems(Update, (follow, draw_skids))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource)]
struct Controls {
    spring: Spring,
    /// At the rear axle, in N·m.
    torque: f32,
    has_trailer: bool,
}

/// Short lines on the ground, oldest first.
#[derive(Resource, Default)]
struct SkidMarks(VecDeque<[Vec3; 2]>);

/// On every body and joint of the car.
#[derive(Component)]
struct Car;

#[derive(Component)]
struct Chassis;

/// On the joint of a front wheel.
#[derive(Component)]
struct Steered;

/// Level where the car and the ramps are.
fn height(at: Vec2) -> f32 {
    let hills = 1.6 * ops::sin(at.x / 11.0) * ops::cos(at.y / 13.0)
        + 0.25 * ops::sin(at.x / 2.3 + at.y / 3.1);
    hills * ((at.length() - 28.0) / 15.0).clamp(0.0, 1.0)
}

fn spawn_ground(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut mesh =
        Plane3d::default().mesh().size(GROUND_SIZE, GROUND_SIZE).subdivisions(79).build();
    let mut colors = Vec::new();
    if let Some(VertexAttributeValues::Float32x3(corners)) =
        mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION)
    {
        for [x, y, z] in corners {
            *y = height(vec2(*x, *z));
            let patch = 0.85 + 0.15 * ops::sin(*x * 12.9 + *z * *x * 7.7);
            colors.push(
                (common::GREEN.mix(&common::SAND, 0.3 + 0.15 * *y).to_linear() * 0.5 * patch)
                    .with_alpha(1.0)
                    .to_f32_array(),
            );
        }
    }
    let mesh =
        mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors).with_computed_smooth_normals();
    let material = materials.add(StandardMaterial { perceptual_roughness: 1.0, ..default() });
    commands.spawn((
        Static,
        Collider,
        ShapeFromMesh,
        Friction(1.0),
        Mesh3d(meshes.add(mesh)),
        MeshMaterial3d(material),
    ));
}

fn spawn_ramps(mut commands: Commands) {
    for (x, z, slope) in [(0.0, -22.0, 0.2), (-9.0, -14.0, 0.3)] {
        let place = Transform::from_xyz(x, 3.0 * slope - 0.25, z)
            .with_rotation(Quat::from_rotation_x(slope));
        let ramp = (Shape::from(Cuboid::new(4.5, 0.3, 7.0)), Friction(1.0), Paint(common::STEEL));
        commands.spawn((Static, Collider, ramp, place));
    }
}

/// It faces −Z.
fn spawn_car(mut commands: Commands, controls: Res<Controls>) {
    let place = Vec3::Y * 0.8;
    let cabin = (
        Shape::from(Cuboid::new(1.3, 0.5, 1.7)),
        Mass(60.0),
        Transform::from_xyz(0.0, 0.45, 0.3),
        Paint(common::CYAN),
    );
    let body = (
        RigidBody,
        Collider,
        Shape::from(Cuboid::new(1.5, 0.4, 3.8)),
        Mass(940.0),
        Paint(common::RED),
    );
    let chassis = commands
        .spawn((Car, Chassis, body, Transform::from_translation(place), children![cabin]))
        .id();
    let front = spawn_axle(&mut commands, chassis, place + vec3(0.0, -0.35, -1.3));
    let rear = spawn_axle(&mut commands, chassis, place + vec3(0.0, -0.35, 1.3));
    for joint in front {
        commands.entity(joint).insert(Steered);
    }
    // A stiffer bar at the front makes the front let go first, which is the easier to drive.
    commands.spawn((Car, AntiRollBar::new(front[0], front[1], 2e4)));
    commands.spawn((Car, AntiRollBar::new(rear[0], rear[1], 5e3)));
    commands.spawn((Car, Differential::new(rear[0], rear[1]).with_friction(200.0)));

    if controls.has_trailer {
        let drawbar = (
            Shape::from(Cuboid::new(0.1, 0.1, 1.4)),
            Mass(20.0),
            Transform::from_xyz(0.0, 0.0, -1.6),
            Paint(common::STEEL),
        );
        let bed = (
            RigidBody,
            Collider,
            Shape::from(Cuboid::new(1.5, 0.4, 2.0)),
            Mass(200.0),
            Paint(common::GOLD),
        );
        let place = place + Vec3::Z * 4.3;
        let trailer =
            commands.spawn((Car, bed, Transform::from_translation(place), children![drawbar])).id();
        commands.spawn((
            Car,
            SphericalJoint::new(chassis, trailer)
                .at(Vec3::Z * 2.0)
                .with_axis(Dir3::Z)
                .with_swing_limit(1.3),
        ));
        spawn_axle(&mut commands, trailer, place + vec3(0.0, -0.35, 0.0));
    }
}

/// Returns the joints of its two wheels.
fn spawn_axle(commands: &mut Commands, chassis: Entity, middle: Vec3) -> [Entity; 2] {
    [-1.0, 1.0].map(|side| {
        let rubber = Paint(Color::srgb(0.16, 0.17, 0.2));
        let tyre = (
            Collider,
            Shape::from(Cylinder::new(WHEEL_RADIUS, 0.3)),
            Mass(20.0),
            Friction(1.0),
            rubber,
        );
        let spoke = (Shape::from(Cuboid::new(0.6, 0.31, 0.1)), Mass(0.0), Paint(common::SAND));
        let on_its_side = Transform::from_translation(middle + Vec3::X * side)
            .with_rotation(Quat::from_rotation_z(90_f32.to_radians()));
        let wheel = (Car, RigidBody, Tire::default(), on_its_side, Visibility::default());
        let wheel = commands.spawn((wheel, children![tyre, spoke])).id();
        let joint = WheelJoint::new(chassis, wheel, Dir3::Y, Dir3::NEG_X).with_limits(-0.1, 0.3);
        commands.spawn((Car, joint.with_steering_speed(1.5))).id()
    })
}

fn drive(
    keys: Res<ButtonInput<KeyCode>>,
    controls: Res<Controls>,
    velocity: Single<&LinearVelocity, With<Chassis>>,
    mut differential: Single<&mut Differential>,
    mut wheels: Query<(&mut WheelJoint, Has<Steered>)>,
) {
    use KeyCode::*;
    let either = |plus: [KeyCode; 2], minus: [KeyCode; 2]| {
        f32::from(keys.any_pressed(plus)) - f32::from(keys.any_pressed(minus))
    };
    let (throttle, steer) =
        (either([KeyW, ArrowUp], [KeyS, ArrowDown]), either([KeyA, ArrowLeft], [KeyD, ArrowRight]));
    differential.motor = Some(Motor::speed(
        throttle * TOP_SPEED / WHEEL_RADIUS,
        if throttle == 0.0 { 150.0 } else { controls.torque },
    ));
    // At speed, any more would only make the front tyres skid.
    let lock = (30.0 / velocity.length_squared()).min(0.5);
    for (mut joint, is_steered) in &mut wheels {
        joint.spring = Some(controls.spring);
        joint.steering = if is_steered { lock * steer } else { 0.0 };
        joint.brake = if keys.pressed(Space) { 1800.0 } else { 0.0 };
    }
}

fn mark_skids(tyres: Query<&TireSlip>, time: Res<Time>, mut marks: ResMut<SkidMarks>) {
    for slip in tyres.iter().filter(|slip| slip.velocity.length() > 2.0) {
        let point = slip.point + Vec3::Y * 0.02;
        marks.0.push_back([point, point - slip.velocity * time.delta_secs()]);
    }
    let excess = marks.0.len().saturating_sub(MAX_MARKS);
    marks.0.drain(..excess);
}

fn draw_skids(marks: Res<SkidMarks>, mut gizmos: Gizmos) {
    marks.0.iter().for_each(|&[from, to]| gizmos.line(from, to, Color::BLACK));
}

fn follow(chassis: Single<&Transform, With<Chassis>>, mut orbit: Single<&mut Orbit>) {
    orbit.focus = chassis.translation;
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    chassis: Single<(&Transform, &LinearVelocity), With<Chassis>>,
    tyres: Query<&TireSlip>,
    car: Query<Entity, With<Car>>,
    mut commands: Commands,
) -> Result {
    let (pose, velocity) = *chassis;
    let most = |of: fn(&TireSlip) -> f32| [tyres.iter().map(of).fold(0.0, f32::max)];
    let mut restarts = pose.translation.y < -10.0;
    common::panel(contexts.ctx_mut()?, "Car", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Drive with W, A, S and D or the arrows, and brake with Space. Grip peaks at a slip of 6% or 3°.");
        ui.add(widgets::slider(&mut controls.spring.hertz, 1.0..=4.0).text("springs, Hz"));
        ui.add(
            widgets::slider(&mut controls.spring.damping_ratio, 0.0..=1.5).text("damping ratio"),
        );
        ui.add(widgets::slider(&mut controls.torque, 500.0..=5000.0).text("torque, N·m"));
        widgets::readouts(
            ui,
            "car",
            &[
                ("Speed, m/s", &[velocity.length()]),
                ("Most slip, %", &most(|slip| 100.0 * slip.ratio.abs())),
                ("Most slip angle, °", &most(|slip| slip.angle.to_degrees())),
                ("Most load, kN", &most(|slip| slip.load / 1000.0)),
            ],
        );
        restarts |= ui.checkbox(&mut controls.has_trailer, "Trailer").changed();
        restarts |= ui.button("Start again").clicked();
    });
    for entity in car.iter().filter(|_| restarts) {
        commands.entity(entity).insert(Expired);
    }
    Ok(())
}
