//! A box that tumbles in free space, with a panel to resize it, push it and watch it.

#[path = "../common/mod.rs"]
mod common;
mod mesh;
mod panel;
mod poinsot;
mod presets;

use bevy::prelude::*;
use bevy_egui::EguiPrimaryContextPass;
use bevy_tumble::{prelude::*, widgets::History};
use poinsot::Poinsot;
use presets::{PRESETS, Preset};

pub(crate) fn main() -> AppExit {
    common::app("tumbling box")
        .add_plugins((TumblePlugin::default().with_interpolation(), TumbleGizmosPlugin))
        .insert_resource(Controls::new(&PRESETS[0]))
        .insert_resource(poinsot::Shown(true))
        .add_systems(Startup, common::stage(common::Orbit::new(Vec3::Y * 0.3, 10.0), Some(-3.6)))
        .add_systems(
            Update,
            (spawn_box.run_if(not(any_with_component::<Record>)), apply_controls, poinsot::draw)
                .chain(),
        )
        .add_systems(FixedUpdate, (count_time, record).chain().after(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, (panel::controls, panel::readouts).chain())
        .run()
}

/// What the panel edits.
#[derive(Resource, Clone, PartialEq)]
struct Controls {
    preset: &'static Preset,
    size: Vec3,
    mass: f32,
    keep_velocity: bool,
    torque: Vec3,
    torque_turns_with_body: bool,
    damping: f32,
    is_static: bool,
}

impl Controls {
    fn new(preset: &'static Preset) -> Self {
        Self {
            preset,
            size: preset.size,
            mass: preset.mass,
            keep_velocity: false,
            torque: Vec3::ZERO,
            torque_turns_with_body: false,
            damping: 0.0,
            is_static: false,
        }
    }
}

/// What the box has done since it was spawned.
#[derive(Component, Default)]
#[require(Poinsot)]
struct Record {
    seconds: f64,
    local_velocity: History<3>,
    energy_error: History<1>,
    /// The energy when something last acted on the box.
    free_energy: Option<f32>,
}

/// A reset despawns the box, and this spawns the next.
fn spawn_box(
    mut commands: Commands,
    mut controls: ResMut<Controls>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    controls.set_changed();
    let inertia = InverseInertiaLocal::cuboid(controls.mass, controls.size);
    commands.spawn((
        Name::new("box"),
        inertia,
        // Either would do, and a tick would work out the other. With both, the first frame is right too.
        AngularMomentum(inertia.angular_momentum(Quat::IDENTITY, controls.preset.velocity)),
        AngularVelocity(controls.preset.velocity),
        MeshMaterial3d(materials.add(StandardMaterial { perceptual_roughness: 0.45, ..default() })),
        Record::default(),
    ));
}

fn apply_controls(
    controls: Res<Controls>,
    body: Single<(Entity, &Transform, &mut InverseInertiaLocal, &mut AngularMomentum, &mut Record)>,
    mut drawn_size: Local<Vec3>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut commands: Commands,
) {
    if !controls.is_changed() {
        return;
    }
    let (entity, transform, mut inertia, mut momentum, mut record) = body.into_inner();
    let mut body = commands.entity(entity);

    // Editing the inertia keeps L. To keep ω, work out the L that gives it; unlike a write of
    // `AngularVelocity`, that also serves while the box is static and ω reads zero.
    let velocity = inertia.angular_velocity(transform.rotation, momentum.0);
    if inertia.set_if_neq(InverseInertiaLocal::cuboid(controls.mass, controls.size)) {
        record.free_energy = None;
        if controls.keep_velocity {
            momentum.0 = inertia.angular_momentum(transform.rotation, velocity);
        }
    }

    let (world, local) = if controls.torque_turns_with_body {
        (Vec3::ZERO, controls.torque)
    } else {
        (controls.torque, Vec3::ZERO)
    };
    body.insert((Torque(world), LocalTorque(local), AngularDamping(controls.damping)));
    if controls.is_static {
        body.insert(Static);
    } else {
        body.remove::<Static>();
    }

    if record.is_added() || *drawn_size != controls.size {
        *drawn_size = controls.size;
        let gizmos = BodyGizmos::new(0.5 * controls.size.max_element() + 0.7).with_trail(6.0);
        body.insert((Mesh3d(meshes.add(mesh::painted_box(controls.size))), gizmos));
    }
}

fn count_time(mut record: Single<&mut Record>, time: Res<Time>, clock: Res<TumbleClock>) {
    record.seconds += time.delta_secs_f64() * clock.achieved_speed();
}

fn record(
    body: Single<(
        &Transform,
        &InverseInertiaLocal,
        &AngularMomentum,
        &AngularVelocity,
        &mut Record,
        &mut Poinsot,
    )>,
    // The controls reach the box a frame after they are edited, so this asks the box.
    inputs: Single<(&Torque, &LocalTorque, &AngularDamping, Has<Static>), With<Record>>,
) {
    let (transform, inertia, momentum, velocity, mut record, mut poinsot) = body.into_inner();
    let energy = inertia.kinetic_energy(transform.rotation, momentum.0);
    let (torque, local_torque, damping, is_static) = *inputs;
    let has_torque = torque.0 != Vec3::ZERO || local_torque.0 != Vec3::ZERO;
    if has_torque || damping.0 > 0.0 || is_static {
        record.free_energy = None;
    }
    if record.free_energy.is_none() {
        *poinsot = default();
    }
    poinsot.record(record.seconds, inertia.moments(), transform.rotation, velocity.0);
    let free_energy = *record.free_energy.get_or_insert(energy);
    let error = if free_energy > 0.0 { (energy - free_energy) / free_energy } else { 0.0 };

    let seconds = record.seconds;
    record.local_velocity.record(seconds, (transform.rotation.inverse() * velocity.0).to_array());
    record.energy_error.record(seconds, [error * 1e6]);
    debug!("moments {} momentum {} velocity {}", inertia.moments(), momentum.0, velocity.0);
}
