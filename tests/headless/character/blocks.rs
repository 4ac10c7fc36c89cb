//! Characters of each shape, in levels made of boxes.

use super::*;
use crate::support::integrals::{faces, moved};

/// The shape of a character, in 3D or in 2D.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    Capsule,
    Cylinder,
    Cuboid,
    Capsule2d,
    Rectangle,
}

impl Figure {
    pub const ALL: [Self; 5] =
        [Self::Capsule, Self::Cylinder, Self::Cuboid, Self::Capsule2d, Self::Rectangle];

    pub fn is_planar(self) -> bool {
        matches!(self, Self::Capsule2d | Self::Rectangle)
    }

    /// With its feet `at` a point.
    pub fn spawn(self, sim: &mut Sim, at: Vec3) -> Entity {
        let (person, [width, height]) = (sim.spawn(person(at)), [2.0 * RADIUS, 2.0 * HALF_HEIGHT]);
        match self {
            Self::Capsule => {}
            Self::Cylinder => sim.insert(person, Shape::from(Cylinder::new(RADIUS, height))),
            Self::Cuboid => sim.insert(person, Shape::from(Cuboid::new(width, height, width))),
            Self::Capsule2d => {
                sim.insert(person, (Planar, Shape::from(Capsule2d::new(RADIUS, height - width))))
            }
            Self::Rectangle => {
                sim.insert(person, (Planar, Shape::from(Rectangle::new(width, height))))
            }
        }
        person
    }

    /// Whether one whose middle is at `center` is more than `depth` into `block`. Nearest points on each in turn come
    /// together only if two convex shapes overlap.
    pub fn is_inside(self, center: Vec3, block: &Block, depth: f32) -> bool {
        let (radius, half) = (RADIUS - depth, HALF_HEIGHT - depth);
        let nearest = |point: Vec3| match self {
            Self::Capsule | Self::Capsule2d => {
                let on_axis = Vec3::Y * point.y.clamp(radius - half, half - radius);
                on_axis + (point - on_axis).clamp_length_max(radius)
            }
            Self::Cylinder => {
                point.with_y(0.0).clamp_length_max(radius).with_y(point.y.clamp(-half, half))
            }
            Self::Cuboid | Self::Rectangle => {
                point.clamp(-vec3(radius, half, radius), vec3(radius, half, radius))
            }
        };
        let mut own = center;
        block.nearest(center).distance(center) < 1.0
            && (0..300).any(|_| {
                let other = block.nearest(own);
                own = center + nearest(other - center);
                own.distance(other) < 1e-4
            })
    }
}

/// A box of a level.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub size: Vec3,
    pub pose: Transform,
}

impl Block {
    pub fn between(from: Vec3, to: Vec3) -> Self {
        Self { size: (to - from).abs(), pose: Transform::from_translation(from.midpoint(to)) }
    }

    /// A slab that has one face from `start` along X, at `angle` to it. It lies above that for a positive `thickness`.
    pub fn sloped(start: Vec2, angle: f32, length: f32, thickness: f32, width: f32) -> Self {
        let turn = Transform::from_translation(start.extend(0.0))
            .with_rotation(Quat::from_rotation_z(angle));
        Self::between(Vec3::Z * -width / 2.0, vec3(length, thickness, width / 2.0)).moved(turn)
    }

    pub fn moved(self, by: Transform) -> Self {
        Self { pose: by * self.pose, ..self }
    }

    pub fn nearest(&self, point: Vec3) -> Vec3 {
        let local = self.pose.rotation.inverse() * (point - self.pose.translation);
        self.pose * local.clamp(self.size / -2.0, self.size / 2.0)
    }
}

/// Makes static shapes of `blocks`, or one mesh. In 2D they are rectangles, or their outlines.
pub fn spawn_blocks(sim: &mut Sim, blocks: &[Block], is_planar: bool, is_mesh: bool) {
    let cuboid = |block: &Block| Cuboid::from_size(block.size);
    if is_mesh && !is_planar {
        let faces = blocks.iter().flat_map(|block| moved(&faces(cuboid(block)), block.pose));
        spawn_level(sim, &Vec::from_iter(faces));
        return;
    }
    for block in blocks {
        let Vec3 { x, y, .. } = block.size / 2.0;
        let shape = match (is_planar, is_mesh) {
            (true, true) => {
                Polyline2d::new([vec2(x, y), vec2(-x, y), vec2(-x, -y), vec2(x, -y), vec2(x, y)])
                    .into()
            }
            (true, false) => Rectangle::from_size(block.size.xy()).into(),
            (false, _) => Shape::from(cuboid(block)),
        };
        sim.spawn(fixture(shape, block.pose));
    }
}

pub fn floor_block() -> Block {
    Block::between(vec3(-50.0, -1.0, -50.0), vec3(50.0, 0.0, 50.0))
}
