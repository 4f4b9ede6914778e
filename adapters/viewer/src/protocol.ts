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

export interface Joint {
  name: string;
  type: string;
  leader: string; // the axis that it mimics, or ""
  broken: boolean;
  first_axis: number;
  axis_count: number;
  parent: number; // these two are links
  child: number;
  pose: number[]; // in the child
  direction: Triple;
}

export interface WorldObject {
  name: string;
  base: string;
  mass: number;
  root: number;
  joints: Joint[];
}

export interface World {
  name: string;
  scene: string; // these three are names of files, or ""
  recording: string;
  ghost: string;
  engine: string;
  mode: "lockstep" | "realtime";
  step_size: number;
  generation: number;
  objects: WorldObject[];
  links: { name: string; object: number; parent: number; mass: number }[];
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
  position: number; // on the timeline, which runs on through resets
  // Doubles: 7 for each link, then the signal that was asked for. Without them there is nothing
  // new, and only `generation` is given.
  values?: string;
  ghost?: string; // 7 doubles for each link
}

export interface Mark {
  kind: "reset" | "command" | "fault";
  position: number;
  time: number;
  text: string;
}

export interface TimelineInfo {
  unavailable: string; // why there is none, or ""
  begin: number;
  end: number;
  dense_from: number;
  is_replay: boolean;
  at_end: boolean;
  awaits_viewer: boolean;
  marks: Mark[];
}

export interface Status {
  state: string;
  fault: string;
  steps: number;
  pending_steps: number;
  speed: number; // the real-time factor that was asked for
  timeline: TimelineInfo;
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
  serial: number;
  epoch: number;
  time: number;
  pose: number[];
  later?: { time: number; pose: number[] }; // of the sensor, at the end of a recorded sweep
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
  // For each signal, rows of doubles: a frame's number, epoch and position, then the values.
  "/view/samples": { rows: string[] };
  "/view/recorded": { rows: string[]; until?: number };
  "/view/pull": { force: number };
  "/view/set": object;
  "/view/seek": object;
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

export function elementsOf(world: World, path: string): Element[] {
  return world.signals[findSignal(world, path)]?.elements ?? [];
}
