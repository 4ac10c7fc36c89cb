//! Sweeping over groups of manifolds. This is all of the solver that is compiled for each instruction set.

use core::slice::from_ref;

use fearless_simd::Simd;

use super::{
    follow::{Needs, Placed},
    group::{Constraint, Features, Impulses, Law, is_set},
    impulses::PassParams,
    loading::{Loaded, Outcome},
};
use crate::{
    math::simd::{
        dispatch::dispatch,
        real::{Mask, Real},
        vector::{Quaternion, Symmetric, Vector},
    },
    shape::tolerances::MAX_POINTS,
    solver::{
        lanes::{LANES, Lanes, Spatial, Wide, pick, transpose},
        rows::{Motion, Pose, RowsMut},
    },
};

/// Where a manifold is among some [`Groups`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    pub group: u32,
    pub lane: u8,
}

/// What a sweep does to each group, in this order.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sweep {
    /// In seconds.
    pub substep: f32,
    /// The share of their impulses that the coming kick adds to the velocities.
    pub lag: f32,
    /// Whether it takes only the manifolds that are [marked](Groups::mark), and whether it then adds their warm starts.
    pub catches_up: bool,
    pub starts: bool,
    /// Whether it follows those, or else the bodies whose poses are new.
    pub follows: bool,
    /// Whether it takes note of the displacements.
    pub measures: bool,
    /// Whether it is the first of its substep.
    pub begins: bool,
    pub pass: Option<PassParams>,
    /// If it is the last of its substep, how many times as long the next kick is. It then finds the warm starts and the hits.
    pub growth: Option<f32>,
}

/// Groups of eight manifolds, of which no two share a body that can be pushed.
pub(crate) trait Groups: Send + Sync {
    fn clear(&mut self);

    /// Returns its index. Its lanes are empty.
    fn add_group(&mut self) -> u32;

    /// `rows` are those of its two sides.
    fn load(&mut self, place: Place, rows: [u32; 2], loaded: &Loaded);

    /// Has the next sweep that catches up follow this manifold.
    fn mark(&mut self, place: Place);

    fn constraint(&self, place: Place) -> Constraint<f32>;

    fn features(&self, place: Place) -> Features<f32>;

    fn set_impulses(&mut self, place: Place, impulses: &Impulses<f32>);

    fn set_law(&mut self, place: Place, law: &Law<f32>);

    fn outcome(&self, place: Place) -> Outcome;

    /// Sweeps the groups in `order`, and adds the places that may take an impact to `hits`.
    fn sweep(&mut self, order: &[u32], sweep: Sweep, rows: &mut RowsMut, hits: &mut Vec<Place>);
}

/// For the widest vectors that the processor has.
pub(crate) fn new_groups() -> Box<dyn Groups> {
    dispatch!(simd => {
        let empty = Group {
            rows: [[0; LANES]; 2],
            needs: Needs::default(),
            has_bends: false,
            is_marked: Wide::zero(simd),
            constraint: Wide::zero(simd),
            features: Wide::zero(simd),
        };
        Box::new(GroupList { simd, empty, groups: Vec::new() }) as Box<dyn Groups>
    })
}

struct GroupList<S: Simd> {
    simd: S,
    empty: Group<S>,
    groups: Vec<Group<S>>,
}

/// An empty lane is all zeros, between the fixed body and itself.
#[derive(Clone, Copy)]
struct Group<S: Simd> {
    /// For each side, the row of the body in each lane.
    rows: [[u32; LANES]; 2],
    needs: Needs,
    has_bends: bool,
    is_marked: Lanes<S>,
    constraint: Constraint<Lanes<S>>,
    features: Features<Lanes<S>>,
}

impl<S: Simd> Groups for GroupList<S> {
    fn clear(&mut self) {
        self.groups.clear();
    }

    fn add_group(&mut self) -> u32 {
        self.groups.extend_from_slice(from_ref(&self.empty));
        self.groups.len() as u32 - 1
    }

    fn load(&mut self, Place { group, lane }: Place, rows: [u32; 2], loaded: &Loaded) {
        let (group, lane) = (&mut self.groups[group as usize], usize::from(lane));
        (group.rows[0][lane], group.rows[1][lane]) = (rows[0], rows[1]);
        group.needs = group.needs.with(loaded.needs());
        group.features.set_lane(lane, &loaded.features);
        group.constraint.law.set_lane(lane, &loaded.law);
        group.constraint.impulses.set_lane(lane, &loaded.impulses);
        if group.needs.tires {
            group.constraint.tire.set_lane(lane, &loaded.tire);
        }
    }

    fn mark(&mut self, place: Place) {
        self.groups[place.group as usize].is_marked.set_lane(place.lane.into(), &1.0);
    }

    fn constraint(&self, place: Place) -> Constraint<f32> {
        self.groups[place.group as usize].constraint.lane(place.lane.into())
    }

    fn features(&self, place: Place) -> Features<f32> {
        self.groups[place.group as usize].features.lane(place.lane.into())
    }

    fn set_impulses(&mut self, place: Place, impulses: &Impulses<f32>) {
        self.groups[place.group as usize].constraint.impulses.set_lane(place.lane.into(), impulses);
    }

    fn set_law(&mut self, place: Place, law: &Law<f32>) {
        self.groups[place.group as usize].constraint.law.set_lane(place.lane.into(), law);
    }

    fn outcome(&self, place: Place) -> Outcome {
        let (constraint, lane) = (&self.groups[place.group as usize].constraint, place.lane.into());
        let linear = &constraint.linear;
        Outcome {
            frame: linear.frame.lane(lane),
            lever: linear.sides[1].lever.lane(lane),
            arms: linear.arms.lane(lane),
            impulses: constraint.impulses.lane(lane),
        }
    }

    fn sweep(&mut self, order: &[u32], sweep: Sweep, rows: &mut RowsMut, hits: &mut Vec<Place>) {
        let groups = &mut self.groups;
        self.simd.vectorize(
            #[cfg_attr(inline_lanes, inline(always))]
            || {
                for &group in order {
                    let may_hit = groups[group as usize].sweep(sweep, rows);
                    if let Some(may_hit) = may_hit {
                        let lanes = (0..LANES as u8).filter(|&it| may_hit[usize::from(it)] > 0.0);
                        hits.extend(lanes.map(|lane| Place { group, lane }));
                    }
                }
            },
        );
    }
}

impl<S: Simd> Group<S> {
    /// Returns a one for each lane that may take an impact, if any may.
    #[cfg_attr(inline_lanes, inline(always))]
    fn sweep(&mut self, sweep: Sweep, rows: &mut RowsMut) -> Option<[f32; LANES]> {
        let (zero, count) = (Real::splat(self.is_marked, 0.0), self.needs.points.min(MAX_POINTS));
        let velocities = self.gather(rows.velocities);
        let has_drifted = sweep.follows && !sweep.catches_up;
        if has_drifted && core::mem::take(&mut self.has_bends) {
            let linear = &mut self.constraint.linear;
            (linear.bends, linear.slip_bend) = ([zero; _], Vector::splat(zero));
        }
        if sweep.follows && (sweep.catches_up || self.has_moved(rows.poses)) {
            self.follow(sweep, rows.poses, &velocities);
        }
        if sweep.measures {
            self.constraint.measure(&self.gather(rows.displacements));
        }
        if sweep.begins {
            self.constraint.begin_substep(count);
        }
        if has_drifted && let Some(linear) = self.constraint.lift(count) {
            let lift = Spatial { linear, angular: Vector::splat(zero) };
            lift.add_to(rows.displacements, &self.rows[1]);
        }
        let mut motion = self.constraint.motion(&velocities);
        let before = motion.pressing;
        if let Some(params) = sweep.pass
            && self.constraint.has_work(before, params, count)
        {
            let change = self.constraint.solve(&mut motion, params, self.needs);
            self.push(self.constraint.linear.in_world(change), rows.velocities);
        }
        let (marked, one) = (core::mem::replace(&mut self.is_marked, zero), Real::splat(zero, 1.0));
        if let Some(growth) = sweep.growth {
            self.constraint.end_substep(growth, before, count);
        } else if sweep.pass.is_some() || !sweep.catches_up {
            return None;
        }
        let wanted = if sweep.catches_up { marked } else { one };
        if (sweep.starts || !sweep.catches_up) && self.constraint.has_impulses(count) {
            self.add_warm_starts(wanted, rows.warm_starts);
        }
        // What its own pass has just stopped, the contacts after it may set closing again.
        let may_hit = self.constraint.may_hit([before, motion.pressing], sweep.substep, count)
            & is_set(wanted);
        Mask::any(may_hit).then(|| *Real::select(may_hit, one, zero))
    }

    /// Adds those of the lanes that are `wanted` to `rows`.
    #[cfg_attr(inline_lanes, inline(always))]
    fn add_warm_starts(&mut self, wanted: Lanes<S>, rows: &mut [Motion]) {
        let count = self.needs.points.min(MAX_POINTS);
        let (center, old) =
            (self.constraint.pressure(count).center, self.constraint.impulses.center);
        self.constraint.impulses.center = [
            Real::select(is_set(wanted), center[0], old[0]),
            Real::select(is_set(wanted), center[1], old[1]),
        ];
        let Spatial { linear, angular } = self.constraint.impulse(count);
        self.push(Spatial { linear: linear * wanted, angular: angular * wanted }, rows);
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn has_moved(&self, poses: &[Pose]) -> bool {
        self.rows.as_flattened().iter().any(|&row| poses[row as usize].position.w > 0.0)
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn follow(&mut self, sweep: Sweep, poses: &[Pose], velocities: &[Spatial<Lanes<S>>; 2]) {
        let ((first, first_moved), (second, second_moved)) =
            (self.placed(poses, 0), self.placed(poses, 1));
        let placed = [first, second];
        let followed = self.constraint.follow(&self.features, &placed, self.needs);
        let wanted =
            is_set(if sweep.catches_up { self.is_marked } else { first_moved + second_moved });
        self.constraint.find_bends(
            &self.features,
            (&followed, &placed),
            velocities,
            (wanted, self.needs),
            [Real::splat(self.is_marked, sweep.substep), Real::splat(self.is_marked, sweep.lag)],
        );
        self.has_bends = true;
        if self.needs.tires {
            self.constraint.read_tire(velocities, wanted);
        }
    }

    /// The bodies of one `side`, and whether their poses are new.
    #[cfg_attr(inline_lanes, inline(always))]
    fn placed(&self, poses: &[Pose], side: usize) -> (Placed<Lanes<S>>, Lanes<S>) {
        let (simd, poses) = (self.is_marked.simd, pick(poses, &self.rows[side]));
        let (position, has_moved) = transpose(simd, &poses, |it| it.position);
        let (v, w) = transpose(simd, &poses, |it| it.rotation);
        let inverse_tensor = Symmetric {
            diagonal: transpose(simd, &poses, |it| it.diagonal).0,
            off_diagonal: transpose(simd, &poses, |it| it.off_diagonal).0,
        };
        let driven_spin = transpose(simd, &poses, |it| it.driven_spin).0;
        let base_velocity = transpose(simd, &poses, |it| it.base_velocity).0;
        (
            Placed {
                position,
                rotation: Quaternion { v, w },
                inverse_tensor,
                driven_spin,
                base_velocity,
            },
            has_moved,
        )
    }

    #[cfg_attr(inline_lanes, inline(always))]
    fn gather(&self, rows: &[Motion]) -> [Spatial<Lanes<S>>; 2] {
        let simd = self.is_marked.simd;
        [Spatial::gather(simd, rows, &self.rows[0]), Spatial::gather(simd, rows, &self.rows[1])]
    }

    /// Gives the second body of each lane an `impulse`, and the first its opposite.
    #[cfg_attr(inline_lanes, inline(always))]
    fn push(&self, impulse: Spatial<Lanes<S>>, rows: &mut [Motion]) {
        let [first, second] = self.constraint.pushes(impulse);
        if self.rows[0] != [0; LANES] {
            first.add_to(rows, &self.rows[0]);
        }
        second.add_to(rows, &self.rows[1]);
    }
}
