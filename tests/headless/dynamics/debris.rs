//! Bodies that share a high speed.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, scenery::wall, solids::*, *};

fn ball(at: Vec3, velocity: Vec3) -> impl Bundle {
    (
        solid(Sphere::new(0.5), at),
        LinearVelocity(velocity),
        Restitution(1.0),
        WorldPosition::default(),
    )
}

/// There are more clouds than frames for them to have.
#[test]
fn balls_in_clouds_at_orbital_speeds_hit_each_other_as_at_rest_and_rays_find_them() {
    let (mut sim, mut random) = (Sim::in_space(), Random::new(1));
    let clouds = Vec::from_iter((0..7).map(|cloud| {
        let (start, shared) =
            (Vec3::Y * 100.0 * cloud as f32, random.direction().with_y(0.0) * 7800.0);
        let pairs = Vec::from_iter((0..5).map(|pair| {
            let at = start + Vec3::Z * 3.0 * pair as f32;
            [
                sim.spawn(ball(at, shared + Vec3::X * 4.0)),
                sim.spawn(ball(at + Vec3::X * 3.0, shared)),
            ]
        }));
        (shared, pairs)
    }));
    for _ in 0..64 {
        sim.ticks(1);
        for &body in clouds.iter().flat_map(|(_, pairs)| pairs.as_flattened()) {
            let ray = Ray3d::new(sim.position(body) + Vec3::Y * 2.0, Dir3::NEG_Y);
            let hit = sim.space(|space| space.cast_ray(ray, 9.0, &SpatialFilter::default()));
            assert_eq!(hit.map(|hit| hit.body), Some(body));
        }
    }
    for (shared, pairs) in clouds {
        for [striker, struck] in pairs {
            assert!(sim.velocity(striker).distance(shared) < 0.02);
            assert!(sim.velocity(struck).distance(shared + Vec3::X * 4.0) < 0.02);
        }
    }
}

#[test]
fn a_cloud_meets_what_rests_what_drifts_and_another_cloud() {
    let (mut sim, speed) = (Sim::in_space(), Vec3::X * 2000.0);
    let cloud = [0.0, 5.0, 10.0, 15.0].map(|z| sim.spawn(ball(Vec3::Z * z, speed)));
    sim.spawn((wall(vec3(700.0, -1.0, -1.0), vec3(700.1, 1.0, 1.0)), Restitution(1.0)));
    sim.spawn((ball(vec3(900.0, 0.0, 5.0), Vec3::ZERO), SleepingDisabled));
    sim.spawn(ball(vec3(2300.0, 0.0, 10.0), -speed));
    sim.seconds(1.0);
    for (body, share) in cloud.into_iter().zip([-1.0, 0.0, -1.0, 1.0]) {
        assert!(sim.velocity(body).distance(speed * share) < 2.0, "{}", sim.velocity(body));
    }
}
