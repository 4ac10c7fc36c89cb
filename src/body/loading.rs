//! Where Bevy's reflection would load one of our types wrongly.

use bevy::{
    ecs::{component::Mutable, reflect::ReflectComponentFns},
    prelude::*,
    reflect::{
        GetTypeRegistration, ReflectRef, TypeInfo, TypeRegistration, TypeRegistry, Typed,
        serde::TypedReflectDeserializer,
    },
};
use serde::de::{DeserializeSeed, Deserializer, Error};

/// Makes it an error in the file to leave out a field that has no default. Bevy would panic, or silently put a default
/// in place of the whole value. The type must also reflect `DeserializeWithRegistry`.
macro_rules! require_fields {
    ($($name:ty),+) => {$(
        impl<'de> bevy::reflect::serde::DeserializeWithRegistry<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
                registry: &bevy::reflect::TypeRegistry,
            ) -> Result<Self, D::Error> {
                $crate::body::loading::deserialize_whole(deserializer, registry)
            }
        }
    )+};
}
pub(crate) use require_fields;

pub(crate) fn deserialize_whole<'de, T: FromReflect + Typed, D: Deserializer<'de>>(
    deserializer: D,
    registry: &TypeRegistry,
) -> Result<T, D::Error> {
    // The registry's own entry would lead back here.
    let plain = TypeRegistration::of::<T>();
    let value = TypedReflectDeserializer::new(&plain, registry).deserialize(deserializer)?;
    T::from_reflect(&*value).ok_or_else(|| {
        let absent = absent_fields(&*value, T::type_info()).join("` and `");
        D::Error::custom(format_args!("`{}` is incomplete without `{absent}`", T::type_path()))
    })
}

fn absent_fields(value: &dyn PartialReflect, info: &TypeInfo) -> Vec<&'static str> {
    match (value.reflect_ref(), info) {
        (ReflectRef::Struct(value), TypeInfo::Struct(info)) => {
            info.field_names().iter().copied().filter(|name| value.field(name).is_none()).collect()
        }
        (ReflectRef::Enum(value), TypeInfo::Enum(info)) => {
            let variant =
                info.variant(value.variant_name()).and_then(|it| it.as_struct_variant().ok());
            let names = variant.into_iter().flat_map(|variant| variant.field_names());
            names.copied().filter(|name| value.field(name).is_none()).collect()
        }
        _ => Vec::new(),
    }
}

/// A component or a resource that holds a list or a map.
///
/// Bevy loads one over an existing value item by item, so the end of a longer list stays, and its entities are then mapped
/// as if they had come from the scene.
pub(crate) trait LoadedWhole:
    Component<Mutability = Mutable> + FromReflect + TypePath + GetTypeRegistration
{
    /// Takes in a value from a scene, whose entities have been mapped.
    fn load(&mut self, loaded: Self) {
        *self = loaded;
    }
}

/// A plugin that has scenes load `T` by [`LoadedWhole::load`].
pub(crate) fn load_whole<T: LoadedWhole>(app: &mut App) {
    let functions = ReflectComponentFns {
        apply_or_insert_mapped: |entity, value, registry, mut mapper, hook_mode| {
            if let Some(mut loaded) = T::from_reflect(value)
                && let Some(mut existing) = entity.get_mut::<T>()
            {
                <T as Component>::map_entities(&mut loaded, &mut mapper);
                existing.load(loaded);
            } else {
                let usual = ReflectComponentFns::new::<T>().apply_or_insert_mapped;
                usual(entity, value, registry, mapper, hook_mode);
            }
        },
        ..ReflectComponentFns::new::<T>()
    };
    let mut registry = app.register_type::<T>().world().resource::<AppTypeRegistry>().write();
    if let Some(registration) = registry.get_mut(core::any::TypeId::of::<T>()) {
        registration.insert(ReflectComponent::new(functions));
    }
}
