//! Ending a leap before anything enters a fluid.

use super::{course::Course, party::Party};
use crate::{
    body::state::BodyType, flight::sky::Sky, fluids::reader::FluidReader,
    math::geometry::enclosure::Enclosure,
};

/// How much of a `span` the `parties` stay out of every fluid for.
pub(super) fn time_dry(
    parties: &[Party],
    sky: &Sky,
    fluids: &FluidReader,
    span: f64,
    tick: f64,
) -> f64 {
    let mut dry = span;
    for region in &fluids.fluids.0 {
        let (center, mut enclosure) = region.enclosure();
        let mut course = Course::still(center);
        if let Some(party) =
            parties.iter().find(|it| it.members().any(|it| it.entity == region.owner))
            && party.flight.state.body_type != BodyType::Static
        {
            let reach = party.flight.state.rigid.position.distance(center) + enclosure.reach();
            (course, enclosure) = (Course::of(party, sky), Enclosure::Ball(reach));
        }
        for party in parties.iter().filter(|party| party.flight.entity != region.owner) {
            let pivot = party.flight.state.rigid.position;
            let reaches = party.members().filter_map(|body| {
                Some(
                    fluids.reach(body.entity, &body.state)?
                        + body.state.rigid.position.distance(pivot),
                )
            });
            let Some(reach) = reaches.reduce(f64::max) else { continue };
            let (time, _) =
                Course::of(party, sky).time_apart(reach, (&course, &enclosure), span, tick);
            // What rides within a fluid has shown that it stays on.
            if time > 0.0 || party.flight.state.body_type == BodyType::Dynamic {
                dry = dry.min(time);
            }
        }
    }
    dry
}
