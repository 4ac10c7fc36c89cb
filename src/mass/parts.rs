//! The components that say what a body is made of.

use bevy::{
    ecs::{entity::MapEntities, lifecycle::HookContext, world::DeferredWorld},
    math::DVec3,
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
};

use crate::{
    body::{InverseInertiaLocal, LinearVelocity, edits::Edits, loading::require_fields},
    math::MassProperties,
};

/// A body that also translates, feels [`Gravity`](crate::Gravity), and takes its mass from its parts.
///
/// Its parts are the [`Shape`](crate::Shape)s and [`Mass`]es at and below it, short of any nested
/// body. With a shape, or any part below it, its [`InverseInertiaLocal`] is an output; with only a
/// `Mass` of its own, that stays yours to give. With no mass at all it gets a [`Fault`](crate::Fault),
/// unless it is [`Static`](crate::Static) or [`Kinematic`](crate::Kinematic).
///
/// # What an edit keeps
///
/// Angular momentum and [`LinearVelocity`] always stay. When a part *moves* within a free body, the
/// centre of mass stays put and the origin recoils, as a boat does under someone who walks in it.
/// When a part is added, removed or made heavier, the parts stay put and the centre moves.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// // A steel blade with a 300 g pommel.
/// world.spawn((
///     RigidBody,
///     Shape::from(Cuboid::new(0.05, 1.0, 0.005)),
///     Density(7850.0),
///     children![(Shape::from(Sphere::new(0.03)), Mass(0.3), Transform::from_xyz(0.0, -0.6, 0.0))],
/// ));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(InverseInertiaLocal, LinearVelocity, ComputedMass, PackedMass, PartOwner)]
pub struct RigidBody;

/// The mass of this entity's own part, in kg, whatever its size and [`Density`].
///
/// With no shape it is a point mass. Beside `ShapeFromMesh`, or on a node below one, it is shared
/// among the meshes at and below the entity. 1 by default.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[require(Transform)]
pub struct Mass(pub f32);

/// The density of the shapes at and below this entity that have no [`Mass`]. The nearest one counts,
/// and with none it is 1.
///
/// It is in kg/m³ for a solid, kg/m² for a flat shape or a shell, and kg/m for a wire or an outline.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Density(pub f32);

/// On a [`RigidBody`]: rescales all its parts so that they add up to this many kg. 1 by default.
///
/// On a part it does the same for the parts at and below it, and a total further up leaves those alone.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct TotalMass(pub f32);

macro_rules! default_to_one {
    ($($component:ident),*) => {$(
        impl Default for $component {
            fn default() -> Self {
                Self(1.0)
            }
        }
    )*};
}

default_to_one!(Mass, Density, TotalMass);

/// Weighs this entity's [`Shape`](crate::Shape) or `ShapeFromMesh` by its boundary alone.
///
/// A solid becomes a thin shell of even thickness, a flat shape its outline, and an extrusion a tube
/// with open ends. It collides as it would without `Hollow`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let basketball = (RigidBody, Shape::from(Sphere::new(0.12)), Hollow, Mass(0.6));
/// # world.spawn(basketball);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Hollow;

/// On a [`RigidBody`]: makes it harder to turn than its parts say. The default changes nothing.
///
/// It shows in [`ComputedMass`]. It does not apply to a hand-written [`InverseInertiaLocal`].
///
/// ```
/// # use bevy_tumble::prelude::*;
/// let steady_limb = InertiaScale::new(2.5);
/// let never_tumbles = InertiaScale::default().with_floor(1.0);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct InertiaScale {
    /// Multiplies every moment. 1 by default; 2 to 3 calms a thin limb that jitters.
    pub factor: f32,
    /// The least that a moment may be, as a share of the largest. 0 by default; 1 or more makes all
    /// three equal, so the body spins without tumbling.
    pub floor: f32,
}

impl InertiaScale {
    /// With the given [`factor`](Self::factor) and no floor.
    #[must_use]
    pub const fn new(factor: f32) -> Self {
        Self { factor, floor: 0.0 }
    }

    /// With the given [`floor`](Self::floor).
    #[must_use]
    pub const fn with_floor(self, floor: f32) -> Self {
        Self { floor, ..self }
    }
}

impl Default for InertiaScale {
    fn default() -> Self {
        Self::new(1.0)
    }
}

/// Output: the [`MassProperties`] of a [`RigidBody`], in its own axes, from its origin, with its
/// world scale applied. It is zero until the first tick at which the body can be weighed.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn balance_points(bodies: Query<(&Transform, &ComputedMass)>) {
///     for (transform, mass) in &bodies {
///         let center = transform.translation + transform.rotation * mass.center();
///         println!("{} kg at {center}", mass.mass());
///     }
/// }
/// # bevy::ecs::system::assert_is_system(balance_points);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Deref, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct ComputedMass(pub(crate) MassProperties);

/// The centre and the mass of [`ComputedMass`], in a sixth of the memory, for the step to stream through.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct PackedMass {
    pub center: Vec3,
    pub mass: f32,
}

/// On an entity whose parts are followed: the scales that they were last measured at.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct PartOwner {
    /// In the world. `None` until the first time, and in a cycle of parents.
    pub scale: Option<DVec3>,
    /// That of its own `Transform`.
    pub local_scale: Vec3,
}

/// Output: on each descendant of a [`RigidBody`] or a collider, the body that it belongs to.
///
/// It also remembers where the part's mass was, so a snapshot must include it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[reflect(Component, Clone, Debug, PartialEq, DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
// A clone is a new part. `Ignore` would leave this out of loaded scenes too.
#[component(on_discard = mark_owner_edited, clone_behavior = Custom(|_, _| {}))]
pub struct PartOf {
    #[entities]
    pub(crate) body: Entity,
    /// In the frame of [`ComputedMass`].
    pub(crate) center: Option<DVec3>,
    pub(crate) mass: f64,
}

require_fields!(PartOf);

impl PartOf {
    /// The body.
    #[must_use]
    pub const fn body(&self) -> Entity {
        self.body
    }
}

/// A hook, since only the value that is going says which body has lost a part.
fn mark_owner_edited(mut world: DeferredWorld, context: HookContext) {
    let owner = world.get::<PartOf>(context.entity).map(PartOf::body);
    if let Some(mut edits) = world.get_resource_mut::<Edits>() {
        edits.departures.extend(owner.map(|owner| (context.entity, owner)));
    }
}
