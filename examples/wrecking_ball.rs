//! Two tonnes on a chain of 2 kg links, which does not stretch. Make it weak enough and it snaps.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};
use common::{Expired, Orbit, Paint};

const TOP: Vec3 = vec3(0.0, 7.0, 0.0);
const LINKS: u8 = 16;
const LINK_LENGTH: f32 = 0.33;
const RADIUS: f32 = 0.55;

pub(crate) fn main() -> AppExit {
    common::app("wrecking_ball")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Controls { tonnes: 2.0, angle: 65.0, kilonewtons: 1000.0, ..default() })
        .add_systems(
            Startup,
            (
                common::stage(
                    Orbit { yaw: 0.35, pitch: -0.15, ..Orbit::new(vec3(-1.5, 3.3, 0.0), 14.0) },
                    Some(0.0),
                ),
                spawn_floor,
            ),
        )
        .add_systems(PreUpdate, spawn.run_if(not(any_with_component::<Scenery>)))
        .add_systems(FixedUpdate, record.after(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Controls {
    tonnes: f32,
    angle: f32,
    kilonewtons: f32,
    tension: History<1>,
}

/// All that a restart replaces.
#[derive(Component)]
struct Scenery;

/// The joint at the top of the chain.
#[derive(Component)]
struct Shackle;

fn spawn_floor(mut commands: Commands) {
    commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
}

fn spawn(controls: Res<Controls>, mut commands: Commands) {
    let beam = (
        Static,
        Shape::from(Cuboid::new(0.3, 0.3, 3.0)),
        Transform::from_translation(TOP),
        Paint(common::GOLD),
    );
    let (mut last, mut anchor) = (commands.spawn((Scenery, beam)).id(), Vec3::ZERO);
    let line = Transform::from_translation(TOP)
        .with_rotation(Quat::from_rotation_z(-controls.angle.to_radians()));
    let below = |distance: f32| line * Transform::from_xyz(0.0, -distance, 0.0);
    for index in 0..LINKS {
        let link = (
            RigidBody,
            Shape::from(Capsule3d::new(0.04, LINK_LENGTH - 0.06)),
            Mass(2.0),
            AngularDamping(2.0),
            Paint(common::STEEL),
        );
        let link =
            commands.spawn((Scenery, link, below((f32::from(index) + 0.5) * LINK_LENGTH))).id();
        let mut joint = commands.spawn((Scenery, SphericalJoint::new(last, link).at(anchor)));
        if index == 0 {
            joint.insert(Shackle);
        }
        (last, anchor) = (link, Vec3::Y * -LINK_LENGTH / 2.0);
    }
    let ball = (
        RigidBody,
        Collider,
        Shape::from(Sphere::new(RADIUS)),
        Mass(1000.0 * controls.tonnes),
        RollingResistance(0.05),
        Paint(common::RED),
    );
    let ball = commands.spawn((Scenery, ball, below(f32::from(LINKS) * LINK_LENGTH + RADIUS))).id();
    commands.spawn((
        Scenery,
        SphericalJoint::new(last, ball).at(anchor).with_strength(1000.0 * controls.kilonewtons),
    ));

    for row in 0..8_u8 {
        for column in 0..6 - row % 2 {
            let at = vec3(
                1.2,
                0.2 + 0.4 * f32::from(row),
                0.82 * (f32::from(column) + 0.5 * f32::from(row % 2) - 2.5),
            );
            let brick = (
                RigidBody,
                Collider,
                Shape::from(Cuboid::new(0.4, 0.4, 0.8)),
                Mass(120.0),
                Paint(common::SAND),
            );
            commands.spawn((Scenery, brick, Transform::from_translation(at)));
        }
    }
}

fn record(
    shackle: Single<&JointForces, With<Shackle>>,
    mut controls: ResMut<Controls>,
    time: Res<Time>,
) {
    controls.tension.record(time.elapsed_secs_f64(), [shackle.force.length() / 1000.0]);
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    scenery: Query<Entity, With<Scenery>>,
    broken: Query<(), With<Broken>>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Wrecking ball", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Each link weighs 2 kg. The strength is that of the joint on the ball.");
        ui.add(
            widgets::slider(&mut controls.tonnes, 0.1..=100.0).logarithmic(true).text("ball, t"),
        );
        ui.add(widgets::slider(&mut controls.angle, 10.0..=90.0).text("angle, degrees"));
        ui.add(
            widgets::slider(&mut controls.kilonewtons, 10.0..=10_000.0)
                .logarithmic(true)
                .text("strength, kN"),
        );
        if ui.button("Swing again").clicked() {
            scenery.iter().for_each(|entity| _ = commands.entity(entity).insert(Expired));
        }
        ui.label(if broken.is_empty() { "The chain holds." } else { "The chain has snapped." });
        controls.tension.plot(
            ui,
            "Pull on the beam, kN",
            170.0,
            0.0..=1.0,
            [("pull", widgets::AXIS_COLORS[0])],
        );
    });
    Ok(())
}
