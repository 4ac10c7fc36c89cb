//! Which parts a joint turns collisions off for.

use super::*;

fn part(size: Vec3, at: Vec3, parent: Entity) -> impl Bundle {
    (Shape::from(Cuboid::from_size(size)), Transform::from_translation(at), ChildOf(parent))
}

/// A level with its floor at y = 0, and a post whose shape is a child of it. Returns the level and the post.
fn level(sim: &mut Sim) -> [Entity; 2] {
    let level = sim.spawn((Static, Collider));
    sim.spawn(part(vec3(20.0, 1.0, 20.0), Vec3::Y * -0.5, level));
    let post = sim.spawn((Transform::from_xyz(0.0, 1.0, 0.0), ChildOf(level)));
    sim.spawn(part(vec3(0.4, 2.0, 0.4), Vec3::ZERO, post));
    [level, post]
}

fn crate_at(at: Vec3) -> impl Bundle {
    (block(10.0, Vec3::splat(0.5)), Collider, Transform::from_translation(at))
}

#[test]
fn a_crate_on_a_rope_rests_on_the_floor_of_the_level_that_it_is_tied_to() {
    for end in 0..2 {
        let mut sim = Sim::new();
        let tied_to = level(&mut sim)[end];
        let body = sim.spawn(crate_at(vec3(2.0, 1.0, 0.0)));
        sim.spawn(DistanceJoint::rope(tied_to, body, 5.0));
        sim.seconds(2.0);
        assert_near(sim.position(body), vec3(2.0, 0.25, 0.0), 1e-3);
    }
}

#[test]
fn a_slider_goes_through_the_post_that_it_names_and_stops_at_the_floor() {
    for is_post_first in [false, true] {
        let mut sim = Sim::new();
        let [_, post] = level(&mut sim);
        let body = sim.spawn(crate_at(vec3(0.1, 2.5, 0.0)));
        let [first, second] = if is_post_first { [post, body] } else { [body, post] };
        sim.spawn(PrismaticJoint::new(first, second, Dir3::Y));
        sim.seconds(2.0);
        assert_close(sim.position(body).y, 0.25, 0.01);
    }
}

#[test]
fn only_the_named_part_of_a_dynamic_body_goes_through_what_it_is_joined_to() {
    let mut sim = Sim::new();
    let [level, _] = level(&mut sim);
    let body = sim.spawn(crate_at(vec3(3.0, 2.0, 0.0)));
    let spike = sim.spawn(part(vec3(0.1, 1.0, 0.1), Vec3::Y * -0.75, body));
    sim.spawn(PrismaticJoint::new(level, spike, Dir3::Y));
    sim.seconds(2.0);
    assert_close(sim.position(body).y, 0.25, 0.01);
}

#[test]
fn a_character_on_a_leash_stands_on_the_level_that_it_is_tied_to() {
    let mut sim = Sim::new();
    let [_, post] = level(&mut sim);
    let shape = Shape::from(Capsule3d::new(0.3, 1.2));
    let dog =
        sim.spawn((CharacterController::default(), shape, Transform::from_xyz(2.0, 0.9, 0.0)));
    let mut leash = DistanceJoint::rope(post, dog, 5.0);
    leash.collides = false;
    sim.spawn(leash);
    sim.seconds(1.0);
    assert!(sim.has::<Grounded>(dog));
    assert_close(sim.position(dog).y, 0.9, 0.01);
}
