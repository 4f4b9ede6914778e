// Dragging a body, by mouse or by touch: a spring pushes it while time passes, and otherwise it is
// placed. A drag that begins anywhere else orbits.
import * as THREE from "three";
import type { Bodies } from "./bodies";
import { type Connection, Latest } from "./connection";
import { byId, setText } from "./dom";
import { Body, placeByJoints, placeWhole } from "./placing";
import { decode, findSignal, type Status } from "./protocol";
import type { Viewport } from "./viewport";

const SLACK_PIXELS = 4; // a click may move this far
const RENEW_MS = 100;
const ON_TOP = { color: "#ff8a1f", depthTest: false, transparent: true, fog: false };

interface Hold {
  start: PointerEvent;
  bodies: Bodies;
  body: Body;
  link: number;
  point: THREE.Vector3; // in that link
  origin: THREE.Vector3; // where that point was in the world
  target: THREE.Vector3;
  ray: THREE.Ray; // of the pointer
  lowest: number; // the target's least height, at which a placed body stands on the ground
  pushes: boolean;
  moves?: Latest<void>; // once the pointer has moved
  force?: number;
}

export class Grab {
  private readonly canvas = byId("scene");
  private readonly geometry = new THREE.BufferGeometry();
  private readonly spring = new THREE.Group().add(
    new THREE.Line(this.geometry, new THREE.LineBasicMaterial(ON_TOP)),
    new THREE.Points(
      this.geometry,
      new THREE.PointsMaterial({ ...ON_TOP, size: 9, sizeAttenuation: false }),
    ),
  );
  private hold?: Hold;
  private status?: Status;
  private stands = false;

  constructor(
    private readonly connection: Connection,
    private readonly viewport: Viewport,
  ) {
    for (const part of this.spring.children)
      Object.assign(part, { frustumCulled: false, renderOrder: 3 });
    viewport.scene.add(this.spring);
    this.spring.visible = false;
    this.canvas.addEventListener("pointerdown", (event) => this.take(event), true);
    this.canvas.addEventListener("pointermove", (event) => this.drag(event));
    for (const type of ["pointerup", "pointercancel", "blur"])
      addEventListener(type, () => this.letGo());
    setInterval(() => this.hold?.pushes && void this.hold.moves?.send(), RENEW_MS);
  }

  get isHolding(): boolean {
    return this.hold !== undefined;
  }

  /** `stands` is whether time does, so that a push would do nothing. */
  showStatus(status: Status, stands: boolean): void {
    this.status = status;
    this.stands = stands;
    this.showHint();
  }

  /** Call it when the bodies have moved. */
  showSpring(): void {
    const { hold } = this;
    this.spring.visible = hold?.moves !== undefined;
    if (hold?.moves) {
      const link = hold.bodies.links[hold.link];
      this.geometry.setFromPoints([link.localToWorld(hold.point.clone()), hold.target]);
    }
    this.viewport.redraw();
  }

  private take(event: PointerEvent): void {
    this.letGo(); // a second finger pans and zooms
    const { bodies } = this.viewport;
    const isPlain = event.isPrimary && !event.button && !event.shiftKey && !event.ctrlKey;
    if (!bodies || !isPlain || this.status?.timeline.is_replay !== false) return;
    const hit = this.viewport.pick(event);
    const body = hit && new Body(bodies.world, hit.link);
    if (!hit || !body?.canMove) return;
    const pushes = body.canBePushed && !this.stands;
    const link = body.heaviest;
    const index = bodies.world.links[link].object;
    const ground = bodies.world.shapes.find((shape) => shape.type === "plane" && shape.link < 0);
    const clearance = bodies.bounds((object) => object === index).min.z - (ground?.pose[2] ?? NaN);
    const standsOnGround = ground && !pushes && !body.joints.length;
    this.hold = {
      ...{ start: event, bodies, body, link, pushes },
      point: bodies.links[link].worldToLocal(hit.point.clone()),
      origin: hit.point,
      target: hit.point.clone(),
      ray: new THREE.Ray(),
      lowest: standsOnGround ? hit.point.z - Math.max(clearance, 0) : -Infinity,
    };
    this.viewport.orbits = false;
  }

  /** The target moves across the view, or along the ground where that would take it below. */
  private drag(event: PointerEvent): void {
    const { hold } = this;
    if (!hold || event.pointerId !== hold.start.pointerId) return;
    const moved = Math.hypot(event.x - hold.start.x, event.y - hold.start.y);
    if (!hold.moves && moved < SLACK_PIXELS) return;
    const ray = hold.ray.copy(this.viewport.rayAt(event).ray);
    const across = new THREE.Plane().setFromNormalAndCoplanarPoint(
      this.viewport.facing,
      hold.origin,
    );
    ray.intersectPlane(across, hold.target);
    if (hold.target.z < hold.lowest)
      ray.intersectPlane(new THREE.Plane(new THREE.Vector3(0, 0, 1), -hold.lowest), hold.target);
    hold.moves ??= new Latest(hold.pushes ? () => this.push(hold) : this.placer(hold));
    void hold.moves.send();
    this.showSpring();
  }

  private async push(hold: Hold): Promise<void> {
    if (hold !== this.hold) return;
    const { generation } = hold.bodies.world;
    const [point, target] = [hold.point.toArray(), hold.target.toArray()];
    const args = { generation, link: hold.link, point, target };
    ({ force: hold.force } = await this.connection.call("/view/pull", args));
    this.showHint();
  }

  private placer({ bodies, body, origin, target, ray }: Hold): () => Promise<unknown> {
    const start = async () => {
      if (!body.joints.length || !this.status) return placeWhole(bodies, body, origin);
      const { world } = bodies;
      const signal = findSignal(world, `${body.object.name}/joints/position`);
      const frame = await this.connection.call("/view/frame", {
        generation: world.generation,
        signal,
      });
      const positions = new Float64Array(decode(frame.values)).subarray(7 * world.links.length);
      return placeByJoints(bodies, body, origin, positions, this.status);
    };
    const started = start();
    return async () => this.connection.call("/view/set", (await started)(target, ray));
  }

  private letGo(): void {
    if (!this.hold) return;
    if (this.hold.pushes) this.connection.call("/view/pull").catch(console.warn);
    this.hold = undefined;
    this.viewport.orbits = true;
    this.showSpring();
    this.showHint();
  }

  private showHint(): void {
    const { hold, status } = this;
    let hint = this.stands
      ? "Drag a body to place it"
      : "Drag a body to push it; pause to place it";
    if (hold?.moves) hint = `Placing ${hold.body.object.name}`;
    if (hold?.force !== undefined)
      hint = `Pushing ${hold.body.object.name} with ${Number(hold.force.toPrecision(2))} N`;
    setText(byId("hint"), status?.timeline.is_replay ? "" : hint);
  }
}
