//! Where bodies touch.

mod fast;
mod floors;
mod ridges;
