//! Explorer 1 was spun about its long axis. Its whip antennas took energy and no momentum, so within hours it was in a flat spin.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{
    prelude::*,
    widgets::{self, History},
};

use super::common::{self, Paint};

const PLACE: Vec3 = vec3(1.6, 1.3, -2.5);
const SPIN: Vec3 = vec3(0.3, 20.0, 0.0);

pub fn plugin(app: &mut App) {
    app.init_resource::<Record>()
        .add_systems(Startup, launch)
        .add_systems(FixedUpdate, record.after(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, panel);
}

/// On its hull, on its antennas and on their joints.
#[derive(Component)]
pub struct Explorer;

#[derive(Resource, Default)]
struct Record {
    /// Its L and its energy at launch, and the share of that energy which a flat spin has: I_min / I_max.
    start: Option<[f32; 3]>,
    shares: History<3>,
}

fn launch(old: Query<Entity, With<Explorer>>, mut record: ResMut<Record>, mut commands: Commands) {
    old.iter().for_each(|entity| commands.entity(entity).despawn());
    record.start = None;
    let body = (Explorer, RigidBody, Shape::from(Cylinder::new(0.08, 2.0)), Mass(14.0));
    let motion = (Transform::from_translation(PLACE), AngularVelocity(SPIN));
    let hull = commands.spawn((body, motion, Paint(common::SAND))).id();
    for turn in (0..4_u8).map(|quarter| Quat::from_rotation_y(f32::from(quarter) * FRAC_PI_2)) {
        let arm = turn * Vec3::X * 0.36;
        let whip = (Explorer, RigidBody, Shape::from(Cuboid::new(0.56, 0.02, 0.02)), Mass(0.3));
        let pose = Transform::from_translation(PLACE + arm).with_rotation(turn);
        let motion = (LinearVelocity(SPIN.cross(arm)), AngularVelocity(SPIN));
        let whip = commands.spawn((whip, pose, motion, Paint(common::RED))).id();
        let joint = SphericalJoint::new(whip, hull).at(Vec3::X * -0.28);
        commands.spawn((Explorer, joint.with_spring(Spring::new(0.4, 2.0))));
    }
}

fn record(
    bodies: Query<
        (&Transform, &ComputedMass, &LinearVelocity, &AngularVelocity, &AngularMomentum),
        With<Explorer>,
    >,
    mut record: ResMut<Record>,
    time: Res<Time>,
) {
    let (mut momentum, mut energy, mut whole) = (Vec3::ZERO, 0.0, MassProperties::ZERO);
    for (pose, mass, velocity, spin, own) in &bodies {
        momentum += own.0 + (pose.translation - PLACE).cross(velocity.0 * mass.mass());
        energy += (own.dot(spin.0) + mass.mass() * velocity.length_squared()) / 2.0;
        whole += mass.transformed(pose);
    }
    let ratio = whole.moment_about(PLACE, Dir3::Y) / whole.moment_about(PLACE, Dir3::X);
    let [first_momentum, first_energy, flat] =
        *record.start.get_or_insert([momentum.length(), energy, ratio]);
    let shares = [momentum.length() / first_momentum, energy / first_energy, flat];
    record.shares.record(time.elapsed_secs_f64(), shares);
}

fn panel(mut contexts: EguiContexts, record: Res<Record>, mut commands: Commands) -> Result {
    common::panel(contexts.ctx_mut()?, "Explorer 1", egui::Align2::RIGHT_BOTTOM, 290.0, |ui| {
        ui.label("Its antennas flex, which takes energy and leaves L. So in a minute it spins flat, with the least energy that L allows.");
        if ui.button("Launch again").clicked() {
            commands.run_system_cached(launch);
        }
        let [red, green, _] = widgets::AXIS_COLORS;
        let lines = [("L", green), ("energy", red), ("I min / I max", egui::Color32::WHITE)];
        record.shares.plot(ui, "Share of that at launch", 150.0, 0.0..=1.1, lines);
    });
    Ok(())
}
