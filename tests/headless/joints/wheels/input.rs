//! Bad values, breaking, and going back in time.

use bevy_tumble::Input;

use super::*;

#[test]
fn a_bad_wheel_joint_has_a_fault_until_it_is_mended() {
    let edits: [(fn(&mut WheelJoint), Fault); _] = [
        (|it| it.steering = f32::NAN, Fault::NotFinite(Input::WheelSteering)),
        (|it| it.steering_speed = -1.0, Fault::Negative(Input::WheelSteering)),
        (|it| it.brake = -1.0, Fault::Negative(Input::JointFriction)),
        (|it| it.axle = Dir3::NEG_Y, Fault::AxleAlongStrut),
        (|it| it.limits = Some((1.0, 0.0)), Fault::EmptyLimits),
        (|it| it.anchor = Some(Vec3::INFINITY), Fault::NotFinite(Input::JointAnchor)),
        (|it| it.motor = Some(Motor::speed(f32::NAN, 1.0)), Fault::NotFinite(Input::JointMotor)),
    ];
    for (edit, fault) in edits {
        let (mut sim, car) = Model::default().on_road(5.0);
        let bar = sim.spawn(AntiRollBar::new(car.joints[0], car.joints[1], 1e4));
        sim.ticks(2);
        let sound = sim.get::<WheelJoint>(car.joints[0]);
        edit(&mut sim.edit::<WheelJoint>(car.joints[0]));
        sim.ticks(2);
        assert_eq!(sim.fault(car.joints[0]), Some(fault));
        assert_eq!(sim.fault(bar), Some(Fault::NotAWheelJoint(car.joints[0])));
        sim.insert(car.joints[0], sound);
        sim.seconds(1.0);
        assert_eq!((sim.fault(car.joints[0]), sim.fault(bar)), (None, None));
        assert_close(car.speed(&sim), 5.0, 0.01);
    }
}

#[test]
fn bad_tyres_and_axles_have_faults() {
    let (mut sim, car) = Model::default().on_road(0.0);
    let names_wheels = sim.spawn(Differential::new(car.wheels[0], car.wheels[1]));
    let bar = sim.spawn(AntiRollBar::new(car.joints[2], car.joints[3], f32::NAN));
    sim.edit::<Tire>(car.wheels[0]).forward.peak = -1.0;
    sim.ticks(2);
    assert_eq!(sim.fault(names_wheels), Some(Fault::NotAWheelJoint(car.wheels[0])));
    assert_eq!(sim.fault(bar), Some(Fault::NotFinite(Input::AntiRollStiffness)));
    assert_eq!(
        sim.fault(car.wheels[0]),
        Some(Fault::Part(car.wheels[0], Flaw::Negative(Input::Tire)))
    );
}

#[test]
fn no_curve_adds_energy() {
    for seed in 0..24 {
        let mut random = Random::new(seed);
        let mut grip = || {
            let mut value = || [0.0, 1e-30, 0.1, 1.0, 3.0, 1e30][random.usize(..6)];
            Grip::new(value(), value().min(3.0), value())
        };
        let tire = Tire::default().with_forward(grip()).with_sideways(grip());
        let model = Model { tire, friction: 0.4, spring: None, ..Model::random(seed) };
        let (mut sim, car) = model.on_road(15.0);
        car.bodies().iter().for_each(|&body| sim.edit::<LinearVelocity>(body).x = 6.0);
        car.set(&mut sim, |joint| joint.brake = 0.2 * model.mass);
        sim.ticks(1);
        let mut least = crate::joints::energy(&sim, &car.bodies());
        for _ in 0..64 {
            sim.ticks(1);
            let energy = crate::joints::energy(&sim, &car.bodies());
            assert!(energy < 1.002 * least, "{seed}: {energy} after {least}");
            least = least.min(energy);
        }
    }
}

#[test]
fn a_weak_wheel_comes_off_in_a_crash() {
    let (mut sim, car) = Model::default().on_road(20.0);
    sim.spawn(scenery::wall(vec3(0.3, 0.0, 10.0), vec3(3.0, 2.0, 11.0)));
    car.set(&mut sim, |joint| joint.strength = 5e4);
    sim.seconds(0.3);
    assert!(car.joints.iter().all(|&joint| !sim.has::<Broken>(joint)));
    sim.seconds(0.2);
    assert_eq!(car.joints.map(|joint| sim.has::<Broken>(joint)), [true, false, false, false]);
    assert_eq!(car.states(&sim)[0], default());
}

#[test]
fn a_drive_is_replayed_to_the_same_bits() {
    let (mut sim, car) = Model::default().on_road(10.0);
    let differential =
        sim.spawn(Differential::new(car.joints[2], car.joints[3]).with_friction(100.0));
    sim.spawn(AntiRollBar::new(car.joints[0], car.joints[1], 2e4));
    let drive = |sim: &mut Sim, steering: f32| {
        sim.ticks(10);
        car.steer(sim, steering);
        sim.edit::<Differential>(differential).motor = Some(Motor::speed(100.0 * steering, 3000.0));
        sim.ticks(4);
        (car.bodies().map(|body| sim.bits(body)), car.states(sim), car.slips(sim))
    };
    drive(&mut sim, 0.5);
    let snapshot = Snapshot::take(sim.world());
    let first = drive(&mut sim, -0.4);
    snapshot.restore(sim.world_mut());
    assert_eq!(drive(&mut sim, -0.4), first);
}
