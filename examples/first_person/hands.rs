//! Shooting at what is in the crosshair, and carrying it.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

/// In metres.
const REACH: f32 = 3.0;
const CARRYING_DISTANCE: f32 = 1.5;

/// In newtons. It lifts a crate, and does not crush one through a wall.
const STRENGTH: f32 = 600.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (shoot, pick_up)).add_systems(FixedUpdate, carry.before(TumbleSystems));
}

#[derive(Component)]
pub struct Portable;

#[derive(Component)]
struct Carried;

type Eye<'w, 's> = Single<'w, 's, (&'static GlobalTransform, &'static ChildOf), With<Camera3d>>;

fn in_crosshair(space: &SpatialQuery, eye: &Eye, distance: f32) -> Option<Hit> {
    let (pose, body) = **eye;
    let filter = SpatialFilter::default().without(body.parent());
    space.cast_ray(Ray3d::new(pose.translation(), pose.forward()), distance, &filter)
}

fn shoot(space: SpatialQuery, eye: Eye, keys: Res<ButtonInput<KeyCode>>, mut forces: Forces) {
    if keys.just_pressed(KeyCode::KeyF)
        && let Some(hit) = in_crosshair(&space, &eye, 100.0)
        && let Ok(mut body) = forces.get_mut(hit.body)
    {
        body.apply_impulse_at(eye.0.forward() * 40.0, hit.point);
    }
}

fn pick_up(
    space: SpatialQuery,
    eye: Eye,
    keys: Res<ButtonInput<KeyCode>>,
    portable: Query<(), With<Portable>>,
    carried: Option<Single<Entity, With<Carried>>>,
    mut commands: Commands,
) {
    if !keys.just_pressed(KeyCode::KeyE) {
        return;
    }
    if let Some(load) = carried {
        commands.entity(*load).remove::<(Carried, AngularDamping)>();
    } else if let Some(hit) =
        in_crosshair(&space, &eye, REACH).filter(|hit| portable.contains(hit.body))
    {
        commands.entity(hit.body).insert((Carried, AngularDamping(6.0)));
    }
}

/// The load is pulled to a point ahead of the eye, and the player feels its weight.
fn carry(
    load: Single<(Entity, &Transform, &LinearVelocity, &ComputedMass), With<Carried>>,
    eye: Eye,
    gravity: Res<Gravity>,
    mut forces: Forces,
) -> Result {
    let ((load, transform, velocity, mass), (pose, player)) = (*load, *eye);
    let offset = pose.translation() + pose.forward() * CARRYING_DISTANCE - transform.translation;
    let pull =
        ((offset * 150.0 - velocity.0 * 24.0 - gravity.0) * mass.mass()).clamp_length_max(STRENGTH);
    forces.get_mut(load)?.apply_force(pull);
    forces.get_mut(player.parent())?.apply_force(-pull);
    Ok(())
}
