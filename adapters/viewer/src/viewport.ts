// The camera, the light and the canvas. It draws only when something has changed.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { type Bodies, LAYERS } from "./bodies";

const HORIZON = "#dfe5ec";
const ZENITH = "#8fb4e3";
const SUN = new THREE.Vector3(-0.3, -0.7, 1).normalize();
const FIRST_LOOK = new THREE.Vector3(0.75, -1, 0.5).normalize();
const CHIPS_PIXELS = 120; // of the height, which the buttons over the scene take
const { clamp } = THREE.MathUtils;

function makeSky(): THREE.Mesh {
  const dome = new THREE.SphereGeometry(1, 16, 32).rotateX(Math.PI / 2);
  const positions = dome.getAttribute("position");
  const colors = new Float32Array(3 * positions.count);
  for (let i = 0; i < positions.count; i++) {
    const height = Math.sqrt(Math.max(positions.getZ(i), 0));
    new THREE.Color(HORIZON).lerp(new THREE.Color(ZENITH), height).toArray(colors, 3 * i);
  }
  dome.setAttribute("color", new THREE.BufferAttribute(colors, 3));
  const looks = { vertexColors: true, side: THREE.BackSide, fog: false, depthWrite: false };
  const sky = new THREE.Mesh(dome, new THREE.MeshBasicMaterial(looks));
  sky.renderOrder = -2;
  return sky;
}

export class Viewport {
  readonly scene = new THREE.Scene();
  bodies?: Bodies;
  private readonly camera = new THREE.PerspectiveCamera(38);
  private readonly renderer: THREE.WebGLRenderer;
  private readonly orbit: OrbitControls;
  private readonly sun = new THREE.DirectionalLight("#fff6ea", 1.9);
  private readonly lamp = new THREE.DirectionalLight("#eef3ff", 0.6);
  private readonly fog = new THREE.Fog(HORIZON);
  private readonly sky = makeSky();
  private extent = 1;
  private scheduled = false;

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.scene.fog = this.fog;
    this.camera.up.set(0, 0, 1);
    this.camera.position.copy(FIRST_LOOK);
    this.orbit = new OrbitControls(this.camera, canvas);
    this.orbit.addEventListener("change", () => this.redraw());
    const daylight = new THREE.HemisphereLight("#eef3ff", "#6f7480", 1.45);
    daylight.position.set(0, 0, 1);
    this.sun.castShadow = true;
    this.sun.shadow.mapSize.set(2048, 2048);
    this.sun.shadow.radius = 2.5;
    this.sun.shadow.intensity = 0.8;
    this.scene.add(this.sky, daylight, this.sun, this.sun.target, this.lamp, this.lamp.target);
    new ResizeObserver(() => this.resize()).observe(canvas);
  }

  /** The bodies must have been posed. */
  show(bodies: Bodies): void {
    this.bodies?.release();
    this.bodies = bodies;
    if (!bodies.grounds.length) bodies.addFloor();
    this.extent = bodies
      .bounds(() => true)
      .getSize(new THREE.Vector3())
      .length();
    this.scene.add(bodies);
    this.redraw();
  }

  setLayer(name: keyof typeof LAYERS, shown: boolean): void {
    if (shown) this.camera.layers.enable(LAYERS[name]);
    else this.camera.layers.disable(LAYERS[name]);
    this.redraw();
  }

  /** Fills the view with the box, from the present side. */
  focus(box: THREE.Box3): void {
    const { center, radius } = box.isEmpty()
      ? new THREE.Sphere(new THREE.Vector3(), 1)
      : box.getBoundingSphere(new THREE.Sphere());
    const back = this.camera.position.clone().sub(this.orbit.target);
    const size = box.getSize(new THREE.Vector3());
    const isFlat = size.z < 0.45 * Math.min(size.x, size.y) && box.min.z < size.z;
    if (isFlat) back.z = Math.max(back.z, 0.9 * Math.hypot(back.x, back.y)); // see into a room
    const span = Math.max(radius, 0.05) * (isFlat ? 2.4 : 3.2);
    const { clientWidth, clientHeight } = this.canvas;
    const room = Math.min(clientWidth, 1.1 * (clientHeight - CHIPS_PIXELS)) / clientHeight;
    this.orbit.target.copy(center);
    this.camera.position.copy(center).add(back.setLength(span / clamp(room || 1, 0.4, 1)));
    this.orbit.update();
  }

  shift(by: THREE.Vector3): void {
    this.orbit.target.add(by);
    this.camera.position.add(by);
  }

  rayAt(event: MouseEvent): THREE.Raycaster {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const x = (2 * (event.clientX - left)) / width - 1;
    const y = 1 - (2 * (event.clientY - top)) / height;
    const caster = new THREE.Raycaster();
    caster.setFromCamera(new THREE.Vector2(x, y), this.camera);
    return caster;
  }

  /** The index of the link under the pointer, and the place on it. */
  pick(event: MouseEvent): { link: number; point: THREE.Vector3 } | undefined {
    const caster = this.rayAt(event);
    caster.layers.mask =
      this.camera.layers.mask & ((1 << LAYERS.visuals) | (1 << LAYERS.collisions));
    const hit = caster.intersectObjects(this.bodies?.links ?? []).at(0);
    return hit && { link: hit.object.parent?.userData.link as number, point: hit.point };
  }

  get facing(): THREE.Vector3 {
    return this.camera.getWorldDirection(new THREE.Vector3());
  }

  /** While a body is held, the pointer does not move the view. */
  set orbits(orbits: boolean) {
    this.orbit.enableRotate = orbits;
  }

  /** From the camera to what it orbits: the scale of whatever is drawn to a size on screen. */
  get distance(): number {
    return this.camera.position.distanceTo(this.orbit.target);
  }

  redraw(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      this.draw();
    });
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.canvas;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / Math.max(clientHeight, 1);
    this.draw();
  }

  /** Clipping, fog and shadows scale with the distance, so a gripper and a town both look right. */
  private draw(): void {
    const { camera, distance } = this;
    const target = this.orbit.target;
    const reach = Math.max(9 * distance, 1.5 * this.extent, 6 * Math.abs(camera.position.z));
    camera.near = Math.max(distance / 20, reach / 20000);
    camera.far = 1.2 * reach;
    camera.updateProjectionMatrix();
    this.fog.near = Math.max(1.3 * distance, reach / 8);
    this.fog.far = reach;
    this.sky.position.copy(camera.position);
    this.sky.scale.setScalar(reach);
    const half = Math.max(1.1 * distance, 3 * target.z); // in flight, take in the ground below
    const shadow = this.sun.shadow;
    Object.assign(shadow.camera, { left: -half, right: half, top: half, bottom: -half });
    Object.assign(shadow.camera, { near: -3 * half, far: 3 * half });
    shadow.camera.updateProjectionMatrix();
    shadow.normalBias = half / 500;
    this.sun.position.copy(target).add(SUN.clone().multiplyScalar(half));
    this.sun.target.position.copy(target);
    this.lamp.position.copy(camera.position);
    this.lamp.target.position.copy(target);
    for (const ground of this.bodies?.grounds ?? []) ground.spread(camera.position, 2 * reach);
    this.bodies?.sizeFrames(distance / 28);
    this.renderer.render(this.scene, camera);
  }
}
