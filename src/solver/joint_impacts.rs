//! The rows of a mechanism, as the solver of impacts sees them.

use bevy::math::DVec3;

use super::{constraints::HeldRow, impacts::point::ImpactPoint, jacobian::Jacobian};
use crate::joints::solver::{block::Block, jacobian::Push, mechanism::Mechanism};

/// An impact solves no more rows than this of a mechanism at once.
const MAX_IMPACT_ROWS: usize = 56;

/// A limit that is within this share of its block's scale holds in an impact.
const AT_LIMIT: f64 = 2.5e-4;

/// One row of a block, or one of its limits.
#[derive(Clone, Copy)]
pub(super) struct ImpactRow {
    block: usize,
    /// The impulses of the block's rows for a unit impulse of this. A limit pushes away from itself.
    axis: DVec3,
    is_limit: bool,
}

impl ImpactRow {
    /// `bodies` has the solver's index of each link.
    pub fn point(&self, mechanism: &Mechanism, bodies: &[usize]) -> ImpactPoint {
        let block = &mechanism.blocks[self.block];
        let (gauge, most) = (&mechanism.gauges[block.gauge], block.max_kick());
        let [first, Push { linear, angular }] =
            gauge.pushes(&mechanism.readings[block.gauge].jacobian, self.axis);
        let row = Jacobian {
            bodies: gauge.links.map(|link| bodies[link]),
            linear,
            angular: [-first.angular, angular],
        };
        ImpactPoint::support(row, [if self.is_limit { 0.0 } else { -most }, most])
    }

    /// The same, as it was last solved.
    pub fn held(&self, mechanism: &Mechanism, bodies: &[usize]) -> HeldRow {
        let (block, point) = (&mechanism.blocks[self.block], self.point(mechanism, bodies));
        let jacobian = &mechanism.readings[block.gauge].jacobian;
        let speed = mechanism.gauges[block.gauge].speeds(jacobian, &mechanism.links).dot(self.axis);
        let impulse = block.impulse.dot(self.axis);
        HeldRow {
            row: point.row,
            speed: if self.is_limit { speed.min(0.0) } else { speed },
            limits: [(point.limits[0] - impulse).min(0.0), (point.limits[1] - impulse).max(0.0)],
        }
    }

    /// Adds an `impulse` that it has taken to its joint's total.
    pub fn count_impulse(&self, mechanism: &mut Mechanism, impulse: f64) {
        let block = &mut mechanism.blocks[self.block];
        block.total_impulse += mechanism.readings[block.gauge].jacobian.axes * self.axis * impulse;
    }
}

/// The rows and the limits that hold in an impact. `None` if they are too many, if welds have to share the load, or if it has a gear, whose row joins four bodies.
pub(super) fn impact_rows(mechanism: &Mechanism) -> Option<Vec<ImpactRow>> {
    let (mut rows, mut holding) = (Vec::new(), 0);
    let is_gear = |block: &Block| block.is_coupling && block.is_rigid().x;
    if mechanism.blocks.len() > MAX_IMPACT_ROWS
        || mechanism.can_fracture
        || mechanism.is_solid()
        || mechanism.blocks.iter().any(is_gear)
    {
        return None;
    }
    for (index, block) in mechanism.blocks.iter().enumerate() {
        let (responses, is_rigid) = (mechanism.system.responses(index), block.is_rigid());
        for row in (0..3).filter(|&row| responses[row] > 0.0) {
            let rigid = ImpactRow { block: index, axis: DVec3::AXES[row], is_limit: false };
            if is_rigid.test(row) {
                rows.push(rigid);
                holding += 1;
                continue;
            }
            for (sign, room) in [
                (1.0, block.position[row] - block.held[0][row]),
                (-1.0, block.held[1][row] - block.position[row]),
            ] {
                rows.extend((room <= AT_LIMIT * block.scale).then(|| ImpactRow {
                    axis: rigid.axis * sign,
                    is_limit: true,
                    ..rigid
                }));
            }
        }
    }
    (holding <= MAX_IMPACT_ROWS).then_some(rows)
}
