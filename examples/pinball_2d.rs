//! Pinball, in pixels: a table of lines and an arc, bumpers, a one-way gate, and flippers on motors.

mod common;

use core::f32::consts::{FRAC_PI_2, PI};

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::prelude::*;

const HALF_WIDTH: f32 = 220.0;
const BALL_RADIUS: f32 = 11.0;
const PLUNGER: Vec2 = vec2(HALF_WIDTH - 15.0, -300.0);

pub(crate) fn main() -> AppExit {
    common::app("pinball")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Gravity::planar(Vec2::NEG_Y * 700.0))
        .init_resource::<Score>()
        .add_systems(Startup, spawn_table)
        .add_systems(Update, (serve.run_if(not(any_with_component::<Ball>)), launch, flip, draw))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Score {
    points: u32,
    balls: u32,
}

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct Flipper {
    keys: [KeyCode; 2],
    /// The sign of the turn that raises it.
    sense: f32,
}

/// The colour that a shape is drawn in.
#[derive(Component)]
struct Ink(Color);

fn part(shape: impl Into<Shape>, at: Vec2, color: Color) -> impl Bundle {
    (Collider, shape.into(), Transform::from_translation(at.extend(0.0)), Ink(color))
}

fn spawn_table(mut commands: Commands) {
    commands.spawn(Camera2d);
    let rail = (Static, Friction(0.0), Restitution(0.2));
    let line =
        |corners: &[Vec2], color| part(Polyline2d::new(corners.iter().copied()), Vec2::ZERO, color);
    let (top, lane) = (120.0, HALF_WIDTH - 30.0);
    commands.spawn((rail, part(Arc2d::new(HALF_WIDTH, FRAC_PI_2), Vec2::Y * top, common::STEEL)));
    commands.spawn((
        rail,
        line(
            &[vec2(-HALF_WIDTH, top), vec2(-HALF_WIDTH, -170.0), vec2(-112.0, -252.0)],
            common::STEEL,
        ),
    ));
    commands.spawn((rail, line(&[vec2(lane, -170.0), vec2(82.0, -252.0)], common::STEEL)));
    let chute = [
        vec2(HALF_WIDTH, top),
        vec2(HALF_WIDTH, -315.0),
        vec2(lane, -315.0),
        vec2(lane, top - 30.0),
    ];
    commands.spawn((rail, line(&chute, common::STEEL)));
    // A ball goes up through the gate, and then rolls off it onto the table.
    let gate = line(&[vec2(lane, top - 30.0), vec2(HALF_WIDTH, top)], common::GREEN);
    commands.spawn((rail, gate, OneWay(Dir3::new_unchecked(vec3(-1.0, 1.0, 0.0).normalize()))));

    let award = |_: On<CollisionStart>, mut score: ResMut<Score>| score.points += 100;
    for at in [vec2(-95.0, 170.0), vec2(60.0, 180.0), vec2(-20.0, 75.0), vec2(-205.0, 30.0)] {
        commands
            .spawn((Static, Bumper(520.0), part(Circle::new(28.0), at, common::RED)))
            .observe(award);
    }
    for (sense, keys) in
        [(1.0, [KeyCode::KeyA, KeyCode::ArrowLeft]), (-1.0, [KeyCode::KeyD, KeyCode::ArrowRight])]
    {
        let mirrored = |x: f32, y| vec2(-15.0 - sense * x, y);
        let sling = line(&[mirrored(160.0, -60.0), mirrored(125.0, -170.0)], common::RED);
        commands.spawn((Static, Bumper(380.0), sling)).observe(award);

        let (pin, rest) = (mirrored(92.0, -268.0), Quat::from_rotation_z(sense * (PI / 2.0 - 0.5)));
        let hinge = Hinge::new(Dir3::Z)
            .at(Vec3::Y * 34.0)
            .with_limits(0.0_f32.min(sense), 0.0_f32.max(sense));
        commands.spawn((
            (RigidBody, Planar, Collider, Mass(8.0), hinge, Flipper { keys, sense }),
            (Shape::from(Capsule2d::new(9.0, 68.0)), Ink(common::GOLD)),
            Transform::from_translation(pin.extend(0.0) - rest * Vec3::Y * 34.0)
                .with_rotation(rest),
        ));
    }

    let drain = (
        Collider,
        Sensor,
        Shape::from(Rectangle::new(2000.0, 40.0)),
        Transform::from_xyz(0.0, -400.0, 0.0),
    );
    commands.spawn(drain).observe(|fall: On<CollisionStart>, mut commands: Commands| {
        commands.entity(fall.contact.bodies[1]).despawn();
    });
}

fn serve(mut commands: Commands, mut score: ResMut<Score>) {
    score.balls += 1;
    commands.spawn((
        Ball,
        RigidBody,
        Planar,
        Mass(1.0),
        part(Circle::new(BALL_RADIUS), PLUNGER, Color::WHITE),
    ));
}

fn launch(
    ball: Single<(&Transform, &mut LinearVelocity), With<Ball>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let (transform, mut velocity) = ball.into_inner();
    if keys.just_pressed(KeyCode::Space)
        && transform.translation.xy().distance(PLUNGER) < BALL_RADIUS
    {
        velocity.y = 1020.0 + 60.0 * ops::sin(time.elapsed_secs() * 7.0);
    }
}

fn flip(mut flippers: Query<(&Flipper, &mut Hinge)>, keys: Res<ButtonInput<KeyCode>>) {
    for (flipper, mut hinge) in &mut flippers {
        let speed = if keys.any_pressed(flipper.keys) { 16.0 } else { -10.0 };
        hinge.motor = Some(Motor::speed(flipper.sense * speed, 2e7));
    }
}

fn draw(shapes: Query<(&Shape, &Transform, &Ink)>, mut gizmos: Gizmos) {
    use bevy_tumble::Profile;
    for (shape, transform, &Ink(color)) in &shapes {
        let pose =
            Isometry2d::new(transform.translation.xy(), Planar::angle(transform.rotation).into());
        let Shape::Flat { profile, .. } = shape else { continue };
        match profile {
            Profile::Circle(circle) => _ = gizmos.primitive_2d(circle, pose, color),
            Profile::Capsule(capsule) => gizmos.primitive_2d(capsule, pose, color),
            Profile::Polyline(line) => gizmos.primitive_2d(line, pose, color),
            Profile::Arc(arc) => gizmos.primitive_2d(arc, pose, color),
            _ => {}
        }
    }
}

fn panel(mut contexts: EguiContexts, score: Res<Score>) -> Result {
    common::panel(contexts.ctx_mut()?, "Pinball", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Space launches the ball. A or Left, and D or Right, work the flippers.");
        common::legend(ui, &[common::RED], "Bumpers, which add speed");
        common::legend(ui, &[common::GREEN], "A one-way gate");
        ui.heading(format!("{} points, ball {}", score.points, score.balls));
    });
    Ok(())
}
