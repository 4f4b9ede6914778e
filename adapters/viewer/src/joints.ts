// Moving a joint of one axis by hand, with a slider or by dragging a link.
import { elementsOf, type Joint, type Status, type World, type WorldObject } from "./protocol";

/** Arguments for /view/set: properties, each with its values. */
export type Changes = Record<string, number[]>;

export class Axis {
  readonly unit: string;
  readonly range?: [number, number];
  /** Whether a control brings it to a position, as time passes. */
  readonly hasServo: boolean;
  private readonly label: string;
  private readonly group?: string;

  constructor(
    world: World,
    private readonly object: WorldObject,
    readonly joint: Joint,
  ) {
    const element = elementsOf(world, `${object.name}/joints/position`)[joint.first_axis];
    ({ label: this.label, unit: this.unit, range: this.range } = element);
    const controls = elementsOf(world, `${object.name}/control`);
    const control = controls.findIndex(({ label }) => label === this.label);
    this.hasServo = ["position", "prescribed"].includes(controls[control]?.mode ?? "");
    this.group = world.groups.find(
      ({ name, elements }) => this.isOwn(name) && elements.includes(control),
    )?.name;
  }

  /** A joint without a control counts as claimed if any control of its object is. */
  holder({ participants }: Status): string | undefined {
    return participants.find(({ claims }) =>
      claims.some((claim) => (this.group ? claim === this.group : this.isOwn(claim))),
    )?.name;
  }

  /** Sets its servo's target. */
  aim(position: number): Changes {
    return this.hasServo ? { [`${this.object.name}/control[${this.label}]`]: [position] } : {};
  }

  /** Puts it there at once, at rest. */
  put(position: number): Changes {
    const path = (quantity: string) => `${this.object.name}/joints/${quantity}[${this.label}]`;
    return { [path("position")]: [position], [path("velocity")]: [0] };
  }

  private isOwn(claim: string): boolean {
    return claim === this.object.name || claim.startsWith(`${this.object.name}/`);
  }
}
