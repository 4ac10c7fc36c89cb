//! Serde for numbers that may be infinite, such as a strength or a limit. JSON has no infinity, so text formats get
//! `"inf"` and `"-inf"`.

use core::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, Unexpected, Visitor},
};

/// A field that is made of such numbers.
pub(crate) trait MayBeInfinite: Copy {
    type Stored: Serialize + for<'de> Deserialize<'de>;

    fn store(self) -> Self::Stored;
    fn restore(stored: Self::Stored) -> Self;
}

impl MayBeInfinite for f32 {
    type Stored = Number;

    fn store(self) -> Number {
        Number(self)
    }

    fn restore(stored: Number) -> Self {
        stored.0
    }
}

impl MayBeInfinite for (f32, f32) {
    type Stored = (Number, Number);

    fn store(self) -> Self::Stored {
        (Number(self.0), Number(self.1))
    }

    fn restore((first, second): Self::Stored) -> Self {
        (first.0, second.0)
    }
}

impl<T: MayBeInfinite> MayBeInfinite for Option<T> {
    type Stored = Option<T::Stored>;

    fn store(self) -> Self::Stored {
        self.map(T::store)
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.map(T::restore)
    }
}

pub(crate) fn serialize<S: Serializer>(
    value: &impl MayBeInfinite,
    to: S,
) -> Result<S::Ok, S::Error> {
    value.store().serialize(to)
}

pub(crate) fn deserialize<'de, T: MayBeInfinite, D: Deserializer<'de>>(
    from: D,
) -> Result<T, D::Error> {
    T::Stored::deserialize(from).map(T::restore)
}

pub(crate) struct Number(f32);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match to.is_human_readable() && !self.0.is_finite() {
            true => to.collect_str(&self.0),
            false => to.serialize_f32(self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.is_human_readable() {
            true => from.deserialize_any(NumberVisitor).map(Self),
            false => f32::deserialize(from).map(Self),
        }
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = f32;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(r#"a number, "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, value: f64) -> Result<f32, E> {
        Ok(value as f32)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f32, E> {
        Ok(value as f32)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f32, E> {
        Ok(value as f32)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<f32, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}
