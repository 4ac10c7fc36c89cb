//! How the impulse of one row depends on its speed.
//!
//! Springs and dampers make a straight line. Friction, a motor and each limit add a *step* to it, at which the row is held
//! at one speed by any impulse within a range. So the graph is a staircase that only ever goes down:
//!
//! ```text
//! impulse
//!    │ ┃ lower limit
//!    │ ┗━━━━━━━┓
//!    │         ┃ friction
//!    ┼─────────╂──────────── speed
//!    │         ┗━━━━━━━┓
//!    │                 ┃ upper limit
//! ```

use arrayvec::ArrayVec;

/// A fall of the impulse at one speed.
#[derive(Clone, Copy)]
struct Step {
    speed: f64,
    /// What it adds to the impulse at any lower speed, and at any higher one. They may be infinite.
    below: f64,
    above: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Law {
    /// Apart from the steps, the impulse is `bias` − `slope` · speed.
    bias: f64,
    slope: f64,
    /// Whether that stops at zero, and never pushes.
    only_pulls: bool,
    steps: ArrayVec<Step, 5>,
}

/// A straight piece of a [`Law`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Segment {
    /// On the step at this speed.
    Held(f64),
    /// Between the steps at these speeds, which may be infinite.
    Sliding([f64; 2]),
}

impl Law {
    /// If it `only_pulls`, the line stops at zero. Its kink is then a step of no height.
    pub fn set_line(&mut self, bias: f64, slope: f64, only_pulls: bool) {
        (self.bias, self.slope, self.only_pulls) = (bias, slope, only_pulls);
        if only_pulls && (bias / slope).is_finite() {
            self.steps.push(Step { speed: bias / slope, below: 0.0, above: 0.0 });
        }
    }

    /// The bias and the slope of the line just above `speed`.
    fn line_above(&self, speed: f64) -> [f64; 2] {
        let is_slack =
            || if self.slope > 0.0 { speed < self.bias / self.slope } else { self.bias > 0.0 };
        if self.only_pulls && is_slack() { [0.0; 2] } else { [self.bias, self.slope] }
    }

    /// Holds the row at `speed`, with up to `impulse` either way.
    pub fn hold(&mut self, speed: f64, impulse: f64) {
        if impulse > 0.0 {
            self.steps.push(Step { speed, below: impulse, above: -impulse });
        }
    }

    /// Keeps the speed between two, with up to `impulse`. Either speed may be infinite.
    #[inline]
    pub fn confine(&mut self, [low, high]: [f64; 2], impulse: f64) {
        if low.is_finite() {
            self.steps.push(Step { speed: low, below: impulse, above: 0.0 });
        }
        if high.is_finite() {
            self.steps.push(Step { speed: high, below: 0.0, above: -impulse });
        }
    }

    /// The impulse just above `speed` and just below it, leaving out the line.
    fn levels_at(&self, speed: f64) -> [f64; 2] {
        self.steps.iter().fold([0.0; 2], |[above, below], step| {
            [
                above + if speed >= step.speed { step.above } else { step.below },
                below + if speed > step.speed { step.above } else { step.below },
            ]
        })
    }

    /// The bias and the slope of all of it, between the step at `low` and the next.
    pub fn line(&self, low: f64) -> [f64; 2] {
        let [bias, slope] = self.line_above(low);
        [bias + self.levels_at(low)[0], slope]
    }

    fn step_below(&self, speed: f64) -> f64 {
        self.steps
            .iter()
            .map(|step| step.speed)
            .filter(|&it| it < speed)
            .fold(f64::NEG_INFINITY, f64::max)
    }

    fn step_above(&self, speed: f64) -> f64 {
        self.steps
            .iter()
            .map(|step| step.speed)
            .filter(|&it| it > speed)
            .fold(f64::INFINITY, f64::min)
    }

    /// The segment that a row is on at `speed`. A step within `margin` of that counts, as does any that bars the way to it.
    pub fn segment_near(&self, speed: f64, margin: f64) -> Segment {
        // Past a step of infinite height, there is no finite impulse.
        let speed = self.steps.iter().fold(speed, |speed, step| {
            let impulse = if speed < step.speed { step.below } else { step.above };
            if impulse.is_finite() { speed } else { step.speed }
        });
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        for step in &self.steps {
            match step.speed {
                it if low < it && it <= speed => low = it,
                it if speed < it && it < high => high = it,
                _ => {}
            }
        }
        match [speed - low, high - speed] {
            [down, up] if down <= margin && down <= up => Segment::Held(low),
            [_, up] if up <= margin => Segment::Held(high),
            _ => Segment::Sliding([low, high]),
        }
    }

    /// The segment next to `segment`, if `speed` and `impulse` are past that end of it by more than a `margin` of speed. `response` is the speed that a unit impulse gives.
    #[inline]
    pub fn next_segment(
        &self,
        segment: Segment,
        [speed, impulse]: [f64; 2],
        margin: f64,
        response: f64,
    ) -> Option<Segment> {
        match segment {
            Segment::Sliding([low, _]) if speed < low - margin => Some(Segment::Held(low)),
            Segment::Sliding([_, high]) if speed > high + margin => Some(Segment::Held(high)),
            Segment::Sliding(_) => None,
            Segment::Held(step) => {
                let ([least, most], [bias, slope]) = (self.levels_at(step), self.line_above(step));
                let level = impulse + slope * step - bias;
                if level > most + margin / response {
                    Some(Segment::Sliding([self.step_below(step), step]))
                } else if level < least - margin / response {
                    Some(Segment::Sliding([step, self.step_above(step)]))
                } else {
                    None
                }
            }
        }
    }

    /// The impulse of a row by itself, whose speed is `free_speed` + `response` · impulse.
    #[inline]
    pub fn impulse_alone(&self, free_speed: f64, response: f64) -> f64 {
        if let ([step], 0.0, 0.0) = (&self.steps[..], self.bias, self.slope) {
            return ((step.speed - free_speed) * response.recip()).max(step.above).min(step.below);
        }
        let mut low = f64::NEG_INFINITY;
        loop {
            let (high, [bias, slope]) = (self.step_above(low), self.line(low));
            let speed = (free_speed + response * bias) / (1.0 + response * slope);
            if speed < high || high == f64::INFINITY {
                return (speed.max(low) - free_speed) / response;
            }
            low = high;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_alone_sticks_slides_and_stops_as_by_hand() {
        let mut law = Law::default();
        law.hold(0.0, 1.0);
        law.confine([-2.0, 3.0], f64::INFINITY);
        for (free_speed, impulse) in
            [(1.0, -0.5), (4.0, -1.0), (9.0, -3.0), (-3.0, 1.0), (-10.0, 4.0)]
        {
            assert_eq!(law.impulse_alone(free_speed, 2.0), impulse);
        }
        assert_eq!(law.segment_near(1.0, 0.1), Segment::Sliding([0.0, 3.0]));
        assert_eq!(law.segment_near(5.0, 0.1), Segment::Held(3.0));
    }
}
