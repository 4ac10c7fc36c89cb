//! Bodies that touch nothing, taken through more than a tick at a time: for a prediction, and for time warp.

pub(crate) mod body;
pub(crate) mod plan;
pub(crate) mod prediction;
pub(crate) mod sky;

pub use prediction::{PredictedPath, PredictedState, Prediction};
