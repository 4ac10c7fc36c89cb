//! Tens of thousands of tumbling rocks, and what a tick of them costs.

mod common;

use core::{f32::consts::TAU, time::Duration};

use bevy::{platform::time::Instant, prelude::*};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::Orbit;

pub(crate) fn main() -> AppExit {
    common::app("asteroids")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Belt { count: 20_000, started: Instant::now(), tick: Duration::ZERO })
        .add_systems(
            Startup,
            common::stage(Orbit { pitch: -0.22, ..Orbit::new(vec3(20.0, 0.0, 55.0), 45.0) }, None),
        )
        .add_systems(Update, fill_belt)
        .add_systems(
            FixedUpdate,
            (start_clock.before(TumbleSystems), stop_clock.after(TumbleSystems)),
        )
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource)]
struct Belt {
    count: usize,
    started: Instant,
    tick: Duration,
}

fn fill_belt(
    belt: Res<Belt>,
    rocks: Query<Entity, With<InverseInertiaLocal>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut looks: Local<Vec<(Mesh3d, MeshMaterial3d<StandardMaterial>)>>,
    mut commands: Commands,
) -> Result {
    if looks.is_empty() {
        let mesh = meshes.add(
            Sphere::new(0.6).mesh().ico(0)?.with_duplicated_vertices().with_computed_flat_normals(),
        );
        for color in [
            Color::srgb(0.5, 0.44, 0.38),
            Color::srgb(0.4, 0.42, 0.47),
            Color::srgb(0.6, 0.42, 0.3),
        ] {
            let material = StandardMaterial { perceptual_roughness: 0.9, ..color.into() };
            looks.push((Mesh3d(mesh.clone()), MeshMaterial3d(materials.add(material))));
        }
    }
    rocks.iter().skip(belt.count).for_each(|rock| commands.entity(rock).despawn());
    let vector = || vec3(fastrand::f32(), fastrand::f32(), fastrand::f32());
    for index in rocks.count()..belt.count {
        let spread = vector() + vector() - 1.0;
        let at = Quat::from_rotation_y(TAU * fastrand::f32())
            * vec3(70.0 + 32.0 * spread.x, 5.0 * spread.y, 0.0);
        let size = (vector() + 0.4) * (0.25 + fastrand::f32().powi(12) * 1.3);
        let motion =
            (InverseInertiaLocal::cuboid(1.0, size), AngularVelocity((vector() - 0.5) * 4.0));
        commands.spawn((
            motion,
            Transform::from_translation(at).with_scale(size),
            looks[index % looks.len()].clone(),
        ));
    }
    Ok(())
}

fn start_clock(mut belt: ResMut<Belt>) {
    belt.started = Instant::now();
}

fn stop_clock(mut belt: ResMut<Belt>) {
    belt.tick = belt.tick.mul_f32(0.9) + belt.started.elapsed().mul_f32(0.1);
}

fn panel(mut contexts: EguiContexts, mut belt: ResMut<Belt>) -> Result {
    common::panel(contexts.ctx_mut()?, "Asteroids", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Every rock has an inertia of its own, and tumbles by it. A release build is faster still.");
        ui.add(widgets::slider(&mut belt.count, 1000..=200_000).logarithmic(true).text("rocks"));
        let seconds = belt.tick.as_secs_f32();
        widgets::readouts(
            ui,
            "cost",
            &[
                ("Tick, ms", &[seconds * 1e3]),
                ("Each rock, ns", &[seconds * 1e9 / belt.count as f32]),
            ],
        );
    });
    Ok(())
}
