//! A car of joints: sprung struts, steered hubs and driven wheels, over rolling ground. Nothing in it is a ray or a tyre model.

mod common;

use bevy::{mesh::VertexAttributeValues, prelude::*};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Expired, Orbit, Paint};

const WHEEL_RADIUS: f32 = 0.42;
const TOP_SPEED: f32 = 25.0;
const GROUND_SIZE: f32 = 200.0;

fn main() -> AppExit {
    common::app("car")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Controls { spring: Spring::new(1.5, 0.6), torque: 450.0 })
        .add_systems(
            Startup,
            (
                common::stage(Orbit { yaw: 0.6, ..Orbit::new(Vec3::ZERO, 13.0) }, Some(-4.0)),
                spawn_ground,
            ),
        )
        .add_systems(PreUpdate, spawn_car.run_if(not(any_with_component::<Chassis>)))
        .add_systems(FixedUpdate, drive.before(TumbleSystems))
        .add_systems(Update, follow)
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource)]
struct Controls {
    spring: Spring,
    /// At each wheel, in N·m.
    torque: f32,
}

/// On every body and joint of the car.
#[derive(Component)]
struct Car;

#[derive(Component)]
struct Chassis;

/// On the joint that a front wheel is steered about.
#[derive(Component)]
struct Kingpin;

/// Level where the car starts.
fn height(at: Vec2) -> f32 {
    let hills = 1.6 * ops::sin(at.x / 11.0) * ops::cos(at.y / 13.0)
        + 0.25 * ops::sin(at.x / 2.3 + at.y / 3.1);
    hills * ((at.length() - 4.0) / 15.0).clamp(0.0, 1.0)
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

/// It faces −Z. Each corner is a hub on a strut, a knuckle on the hub if it steers, and a wheel.
fn spawn_car(mut commands: Commands) {
    let place = Vec3::Y * 1.5;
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
    for corner in [
        vec3(-1.1, -0.35, -1.3),
        vec3(1.1, -0.35, -1.3),
        vec3(-1.1, -0.35, 1.3),
        vec3(1.1, -0.35, 1.3),
    ] {
        let pose = Transform::from_translation(place + corner);
        let block = || (Car, RigidBody, Shape::from(Cuboid::from_length(0.12)), Mass(2.0), pose);
        let mut carrier = commands.spawn(block()).id();
        let strut =
            PrismaticJoint::new(chassis, carrier, Dir3::Y).at(corner).with_limits(-0.15, 0.3);
        commands.spawn((Car, strut.with_sprung_mass(250.0)));
        if corner.z < 0.0 {
            let knuckle = commands.spawn(block()).id();
            commands.spawn((Car, Kingpin, RevoluteJoint::new(carrier, knuckle, Dir3::Y)));
            carrier = knuckle;
        }
        let tyre = (
            Collider,
            Shape::from(Cylinder::new(WHEEL_RADIUS, 0.3)),
            Mass(20.0),
            Friction(1.0),
            Paint(Color::srgb(0.16, 0.17, 0.2)),
        );
        let spoke = (Shape::from(Cuboid::new(0.6, 0.31, 0.1)), Mass(0.0), Paint(common::SAND));
        let on_its_side = pose.with_rotation(Quat::from_rotation_z(90_f32.to_radians()));
        let wheel = commands
            .spawn((Car, RigidBody, on_its_side, Visibility::default(), children![tyre, spoke]))
            .id();
        commands.spawn((Car, RevoluteJoint::new(carrier, wheel, Dir3::NEG_X)));
    }
}

fn drive(
    keys: Res<ButtonInput<KeyCode>>,
    controls: Res<Controls>,
    mut axles: Query<(&mut RevoluteJoint, Has<Kingpin>)>,
    mut struts: Query<&mut PrismaticJoint>,
) {
    use KeyCode::*;
    let either = |plus: [KeyCode; 2], minus: [KeyCode; 2]| {
        f32::from(keys.any_pressed(plus)) - f32::from(keys.any_pressed(minus))
    };
    let (throttle, steer) =
        (either([KeyW, ArrowUp], [KeyS, ArrowDown]), either([KeyA, ArrowLeft], [KeyD, ArrowRight]));
    let wheel = match (keys.pressed(Space), throttle) {
        (true, _) => Motor::speed(0.0, 1500.0),
        (false, 0.0) => Motor::speed(0.0, 40.0),
        (false, _) => Motor::speed(throttle * TOP_SPEED / WHEEL_RADIUS, controls.torque),
    };
    for (mut joint, is_kingpin) in &mut axles {
        joint.motor = Some(if is_kingpin {
            Motor::angle(0.4 * steer, 3000.0).with_speed(1.5)
        } else {
            wheel
        });
    }
    struts.iter_mut().for_each(|mut strut| strut.spring = Some(controls.spring));
}

fn follow(chassis: Single<&Transform, With<Chassis>>, mut orbit: Single<&mut Orbit>) {
    orbit.focus = chassis.translation;
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    chassis: Single<(&Transform, &LinearVelocity), With<Chassis>>,
    struts: Query<&JointForces, With<PrismaticJoint>>,
    car: Query<Entity, With<Car>>,
    mut commands: Commands,
) -> Result {
    let (pose, velocity) = *chassis;
    let load: f32 = struts.iter().map(|strut| -strut.force.dot(*pose.up())).sum();
    let mut restarts = pose.translation.y < -10.0;
    common::panel(contexts.ctx_mut()?, "Car", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Drive with W, A, S and D or the arrows, and brake with Space. It is 1,000 kg on 2 kg hubs and 20 kg wheels.");
        ui.add(egui::Slider::new(&mut controls.spring.hertz, 1.0..=4.0).text("springs, Hz"));
        ui.add(
            egui::Slider::new(&mut controls.spring.damping_ratio, 0.0..=1.5).text("damping ratio"),
        );
        ui.add(egui::Slider::new(&mut controls.torque, 100.0..=1500.0).text("torque, N·m"));
        widgets::readouts(
            ui,
            "car",
            &[("Speed, m/s", &[velocity.length()]), ("On the struts, kN", &[load / 1000.0])],
        );
        restarts |= ui.button("Start again").clicked();
    });
    for entity in car.iter().filter(|_| restarts) {
        commands.entity(entity).insert(Expired);
    }
    Ok(())
}
