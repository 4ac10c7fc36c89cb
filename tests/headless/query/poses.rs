//! When a query sees the world, and how that is moving.

use super::*;

#[test]
fn a_query_sees_the_last_tick_until_it_is_refreshed() {
    let mut sim = Sim::in_space();
    let distance = |sim: &mut Sim| first_along_x(sim).map(|hit| hit.distance);
    assert_eq!(distance(&mut sim), None);
    let parent = sim.spawn(Transform::IDENTITY);
    let ball = sim.spawn((ball_at(3.0), ChildOf(parent)));
    assert_eq!(distance(&mut sim), None);
    refresh_spatial_query(sim.world_mut());
    assert_eq!(distance(&mut sim), Some(2.5));

    let edits: [(fn(&mut Sim, Entity, Entity), Option<f32>); 6] = [
        (|sim, ball, _| sim.edit::<Transform>(ball).translation.x = 5.0, Some(4.5)),
        (|sim, _, parent| sim.edit::<Transform>(parent).translation.x = 1.0, Some(5.5)),
        (|sim, ball, _| sim.insert(ball, Shape::from(Sphere::new(2.0))), Some(4.0)),
        (|sim, ball, _| sim.remove::<Collider>(ball), None),
        (|sim, ball, _| sim.insert(ball, Collider), Some(4.0)),
        (|sim, ball, _| _ = sim.world_mut().despawn(ball), None),
    ];
    for (edit, expected) in edits {
        let before = distance(&mut sim);
        edit(&mut sim, ball, parent);
        assert_eq!(distance(&mut sim), before);
        sim.ticks(1);
        assert_eq!(distance(&mut sim), expected);
    }
}

#[test]
fn a_fast_body_is_seen_where_it_is_and_not_where_it_is_shown() {
    let mut sim = Sim::with(TumblePlugin::default().with_interpolation());
    sim.insert_resource(Gravity::ZERO);
    sim.set_frame_rate(256.0);
    sim.spawn((
        RigidBody,
        Collider,
        Shape::default(),
        Transform::from_xyz(2.5, 0.0, 0.0),
        LinearVelocity(Vec3::X * 128.0),
    ));
    assert_eq!(first_along_x(&mut sim), None);
    sim.ticks(4);
    for frame in 0..40 {
        assert_eq!(first_along_x(&mut sim).unwrap().distance, 4.0 + 2.0 * (frame / 4) as f32);
        sim.ticks(1);
    }
}

#[test]
fn a_hit_has_the_velocity_of_the_surface() {
    let mut sim = Sim::in_space();
    let carrier = sim.spawn((Kinematic, LinearVelocity(Vec3::X)));
    let spinning =
        (RigidBody, Collider, Shape::from(Sphere::new(0.5)), AngularVelocity(Vec3::Y * 4.0));
    sim.spawn((
        spinning,
        Transform::from_xyz(3.0, 0.0, 0.0),
        LinearVelocity(Vec3::X * 2.0),
        ChildOf(carrier),
    ));
    sim.ticks(3);
    assert_near(first_along_x(&mut sim).unwrap().velocity, vec3(3.0, 0.0, 2.0), 1e-5);

    sim.spawn((ball_at(1.0), Conveyor(Vec3::Y * 7.0)));
    sim.ticks(1);
    assert_near(first_along_x(&mut sim).unwrap().velocity, Vec3::Y * 7.0, 1e-6);
}

#[test]
fn a_system_shoots_a_sleeping_crate_through_forces() {
    fn shoot(space: SpatialQuery, mut forces: Forces) -> Result {
        if let Some(hit) = space.cast_ray(ALONG_X, 100.0, &SpatialFilter::default()) {
            forces.get_mut(hit.body)?.apply_impulse_at(Vec3::X * 5.0, hit.point);
        }
        Ok(())
    }
    let mut sim = Sim::in_space();
    let body = sim.spawn((block(2.0, Vec3::ONE), Collider, Transform::from_xyz(3.0, 0.25, 0.0)));
    sim.seconds(1.0);
    assert!(sim.has::<Sleeping>(body));
    sim.add_systems(Update, shoot.run_if(run_once));
    sim.ticks(2);
    assert_near(sim.velocity(body), Vec3::X * 2.5, 1e-6);
    assert_near(sim.momentum(body), Vec3::Z * 1.25, 1e-6);
}
