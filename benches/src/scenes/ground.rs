//! What the scenes stand on.

use bevy::prelude::*;

/// A surface whose middle is at the origin.
pub enum Floor {
    None,
    Slab,
    Mesh(Triangles),
    /// [`hills`], as a heightfield of 1 m cells.
    Hills,
}

pub const SLAB_SIZE: Vec3 = vec3(400.0, 2.0, 400.0);

/// The heights along each side of [`Floor::Hills`].
pub const HILL_POINTS: u32 = 129;
pub const HILL_SIZE: f32 = (HILL_POINTS - 1) as f32;

/// The height at an x and z.
pub fn hills(at: Vec2) -> f32 {
    (at.x / 4.0).sin() * (at.y / 5.0).cos()
}

/// The heights of [`Floor::Hills`], in rows along the first of the two axes of `to_xz`.
pub fn hill_heights(to_xz: fn(Vec2) -> Vec2) -> Vec<f32> {
    let place = |index| uvec2(index % HILL_POINTS, index / HILL_POINTS).as_vec2() - HILL_SIZE / 2.0;
    (0..HILL_POINTS * HILL_POINTS).map(|index| hills(to_xz(place(index)))).collect()
}

#[derive(Clone)]
pub struct Triangles {
    pub corners: Vec<Vec3>,
    pub indices: Vec<[u32; 3]>,
}

/// A square of so many `cells` a side, each `size` across.
pub fn grid(cells: u32, size: f32, height: impl Fn(Vec2) -> f32) -> Triangles {
    let corner = |index: u32| {
        let at =
            (uvec2(index / (cells + 1), index % (cells + 1)).as_vec2() - cells as f32 / 2.0) * size;
        vec3(at.x, height(at), at.y)
    };
    let quad = |index: u32| {
        let (near, far) = (index + index / cells, index + index / cells + cells + 1);
        [[near, near + 1, far + 1], [near, far + 1, far]]
    };
    Triangles {
        corners: (0..(cells + 1) * (cells + 1)).map(corner).collect(),
        indices: (0..cells * cells).flat_map(quad).collect(),
    }
}
