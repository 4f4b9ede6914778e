// The world's links and shapes, as a three.js scene graph.
import * as THREE from "three";
import type { Assets } from "./assets";
import { Ground } from "./ground";
import type { Shape, World } from "./protocol";

/** What a toggle shows or hides is on a layer of its own. */
export const LAYERS = { visuals: 1, collisions: 2, frames: 3, contacts: 4, lidar: 5, ghost: 6 };

const FLOOR = new THREE.Color("#c9cfd8");
const COLLISION = new THREE.MeshLambertMaterial({
  color: "#12c4b4",
  transparent: true,
  opacity: 0.45,
  depthWrite: false,
  polygonOffset: true,
  polygonOffsetFactor: -1,
  polygonOffsetUnits: -2,
});

const GHOST = new THREE.MeshLambertMaterial({
  color: "#9d6bff",
  transparent: true,
  opacity: 0.5,
  depthWrite: false,
  polygonOffset: true,
  polygonOffsetFactor: 1,
  polygonOffsetUnits: 2,
});

const AXES = ["#e5484d", "#1f9d55", "#2f6fed"].map((color, axis) => {
  const size = new THREE.Vector3().setScalar(0.07).setComponent(axis, 1);
  const looks = { color, depthTest: false, transparent: true, fog: false };
  const rod = new THREE.Mesh(new THREE.BoxGeometry(...size), new THREE.MeshBasicMaterial(looks));
  rod.position.setComponent(axis, 0.5);
  rod.layers.set(LAYERS.frames);
  rod.renderOrder = 1;
  return rod;
});

export function place(object: THREE.Object3D, pose: ArrayLike<number>, at = 0): void {
  object.position.fromArray(pose, at);
  object.quaternion.set(pose[at + 4], pose[at + 5], pose[at + 6], pose[at + 3]);
}

function colorOf({ color: [red, green, blue] }: Shape): THREE.Color {
  return new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
}

export class Bodies extends THREE.Group {
  readonly links: THREE.Group[];
  readonly grounds: Ground[] = [];
  private readonly materials = new Map<string, THREE.Material>();
  private readonly ghosts: THREE.Group[];
  private readonly triads: THREE.Object3D[];

  constructor(
    readonly world: World,
    private readonly assets: Assets,
  ) {
    super();
    this.links = world.links.map(() => new THREE.Group());
    this.triads = this.links.map((link, index) => {
      const triad = new THREE.Group().add(...AXES.map((axis) => axis.clone()));
      link.userData.link = index;
      this.add(link.add(triad));
      return triad;
    });
    const dressed = new Set(world.shapes.filter((s) => s.visual).map((s) => s.link));
    for (const shape of world.shapes) {
      if ((shape.visual || !dressed.has(shape.link)) && shape.color[3] > 0) this.addVisual(shape);
      if (!shape.visual && shape.type !== "plane")
        this.addMesh(shape, COLLISION).layers.set(LAYERS.collisions);
    }
    this.ghosts = world.ghost ? this.links.map((link) => this.addGhost(link)) : [];
  }

  /** A link's ghost shows only while it is somewhere else, so scenery has none. */
  pose(poses: Float64Array, ghostPoses: Float64Array): void {
    this.links.forEach((link, index) => place(link, poses, 7 * index));
    this.ghosts.forEach((ghost, index) => {
      const own = ghostPoses.subarray(7 * index, 7 * index + 7);
      ghost.visible = own.some((value, i) => Math.abs(value - poses[7 * index + i]) > 1e-6);
      if (ghost.visible) place(ghost, own);
    });
  }

  sizeFrames(length: number): void {
    for (const triad of this.triads) triad.scale.setScalar(length);
  }

  /** Of the objects that `chosen` picks by index, as they stand now. */
  bounds(chosen: (object: number) => boolean): THREE.Box3 {
    const box = new THREE.Box3();
    this.updateMatrixWorld();
    this.links.forEach((link, index) => {
      if (!chosen(this.world.links[index].object)) return;
      box.expandByPoint(link.position);
      for (const child of link.children) if (child.castShadow) box.expandByObject(child);
    });
    return box;
  }

  /** A floor for orientation, if the world has no ground. */
  addFloor(): void {
    const lowest = this.bounds(() => true).min.z;
    const holder = new THREE.Group();
    holder.position.z = Math.min(lowest, 0);
    this.addGround(holder, new Ground(FLOOR, null, 0), this);
    this.grounds[0].material.depthWrite = false; // so what falls below it stays in sight
    this.grounds[0].renderOrder = -1;
  }

  release(): void {
    for (const material of this.materials.values()) material.dispose();
    for (const ground of this.grounds) {
      ground.geometry.dispose();
      ground.material.dispose();
    }
    this.removeFromParent();
  }

  private addGhost(link: THREE.Group): THREE.Group {
    const ghost = new THREE.Group();
    for (const child of link.children) {
      if (!(child instanceof THREE.Mesh) || !child.layers.isEnabled(LAYERS.visuals)) continue;
      const mesh = new THREE.Mesh(child.geometry as THREE.BufferGeometry, GHOST);
      mesh.applyMatrix4(new THREE.Matrix4().compose(child.position, child.quaternion, child.scale));
      mesh.layers.set(LAYERS.ghost);
      ghost.add(mesh);
    }
    this.add(ghost);
    return ghost;
  }

  private addGround(holder: THREE.Group, ground: Ground, parent: THREE.Object3D): void {
    parent.add(holder.add(ground));
    this.grounds.push(ground);
  }

  private addVisual(shape: Shape): void {
    const map = this.assets.texture(shape);
    if (shape.type === "plane") {
      const holder = new THREE.Group();
      place(holder, shape.pose);
      // Grey is the default colour of a file that gives none, and would hide a grey robot.
      const plain = !map && shape.color.slice(0, 3).every((c) => Math.abs(c - 0.55) < 0.11);
      const ground = new Ground(plain ? FLOOR : colorOf(shape), map, shape.texture_size);
      this.addGround(holder, ground, this.links[shape.link] ?? this);
      return;
    }
    const key = String([shape.color, shape.texture]);
    const material =
      this.materials.get(key) ??
      new THREE.MeshStandardMaterial({
        color: colorOf(shape),
        map,
        roughness: map ? 0.9 : 0.5,
        opacity: shape.color[3],
        transparent: shape.color[3] < 1,
        side: THREE.DoubleSide, // published meshes are often open, or inside out
        shadowSide: THREE.BackSide,
      });
    this.materials.set(key, material);
    const mesh = this.addMesh(shape, material);
    mesh.receiveShadow = true;
    // A lone rectangle is a floor, which may be far too large to frame along with its robot.
    mesh.castShadow = mesh.geometry.getAttribute("position").count > 6;
    mesh.layers.set(LAYERS.visuals);
  }

  private addMesh(shape: Shape, material: THREE.Material): THREE.Mesh {
    const mesh = new THREE.Mesh(this.assets.geometry(shape), material);
    place(mesh, shape.pose);
    (this.links[shape.link] ?? this).add(mesh);
    return mesh;
  }
}
