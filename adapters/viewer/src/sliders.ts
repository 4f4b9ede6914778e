// A slider for each joint of one object. It shows the joint, and moves it or says why it cannot.
import { type Connection, Latest } from "./connection";
import { byId, formatNumber, make, refill, setText } from "./dom";
import { Axis } from "./joints";
import { findSignal, type Status, type World, type WorldObject } from "./protocol";

const HOLD_MS = 30;

class Slider {
  readonly row: HTMLElement;
  /** Why it is off, or what became of its last move. */
  note = "";
  private readonly input = make("input");
  private readonly reading = make("output");
  private readonly endless: boolean;
  private readonly moves: Latest<number>;
  private held = false;
  private running = false;
  private wasLetGo = false;
  private holding = 0;

  constructor(
    connection: Connection,
    private readonly axis: Axis,
  ) {
    const { input } = this;
    const { unit, range, joint } = axis;
    // A servo takes its joint there only while time passes.
    this.moves = new Latest((value) =>
      connection.call("/view/set", {
        ...(axis.hasServo && this.running ? {} : axis.put(value)),
        ...axis.aim(value),
      }),
    );
    this.endless = !range && unit === "rad";
    const [min, max] = range ?? (this.endless ? [-Math.PI, Math.PI] : [-1, 1]);
    Object.assign(input, { type: "range", min, max, step: "any" });
    input.setAttribute("aria-label", joint.name);
    input.oninput = () => this.move();
    input.onpointerdown = () => this.hold(true);
    input.onpointerup = input.onpointercancel = input.onblur = () => this.hold(false);
    const name = make("span", "name", make("bdi", "", joint.name));
    name.title = joint.name;
    this.row = make("li", "", name, input, this.reading, make("span", "unit", unit));
  }

  show(positions: Float64Array): void {
    const position = positions[this.axis.joint.first_axis];
    const shown = this.endless ? Math.atan2(Math.sin(position), Math.cos(position)) : position;
    setText(this.reading, formatNumber(shown));
    if (!this.held && !this.moves.busy) this.input.value = String(shown);
  }

  showStatus(status: Status, stands: boolean): void {
    const { name, leader, broken } = this.axis.joint;
    const holder = this.axis.holder(status);
    this.running = !stands;
    this.wasLetGo &&= this.running;
    const reason = [
      status.timeline.is_replay && "A replay shows what was recorded, so its sliders are off.",
      holder && `${holder} controls the grey joints.`,
      leader && `${name} mimics ${leader}; move that instead.`,
      broken && `${name} is broken.`,
    ].find(Boolean);
    this.input.disabled = Boolean(reason);
    this.input.title = reason || "";
    const letGo = `No servo holds ${name}, so it moves on when you let go. Pause to place it.`;
    this.note = reason || (this.wasLetGo ? letGo : "");
  }

  /** A joint without a servo would fall away under the pointer, so it is put back over and over. */
  hold(held: boolean): void {
    this.held = held && !this.input.disabled;
    clearInterval(this.holding);
    if (this.held && !this.axis.hasServo)
      this.holding = setInterval(() => this.running && this.move(), HOLD_MS);
  }

  private move(): void {
    this.wasLetGo = this.running && !this.axis.hasServo;
    void this.moves.send(this.input.valueAsNumber);
  }
}

export class Sliders {
  /** The index of the signal with the joints' positions, or -1. */
  signal = -1;
  private sliders: Slider[] = [];
  private last?: [Status, boolean];

  setObject(connection: Connection, world: World, object?: WorldObject): void {
    for (const slider of this.sliders) slider.hold(false);
    this.signal = object ? findSignal(world, `${object.name}/joints/position`) : -1;
    this.sliders = [];
    if (object && this.signal >= 0)
      this.sliders = object.joints
        .filter((joint) => joint.axis_count === 1)
        .map((joint) => new Slider(connection, new Axis(world, object, joint)));
    if (this.last) this.showStatus(...this.last);
    const rows = this.sliders.map((slider) => slider.row);
    refill(byId("joints"), rows);
    byId("joints-section").hidden = !rows.length;
  }

  show(positions: Float64Array): void {
    for (const slider of this.sliders) slider.show(positions);
  }

  /** `stands` is whether time does. */
  showStatus(status: Status, stands: boolean): void {
    this.last = [status, stands];
    for (const slider of this.sliders) slider.showStatus(status, stands);
    const notes = new Set(this.sliders.map((slider) => slider.note).filter(Boolean));
    setText(byId("joint-notes"), [...notes].join("\n"));
  }
}
