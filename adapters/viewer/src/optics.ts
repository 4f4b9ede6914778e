// Camera images and LIDAR clouds. A sensor is rendered only while the page asks for it.
import * as THREE from "three";
import { LAYERS, place } from "./bodies";
import type { Connection } from "./connection";
import { byId, make } from "./dom";
import { type Capture, decode, type World } from "./protocol";
import type { Viewport } from "./viewport";

interface Feed {
  show(capture: Capture): Promise<void> | void;
  remove(): void;
}

class Picture implements Feed {
  private readonly canvas = make("canvas");
  private readonly figure: HTMLElement;

  constructor(name: string) {
    const button = make("button", "", this.canvas);
    button.ariaLabel = `Enlarge ${name}`;
    button.onclick = () => (button.ariaPressed = String(this.figure.classList.toggle("large")));
    this.figure = make("figure", "", button, make("figcaption", "", name));
  }

  async show(capture: Capture): Promise<void> {
    const image = await createImageBitmap(new Blob([decode(capture.data)]));
    this.canvas.width = image.width;
    this.canvas.height = image.height;
    this.canvas.getContext("2d")?.drawImage(image, 0, 0);
    image.close();
    if (!this.figure.isConnected) byId("pictures").append(this.figure);
  }

  remove(): void {
    this.figure.remove();
  }
}

const NEAR = new THREE.Color("#ffd23f");
const FAR = new THREE.Color("#f0287a");

class Cloud implements Feed {
  private readonly points = new THREE.Points(
    new THREE.BufferGeometry(),
    new THREE.PointsMaterial({ size: 2, sizeAttenuation: false, vertexColors: true, fog: false }),
  );
  private previous?: Capture;

  constructor(private readonly viewport: Viewport) {
    this.points.layers.set(LAYERS.lidar);
    this.points.frustumCulled = false;
    viewport.scene.add(this.points);
  }

  /** Each point is in the sensor's frame at its own time. To keep walls straight while it moves,
   * its path is taken from the recording, or else to go on as it did between the last two sweeps. */
  show(capture: Capture): void {
    const before =
      capture.later ?? (this.previous?.epoch === capture.epoch ? this.previous : capture);
    const span = capture.time - before.time || Infinity;
    const [then, now, at] = [new THREE.Object3D(), this.points, new THREE.Object3D()];
    place(then, before.pose);
    place(now, capture.pose);
    const undo = now.quaternion.clone().invert();
    const travel = now.position.clone().sub(then.position).applyQuaternion(undo);
    const turn = then.quaternion.invert().multiply(now.quaternion);
    const values = new Float32Array(decode(capture.data));
    const [positions, colors] = [0, 1].map(() => new Float32Array((values.length / 4) * 3));
    const [point, color] = [new THREE.Vector3(), new THREE.Color()];
    let farthest = 0;
    for (let i = 0; i < values.length; i += 4)
      farthest = Math.max(farthest, point.fromArray(values, i).length());
    for (let i = 0, to = 0; i < values.length; i += 4, to += 3) {
      const share = values[i + 3] / span;
      if (values[i + 3] !== values[i - 1]) at.quaternion.identity().slerp(turn, share);
      point.fromArray(values, i);
      color.lerpColors(NEAR, FAR, point.length() / farthest).toArray(colors, to);
      // A little short of the surface, or half of each dot would be inside it.
      point.multiplyScalar(0.995).applyQuaternion(at.quaternion).addScaledVector(travel, share);
      point.toArray(positions, to);
    }
    this.points.geometry.dispose();
    this.points.geometry = new THREE.BufferGeometry()
      .setAttribute("position", new THREE.BufferAttribute(positions, 3))
      .setAttribute("color", new THREE.BufferAttribute(colors, 3));
    this.previous = capture;
    this.viewport.redraw();
  }

  remove(): void {
    this.points.removeFromParent();
    this.points.geometry.dispose();
    this.points.material.dispose();
    this.viewport.redraw();
  }
}

export class Optics {
  private readonly feeds = new Map<string, { feed: Feed; after?: number }>();
  private session = 0;

  constructor(private readonly viewport: Viewport) {}

  /** Brings the sensors of the wanted types up to date, and takes the others away. */
  async update(connection: Connection, world: World, wanted: (type: string) => boolean) {
    const types = new Map(
      world.sensors
        .filter(({ type }) => (type === "camera" || type === "lidar") && wanted(type))
        .map(({ name, type, object }) => [`${world.objects[object].name}/${name}`, type]),
    );
    for (const [sensor, { feed }] of this.feeds) {
      if (types.has(sensor) && this.session === connection.session) continue;
      feed.remove();
      this.feeds.delete(sensor);
    }
    this.session = connection.session;
    const updates = [...types].map(async ([sensor, type]) => {
      const entry = this.feeds.get(sensor) ?? {
        feed: type === "camera" ? new Picture(sensor) : new Cloud(this.viewport),
      };
      this.feeds.set(sensor, entry);
      const capture = await connection.call("/view/capture", { sensor, after: entry.after });
      if (capture.data === undefined) return;
      entry.after = capture.serial;
      await entry.feed.show(capture);
    });
    await Promise.all(updates);
  }
}
