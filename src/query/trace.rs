//! The recent queries, for gizmos to draw.

use std::sync::{Mutex, PoisonError};

use bevy::prelude::*;

use super::{hit::Hit, probe::Probe};

/// No more than this many are kept until they are next taken.
const MAX_TRACES: usize = 1024;

#[cfg_attr(not(feature = "gizmos"), expect(dead_code, reason = "only gizmos read it"))]
pub(crate) struct Trace {
    pub probe: Probe,
    /// How far a cast went.
    pub travel: Vec3,
    pub hits: Vec<Hit>,
}

/// `None` while nothing draws them.
#[derive(Resource, Default)]
pub(crate) struct Traces(pub Option<Mutex<Vec<Trace>>>);

impl Traces {
    #[inline]
    pub fn add(&self, trace: impl FnOnce() -> Trace) {
        let Some(traces) = &self.0 else { return };
        let mut traces = traces.lock().unwrap_or_else(PoisonError::into_inner);
        if traces.len() < MAX_TRACES {
            traces.push(trace());
        }
    }
}
