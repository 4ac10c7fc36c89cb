//! Drawing a scene from a seed.

use core::f32::consts::{PI, TAU};

use bevy::{math::DAffine3, prelude::*};

use super::{
    form::Form,
    geometry::Solid,
    joint::{Joint, JointKind},
    scene::{Body, Floor, Kind, Part, Scene},
};

/// The fastest that a body starts: in its lengths a tick, and in turns a tick.
const MAX_SPEED: f32 = 4.0;
const MAX_SPIN: f32 = 3.0;

pub fn generate(seed: u64) -> Scene {
    let mut random = fastrand::Rng::with_seed(seed);
    let kind = match random.u8(..20) {
        0..10 => Kind::Collision,
        10..15 => Kind::Throw,
        15..18 => Kind::Slide,
        _ => Kind::Settle,
    };
    draw(kind, random)
}

pub fn generate_ledge(seed: u64) -> Scene {
    draw(Kind::Ledge, fastrand::Rng::with_seed(seed))
}

pub fn generate_pinch(seed: u64) -> Scene {
    draw(Kind::Pinch, fastrand::Rng::with_seed(seed))
}

fn draw(kind: Kind, mut random: fastrand::Rng) -> Scene {
    let is_planar = random.u8(..4) == 0;
    let mut dice = Dice { random, is_planar, length: 1.0, hertz: 64.0 };
    let is_in_pixels = is_planar && dice.random.bool();
    dice.length =
        if is_in_pixels { dice.magnitude(8.0, 200.0) } else { dice.magnitude(0.01, 100.0) };
    dice.hertz = dice.magnitude(30.0, 240.0).round();
    let gravity = match kind {
        Kind::Collision => 0.0,
        _ if is_in_pixels => 980.0,
        _ => 9.81,
    };
    // The time that a body takes to fall by half its length.
    let fall_ticks = (dice.length / gravity).sqrt() * dice.hertz;
    let (bodies, ticks) = match kind {
        Kind::Collision => (dice.collision(), 12.0),
        Kind::Throw => (dice.throw(), (6.0 * fall_ticks).clamp(24.0, 72.0)),
        Kind::Slide => (dice.slide(gravity), 32.0),
        Kind::Settle => (dice.pile(), (3.0 * dice.hertz + 8.0 * fall_ticks).min(1200.0)),
        Kind::Ledge => (dice.ledge(gravity), (6.0 * fall_ticks).clamp(32.0, 128.0)),
        Kind::Pinch => {
            let ticks = dice.magnitude(16.0, 128.0);
            (dice.pinch(ticks), ticks)
        }
    };
    Scene {
        kind,
        hertz: dice.hertz.into(),
        ticks: ticks as usize,
        gravity,
        is_planar,
        length: dice.length,
        floor: (kind != Kind::Collision).then(|| dice.floor()),
        friction: if dice.random.u8(..5) == 0 { 0.0 } else { dice.between(0.1, 1.2) },
        restitution: match dice.random.u8(..4) {
            0 | 1 => 0.0,
            2 if !matches!(kind, Kind::Settle | Kind::Pinch) => 1.0,
            _ => dice.between(0.0, 0.9),
        },
        bodies,
        joints: Vec::new(),
    }
}

/// The scene of [`generate`], with each body that moves joined to an earlier one or to the world. Some have a loop too.
pub fn generate_with_joints(seed: u64) -> Scene {
    let mut scene = generate(seed);
    let mut dice = Dice {
        random: fastrand::Rng::with_seed(!seed),
        is_planar: scene.is_planar,
        length: scene.length,
        hertz: scene.hertz as f32,
    };
    let count = scene.bodies.len();
    let closes_loop = (count > 2 && dice.random.u8(..4) == 0).then_some(count - 1);
    for second in (0..count).filter(|&body| !scene.bodies[body].is_static).chain(closes_loop) {
        let first = (second > 0).then(|| dice.random.usize(..second));
        if first.is_some() || count == 1 || dice.random.u8(..4) == 0 {
            let between = scene.bodies[first.unwrap_or(second)]
                .position
                .lerp(scene.bodies[second].position, dice.between(0.0, 0.8));
            scene.joints.push(dice.joint(first, second, between));
        }
    }
    scene
}

/// The scene of [`generate_with_joints`], with wheel joints in place of its first joint, its slides and its ropes.
pub fn generate_with_wheels(seed: u64) -> Scene {
    let mut scene = generate_with_joints(seed);
    for (index, joint) in scene.joints.iter_mut().enumerate() {
        if index == 0 || matches!(joint.kind, JointKind::Prismatic | JointKind::Rope) {
            let axis = if scene.is_planar {
                joint.axis.with_z(0.0).normalize_or(Vec3::Y)
            } else {
                joint.axis
            };
            let point = scene.bodies[joint.second].position;
            *joint = Joint { kind: JointKind::Wheel, point, axis, ..*joint };
        }
    }
    scene
}

struct Dice {
    random: fastrand::Rng,
    is_planar: bool,
    length: f32,
    hertz: f32,
}

impl Dice {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.f32()
    }

    /// Even in the logarithm.
    fn magnitude(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    fn direction(&mut self) -> Vec3 {
        let z = if self.is_planar { 0.0 } else { self.between(-1.0, 1.0) };
        (Vec2::from_angle(self.between(0.0, TAU)) * (1.0 - z * z).sqrt()).extend(z)
    }

    fn axis(&mut self) -> Vec3 {
        if self.is_planar { Vec3::Z * self.between(-1.0, 1.0).signum() } else { self.direction() }
    }

    /// One in five is square to the world, as things in games often are.
    fn rotation(&mut self) -> Quat {
        let angle = if self.random.u8(..5) == 0 { 0.0 } else { self.between(0.0, PI) };
        Quat::from_axis_angle(self.axis(), angle)
    }

    fn spin(&mut self) -> Vec3 {
        let turns = if self.random.u8(..4) == 0 { 0.0 } else { self.magnitude(1e-3, MAX_SPIN) };
        self.axis() * turns * TAU * self.hertz
    }

    fn speed(&mut self) -> f32 {
        self.magnitude(0.02, MAX_SPEED) * self.length * self.hertz
    }

    /// Compact, long or thin, and at most about `length` long.
    fn form(&mut self, length: f32) -> Form {
        let (half, slim) = (length / 2.0, self.magnitude(0.02, 0.3));
        let mut sides = match self.random.u8(..4) {
            0 => [1.0, slim, slim],
            1 => [1.0, self.between(0.5, 1.0), slim],
            _ => [1.0, self.between(0.4, 1.0), self.between(0.4, 1.0)],
        };
        self.random.shuffle(&mut sides[..if self.is_planar { 2 } else { 3 }]);
        let half_size = Vec3::from(sides) * half;
        let flat = half_size.with_z(half_size.x.min(half_size.y));
        let (radius, half_height) = (half_size.x, half_size.y);
        match (self.random.u8(..9), self.is_planar) {
            (0, _) => Form::Ball { radius: half },
            (1, _) => Form::Capsule { radius: half * slim, half_length: half * (1.0 - slim) },
            (2, _) => Form::Ring { major: half * (1.0 - slim), minor: half * slim },
            (3, false) => Form::Ellipsoid { half_size },
            (3, true) => Form::Ellipsoid { half_size: flat },
            (4 | 5, false) => Form::Cuboid { half_size },
            (4 | 5, true) => Form::Cuboid { half_size: half_size.with_z(half) },
            (6, false) => Form::Cylinder { radius, half_height },
            (7, false) => Form::Cone { radius, half_height },
            (_, false) => {
                let count = self.random.usize(5..16);
                Form::hull(&Vec::from_iter((0..count).map(|_| self.direction() * half_size)))
            }
            (_, true) => {
                let count = self.random.usize(3..9);
                let corner = |index: usize| {
                    let turns = (index as f32 + self.between(0.0, 0.4)) / count as f32;
                    Vec2::from_angle(turns * TAU) * half_size.xy()
                };
                Form::Polygon { corners: (0..count).map(corner).collect() }
            }
        }
    }

    /// At rest at the origin. One in five is a compound.
    fn body(&mut self) -> Body {
        let length = self.length * self.magnitude(0.4, 1.0);
        let mut parts =
            vec![Part { form: self.form(length), offset: Vec3::ZERO, rotation: Quat::IDENTITY }];
        if self.random.u8(..5) == 0 {
            for _ in 0..self.random.u8(1..3) {
                let offset = self.direction() * length * self.between(0.1, 0.4);
                parts.push(Part {
                    form: self.form(0.6 * length),
                    offset,
                    rotation: self.rotation(),
                });
            }
        }
        Body {
            parts,
            density: self.magnitude(300.0, 8000.0),
            is_static: false,
            position: Vec3::ZERO,
            rotation: self.rotation(),
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
        }
    }

    fn solid(&self, body: &Body) -> Solid {
        Solid::new(body, self.is_planar)
    }

    /// Whether the ball around `body` is clear of those around the `others`.
    fn is_clear(&self, body: &Body, others: &[Body]) -> bool {
        others.iter().all(|other| {
            let radii = self.solid(body).radius + self.solid(other).radius;
            f64::from(body.position.distance(other.position)) > radii
        })
    }

    /// All are timed to reach the origin together, give or take a near miss.
    fn collision(&mut self) -> Vec<Body> {
        let mut bodies = vec![self.body()];
        if self.random.u8(..4) == 0 {
            bodies[0].is_static = true;
        } else {
            bodies[0].spin = self.spin();
        }
        let (count, speed) = (self.random.usize(2..5), self.speed());
        while bodies.len() < count {
            let mut body = Body { spin: self.spin(), ..self.body() };
            let (from, speed) = (self.direction(), speed * self.between(0.7, 1.0));
            let distance = self.length * self.between(0.5, 1.2)
                + speed / self.hertz * self.between(0.5, 4.0)
                + self.length * bodies.len() as f32 * self.random.f32().powi(8);
            let aim = self.direction() * self.length * self.between(0.0, 0.6);
            (body.position, body.velocity) = (aim + from * distance, -from * speed);
            if self.is_clear(&body, &bodies) {
                bodies.push(body);
            }
        }
        bodies
    }

    /// Moves `body` so that its lowest point is at `height`, over a spot near the origin.
    fn place_over_floor(&mut self, body: &mut Body, height: f32) {
        let lowest = self.solid(body).lowest(&DAffine3::from_quat(body.rotation.as_dquat()));
        body.position = (self.direction() * 0.3 * self.length).with_y(height - lowest as f32);
    }

    /// Each is a little above the last.
    fn pile(&mut self) -> Vec<Body> {
        let mut bodies = Vec::new();
        for _ in 0..self.random.u8(1..4) {
            let (mut body, height) = (self.body(), self.length * self.between(0.01, 0.3));
            self.place_over_floor(&mut body, height);
            while !self.is_clear(&body, &bodies) {
                body.position.y += 0.1 * self.length;
            }
            bodies.push(body);
        }
        bodies
    }

    fn throw(&mut self) -> Vec<Body> {
        let mut bodies = self.pile();
        for body in &mut bodies {
            let direction = self.direction() * vec3(1.0, 0.0, 0.15);
            let direction = direction.with_x(direction.x.abs()) - Vec3::Y * self.between(0.2, 1.5);
            (body.velocity, body.spin) = (direction.normalize() * self.speed(), self.spin());
        }
        bodies
    }

    /// A shape that lies steadily, so that its slide does not magnify every rounding.
    fn slide(&mut self, gravity: f32) -> Vec<Body> {
        let (half, low) = (self.length / 2.0, self.length * self.magnitude(0.01, 0.15));
        let (form, rotation) = match (self.random.u8(..4), self.is_planar) {
            (0, _) => (Form::Ball { radius: half }, Quat::IDENTITY),
            (1, _) => {
                (Form::Capsule { radius: low, half_length: half }, Quat::from_rotation_z(PI / 2.0))
            }
            (2, false) => (Form::Cylinder { radius: half, half_height: low }, Quat::IDENTITY),
            _ => (Form::Cuboid { half_size: vec3(half, low, half) }, Quat::IDENTITY),
        };
        let yaw = if self.is_planar { 0.0 } else { self.between(0.0, TAU) };
        let mut body = Body {
            parts: vec![Part { form, offset: Vec3::ZERO, rotation: Quat::IDENTITY }],
            rotation: Quat::from_rotation_y(yaw) * rotation,
            velocity: Vec3::X * self.speed().max((gravity * self.length).sqrt()),
            ..self.body()
        };
        self.place_over_floor(&mut body, 0.0);
        vec![body]
    }

    /// One that nothing can push. Half of those in 3D are meshes.
    fn block(&mut self, half_size: Vec3, position: Vec3) -> Body {
        let form = if self.is_planar || self.random.bool() {
            Form::Cuboid { half_size }
        } else {
            let mesh = Mesh::from(Cuboid { half_size });
            let triangles = mesh.triangles().expect("a list of triangles");
            Form::Hull { triangles: triangles.map(|it| it.vertices).collect() }
        };
        Body {
            parts: vec![Part { form, offset: Vec3::ZERO, rotation: Quat::IDENTITY }],
            is_static: true,
            position,
            rotation: Quat::IDENTITY,
            ..self.body()
        }
    }

    /// The block's edge is along Z, at x = 0. A slide starts just short of it.
    fn ledge(&mut self, gravity: f32) -> Vec<Body> {
        let height = self.length * self.magnitude(0.1, 3.0);
        let half_size = vec3(2.0 * self.length, height / 2.0, 3.0 * self.length);
        let block = self.block(half_size, half_size * vec3(-1.0, 1.0, 0.0));
        let (mut bodies, x) = match self.random.u8(..3) {
            0 => (self.slide(gravity), -1.5 * self.length),
            1 => (self.throw(), -0.5 * self.length),
            _ => (self.pile(), 0.0),
        };
        bodies.iter_mut().for_each(|body| body.position += vec3(x, height, 0.0));
        bodies.push(block);
        bodies
    }

    /// The press takes so many `ticks` to come to the floor.
    fn pinch(&mut self, ticks: f32) -> Vec<Body> {
        let mut body = self.body();
        self.place_over_floor(&mut body, 0.0);
        let half_size = vec3(self.magnitude(0.1, 2.0), 1.0, 2.0) * self.length;
        let drop = body.position.y + self.solid(&body).radius as f32 + 0.2 * half_size.x;
        let press = Body {
            rotation: Quat::from_rotation_z(self.between(-0.1, 0.1)),
            velocity: Vec3::NEG_Y * drop * self.hertz / ticks,
            ..self.block(half_size, Vec3::Y * (drop + half_size.y))
        };
        vec![body, press]
    }

    fn joint(&mut self, first: Option<usize>, second: usize, near: Vec3) -> Joint {
        use JointKind::*;
        let kind = [Fixed, Spherical, Revolute, Prismatic, Rod, Rope][self.random.usize(..6)];
        Joint {
            kind,
            first,
            second,
            point: near + self.direction() * self.length * self.between(0.1, 0.7),
            axis: if kind == Revolute { self.axis() } else { self.direction() },
            limit: self.random.bool().then(|| self.between(0.1, 2.0)),
        }
    }

    fn floor(&mut self) -> Floor {
        match (self.random.u8(..5), self.is_planar) {
            (0, _) => Floor::HalfSpace,
            (1, _) => Floor::Slab { thickness: self.magnitude(0.02, 2.0) },
            (2, false) => Floor::TwoTriangles,
            (3, false) => Floor::Grid { cell: self.magnitude(0.2, 2.0) },
            _ => Floor::Tiles { cell: self.magnitude(0.7, 3.0) },
        }
    }
}
