//! Editing a body's inputs, field by field, through reflection.

use bevy::{prelude::*, reflect::ReflectMut};
use bevy_egui::egui::{self, DragValue, Ui};

use crate::{
    body::labels::EntityLabel,
    prelude::*,
    view::widgets::{number, parse_number},
};

#[cfg(feature = "joints")]
use crate::{joints::read::JointComponents, view::widgets::readouts};

/// More parts or joints than this are not listed.
const MAX_PARTS: usize = 64;

pub(super) fn edit_inputs(ui: &mut Ui, world: &mut World, body: Entity) {
    edit_entity(ui, world.entity_mut(body), true);
    let mut parts = world.query_filtered::<(Entity, &PartOf), Or<(With<Shape>, With<Mass>, With<Density>, With<LocalForce>)>>();
    let mut parts: Vec<_> =
        parts.iter(world).filter(|(_, part)| part.body() == body).map(|(part, _)| part).collect();
    parts.sort_unstable_by_key(|part| part.index_u32());
    for part in parts.into_iter().take(MAX_PARTS) {
        let title = format!("Part {}", EntityLabel(part, world.get(part)));
        ui.collapsing(title, |ui| edit_entity(ui, world.entity_mut(part), false));
    }
    #[cfg(feature = "joints")]
    edit_joints(ui, world, body);
}

/// The joints that name `body` or a part of it, and the gears on those.
#[cfg(feature = "joints")]
fn edit_joints(ui: &mut Ui, world: &mut World, body: Entity) {
    let mut all = world.query::<JointComponents>();
    let all = Vec::from_iter(all.iter(world).map(|joint| (joint.entity, joint.ends())));
    let is_own = |end: Entity| {
        end == body || world.get::<PartOf>(end).is_some_and(|part| part.body() == body)
    };
    let naming = |is_named: &dyn Fn(Entity) -> bool| {
        Vec::from_iter(
            all.iter()
                .filter(|(_, ends)| ends.iter().flatten().any(|&end| is_named(end)))
                .map(|&(joint, _)| joint),
        )
    };
    let mut joints = naming(&is_own);
    joints.extend(naming(&|end| joints.contains(&end)));
    joints.sort_unstable_by_key(|joint| joint.index_u32());
    for joint in joints.into_iter().take(MAX_PARTS) {
        ui.collapsing(format!("Joint {}", EntityLabel(joint, world.get(joint))), |ui| {
            edit_joint(ui, world.entity_mut(joint))
        });
    }
}

#[cfg(feature = "joints")]
fn edit_joint(ui: &mut Ui, mut entity: EntityWorldMut) {
    if let Some(fault) = entity.get::<Fault>() {
        ui.colored_label(ui.visuals().error_fg_color, format!("Holds nothing: {fault}"));
    }
    if let Some(JointForces { force, torque }) = entity.get::<JointForces>() {
        readouts(
            ui,
            &entity.id().to_string(),
            &[("Force, N", force.as_ref()), ("Torque, N·m", torque.as_ref())],
        );
    }
    if let Some(&WheelState { travel, spin, load, .. }) = entity.get::<WheelState>() {
        let rows: [(_, &[f32]); _] =
            [("Travel, m", &[travel]), ("Spin, rad/s", &[spin]), ("Load, N", &[load])];
        readouts(ui, &format!("wheel {}", entity.id()), &rows);
    }
    let mut is_broken = entity.contains::<Broken>();
    if ui.checkbox(&mut is_broken, "Broken").changed() {
        if is_broken {
            entity.insert(Broken);
        } else {
            entity.remove::<Broken>();
        }
    }
    let mut editor = Editor { ui, entity, missing: Vec::new() };
    editor
        .required::<HingeAngle>()
        .required::<HingeRate>()
        .required::<FixedJoint>()
        .required::<SphericalJoint>()
        .required::<RevoluteJoint>()
        .required::<PrismaticJoint>()
        .required::<DistanceJoint>()
        .required::<WheelJoint>()
        .required::<GearJoint>()
        .required::<Differential>()
        .required::<AntiRollBar>();
}

/// Gathers the components that an entity lacks, for the menu that adds one.
struct Editor<'a, 'w> {
    ui: &'a mut Ui,
    entity: EntityWorldMut<'w>,
    missing: Vec<(&'static str, fn(&mut EntityWorldMut))>,
}

fn edit_entity(ui: &mut Ui, entity: EntityWorldMut, is_body: bool) {
    let mut editor = Editor { ui, entity, missing: Vec::new() };
    editor.required::<Transform>();
    if is_body {
        editor
            .required::<AngularVelocity>()
            .required::<AngularMomentum>()
            .required::<LinearVelocity>();
        if !editor.entity.contains::<crate::mass::weigh::InertiaFromParts>() {
            editor.required::<InverseInertiaLocal>();
        }
        editor
            .optional::<Static>()
            .optional::<Kinematic>()
            .optional::<TotalMass>()
            .optional::<InertiaScale>();
        editor.optional::<AngularDamping>().optional::<LinearDamping>().optional::<GravityScale>();
        editor
            .optional::<Pivot>()
            .optional::<Hinge>()
            .required::<HingeAngle>()
            .required::<HingeRate>();
        editor.optional::<LockedAxes>().optional::<Steering>();
    }
    editor
        .optional::<Torque>()
        .optional::<LocalTorque>()
        .optional::<Force>()
        .optional::<LocalForce>();
    editor.optional::<Shape>().optional::<Hollow>().optional::<Mass>().optional::<Density>();
    editor.optional::<PointGravity>();
    #[cfg(feature = "fluids")]
    editor
        .optional::<Fluid>()
        .optional::<DragCoefficient>()
        .optional::<MagnusCoefficient>()
        .optional::<Wing>()
        .optional::<Displacement>();
    #[cfg(feature = "contacts")]
    editor
        .optional::<Collider>()
        .optional::<Friction>()
        .optional::<Restitution>()
        .optional::<RollingResistance>()
        .optional::<SpinningResistance>()
        .optional::<Tire>()
        .optional::<SleepingDisabled>();

    let Editor { ui, mut entity, missing } = editor;
    ui.menu_button("Add a component", |ui| {
        for (name, add) in missing {
            if ui.button(name).clicked() {
                add(&mut entity);
            }
        }
    });
}

impl Editor<'_, '_> {
    fn required<T: Component + Reflect + TypePath + Clone>(&mut self) -> &mut Self {
        self.show::<T>(false)
    }

    fn optional<T: Component + Reflect + TypePath + Clone + Default>(&mut self) -> &mut Self {
        if !self.entity.contains::<T>() {
            self.missing.push((T::short_type_path(), |entity| _ = entity.insert(T::default())));
        }
        self.show::<T>(true)
    }

    /// It edits a copy, since the mere look of a write would replace L with I·ω.
    fn show<T: Component + Reflect + TypePath + Clone>(&mut self, can_remove: bool) -> &mut Self {
        let Some(mut value) = self.entity.get::<T>().cloned() else { return self };
        let mut removed = false;
        self.ui.horizontal(|ui| {
            ui.strong(T::short_type_path());
            removed = can_remove && ui.small_button("Remove").clicked();
        });
        let edited = self.ui.indent(T::short_type_path(), |ui| edit(ui, &mut value)).inner;
        if removed {
            self.entity.remove::<T>();
        } else if edited {
            self.entity.insert(value);
        }
        self
    }
}

/// Returns whether anything was edited.
fn edit(ui: &mut Ui, value: &mut dyn PartialReflect) -> bool {
    if let Some(edited) = edit_leaf(ui, value) {
        return edited;
    }
    let mut edited = switch::<Spring>(ui, value, default()) | switch::<Motor>(ui, value, default());
    edited |= switch(ui, value, (-1.0_f32, 1.0_f32))
        | switch(ui, value, 0.0_f32)
        | switch(ui, value, Vec3::ZERO);
    let mut field = |ui: &mut Ui, name: Option<String>, field: Option<&mut dyn PartialReflect>| {
        let Some(field) = field else { return };
        edited |= match name {
            Some(name) => {
                ui.horizontal(|ui| (ui.label(name), ui.vertical(|ui| edit(ui, field)).inner).1)
                    .inner
            }
            None => edit(ui, field),
        };
    };
    match value.reflect_mut() {
        ReflectMut::Struct(it) => (0..it.field_len())
            .for_each(|i| field(ui, it.name_at(i).map(str::to_owned), it.field_at_mut(i))),
        ReflectMut::TupleStruct(it) => {
            (0..it.field_len()).for_each(|i| field(ui, None, it.field_mut(i)))
        }
        ReflectMut::Tuple(it) => {
            _ = ui
                .horizontal(|ui| (0..it.field_len()).for_each(|i| field(ui, None, it.field_mut(i))))
        }
        ReflectMut::Array(it) => {
            _ = ui
                .horizontal_wrapped(|ui| (0..it.len()).for_each(|i| field(ui, None, it.get_mut(i))))
        }
        ReflectMut::Enum(it) => {
            if !matches!(it.variant_name(), "Some" | "None") {
                ui.label(it.variant_name().to_owned());
            }
            (0..it.field_len())
                .for_each(|i| field(ui, it.name_at(i).map(str::to_owned), it.field_at_mut(i)));
        }
        _ => {}
    }
    edited
}

fn edit_leaf(ui: &mut Ui, value: &mut dyn PartialReflect) -> Option<bool> {
    if let Some(flag) = value.try_downcast_mut::<bool>() {
        return Some(ui.checkbox(flag, "").changed());
    } else if let Some(entity) = value.try_downcast_ref::<Entity>() {
        ui.label(entity.to_string());
        return Some(false);
    } else if let Some(float) = value.try_downcast_mut::<f32>() {
        return Some(drag(ui, core::slice::from_mut(float)));
    } else if let Some(vector) = value.try_downcast_mut::<Vec2>() {
        return Some(drag(ui, vector.as_mut()));
    } else if let Some(vector) = value.try_downcast_mut::<Vec3>() {
        return Some(drag(ui, vector.as_mut()));
    } else if let Some(rotation) = value.try_downcast_mut::<Quat>() {
        let mut turn = Vec4::from(*rotation)
            .try_normalize()
            .map_or(Vec3::ZERO, |unit| Quat::from_vec4(unit).to_scaled_axis());
        return Some(
            drag(ui, turn.as_mut())
                && core::mem::replace(rotation, Quat::from_scaled_axis(turn)) != *rotation,
        );
    }
    let direction = value.try_downcast_mut::<Dir3>()?;
    let mut vector = direction.as_vec3();
    Some(drag(ui, vector.as_mut()) && Dir3::new(vector).map(|new| *direction = new).is_ok())
}

/// A checkbox between `None` and `Some`, if `value` is an `Option<T>`.
fn switch<T: 'static>(ui: &mut Ui, value: &mut dyn PartialReflect, fresh: T) -> bool {
    let Some(option) = value.try_downcast_mut::<Option<T>>() else { return false };
    let mut is_on = option.is_some();
    let edited = ui.checkbox(&mut is_on, "").changed();
    if edited {
        *option = is_on.then_some(fresh);
    }
    edited
}

fn drag(ui: &mut Ui, values: &mut [f32]) -> bool {
    let one = |ui: &mut egui::Ui, value: &mut f32| {
        let speed = if value.is_finite() { (0.01 * value.abs()).max(0.005) } else { 1.0 };
        let response = ui.add(
            DragValue::new(value)
                .speed(speed)
                .custom_formatter(|value, _| number(value as f32))
                .custom_parser(parse_number)
                .update_while_editing(false),
        );
        response.changed() && (response.dragged() || response.has_focus() || response.lost_focus())
    };
    ui.horizontal(|ui| values.iter_mut().fold(false, |edited, value| one(ui, value) | edited)).inner
}
