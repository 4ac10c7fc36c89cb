//! Explorer 1 was spun about its long axis. Its whip antennas took energy and no momentum, so it ended in a flat spin.

use core::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

#[test]
fn a_long_satellite_with_springy_antennas_ends_in_a_flat_spin() {
    let (mut sim, spin) = (Sim::in_space(), vec3(0.05, 20.0, 0.0));
    let hull =
        (RigidBody, Shape::from(Cylinder::new(0.08, 2.0)), Mass(14.0), AngularVelocity(spin));
    let mut bodies = vec![sim.spawn(hull)];
    for quarter in 0..4_u8 {
        let turn = Quat::from_rotation_y(f32::from(quarter) * FRAC_PI_2);
        let pose = Transform::from_translation(turn * Vec3::X * 0.36).with_rotation(turn);
        let motion = (LinearVelocity(spin.cross(pose.translation)), AngularVelocity(spin));
        let antenna = sim.spawn((block(0.3, vec3(0.56, 0.02, 0.02)), pose, motion));
        sim.spawn(
            SphericalJoint::new(antenna, bodies[0])
                .at(Vec3::X * -0.28)
                .with_spring(Spring::new(0.4, 2.0)),
        );
        bodies.push(antenna);
    }
    sim.ticks(1);
    let parts = bodies.iter().map(|&it| sim.mass(it).transformed(&sim.get(it)));
    let whole = parts.fold(MassProperties::ZERO, |sum, part| sum + part);
    let [most, least] = [Dir3::X, Dir3::Y].map(|axis| whole.moment_about(Vec3::ZERO, axis));
    let (_, momentum, energy) = sim.totals(&bodies);

    let mut seconds = 0;
    while seconds < 600 && sim.spin(bodies[0]).length() > 1.002 * spin.y * least / most {
        sim.seconds(1.0);
        seconds += 1;
    }
    let (_, end_momentum, end_energy) = sim.totals(&bodies);
    assert_near(end_momentum, momentum, 1e-4);
    assert_close(sim.spin(bodies[0]).length(), spin.y * least / most, 0.01);
    assert_close(end_energy, energy * least / most, 0.01);
    assert!((sim.rotation(bodies[0]) * Vec3::Y).dot(momentum.normalize()).abs() < 0.02);
}
