//! 2,000 unit boxes, dropped in 10 by 10 columns of 20.

use std::collections::BTreeMap;

use bevy::{diagnostic::DiagnosticsStore, prelude::*};

use crate::{
    engines::*,
    timing::{median, seconds},
};

pub fn run() {
    println!(
        "| Boxes | Engine | ms a frame | Deepest overlap, mm | At the end |\n|---|---|---|---|---|"
    );
    let stacks = drop_boxes("Near upright, into stacks", 1.5, 0.15);
    let heap = drop_boxes("At any angle, into a heap", 1.9, 2.25);
    println!("\n| Stage of our tick, mean ms | Stacks | Heap |\n|---|---|---|");
    for (stage, time) in stacks {
        println!("| `{stage}` | {time:.2} | {:.2} |", heap[&stage]);
    }
}

/// The boxes start `spacing` apart, and turned by up to `tilt` about each axis. They are timed for 8 s.
/// Returns the mean milliseconds of each stage of our tick.
fn drop_boxes(name: &str, spacing: f32, tilt: f32) -> BTreeMap<String, f64> {
    let mut piles = ENGINES.map(|engine| {
        let (mut sim, mut random) = (Sim::new(engine, G), fastrand::Rng::with_seed(2));
        sim.spawn_floor(Quat::IDENTITY);
        if engine == Engine::Tumble {
            sim.app.init_resource::<DiagnosticsStore>();
        }
        let spawn = |index: u32| {
            let cell = uvec3(index % 10, index / 100, index / 10 % 10).as_vec3();
            let at = cell * spacing + vec3(-7.0, 1.0, -7.0) + random_vector(&mut random, -0.1, 0.1);
            let transform = Transform::from_translation(at)
                .with_rotation(Quat::from_scaled_axis(random_vector(&mut random, -tilt, tilt)));
            sim.spawn(Body {
                moments: box_moments(Vec3::ONE),
                transform,
                collider: Some(Form::Cuboid(Vec3::ONE)),
                ..default()
            })
        };
        let bodies: Vec<_> = (0..2000).map(spawn).collect();
        (sim, bodies, Vec::new(), Vec::new())
    });
    let mut stages = BTreeMap::new();
    for round in 0..32 {
        for (sim, bodies, times, overlaps) in &mut piles {
            for _ in 0..16 {
                times.push(seconds(|| sim.update()));
                add_stage_times(sim, &mut stages);
            }
            overlaps.extend((round >= 4).then(|| {
                deepest_overlap(&bodies.iter().map(|&body| sim.pose(body)).collect::<Vec<_>>())
            }));
        }
    }
    for (sim, _, times, overlaps) in piles {
        let worst = overlaps.iter().copied().fold(0.0, f32::max);
        println!(
            "| {name} | {} | {:.1} | {:.0} | {:.1} |",
            sim.engine.name(),
            median(times) * 1e3,
            worst * 1e3,
            overlaps[overlaps.len() - 1] * 1e3
        );
    }
    stages.values_mut().for_each(|sum| *sum /= 32.0 * 16.0);
    stages
}

/// Adds the last tick's time in each of our stages to `sums`.
fn add_stage_times(sim: &Sim, sums: &mut BTreeMap<String, f64>) {
    for diagnostic in sim
        .app
        .world()
        .get_resource::<DiagnosticsStore>()
        .into_iter()
        .flat_map(DiagnosticsStore::iter)
    {
        if let Some(stage) = diagnostic.path().as_str().strip_prefix("bevy_tumble/") {
            *sums.entry(stage.to_owned()).or_default() += diagnostic.value().unwrap_or(0.0);
        }
    }
}

/// By separating axes, from the poses alone.
fn deepest_overlap(poses: &[Transform]) -> f32 {
    let axes = |pose: &Transform| Vec3::AXES.map(|axis| pose.rotation * axis);
    let reach = |axes: [Vec3; 3], along: Vec3| {
        axes.iter().map(|axis| 0.5 * axis.dot(along).abs()).sum::<f32>()
    };
    let mut deepest = 0.0_f32;
    for (index, a) in poses.iter().enumerate() {
        deepest = deepest.max(reach(axes(a), Vec3::Y) - a.translation.y);
        for b in
            poses[..index].iter().filter(|b| b.translation.distance_squared(a.translation) < 3.0)
        {
            let (first, second) = (axes(a), axes(b));
            let edges = first
                .iter()
                .flat_map(|u| second.iter().filter_map(|&v| u.cross(v).try_normalize()));
            let overlap = |along: Vec3| {
                reach(first, along) + reach(second, along)
                    - along.dot(b.translation - a.translation).abs()
            };
            deepest = deepest
                .max(edges.chain(first).chain(second).map(overlap).fold(f32::INFINITY, f32::min));
        }
    }
    deepest
}
