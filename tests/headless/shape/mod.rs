//! The shapes that collide.

mod bare_shapes;
mod hulls;
mod levels;
