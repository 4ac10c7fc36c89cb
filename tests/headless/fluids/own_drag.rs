//! A game's own forces that depend on velocity.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::*;

fn with_drag(body: impl Bundle, drag: fn(&mut BodyForces)) -> (Sim, Entity) {
    let mut sim = Sim::in_space();
    let body = sim.spawn(body);
    let apply = move |mut forces: Forces| drag(&mut forces.get_mut(body).unwrap());
    sim.add_systems(FixedUpdate, apply.after(TumbleStage::Mass).before(TumbleStage::Step));
    (sim, body)
}

#[test]
fn a_strong_quadratic_drag_never_turns_a_body_back() {
    for speed in [1.0, 300.0, 1e5] {
        let shuttle = (block(1.0, Vec3::ONE), LinearVelocity(Vec3::X * speed));
        let (mut sim, body) =
            with_drag(shuttle, |body| body.apply_drag(|it| -0.2185 * it.length() * it));
        assert!(record(&mut sim, 32, |sim| sim.velocity(body).x).iter().all(|&it| it > 0.0));
        let spent = 1.0 + 0.2185 * speed * 0.5;
        assert_close(sim.velocity(body).x, speed / spent, 0.05);
        assert!(
            speed > 300.0 || (sim.position(body).x * 0.2185 / spent.ln() - 1.0).abs() < 0.02,
            "{}",
            sim.position(body)
        );
    }
}

#[test]
fn drag_behind_the_mass_of_a_capsule_calms_its_swing() {
    let place = Transform::from_rotation(Quat::from_rotation_z(0.2));
    let capsule = (RigidBody, Shape::from(Capsule3d::new(0.1, 1.0)), Mass(1.0), place);
    let (mut sim, body) = with_drag(capsule, |body| {
        body.apply_drag_at(Vec3::NEG_Y * 0.4, |it| {
            -0.002 * (it + Vec3::Y * 60.0).length() * (it + Vec3::Y * 60.0)
        });
        body.apply_force(Vec3::Y * 7.2);
    });
    let angles =
        record(&mut sim, 1920, |sim| (sim.rotation(body) * Vec3::Y).angle_between(Vec3::Y));
    assert!(angles.iter().all(|&it| it < 0.201) && angles[1800..].iter().all(|&it| it < 0.05));
}
