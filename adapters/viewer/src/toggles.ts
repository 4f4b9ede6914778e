// The buttons that choose what is shown.
import { byId } from "./dom";
import type { World } from "./protocol";

const NAMES = ["visuals", "collisions", "frames", "contacts", "lidar", "camera", "follow"] as const;
export type Toggle = (typeof NAMES)[number];

export class Toggles {
  private readonly defaults = new Set<string>(["visuals", "follow"]);
  private readonly chosen = new Map<string, boolean>();

  constructor(private readonly onChange: (name: Toggle, on: boolean) => void) {
    for (const name of NAMES)
      byId(name).onclick = () => {
        this.chosen.set(name, !this.has(name));
        this.apply(name);
      };
  }

  has(name: string): boolean {
    return this.chosen.get(name) ?? this.defaults.has(name);
  }

  /** Lockstep waits for every capture that is rendered, so there the user has to ask for them. */
  setWorld(world: World): void {
    for (const type of ["lidar", "camera"]) {
      byId(type).hidden = !world.sensors.some((sensor) => sensor.type === type);
      if (world.mode === "realtime") this.defaults.add(type);
      else this.defaults.delete(type);
    }
    for (const name of NAMES) this.apply(name);
  }

  private apply(name: Toggle): void {
    byId(name).ariaPressed = String(this.has(name));
    this.onChange(name, this.has(name));
  }
}
