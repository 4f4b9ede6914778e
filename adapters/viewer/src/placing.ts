// What a drag takes hold of, and the changes that bring it to the pointer while time stands.
import * as THREE from "three";
import { type Bodies, place } from "./bodies";
import { Axis, type Changes } from "./joints";
import type { Joint, Status, World, WorldObject } from "./protocol";

const MOST_AXES = 16;
const ROUNDS = 30;

/** The joints from a link down to the root of its object. A broken one ends them. */
function jointsBelow(world: World, link: number): Joint[] {
  const { joints } = world.objects[world.links[link].object];
  const { parent } = world.links[link];
  const joint = joints.find((each) => each.child === link && each.parent === parent);
  return joint && !joint.broken ? [joint, ...jointsBelow(world, parent)] : [];
}

/** A link, with all that is fixed to it. */
export class Body {
  readonly object: WorldObject;
  /** Those that move, nearest first. */
  readonly joints: Joint[];
  private readonly top: number;

  constructor(
    private readonly world: World,
    link: number,
  ) {
    this.object = world.objects[world.links[link].object];
    const below = jointsBelow(world, link);
    this.joints = below.filter((joint) => joint.axis_count);
    this.top = this.joints.at(0)?.child ?? below.at(-1)?.parent ?? link;
  }

  get canMove(): boolean {
    return this.joints.length > 0 || ["free", "prescribed"].includes(this.object.base);
  }

  /** No force moves a prescribed base. */
  get canBePushed(): boolean {
    return this.joints.length > 0 || this.object.base === "free";
  }

  /** The link that stands for its mass, since the one that is seen may have none. */
  get heaviest(): number {
    const { links } = this.world;
    const found = [this.top];
    for (const link of found)
      for (const joint of this.object.joints)
        if (joint.parent === link && links[joint.child].parent === link && !joint.axis_count)
          found.push(joint.child);
    return found.reduce((a, b) => (links[b].mass > links[a].mass ? b : a));
  }
}

/** Gives the changes that take the held point to a place in the world, on the pointer's ray. */
export type Placer = (target: THREE.Vector3, ray: THREE.Ray) => Changes;

export function placeWhole(bodies: Bodies, { object }: Body, held: THREE.Vector3): Placer {
  const { position, quaternion } = bodies.links[object.root];
  const [offset, { w, x, y, z }] = [position.clone().sub(held), quaternion];
  return (target) => ({
    [`${object.name}/pose`]: [...target.clone().add(offset), w, x, y, z],
    ...(object.base === "free" ? { [`${object.name}/twist`]: [0, 0, 0, 0, 0, 0] } : {}),
  });
}

/** Cyclic coordinate descent: each joint in turn brings the point as near to the ray as it can,
 * and so under the pointer. Unlike the kernel's solver, it has an answer for what is out of reach. */
export function placeByJoints(
  bodies: Bodies,
  body: Body,
  held: THREE.Vector3,
  positions: Float64Array,
  status: Status,
): Placer {
  const chain = body.joints
    .filter((joint) => joint.axis_count === 1 && !joint.leader)
    .slice(0, MOST_AXES)
    .map((joint) => {
      const frame = new THREE.Object3D();
      place(frame, joint.pose);
      frame.applyMatrix4(bodies.links[joint.child].matrixWorld);
      return {
        axis: new Axis(bodies.world, body.object, joint),
        position: positions[joint.first_axis],
        origin: frame.position,
        direction: new THREE.Vector3(...joint.direction).applyQuaternion(frame.quaternion),
      };
    });
  const point = held.clone();
  const reach = (index: number, ray: THREE.Ray) => {
    const target = ray.closestPointToPoint(point, new THREE.Vector3());
    const { axis, origin, direction, position } = chain[index];
    const slides = axis.unit === "m";
    const [from, to] = [point, target].map((p) => p.clone().sub(origin).projectOnPlane(direction));
    const wanted = slides
      ? target.clone().sub(point).dot(direction)
      : Math.atan2(from.clone().cross(to).dot(direction), from.dot(to));
    const [lower, upper] = axis.range ?? [-Infinity, Infinity];
    // Half at a time shares the motion among the joints, and keeps the nearest from curling up.
    chain[index].position = THREE.MathUtils.clamp(position + wanted / 2, lower, upper);
    const by = chain[index].position - position;
    const beyond = chain.slice(0, index);
    for (const moved of [point, ...beyond.map((each) => each.origin)])
      if (slides) moved.addScaledVector(direction, by);
      else moved.sub(origin).applyAxisAngle(direction, by).add(origin);
    if (!slides) for (const each of beyond) each.direction.applyAxisAngle(direction, by);
  };
  return (_target, ray) => {
    if (!chain.length) throw new Error("only hinges and slides can be placed by dragging");
    for (let round = 0; round < ROUNDS; round++) chain.forEach((_, index) => reach(index, ray));
    const changes: Changes = {};
    for (const { axis, position } of chain)
      Object.assign(changes, axis.put(position), axis.holder(status) ? {} : axis.aim(position));
    return changes;
  };
}
