//! Opening a scene that was saved with the `interpolation` feature, in an app that lacks it.
//!
//! Such a scene holds components of `bevy_transform_interpolation`. They only say where a body was last shown, so these
//! stand-ins read them and drop them.

use core::any::TypeId;

use bevy::{
    ecs::reflect::ReflectComponentFns,
    prelude::*,
    reflect::{GetTypeRegistration, TypeRegistry},
};

macro_rules! stand_ins {
    ($($path:literal $name:ident { $($field:ident: $kind:ty),* }),+) => {
        $(
            #[derive(Component, Reflect)]
            #[reflect(no_auto_register)]
            #[type_path = $path]
            struct $name { $($field: Option<$kind>),* }
        )+

        /// Registers a stand-in for each type that is missing. A real one that comes later takes its place.
        pub(crate) fn register_stand_ins(registry: &mut TypeRegistry) {
            $(register::<$name>(registry);)+
        }
    };
}

stand_ins! {
    "bevy_transform_interpolation" TranslationEasingState { start: Vec3, end: Vec3 },
    "bevy_transform_interpolation" RotationEasingState { start: Quat, end: Quat },
    "bevy_transform_interpolation" NonlinearTranslationEasing {},
    "bevy_transform_interpolation" NonlinearRotationEasing {},
    "bevy_transform_interpolation::interpolation" TranslationInterpolation {},
    "bevy_transform_interpolation::interpolation" RotationInterpolation {}
}

fn register<T: Component + FromReflect + TypePath + GetTypeRegistration>(
    registry: &mut TypeRegistry,
) {
    if registry.get_with_type_path(T::type_path()).is_some() {
        return;
    }
    registry.register::<T>();
    if let Some(registration) = registry.get_mut(TypeId::of::<T>()) {
        registration.insert(ReflectComponent::new(ReflectComponentFns {
            apply_or_insert_mapped: |_, _, _, _, _| {},
            ..ReflectComponentFns::new::<T>()
        }));
    }
}
