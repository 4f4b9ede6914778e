// Triangles for each kind of shape.
import * as THREE from "three";
import { toCreasedNormals } from "three/addons/utils/BufferGeometryUtils.js";
import { decode, type Replies, type Shape } from "./protocol";

const CREASE = THREE.MathUtils.degToRad(35);

export function meshGeometry(data: Replies["/view/shape"]): THREE.BufferGeometry {
  const geometry = new THREE.BufferGeometry();
  const floats = (base64: string | undefined, width: number) =>
    new THREE.BufferAttribute(new Float32Array(decode(base64)), width);
  geometry.setAttribute("position", floats(data.vertices, 3));
  if (data.texture_points) geometry.setAttribute("uv", floats(data.texture_points, 2));
  geometry.setIndex(new THREE.BufferAttribute(new Uint32Array(decode(data.triangles)), 1));
  // toCreasedNormals merges vertices within 0.01 units, which is too coarse for a robot.
  geometry.computeBoundingSphere();
  const scale = 200 / (geometry.boundingSphere?.radius || 1);
  const creased = toCreasedNormals(geometry.scale(scale, scale, scale), CREASE);
  return creased.scale(1 / scale, 1 / scale, 1 / scale);
}

export function primitiveGeometry({ type, size: [x, y, z] }: Shape): THREE.BufferGeometry {
  switch (type) {
    case "sphere":
    case "ellipsoid":
      return new THREE.SphereGeometry(0.5, 32, 20).rotateX(Math.PI / 2).scale(x, y, z);
    case "cylinder":
      return new THREE.CylinderGeometry(x / 2, x / 2, z, 36).rotateX(Math.PI / 2);
    case "capsule":
      return new THREE.CapsuleGeometry(x / 2, Math.max(z - x, 0), 10, 28).rotateX(Math.PI / 2);
    default:
      return new THREE.BoxGeometry(x, y, z);
  }
}

/** Lays a texture on a shape without texture points of its own, as the simulated cameras do. */
export function projectTexture(geometry: THREE.BufferGeometry, shape: Shape): void {
  const repeat = shape.texture_size;
  if (shape.type !== "box" && shape.type !== "mesh") {
    const [width, , height] = shape.size;
    const turn = Math.PI * width;
    const points = geometry.getAttribute("uv");
    const rise = shape.type === "cylinder" || shape.type === "capsule" ? height : turn / 2;
    for (let i = 0; repeat && i < points.count; i++)
      points.setXY(i, (points.getX(i) * turn) / repeat, (points.getY(i) * rise) / repeat);
    return;
  }
  const positions = geometry.getAttribute("position");
  const normals = geometry.getAttribute("normal");
  const box = new THREE.Box3().setFromBufferAttribute(positions as THREE.BufferAttribute);
  const size = box.getSize(new THREE.Vector3());
  const points = new THREE.BufferAttribute(new Float32Array(positions.count * 2), 2);
  const up = new THREE.Vector3();
  const normal = new THREE.Vector3();
  for (let i = 0; i < positions.count; i++) {
    up.fromBufferAttribute(positions, i).sub(box.min);
    normal.fromBufferAttribute(normals, i);
    const level = Math.abs(normal.z) >= Math.max(Math.abs(normal.x), Math.abs(normal.y));
    const across = !level && Math.abs(normal.x) >= Math.abs(normal.y) ? "y" : "x";
    const along = level ? "y" : "z";
    const forwards = level ? normal.z > 0 : across === "y" ? normal.x > 0 : normal.y <= 0;
    const u = forwards ? up[across] : size[across] - up[across];
    points.setXY(i, u / (repeat || size[across]), up[along] / (repeat || size[along]));
  }
  geometry.setAttribute("uv", points);
}
