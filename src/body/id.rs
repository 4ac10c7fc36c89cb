//! The number by which collision and dynamics know a body.

/// An index into the dense store of bodies. It is stable while the body is there, but it depends on
/// history, so no result may depend on its value or its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BodyId(u32);

impl BodyId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}
