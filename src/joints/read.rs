//! Reading and checking every joint, and finding its bodies.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};

use super::{
    graph::{Joint, JointGraph, Wiring},
    kinds::{
        axle_pair::{AntiRollBar, Differential},
        distance::DistanceJoint,
        fixed::FixedJoint,
        gear::GearJoint,
        prismatic::{PrismaticJoint, SlidePosition, SlideSpeed},
        revolute::RevoluteJoint,
        spherical::SphericalJoint,
        wheel::WheelJoint,
    },
    outputs::{Broken, JointForces, WheelState},
    spec::{JointKind, JointSpec},
    state::JointState,
};
use crate::{
    body::{
        Fault, Input, InverseInertiaLocal, Kinematic, SpawnOrder, Static, dormant::Dormancy,
        fault::finite, inherited::Inherited, jointed::JointMark, labels::EntityLabels,
        report::FaultReporter,
    },
    mass::{PartOf, parts::PartOwner, tree::IsBody},
    math::sort::CompactSort,
    mounts::{HingeAngle, HingeRate},
};

pub(crate) type IsJoint = Or<(
    With<FixedJoint>,
    With<SphericalJoint>,
    With<RevoluteJoint>,
    With<PrismaticJoint>,
    With<DistanceJoint>,
    With<WheelJoint>,
    With<GearJoint>,
    With<Differential>,
    With<AntiRollBar>,
)>;

type IsNoJoint = (
    Without<FixedJoint>,
    Without<SphericalJoint>,
    Without<RevoluteJoint>,
    Without<PrismaticJoint>,
    Without<DistanceJoint>,
    Without<WheelJoint>,
    Without<GearJoint>,
    Without<Differential>,
    Without<AntiRollBar>,
);

type IsNoBody = (Without<InverseInertiaLocal>, Without<Static>);

#[derive(QueryData)]
pub(crate) struct JointComponents {
    pub entity: Entity,
    fixed: Option<&'static FixedJoint>,
    spherical: Option<&'static SphericalJoint>,
    revolute: Option<&'static RevoluteJoint>,
    prismatic: Option<&'static PrismaticJoint>,
    distance: Option<&'static DistanceJoint>,
    wheel: Option<&'static WheelJoint>,
    gear: Option<&'static GearJoint>,
    differential: Option<&'static Differential>,
    bar: Option<&'static AntiRollBar>,
    pub state: &'static JointState,
    order: Option<&'static SpawnOrder>,
    readings: Option<(&'static HingeAngle, &'static HingeRate)>,
    slide: (Option<&'static SlidePosition>, Option<&'static SlideSpeed>),
    pub is_broken: Has<Broken>,
    pub has_fault: Has<Fault>,
}

impl JointComponentsItem<'_, '_> {
    pub fn spec(&self) -> Result<JointSpec, Fault> {
        let kinds = [
            self.fixed.is_some(),
            self.spherical.is_some(),
            self.revolute.is_some(),
            self.prismatic.is_some(),
            self.distance.is_some(),
            self.wheel.is_some(),
            self.gear.is_some(),
            self.differential.is_some(),
            self.bar.is_some(),
        ];
        let is_one = kinds.into_iter().filter(|&it| it).count() == 1;
        match *self {
            Self { fixed: Some(joint), .. } if is_one => joint.spec(),
            Self { spherical: Some(joint), .. } if is_one => joint.spec(),
            Self { revolute: Some(joint), .. } if is_one => joint.spec(),
            Self { prismatic: Some(joint), .. } if is_one => joint.spec(),
            Self { distance: Some(joint), .. } if is_one => joint.spec(),
            Self { wheel: Some(joint), .. } if is_one => joint.spec(),
            Self { gear: Some(joint), .. } if is_one => joint.spec(),
            Self { differential: Some(joint), .. } if is_one => joint.spec(),
            Self { bar: Some(joint), .. } if is_one => joint.spec(),
            _ => Err(Fault::SeveralJoints),
        }
    }

    fn is_coupling(&self) -> bool {
        self.gear.is_some() || self.differential.is_some() || self.bar.is_some()
    }

    /// The entities that it names, even if its values are bad.
    #[cfg(feature = "egui")]
    pub fn ends(&self) -> Option<[Entity; 2]> {
        None.or(self.fixed.map(|it| [it.first, it.second]))
            .or(self.spherical.map(|it| [it.first, it.second]))
            .or(self.revolute.map(|it| [it.first, it.second]))
            .or(self.prismatic.map(|it| [it.first, it.second]))
            .or(self.distance.map(|it| [it.first, it.second]))
            .or(self.wheel.map(|it| [it.first, it.second]))
            .or(self.gear.map(|it| [it.first, it.second]))
            .or(self.differential.map(|it| [it.first, it.second]))
            .or(self.bar.map(|it| [it.first, it.second]))
    }

    fn number(&self) -> u32 {
        self.order.map_or(0, |order| order.number)
    }

    /// The position and the speed of a revolute or a prismatic joint, if a game has written them.
    fn written(&self) -> Result<[Option<f32>; 2], Fault> {
        let shown = match (self.readings, self.slide) {
            (Some((angle, rate)), _) if self.revolute.is_some() => {
                [Some((angle.0, Input::HingeAngle)), Some((rate.0, Input::HingeRate))]
            }
            (_, (position, speed)) if self.prismatic.is_some() => [
                position.map(|it| (it.0, Input::SlidePosition)),
                speed.map(|it| (it.0, Input::SlideSpeed)),
            ],
            _ => return Ok([None; 2]),
        };
        for &(value, input) in shown.iter().flatten() {
            finite(Vec3::splat(value), input)?;
        }
        Ok([(shown[0], self.state.position()), (shown[1], self.state.speed())]
            .map(|(now, then)| now.map(|it| it.0).filter(|&now| now != then)))
    }
}

/// Finds the body that an entity belongs to.
#[derive(SystemParam)]
pub(crate) struct BodyFinder<'w, 's> {
    bodies: Query<'w, 's, (Has<Static>, Has<Kinematic>), IsBody>,
    parts: Query<'w, 's, &'static PartOf>,
    lone_colliders: Query<'w, 's, (), With<PartOwner>>,
    parents: Query<'w, 's, &'static ChildOf>,
    dormancy: Dormancy<'w, 's>,
    nearest: Local<'s, Inherited<Option<Entity>>>,
}

impl BodyFinder<'_, '_> {
    /// The body, and whether it is dynamic. A collider with no body counts as a static one.
    fn find(&mut self, entity: Entity) -> Result<(Entity, bool), Fault> {
        let of_body = |body: Entity| Some((body, self.bodies.get(body).ok()? == (false, false)));
        let is_body = |entity: Entity| self.bodies.contains(entity).then_some(entity);
        of_body(entity)
            .or_else(|| of_body(self.nearest.nearest(entity, &self.parents, is_body)?))
            .or_else(|| Some((self.parts.get(entity).ok()?.body(), false)))
            .or_else(|| self.lone_colliders.contains(entity).then_some((entity, false)))
            .ok_or(Fault::NotABody(entity))
    }
}

/// Gives a joint back what it requires, and takes that from an entity that is no longer one.
pub(crate) fn complete_joints(
    incomplete: Query<Entity, (IsJoint, Or<(Without<JointState>, Without<JointForces>)>)>,
    axles: Query<
        (Entity, &RevoluteJoint),
        (IsNoBody, Or<(Without<HingeAngle>, Without<HingeRate>)>),
    >,
    wheels: Query<Entity, (With<WheelJoint>, Without<WheelState>)>,
    former: Query<Entity, (With<JointMark>, IsNoJoint)>,
    on_bodies: Query<Entity, (Added<JointMark>, IsBody)>,
    labels: EntityLabels,
    mut commands: Commands,
) {
    for entity in &incomplete {
        commands.entity(entity).try_insert_if_new((JointState::default(), JointForces::default()));
    }
    for (entity, &axle) in &axles {
        commands.entity(entity).try_insert(axle);
    }
    for entity in &wheels {
        commands.entity(entity).try_insert(WheelState::default());
    }
    for entity in &former {
        commands.entity(entity).try_remove::<(JointMark, JointState, JointForces, WheelState)>();
    }
    for entity in &on_bodies {
        warn!(
            "{} is a body, so the joint on it does nothing; spawn the joint as an entity of its own",
            labels.of(entity)
        );
    }
}

/// Puts the joints that hold anything in the graph, and a `Fault` on each bad one.
pub(crate) fn read_joints(
    components: Query<JointComponents, IsNoBody>,
    mut finder: BodyFinder,
    mut reporter: FaultReporter,
    mut graph: ResMut<JointGraph>,
) {
    finder.nearest.clear();
    let mut joints = core::mem::take(&mut graph.joints);
    joints.clear();
    graph.idle.clear();
    let mut sort_in = |it: &JointComponentsItem,
                       result: Result<Option<Joint>, Fault>,
                       joints: &mut Vec<Joint>| {
        if it.has_fault || result.is_err() {
            reporter.report_joint(it.entity, result.as_ref().map(|_| ()).map_err(Clone::clone));
        }
        match result {
            Ok(Some(joint)) => joints.push(joint),
            _ => graph.idle.push(it.entity),
        }
    };
    let mut couplings = Vec::new();
    for it in &components {
        match it.is_coupling() {
            true => couplings.push(it),
            false => sort_in(&it, read_joint(&it, &mut finder), &mut joints),
        }
    }
    joints.compact_sort_by_key(|joint| joint.number);
    couplings.compact_sort_by_key(JointComponentsItem::number);
    let others = joints.len();
    for it in couplings {
        sort_in(
            &it,
            read_coupling(&it, &joints[..others], &components, &finder.dormancy),
            &mut joints,
        );
    }
    graph.set_joints(joints);
}

/// `None` if it is sound, but has nothing to hold.
fn read_joint(it: &JointComponentsItem, finder: &mut BodyFinder) -> Result<Option<Joint>, Fault> {
    if it.is_broken {
        return Ok(None);
    }
    let (spec, written) = (it.spec()?, it.written()?);
    let ends = spec.attachment.ends;
    if ends.iter().any(|&end| finder.dormancy.contains(end)) {
        return Ok(None);
    }
    let [first, second] = [finder.find(ends[0])?, finder.find(ends[1])?];
    if first.0 == second.0 {
        // After `attach` it waits for `detach`.
        return if it.state.has_zero(ends) {
            Ok(None)
        } else {
            Err(Fault::JoinedToItself(first.0))
        };
    }
    let wiring = Wiring {
        entity: it.entity,
        bodies: [first.0, second.0],
        is_dynamic: [first.1, second.1],
        coupled: None,
    };
    let needs_zero = !it.state.has_zero(ends);
    Ok(Some(Joint { wiring, number: it.number(), spec, written, needs_zero }))
}

/// The same for a coupling, among the other `joints`.
fn read_coupling(
    it: &JointComponentsItem,
    joints: &[Joint],
    components: &Query<JointComponents, IsNoBody>,
    dormancy: &Dormancy,
) -> Result<Option<Joint>, Fault> {
    if it.is_broken {
        return Ok(None);
    }
    let spec = it.spec()?;
    if spec.attachment.ends.iter().any(|&end| dormancy.contains(end)) {
        return Ok(None);
    }
    let find = |entity: Entity| {
        let is_gear = matches!(spec.kind, JointKind::Gear { .. });
        let can_be_coupled = |it: &JointComponentsItem| match it.spec().map(|spec| spec.kind) {
            Ok(JointKind::Revolute | JointKind::Prismatic) => is_gear,
            kind => matches!(kind, Ok(JointKind::Wheel(_))),
        };
        let fault = if is_gear { Fault::CannotBeGeared } else { Fault::NotAWheelJoint };
        let coupled = components.get(entity).ok().filter(can_be_coupled).ok_or(fault(entity))?;
        Ok::<_, Fault>(joints.binary_search_by_key(&coupled.number(), |joint| joint.number).ok())
    };
    let [first, second] = spec.attachment.ends;
    let (Some(one), Some(other)) = (find(first)?, find(second)?) else { return Ok(None) };
    if one == other {
        return Err(Fault::JoinedToItself(first));
    }
    let moved = [one, other].map(|joint| {
        let Wiring { bodies, is_dynamic, .. } = joints[joint].wiring;
        let side = usize::from(is_dynamic[1] || !is_dynamic[0]);
        (bodies[side], is_dynamic[side])
    });
    let wiring = Wiring {
        entity: it.entity,
        bodies: moved.map(|it| it.0),
        is_dynamic: moved.map(|it| it.1),
        coupled: Some([one, other]),
    };
    Ok(Some(Joint { wiring, number: it.number(), spec, written: [None; 2], needs_zero: false }))
}
