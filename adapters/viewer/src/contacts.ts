// Contact points, with a line along each force.
import * as THREE from "three";
import { LAYERS } from "./bodies";
import type { Contact } from "./protocol";

const ON_TOP = { color: "#e5326e", depthTest: false, transparent: true, fog: false };

export class Contacts extends THREE.Group {
  private readonly dots = new THREE.Points(
    new THREE.BufferGeometry(),
    new THREE.PointsMaterial({ ...ON_TOP, size: 7, sizeAttenuation: false }),
  );
  private readonly lines = new THREE.LineSegments(
    new THREE.BufferGeometry(),
    new THREE.LineBasicMaterial(ON_TOP),
  );

  constructor() {
    super();
    for (const child of [this.dots, this.lines]) {
      child.layers.set(LAYERS.contacts);
      child.renderOrder = 2;
      this.add(child);
    }
  }

  /** The strongest force is drawn `longest` long, and the others in proportion. */
  show(contacts: Contact[], longest: number): void {
    const strongest = Math.max(1e-9, ...contacts.map(({ force }) => Math.hypot(...force)));
    const points = contacts.map(({ position }) => new THREE.Vector3(...position));
    const ends = contacts.flatMap(({ force }, i) => [
      points[i],
      new THREE.Vector3(...force).multiplyScalar(longest / strongest).add(points[i]),
    ]);
    this.dots.geometry.dispose();
    this.lines.geometry.dispose();
    this.dots.geometry = new THREE.BufferGeometry().setFromPoints(points);
    this.lines.geometry = new THREE.BufferGeometry().setFromPoints(ends);
  }
}
