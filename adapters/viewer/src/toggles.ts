// The buttons that choose what is shown.
import { byId } from "./dom";
import { recall, remember } from "./memory";
import type { World } from "./protocol";

const NAMES = [
  "visuals",
  "collisions",
  "frames",
  "contacts",
  "lidar",
  "camera",
  "ghost",
  "follow",
] as const;
export type Toggle = (typeof NAMES)[number];

export class Toggles {
  private readonly defaults = new Set<string>(["visuals", "ghost", "follow"]);
  private chosen: Record<string, boolean | undefined> = {};

  constructor(private readonly onChange: (name: Toggle, on: boolean) => void) {
    for (const name of NAMES)
      byId(name).onclick = () => {
        this.chosen[name] = !this.has(name);
        remember("toggles", this.chosen);
        this.apply(name);
      };
  }

  has(name: string): boolean {
    return this.chosen[name] ?? this.defaults.has(name);
  }

  /** Lockstep waits for every capture that is rendered, so there the user has to ask for them.
   * A replay renders none. */
  setWorld(world: World): void {
    this.chosen = recall("toggles") ?? this.chosen;
    byId("ghost").hidden = !world.ghost;
    byId("ghost").title = `${world.ghost}, wherever it differs`;
    for (const type of ["lidar", "camera"]) {
      byId(type).hidden = !world.sensors.some((sensor) => sensor.type === type);
      if (world.mode === "realtime" || world.recording) this.defaults.add(type);
      else this.defaults.delete(type);
    }
    for (const name of NAMES) this.apply(name);
  }

  private apply(name: Toggle): void {
    byId(name).ariaPressed = String(this.has(name));
    this.onChange(name, this.has(name));
  }
}
