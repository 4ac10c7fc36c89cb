//! Which of many numbered things are connected.

/// A union–find forest in which a parent always has a lower number than its child.
pub(crate) struct DisjointSets(Vec<u32>);

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b) as usize] = a.min(b);
    }

    /// As [`join`](Self::join). Returns whether they were apart.
    #[cfg(feature = "joints")]
    pub fn try_join(&mut self, a: u32, b: u32) -> bool {
        let were_apart = self.root(a) != self.root(b);
        self.join(a, b);
        were_apart
    }

    /// For each member, the lowest member of its set.
    pub fn labels(mut self) -> Vec<u32> {
        for member in 0..self.0.len() {
            self.0[member] = self.0[self.0[member] as usize];
        }
        self.0
    }

    /// The lowest member of its set.
    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }
}
