//! The settings that a shape inherits from the entities at and above it.

use core::iter::successors;
use std::sync::Arc;

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DMat3, DVec3},
    prelude::*,
};

use super::{
    components::{
        Collider, CollisionLayers, DetectsSensors, Friction, IgnoreCollisions, Restitution,
        RollingResistance, Sensor, SpinningResistance,
    },
    hook::ContactHook,
    material::{CoefficientRule, Material, SurfaceRules, TriangleSurfaces},
    surfaces::{
        Bumper, Conveyor, FrictionCombine, MaterialPair, MaterialPairs, OneWay, RestitutionCombine,
        SurfaceMaterial, TriangleMaterial, TriangleMaterials,
    },
    tire::{Tire, Tread},
};
use crate::{
    body::{Flaw, Input, inherited::Inherited},
    mass::tree::IsBody,
    shape::geometry::Geometry,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct ColliderSettings {
    /// Whether there is a [`Collider`] at or above the entity.
    pub collides: bool,
    friction: Friction,
    restitution: Restitution,
    rolling: RollingResistance,
    spinning: SpinningResistance,
    bumper: Bumper,
    conveyor: Conveyor,
    one_way: Option<OneWay>,
    friction_combine: Option<FrictionCombine>,
    restitution_combine: Option<RestitutionCombine>,
    surface_material: Option<SurfaceMaterial>,
    /// With the entity that has it.
    tire: Option<(Entity, Tire)>,
    pub layers: CollisionLayers,
    pub is_sensor: bool,
    detects_sensors: bool,
    /// The nearest entities with a [`ContactHook`] and with [`IgnoreCollisions`].
    hooked: Option<Entity>,
    ignoring: Option<Entity>,
    /// The nearest body.
    pub body: Option<Entity>,
}

impl ColliderSettings {
    /// Whether a mesh with these has to tell its inside from its outside.
    pub fn needs_inside(&self) -> bool {
        self.is_sensor || self.one_way.is_some()
    }

    /// With the values of one material of a mesh.
    fn overridden(self, own: &TriangleMaterial) -> Self {
        Self {
            friction: own.friction.unwrap_or(self.friction),
            restitution: own.restitution.unwrap_or(self.restitution),
            rolling: own.rolling_resistance.unwrap_or(self.rolling),
            surface_material: own.surface_material.or(self.surface_material),
            ..self
        }
    }

    pub fn material(&self) -> Result<Material, Flaw> {
        Ok(Material {
            friction: Flaw::check(self.friction.0, Input::Friction)?,
            restitution: Flaw::check(self.restitution.0, Input::Restitution)?,
            rolling_resistance: Flaw::check(self.rolling.0, Input::RollingResistance)?,
            spinning_resistance: Flaw::check(self.spinning.0, Input::SpinningResistance)?,
            kick: Flaw::check(self.bumper.0, Input::Bumper)?,
        })
    }

    pub fn tread(&self) -> Result<Option<Arc<Tread>>, Flaw> {
        self.tire.map(|(entity, tire)| Tread::new(entity, tire).map(Arc::new)).transpose()
    }

    /// For a part whose own `axes` are these in its body's frame.
    fn rules(&self, axes: DMat3, pairs: &MaterialPairs) -> Result<SurfaceRules, Flaw> {
        let in_body = |local: Vec3, input| match local {
            Vec3::ZERO => Ok(DVec3::ZERO),
            _ if local.is_finite() => {
                let [x, y, z] =
                    [axes.x_axis, axes.y_axis, axes.z_axis].map(DVec3::normalize_or_zero);
                Ok(DMat3::from_cols(x, y, z) * local.as_dvec3())
            }
            _ => Err(Flaw::NotFinite(input)),
        };
        let material = self.surface_material.map(|material| material.0);
        let against = |value_of: fn(&MaterialPair) -> Option<f32>| {
            let listed = pairs
                .pairs
                .iter()
                .filter_map(|pair| pair.other_than(material?).zip(value_of(pair)));
            listed
                .map(|(other, value)| Ok((other, Flaw::check(value, Input::MaterialPairs)?)))
                .collect::<Result<_, Flaw>>()
        };
        let one_way = self.one_way.map(|side| {
            in_body(*side.0, Input::OneWay)?.try_normalize().ok_or(Flaw::NotFinite(Input::OneWay))
        });
        Ok(SurfaceRules {
            material,
            friction: CoefficientRule {
                combine: self.friction_combine.map(|it| it.0),
                against: against(|pair| pair.friction)?,
            },
            restitution: CoefficientRule {
                combine: self.restitution_combine.map(|it| it.0),
                against: against(|pair| pair.restitution)?,
            },
            belt_velocity: in_body(self.conveyor.0, Input::Conveyor)?,
            one_way: one_way.transpose()?,
            detects_sensors: self.detects_sensors,
            ..default()
        })
    }
}

#[derive(QueryData)]
struct OwnSettings {
    collides: Has<Collider>,
    friction: Option<&'static Friction>,
    restitution: Option<&'static Restitution>,
    rolling: Option<&'static RollingResistance>,
    spinning: Option<&'static SpinningResistance>,
    bumper: Option<&'static Bumper>,
    conveyor: Option<&'static Conveyor>,
    one_way: Option<&'static OneWay>,
    friction_combine: Option<&'static FrictionCombine>,
    restitution_combine: Option<&'static RestitutionCombine>,
    surface_material: Option<&'static SurfaceMaterial>,
    tire: Option<&'static Tire>,
    layers: Option<&'static CollisionLayers>,
    is_sensor: Has<Sensor>,
    detects_sensors: Has<DetectsSensors>,
    hook: Option<&'static ContactHook>,
    ignored: Option<&'static IgnoreCollisions>,
    triangles: Option<&'static TriangleMaterials>,
}

#[derive(SystemParam)]
pub(crate) struct InheritedSettings<'w, 's> {
    own: Query<'w, 's, OwnSettings>,
    parents: Query<'w, 's, &'static ChildOf>,
    bodies: Query<'w, 's, (), IsBody>,
    inherited: Local<'s, Inherited<ColliderSettings>>,
}

impl InheritedSettings<'_, '_> {
    /// Call it whenever a setting may have changed since the last was asked for.
    pub fn clear(&mut self) {
        self.inherited.clear();
    }

    pub fn of(&mut self, entity: Entity) -> ColliderSettings {
        let settings = self.inherited.resolve(entity, &self.parents, default(), |above, entity| {
            Ok(self.own.get(entity).map_or(above, |own| ColliderSettings {
                collides: above.collides || own.collides,
                friction: own.friction.copied().unwrap_or(above.friction),
                restitution: own.restitution.copied().unwrap_or(above.restitution),
                rolling: own.rolling.copied().unwrap_or(above.rolling),
                spinning: own.spinning.copied().unwrap_or(above.spinning),
                bumper: own.bumper.copied().unwrap_or(above.bumper),
                conveyor: own.conveyor.copied().unwrap_or(above.conveyor),
                one_way: own.one_way.copied().or(above.one_way),
                friction_combine: own.friction_combine.copied().or(above.friction_combine),
                restitution_combine: own.restitution_combine.copied().or(above.restitution_combine),
                surface_material: own.surface_material.copied().or(above.surface_material),
                tire: own.tire.map(|&tire| (entity, tire)).or(above.tire),
                layers: own.layers.copied().unwrap_or(above.layers),
                is_sensor: above.is_sensor || own.is_sensor,
                detects_sensors: above.detects_sensors || own.detects_sensors,
                hooked: own.hook.map(|_| entity).or(above.hooked),
                ignoring: own.ignored.map(|_| entity).or(above.ignoring),
                body: self.bodies.contains(entity).then_some(entity).or(above.body),
            }))
        });
        settings.unwrap_or_default()
    }

    /// The rules of a `part` with these `pieces`, whose own `axes` are these in its body's frame. `None` if it has none.
    pub fn rules(
        &mut self,
        part: Entity,
        pieces: &[Geometry],
        axes: DMat3,
        pairs: &MaterialPairs,
    ) -> Result<Option<Arc<SurfaceRules>>, Flaw> {
        let settings = self.of(part);
        let above = |&entity: &Entity| self.of(self.parents.get(entity).ok()?.parent()).ignoring;
        let ignoring = Vec::from_iter(successors(settings.ignoring, above));
        let lists = ignoring.into_iter().filter_map(|entity| self.own.get(entity).ok()?.ignored);
        let surfaces = |TriangleMaterials { materials, indices }: &TriangleMaterials| {
            let [Geometry::Triangles(mesh, _)] = pieces else {
                return Err(Flaw::BadTriangleMaterials);
            };
            let (count, triangles_per_index) = mesh.triangle_counts();
            if indices.len() * triangles_per_index != count
                || indices.iter().any(|&it| usize::from(it) >= materials.len())
            {
                return Err(Flaw::BadTriangleMaterials);
            }
            let surfaces = materials.iter().map(|own| settings.overridden(own));
            let surfaces = surfaces
                .map(|it| Ok((it.material()?, it.rules(axes, pairs)?)))
                .collect::<Result<_, Flaw>>()?;
            Ok(TriangleSurfaces { surfaces, indices: indices.clone(), triangles_per_index })
        };
        let rules = SurfaceRules {
            ignored: lists.flat_map(|list| &list.0).copied().collect(),
            hook: settings.hooked.and_then(|entity| self.own.get(entity).ok()?.hook).cloned(),
            triangles: self
                .own
                .get(part)
                .ok()
                .and_then(|own| own.triangles)
                .map(surfaces)
                .transpose()?,
            ..settings.rules(axes, pairs)?
        };
        Ok((rules != default()).then(|| Arc::new(rules)))
    }
}
