//! The judge measures rightly, and convicts engines that are broken on purpose.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};

use super::{
    checks::{Rule, judge},
    engine::{Engine, Tumble},
    flight::State,
    form::Form,
    geometry::Solid,
    joint::{Joint, JointKind},
    scene::{Body, Floor, Kind, Part, Scene},
};

const CUBE: Form = Form::Cuboid { half_size: Vec3::splat(0.5) };
const BALL: Form = Form::Ball { radius: 0.5 };

fn body(form: Form, position: Vec3, velocity: Vec3) -> Body {
    Body {
        parts: vec![Part { form, offset: Vec3::ZERO, rotation: Quat::IDENTITY }],
        density: 1.0,
        is_static: false,
        position,
        rotation: Quat::IDENTITY,
        velocity,
        spin: Vec3::ZERO,
    }
}

#[test]
fn it_measures_gaps_and_overlaps_as_closed_forms_do() {
    let rod = Form::Capsule { radius: 0.5, half_length: 3.0 };
    let cases = [
        (BALL, BALL, vec3(0.9, 1.2, 0.0), 0.5),
        (CUBE, CUBE, vec3(0.2, 0.9, -0.3), -0.1),
        (CUBE, CUBE, Vec3::splat(1.2), 0.2 * 3_f64.sqrt()),
        (rod, Form::Cylinder { radius: 0.5, half_height: 2.0 }, vec3(0.0, 1.0, 0.8), -0.2),
        (Form::Ring { major: 2.0, minor: 0.5 }, BALL, vec3(0.6, 0.0, 0.0), 0.4),
        (Form::Cone { radius: 1.0, half_height: 0.5 }, BALL, vec3(0.0, -1.3, 0.2), 0.3),
    ];
    for (first, second, offset, expected) in cases {
        let solids =
            [first, second].map(|form| Solid::new(&body(form, Vec3::ZERO, Vec3::ZERO), false));
        let poses = [&DAffine3::IDENTITY, &DAffine3::from_translation(offset.as_dvec3())];
        let measured = Solid::separation(solids.each_ref(), poses, 9.0, 1e-4);
        assert!((measured - expected).abs() < 3e-3, "{measured} for {expected} at {offset}");
    }
}

/// bevy_tumble, with what it says of each body changed by `lie`, which is given the tick and the body.
struct Liar {
    engine: Tumble,
    ticks: usize,
    lie: fn(usize, usize, &mut State),
}

impl Engine for Liar {
    fn tick(&mut self) {
        self.engine.tick();
        self.ticks += 1;
    }

    fn state(&self, body: usize) -> State {
        let mut state = self.engine.state(body);
        (self.lie)(self.ticks, body, &mut state);
        state
    }

    fn announced(&mut self) -> Vec<usize> {
        self.engine.announced()
    }
}

#[test]
fn it_finds_a_breach_of_each_rule_and_none_in_the_truth() {
    let slide = Scene {
        kind: Kind::Slide,
        hertz: 64.0,
        ticks: 256,
        gravity: 9.81,
        is_planar: false,
        length: 1.0,
        floor: Some(Floor::TwoTriangles),
        friction: 0.5,
        restitution: 0.0,
        bodies: vec![body(CUBE, Vec3::Y * 0.5, Vec3::X)],
        joints: Vec::new(),
    };
    let bodies =
        vec![body(BALL, Vec3::ZERO, Vec3::ZERO), body(BALL, Vec3::X * -12.0, Vec3::X * 320.0)];
    let hit = Scene {
        kind: Kind::Collision,
        gravity: 0.0,
        floor: None,
        ticks: 6,
        bodies,
        ..slide.clone()
    };
    let rod = Joint {
        kind: JointKind::Rod,
        first: None,
        second: 0,
        point: Vec3::Y * 3.0,
        axis: Vec3::Y,
        limit: None,
    };
    let hung = Scene { joints: vec![rod], ticks: 32, floor: None, ..slide.clone() };
    let press = Body { is_static: true, ..body(CUBE, Vec3::Y * 1.6, Vec3::NEG_Y) };
    let bodies = vec![body(CUBE, Vec3::Y * 0.5, Vec3::ZERO), press];
    let pinch = Scene { kind: Kind::Pinch, ticks: 32, bodies, ..slide.clone() };
    let lies: [(_, _, fn(usize, usize, &mut State)); 10] = [
        (Rule::NothingIsLaunched, &pinch, |_, _, state| state.velocity.x += 17.0),
        (Rule::NothingPassesThrough, &pinch, |_, _, state| state.position.y -= 0.6),
        (Rule::JointsHold, &hung, |_, _, state| state.position.y -= 0.002),
        (Rule::NothingPassesThrough, &hit, |ticks, body, state| {
            state.velocity = DVec3::X * 320.0 * body as f64;
            state.position = DVec3::X * (5.0 * ticks as f64 - 12.0) * body as f64;
        }),
        (Rule::NothingPassesThrough, &slide, |_, _, state| state.position.y -= 0.3),
        (Rule::NothingStaysInside, &slide, |_, _, state| state.position.y -= 0.05),
        (Rule::NothingActsAtADistance, &hit, |_, _, state| state.velocity *= 0.999),
        (Rule::EnergyNeverRises, &slide, |ticks, _, state| state.spin.y += f64::from(ticks > 30)),
        (Rule::MomentumHolds, &hit, |ticks, _, state| state.velocity.y += f64::from(ticks > 3)),
        (Rule::WhatRestsSleeps, &slide, |_, _, state| state.is_asleep = false),
    ];
    for (rule, scene, lie) in lies {
        assert_eq!(judge(scene, Tumble::new), default());
        let findings = judge(scene, |scene| Liar { engine: Tumble::new(scene), ticks: 0, lie });
        assert!(findings.contains_key(&rule), "{findings:?} lacks {rule:?}");
    }
    let rougher_mesh = |scene: &Scene| {
        let friction = if scene.floor == Some(Floor::HalfSpace) { 0.2 } else { 0.5 };
        Tumble::new(&Scene { friction, ..scene.clone() })
    };
    assert!(judge(&slide, rougher_mesh).contains_key(&Rule::FloorsAreAlike));
}
