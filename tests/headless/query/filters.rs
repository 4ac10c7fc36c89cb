//! Which colliders a query sees.

use super::*;

#[test]
fn a_filter_chooses_by_layer_body_part_closure_and_sensor() {
    let mut sim = Sim::in_space();
    let around = sim.spawn(ball_at(0.0));
    let sensor = sim.spawn((ball_at(2.0), Sensor));
    let layered = sim.spawn((ball_at(4.0), CollisionLayers::new(0b100, 0)));
    let body = sim.spawn((RigidBody, Collider, CollisionLayers::new(0b010, 0b010)));
    let [near, far] = [6.0, 8.0]
        .map(|x| sim.spawn((Shape::default(), Transform::from_xyz(x, 0.0, 0.0), ChildOf(body))));
    sim.ticks(1);
    let outside = || SpatialFilter::default().ignoring_start();

    assert_eq!(parts_along_x(&mut sim, &SpatialFilter::default()), [around, layered, near, far]);
    assert_eq!(parts_along_x(&mut sim, &outside()), [layered, near, far]);
    assert_eq!(parts_along_x(&mut sim, &outside().with_sensors()), [sensor, layered, near, far]);
    assert_eq!(parts_along_x(&mut sim, &outside().with_layers(0b100)), [layered]);
    assert_eq!(parts_along_x(&mut sim, &outside().without(body)), [layered]);
    assert_eq!(parts_along_x(&mut sim, &outside().without(near).without(layered)), [far]);
    assert_eq!(
        parts_along_x(&mut sim, &outside().matching(|it, part| it == body && part != far)),
        [near]
    );
}
