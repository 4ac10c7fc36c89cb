//! What meets what, and what a game hears of it.

mod colliders;
mod data;
mod edits;
mod filters;
mod level_loading;
mod messages;
mod onsets;
mod sensors;
mod surfaces;
