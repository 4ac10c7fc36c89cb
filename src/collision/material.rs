//! How surfaces rub and bounce.

use bevy::{math::DVec3, prelude::*};

use super::{hook::ContactHook, surfaces::CoefficientCombine};
use crate::math::fingerprint::fingerprint;

/// The checked coefficients of one surface, or of two in contact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Material {
    pub friction: f64,
    pub restitution: f64,
    pub rolling_resistance: f64,
    pub spinning_resistance: f64,
    /// The least speed at which a hit parts.
    pub kick: f64,
}

impl Material {
    pub fn coefficients(self) -> [f64; 5] {
        [
            self.friction,
            self.restitution,
            self.rolling_resistance,
            self.spinning_resistance,
            self.kick,
        ]
    }

    pub fn is_bouncy(self) -> bool {
        self.restitution + self.kick > 0.0
    }

    /// The coefficients of a contact between the two, by the usual rules.
    #[inline]
    pub fn combine(self, other: Self) -> Self {
        Self {
            friction: (self.friction * other.friction).sqrt(),
            restitution: self.restitution.max(other.restitution).min(1.0),
            rolling_resistance: self.rolling_resistance.max(other.rolling_resistance),
            spinning_resistance: self.spinning_resistance.max(other.spinning_resistance),
            kick: self.kick.max(other.kick),
        }
    }
}

/// What few surfaces have. Directions are in the frame of the body.
#[derive(Default, PartialEq)]
pub(crate) struct SurfaceRules {
    pub material: Option<u32>,
    pub friction: CoefficientRule,
    pub restitution: CoefficientRule,
    pub belt_velocity: DVec3,
    pub one_way: Option<DVec3>,
    pub detects_sensors: bool,
    /// The bodies and parts that it passes through.
    pub ignored: Vec<Entity>,
    pub hook: Option<ContactHook>,
    pub triangles: Option<TriangleSurfaces>,
}

/// The surfaces of a mesh that has several.
#[derive(PartialEq)]
pub(crate) struct TriangleSurfaces {
    pub surfaces: Vec<(Material, SurfaceRules)>,
    /// Into `surfaces`, for each run of `triangles_per_index`.
    pub indices: Vec<u8>,
    pub triangles_per_index: usize,
}

/// How one surface would have a coefficient of its contacts found.
#[derive(Default, PartialEq)]
pub(crate) struct CoefficientRule {
    pub combine: Option<CoefficientCombine>,
    /// The value against each of some other materials.
    pub against: Vec<(u32, f64)>,
}

impl SurfaceRules {
    /// As [`Material::combine`], for two `materials` whose surfaces have these `rules`.
    pub fn combine(rules: [Option<&Self>; 2], materials @ [a, b]: [Material; 2]) -> Material {
        let coefficient = |rule_of: fn(&Self) -> &CoefficientRule,
                           value_of: fn(Material) -> f64| {
            let listed = rules[0].zip(rules[1]).and_then(|(own, other)| {
                rule_of(own).against.iter().find(|&&(material, _)| Some(material) == other.material)
            });
            let combine = rules.into_iter().filter_map(|rules| rule_of(rules?).combine).max();
            let [a, b] = materials.map(value_of);
            listed.map(|&(_, value)| value).or(combine.map(|rule| rule.apply(a, b)))
        };
        let usual = a.combine(b);
        Material {
            friction: coefficient(|it| &it.friction, |it| it.friction).unwrap_or(usual.friction),
            restitution: coefficient(|it| &it.restitution, |it| it.restitution)
                .map_or(usual.restitution, |it| it.min(1.0)),
            ..usual
        }
    }

    /// It leaves out entities, functions and the surfaces of triangles.
    pub fn fingerprint(&self) -> u64 {
        let coefficients = [&self.friction, &self.restitution].into_iter().flat_map(|rule| {
            let against =
                rule.against.iter().flat_map(|&(material, value)| [material.into(), value]);
            against.chain([rule.combine.map_or(-1.0, |it| -2.0 - f64::from(it as u8))])
        });
        let vectors = [self.belt_velocity, self.one_way.unwrap_or_default()]
            .into_iter()
            .flat_map(|it| it.to_array());
        fingerprint(
            coefficients
                .chain(vectors)
                .chain(self.material.map(f64::from))
                .chain(self.detects_sensors.then_some(-1.0)),
        )
    }
}
