//! Smooth poses between ticks.
//!
//! `bevy_transform_interpolation` records each tick's two poses and puts the exact one back before the
//! next. Its own easing would swing the origin along a chord and take the short way round.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};
use bevy_transform_interpolation::{
    NonlinearRotationEasing, NonlinearTranslationEasing, RotationEasingState,
    TransformEasingPlugin, TransformEasingSystems, TranslationEasingState,
    interpolation::{
        RotationInterpolation, TransformInterpolationPlugin, TranslationInterpolation,
    },
    reset_easing_states_on_transform_change,
};

use super::{
    components::Interpolated,
    shown_pose::{FastSpin, ShownPose},
};
use crate::{
    body::{AngularVelocity, InverseInertiaLocal, MountAnchor, Static, blocker::Frozen},
    mass::{ComputedMass, parts::PartOwner},
    math::{
        geometry::{pose::unit, tensor::rotation_from_vector},
        motion::steering::AttitudeError,
        rotation::precise_step::SpinState,
    },
    mounts::{Planar, read::BodyReader},
    step::animated::NoticeFrameWrites,
    step::clock::LastTick,
};

/// Below this many radians a tick, an even turn between the two poses is as good as the true one.
const SMALL_TURN: f32 = 0.25;

/// Whether every body is interpolated.
#[derive(Resource)]
struct InterpolateAll(bool);

type TranslationEasing =
    (TranslationInterpolation, TranslationEasingState, NonlinearTranslationEasing);
type RotationEasing = (RotationInterpolation, RotationEasingState, NonlinearRotationEasing);
type Easing = (ShownPose, TranslationEasing, RotationEasing);

pub(crate) fn build(app: &mut App, all: bool) {
    let before_ticks = (restore_exact_poses, choose_bodies)
        .chain()
        .before(reset_easing_states_on_transform_change);
    if all {
        add_missing_plugins(app);
    }
    #[cfg(feature = "big_space")]
    app.add_plugins(super::eased_cells::plugin);
    // A saved scene holds the easing components too.
    app.register_type::<(TranslationEasing, RotationEasing)>()
        .insert_resource(InterpolateAll(all))
        .configure_sets(FixedFirst, NoticeFrameWrites.after(TransformEasingSystems::Reset))
        .add_systems(
            RunFixedMainLoop,
            before_ticks.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
        )
        .add_systems(FixedFirst, record_parents.in_set(TransformEasingSystems::UpdateStart))
        .add_systems(FixedLast, record_fast_spins.in_set(TransformEasingSystems::UpdateEnd))
        .add_systems(
            RunFixedMainLoop,
            ease.in_set(TransformEasingSystems::Ease).run_if(resource_exists::<Time<Fixed>>),
        );
}

/// Another crate may bring these plugins, and would panic if it found them there. So unless a game has
/// asked for interpolation outright, this waits until every plugin is built.
pub(crate) fn add_missing_plugins(app: &mut App) {
    app.init_resource::<Time<Fixed>>();
    if !app.is_plugin_added::<TransformInterpolationPlugin>() {
        app.add_plugins(TransformInterpolationPlugin::default());
    }
    if !app.is_plugin_added::<TransformEasingPlugin>() {
        app.add_plugins(TransformEasingPlugin);
    }
}

/// Puts back what a game has not written, and keeps what it has.
fn restore_exact_poses(
    mut bodies: Query<(
        &mut Transform,
        &mut ShownPose,
        &mut TranslationEasingState,
        &mut RotationEasingState,
    )>,
) {
    for (mut transform, mut shown, mut translation, mut rotation) in &mut bodies {
        let Some(pose) = shown.pose.take() else { continue };
        let mut exact = *transform;
        // A write of one axis, as for sorting sprites, must not take the others back to where they were shown.
        let kept = exact.translation.cmpeq(pose.translation);
        match translation.start.zip(translation.end).filter(|_| kept.any()) {
            Some((start, end)) => {
                translation.start = Some(Vec3::select(kept, start, exact.translation));
                exact.translation = Vec3::select(kept, end, exact.translation);
                translation.end = Some(exact.translation);
            }
            None => *translation = default(),
        }
        match rotation.end.filter(|_| exact.rotation == pose.rotation) {
            Some(end) => exact.rotation = end,
            None => *rotation = default(),
        }
        transform.set_if_neq(exact);
    }
}

fn choose_bodies(
    all: Res<InterpolateAll>,
    marked: Query<
        Entity,
        (With<Interpolated>, With<InverseInertiaLocal>, Without<Static>, Without<ShownPose>),
    >,
    unmarked: Query<
        Entity,
        (Without<Interpolated>, With<InverseInertiaLocal>, Without<Static>, Without<ShownPose>),
    >,
    still: Query<Entity, (With<ShownPose>, Or<(Without<InverseInertiaLocal>, With<Static>)>)>,
    unwanted: Query<Entity, (With<ShownPose>, Without<Interpolated>)>,
    mut commands: Commands,
) {
    for entity in marked.iter().chain(all.0.then(|| unmarked.iter()).into_iter().flatten()) {
        commands.entity(entity).try_insert(Easing::default());
    }
    for entity in still.iter().chain((!all.0).then(|| unwanted.iter()).into_iter().flatten()) {
        commands.entity(entity).try_remove::<Easing>();
    }
}

fn record_parents(mut bodies: Query<(&mut ShownPose, Option<&ChildOf>)>) {
    for (mut shown, parent) in &mut bodies {
        shown.parent = parent.map(ChildOf::parent);
    }
}

fn record_fast_spins(
    mut bodies: Query<(Entity, &AngularVelocity, &mut ShownPose, Has<Frozen>)>,
    mut reader: BodyReader,
    (time, tick): (Res<Time>, Res<LastTick>),
) {
    let dt = time.delta_secs_f64() * tick.speed;
    reader.clear_pose_cache();
    for (entity, velocity, mut shown, is_frozen) in &mut bodies {
        let is_fast = !is_frozen && velocity.length() * dt as f32 > SMALL_TURN;
        shown.fast_spin = is_fast.then(|| reader.read(entity).ok()).flatten().map(|state| {
            let end = SpinState { momentum: state.rigid.spin.momentum * dt, ..state.rigid.spin };
            Box::new(FastSpin { freedom: state.rigid.freedom, end, parent: state.parent })
        });
    }
}

fn ease(
    mut bodies: Query<(
        (&mut Transform, &mut ShownPose, Option<&ChildOf>),
        (&TranslationEasingState, &RotationEasingState),
        (Option<&MountAnchor>, Option<(&ComputedMass, &PartOwner)>, Has<Planar>),
    )>,
    time: Res<Time<Fixed>>,
) {
    let share = time.overstep_fraction().min(1.0);
    bodies.par_iter_mut().for_each(
        |(
            (mut transform, mut shown, parent),
            (translation, rotation),
            (anchor, mass, is_planar),
        )| {
            let (from, to) = translation
                .start
                .zip(translation.end)
                .unwrap_or((transform.translation, transform.translation));
            let (start, end) = rotation
                .start
                .zip(rotation.end)
                .unwrap_or((transform.rotation, transform.rotation));
            let mut eased =
                Transform { translation: from.lerp(to, share), rotation: end, ..*transform };
            let fast_spin = shown.fast_spin.as_deref().filter(|_| rotation.end.is_some());
            if start != end || fast_spin.is_some() {
                let [start, end] = [start, end].map(|rotation| unit(rotation.as_dquat()));
                let now = between(start, end, fast_spin, share.into());
                let center = mass.and_then(|(mass, part_owner)| {
                    Some(mass.center * transform.scale.as_dvec3() / part_owner.scale?)
                });
                let arm = anchor
                    .map(MountAnchor::arm)
                    .or(center)
                    .filter(|_| translation.end.is_some())
                    .unwrap_or_default();
                let arm = arm.map(|length| if length.is_finite() { length } else { 0.0 });
                eased.rotation = now.as_quat();
                if arm != DVec3::ZERO && now.is_finite() {
                    let swing = ((start * arm).lerp(end * arm, share.into()) - now * arm).as_vec3();
                    eased.translation += if is_planar { swing.with_z(0.0) } else { swing };
                }
            }
            eased.translation = Vec3::select(
                from.cmpeq(to) & BVec3::new(start == end, start == end, start == end || is_planar),
                to,
                eased.translation,
            );
            if eased.is_finite() && shown.parent == parent.map(ChildOf::parent) {
                transform.set_if_neq(eased);
            }
            shown.pose = Some(*transform);
        },
    );
}

/// Runs the end's own spin backward, and spreads over the tick whatever that misses the start by.
fn between(start: DQuat, end: DQuat, fast_spin: Option<&FastSpin>, share: f64) -> DQuat {
    let back = |time: f64| {
        fast_spin.map_or(end, |FastSpin { freedom, end, parent }| {
            parent.local_rotation(freedom.drift(end.rotation, end.momentum * -time))
        })
    };
    let miss = AttitudeError::Turn(start * back(1.0).conjugate()).error(DVec3::ZERO);
    rotation_from_vector(miss * (1.0 - share)) * back(1.0 - share)
}
