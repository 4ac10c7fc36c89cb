//! Time warp.

mod leaps;
mod riders;
