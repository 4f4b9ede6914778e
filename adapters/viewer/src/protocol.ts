// What yoke-view's services answer. Indices hold for one generation of the directory.

export type Triple = [number, number, number];

export interface Element {
  label: string;
  unit: string;
  range?: [number, number];
  mode?: string;
}

export interface Shape {
  link: number; // -1 for the ground
  type: "box" | "sphere" | "cylinder" | "capsule" | "ellipsoid" | "plane" | "mesh";
  visual: boolean;
  pose: number[];
  size: Triple;
  color: [number, number, number, number];
  texture_size: number;
  mesh?: string; // these two are digests of the content
  texture?: string;
}

export interface WorldObject {
  name: string;
  base: string;
  mass: number;
  root: number;
  joints: { name: string; first_axis: number; axis_count: number }[];
}

export interface World {
  name: string;
  engine: string;
  mode: "lockstep" | "realtime";
  step_size: number;
  generation: number;
  objects: WorldObject[];
  links: { name: string; object: number }[];
  sensors: { name: string; type: string; object: number }[];
  signals: { path: string; elements: Element[] }[];
  groups: { name: string; elements: number[] }[];
  shapes: Shape[];
}

export interface Frame {
  generation: number;
  number: number;
  epoch: number;
  step: number;
  time: number;
  poses?: string; // 7 doubles for each link; without it, only `generation` is given
  samples: string; // rows of doubles: the time, then the signals that were asked for
}

export interface Status {
  state: string;
  fault: string;
  steps: number;
  clock: number;
  waiting_for: string[];
  participants: {
    name: string;
    role: string;
    awaited: boolean;
    claims: string[];
    compute: number | null;
    misses: number;
    drops: number;
  }[];
}

export interface Capture {
  number: number;
  epoch: number;
  time: number;
  pose: number[];
  data?: string; // a JPEG file, or floats x y z time; without it there is nothing new
}

export interface Contact {
  position: Triple;
  force: Triple;
}

type ShapeData = Partial<Record<"vertices" | "triangles" | "texture_points" | "image", string>>;

export interface Replies {
  "/view/world": World;
  "/view/shape": ShapeData;
  "/view/frame": Frame;
  "/view/status": Status;
  "/view/capture": Capture;
  "/view/contacts": { count: number; contacts: Contact[] };
  "/view/move": object;
  "/sim/pause": object;
  "/sim/resume": object;
  "/view/step": object;
  "/sim/reset": object;
}

export function decode(base64 = ""): ArrayBuffer {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

export function findSignal(world: World, path: string): number {
  return world.signals.findIndex((signal) => signal.path === path);
}
