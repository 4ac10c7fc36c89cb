//! Pool, at its true size. Follow, draw and side all come from where the cue strikes the ball.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

const RADIUS: f32 = 0.0286;
const MASS: f32 = 0.17;
const HALF_TABLE: Vec2 = vec2(1.27, 0.635);
/// Half the mouth of a pocket.
const POCKET: f32 = 0.075;

const BALL: SurfaceMaterial = SurfaceMaterial(0);
const CUSHION: SurfaceMaterial = SurfaceMaterial(1);
const CLOTH: SurfaceMaterial = SurfaceMaterial(2);

pub(crate) fn main() -> AppExit {
    let materials = MaterialPairs::default()
        .with_restitution(BALL, BALL, 0.95)
        .with_friction(BALL, BALL, 0.05)
        .with_restitution(BALL, CUSHION, 0.7)
        .with_friction(BALL, CUSHION, 0.14)
        .with_friction(BALL, CLOTH, 0.2);
    let view = Orbit { pitch: -0.85, yaw: 0.0, ..Orbit::new(vec3(-0.45, 0.0, 0.1), 3.1) };
    common::app("billiards")
        .add_plugins((TumblePlugin::default().with_interpolation(), TumblePickingPlugin))
        .insert_resource(materials)
        .insert_resource(Cue { target: vec3(0.635, RADIUS, 0.0), speed: 7.0, tip: Vec2::ZERO })
        .add_systems(Startup, (common::stage(view, Some(-0.8)), spawn_table))
        .add_systems(
            PreUpdate,
            (
                rack.run_if(not(any_with_component::<Ball>)),
                spot.run_if(not(any_with_component::<CueBall>)),
            ),
        )
        .add_systems(Update, draw_aim)
        .add_systems(EguiPrimaryContextPass, panel)
        .add_observer(aim)
        .run()
}

#[derive(Resource)]
struct Cue {
    target: Vec3,
    /// That it gives the ball, in m/s.
    speed: f32,
    /// To the right of and above the middle of the ball, in radii.
    tip: Vec2,
}

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct CueBall;

fn slab(size: Vec3, at: Vec3, color: Color) -> impl Bundle {
    (
        Static,
        Collider,
        Shape::from(Cuboid::from_size(size)),
        Transform::from_translation(at),
        Paint(color),
    )
}

fn spawn_table(mut commands: Commands) {
    let (felt, rail) = (Color::srgb(0.1, 0.42, 0.28), Color::srgb(0.36, 0.22, 0.13));
    let bed = slab(vec3(2.0 * HALF_TABLE.x, 0.1, 2.0 * HALF_TABLE.y), Vec3::Y * -0.05, felt);
    commands.spawn((bed, CLOTH, RollingResistance(0.012), SpinningResistance(0.03)));
    // The gaps between the cushions are the pockets.
    let cushions = [-1.0, 1.0].into_iter().flat_map(|side| {
        let long = |end: f32| {
            (
                vec2(HALF_TABLE.x - 2.0 * POCKET, 0.1),
                vec2(end * HALF_TABLE.x / 2.0, side * (HALF_TABLE.y + 0.05)),
            )
        };
        [
            long(-1.0),
            long(1.0),
            (vec2(0.1, 2.0 * (HALF_TABLE.y - POCKET)), vec2(side * (HALF_TABLE.x + 0.05), 0.0)),
        ]
    });
    for (size, at) in cushions {
        commands.spawn((slab(vec3(size.x, 0.15, size.y), vec3(at.x, -0.025, at.y), rail), CUSHION));
    }
    let net = (
        Collider,
        Sensor,
        Shape::from(InfinitePlane3d::default()),
        Transform::from_xyz(0.0, -0.15, 0.0),
    );
    commands.spawn(net).observe(|fall: On<CollisionStart>, mut commands: Commands| {
        commands.entity(fall.contact.bodies[1]).despawn();
    });
}

/// It has two spots, which show its spin.
fn ball(at: Vec2, color: Color) -> impl Bundle {
    let spot = |side: f32| {
        let look = (
            Shape::from(Sphere::new(0.45 * RADIUS)),
            Paint(Color::BLACK),
            Sensor,
            CollisionLayers::new(0, 0),
        );
        (look, Mass(0.0), Transform::from_xyz(0.0, side * 0.6 * RADIUS, 0.0))
    };
    let body = (RigidBody, Collider, Shape::from(Sphere::new(RADIUS)), Mass(MASS), BALL);
    (body, Paint(color), Transform::from_xyz(at.x, RADIUS, at.y), children![spot(-1.0), spot(1.0)])
}

fn rack(mut commands: Commands) {
    let places =
        (0..5_u8).flat_map(|row| (0..=row).map(move |place| (f32::from(row), f32::from(place))));
    for ((row, place), color) in
        places.zip([common::GOLD, common::RED, common::BLUE, common::CYAN].into_iter().cycle())
    {
        let at = vec2(0.635, 0.0) + vec2(row * 3.0_f32.sqrt(), 2.0 * place - row) * RADIUS;
        commands.spawn((Ball, ball(at, color)));
    }
}

fn spot(mut commands: Commands) {
    commands.spawn((CueBall, ball(vec2(-0.635, 0.06), Color::WHITE)));
}

fn aim(click: On<Pointer<Click>>, mut cue: ResMut<Cue>) {
    if let Some(point) = click.hit.position {
        cue.target = point.with_y(RADIUS);
    }
}

impl Cue {
    fn direction(&self, ball: &Transform) -> Dir3 {
        Dir3::new((self.target - ball.translation).with_y(0.0)).unwrap_or(Dir3::X)
    }
}

/// Casts the ball's own shape, to show where it will first touch and which way that pushes.
fn draw_aim(
    ball: Single<(Entity, &Transform), (With<CueBall>, With<Sleeping>)>,
    cue: Res<Cue>,
    space: SpatialQuery,
    mut gizmos: Gizmos,
) {
    let (entity, transform) = *ball;
    let (from, direction) = (transform.translation + Vec3::Y * 1e-3, cue.direction(transform));
    let hit = space.cast_shape(
        &Sphere::new(RADIUS).into(),
        from.into(),
        direction,
        3.0,
        &SpatialFilter::default().without(entity),
    );
    let end = from + direction * hit.map_or(3.0, |hit| hit.distance);
    gizmos.line(from, end, Color::WHITE.with_alpha(0.3));
    if let Some(hit) = hit {
        gizmos.circle(
            Isometry3d::new(end, Quat::from_rotation_arc(Vec3::Z, Vec3::Y)),
            RADIUS,
            Color::WHITE,
        );
        gizmos.arrow(hit.point, hit.point - hit.normal * 0.25, common::GOLD);
    }
}

fn panel(
    mut contexts: EguiContexts,
    mut cue: ResMut<Cue>,
    cue_ball: Query<(Entity, &Transform), With<CueBall>>,
    balls: Query<Entity, With<Ball>>,
    mut forces: Forces,
    mut commands: Commands,
) -> Result {
    let mut strikes = false;
    common::panel(contexts.ctx_mut()?, "Billiards", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Click the table to aim. Strike above the middle to follow through, and below it to draw back.");
        ui.add(widgets::slider(&mut cue.speed, 0.3..=9.0).text("speed, m/s"));
        ui.add(widgets::slider(&mut cue.tip.y, -0.6..=0.6).text("height, radii"));
        ui.add(widgets::slider(&mut cue.tip.x, -0.6..=0.6).text("side, radii"));
        ui.horizontal(|ui| {
            strikes = ui.button("Strike").clicked();
            if ui.button("Rack").clicked() {
                let all = balls.iter().chain(cue_ball.iter().map(|(entity, _)| entity));
                all.for_each(|ball| _ = commands.entity(ball).try_insert(common::Expired));
            }
            ui.label(format!("{} balls left", balls.iter().len()));
        });
    });
    for (ball, transform) in cue_ball.iter().filter(|_| strikes) {
        let direction = cue.direction(transform);
        let offset = (direction.cross(Vec3::Y) * cue.tip.x + Vec3::Y * cue.tip.y) * RADIUS;
        forces
            .get_mut(ball)?
            .apply_impulse_at(direction * cue.speed * MASS, transform.translation + offset);
    }
    Ok(())
}
