// A slider for each joint of one object. It shows the joint, and moves it unless someone else does.
import type { Connection } from "./connection";
import { byId, showError, formatNumber, make, setText } from "./dom";
import { findSignal, type Status, type World, type WorldObject } from "./protocol";

class Slider {
  readonly row: HTMLElement;
  private readonly input = make("input");
  private readonly reading = make("output");
  private readonly target: { control: string } | { joint: string };
  private readonly group?: string;
  private readonly endless: boolean;
  private held = false;
  private sending = false;
  private unsent?: number;

  constructor(
    private readonly connection: Connection,
    world: World,
    private readonly object: string,
    joint: string,
    readonly axis: number,
  ) {
    const elementsOf = (rest: string) =>
      world.signals[findSignal(world, `${object}/${rest}`)]?.elements ?? [];
    const { label, unit, range } = elementsOf("joints/position")[axis];
    const controls = elementsOf("control");
    const control = controls.findIndex((element) => element.label === label);
    const mode = controls[control]?.mode;
    this.target =
      mode === "position" || mode === "prescribed"
        ? { control: `${object}/control[${label}]` }
        : { joint: `${object}/${joint}` };
    this.group = world.groups.find(
      ({ name, elements }) => this.isOwn(name) && elements.includes(control),
    )?.name;
    this.endless = !range && unit === "rad";
    const [min, max] = range ?? (this.endless ? [-Math.PI, Math.PI] : [-1, 1]);
    Object.assign(this.input, { type: "range", min, max, step: "any", ariaLabel: joint });
    this.input.oninput = () => void this.send(this.input.valueAsNumber);
    this.input.onpointerdown = () => (this.held = true);
    this.input.onpointerup = this.input.onpointercancel = () => (this.held = false);
    const name = make("span", "name", make("bdi", "", joint));
    name.title = joint;
    this.row = make("li", "", name, this.input, this.reading, make("span", "unit", unit));
  }

  show(position: number): void {
    const shown = this.endless ? Math.atan2(Math.sin(position), Math.cos(position)) : position;
    setText(this.reading, formatNumber(shown));
    if (!this.held && !this.sending) this.input.value = String(shown);
  }

  /** A joint without a control counts as claimed if any control of its object is. */
  setClaims({ participants }: Status): void {
    const owner = participants.find(({ claims }) =>
      claims.some((claim) => (this.group ? claim === this.group : this.isOwn(claim))),
    );
    this.input.disabled = owner !== undefined;
    this.input.title = owner ? `Claimed by ${owner.name}` : "";
  }

  private isOwn(claim: string): boolean {
    return claim === this.object || claim.startsWith(`${this.object}/`);
  }

  /** One call at a time; of the values that come meanwhile, only the last is sent. */
  private async send(value: number): Promise<void> {
    this.unsent = value;
    if (this.sending) return;
    this.sending = true;
    while (this.unsent !== undefined) {
      const args = { ...this.target, value: this.unsent };
      this.unsent = undefined;
      await this.connection.call("/view/move", args).catch(showError);
    }
    this.sending = false;
  }
}

export class Sliders {
  /** The index of the signal with the joints' positions, or -1. */
  signal = -1;
  private sliders: Slider[] = [];
  private status?: Status;

  setObject(connection: Connection, world: World, object?: WorldObject): void {
    this.signal = object ? findSignal(world, `${object.name}/joints/position`) : -1;
    this.sliders = [];
    if (object && this.signal >= 0)
      this.sliders = object.joints
        .filter((joint) => joint.axis_count === 1)
        .map((joint) => new Slider(connection, world, object.name, joint.name, joint.first_axis));
    if (this.status) this.setClaims(this.status);
    byId("joints").replaceChildren(...this.sliders.map((slider) => slider.row));
    byId("joints-section").hidden = !this.sliders.length;
  }

  show(values: Map<number, Float64Array>): void {
    const positions = values.get(this.signal);
    if (positions) for (const slider of this.sliders) slider.show(positions[slider.axis]);
  }

  setClaims(status: Status): void {
    this.status = status;
    for (const slider of this.sliders) slider.setClaims(status);
  }
}
