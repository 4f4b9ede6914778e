// The page: asks yoke-view for the world and its frames, and passes them to the components.
import "uplot/dist/uPlot.min.css";
import "./style.css";
import { Assets } from "./assets";
import { Bodies } from "./bodies";
import { Connection } from "./connection";
import { Contacts } from "./contacts";
import { byId, make, setText } from "./dom";
import { Optics } from "./optics";
import { Plots } from "./plots";
import { decode, type Frame, type World, type WorldObject } from "./protocol";
import { Sliders } from "./sliders";
import { Viewport } from "./viewport";
import { StatusBar } from "./status";
import { Toggles } from "./toggles";

/** The number of joint axes; a base that can move counts as half of one. */
function mobility({ joints, base }: WorldObject): number {
  return joints.reduce((sum, joint) => sum + joint.axis_count, base === "fixed" ? 0 : 0.5);
}

class Page {
  private readonly viewport = new Viewport(byId("scene"));
  private readonly connection = new Connection((open) => this.bar.setConnected(open));
  private readonly bar: StatusBar = new StatusBar(this.connection);
  private readonly assets = new Assets();
  private readonly contacts = new Contacts();
  private readonly optics = new Optics(this.viewport);
  private readonly sliders = new Sliders();
  private readonly plots = new Plots(() => (this.wantsValues = true));
  private readonly toggles = new Toggles((name, on) => {
    if (name !== "camera" && name !== "follow") this.viewport.setLayer(name, on);
    if (name === "contacts") setText(byId("contact-count"), "");
    this.contactsOf = undefined;
  });
  private world?: World;
  private session = 0; // of the connection that described the world
  private outdated = false;
  private frame?: Frame;
  private selected?: WorldObject;
  private wantsValues = false; // fetch them even if the frame has been shown
  private contactsOf?: Frame;

  constructor() {
    this.viewport.scene.add(this.contacts);
    byId("scene").ondblclick = (event) => {
      const object = this.world?.objects[this.viewport.pick(event) ?? -1];
      if (object) this.goTo(object);
    };
    byId("fit").onclick = () => this.focus(() => true);
    this.connection.repeat(0, () => this.nextFrame());
    this.whileShown(250, (world) => this.nextStatus(world));
    this.whileShown(100, () => this.nextContacts());
    this.whileShown(30, (world) =>
      this.optics.update(this.connection, world, (type) => this.toggles.has(type)),
    );
  }

  private whileShown(intervalMs: number, task: (world: World) => Promise<void>): void {
    this.connection.repeat(intervalMs, async () => {
      if (this.world) await task(this.world);
    });
  }

  private async nextFrame(): Promise<void> {
    const { world, connection } = this;
    if (!world || this.outdated || this.session !== connection.session) return this.nextWorld();
    const signals = [...new Set([...this.plots.signals, this.sliders.signal])].filter(
      (i) => i >= 0,
    );
    const { generation } = world;
    const forced = this.wantsValues;
    this.wantsValues = false;
    const after = signals.length ? this.frame?.number : undefined;
    const frame = await connection.call("/view/frame", { generation, signals, after });
    if (frame.generation !== generation) this.outdated = true;
    if (frame.poses === undefined) this.wantsValues ||= forced;
    else if (forced || frame.number !== this.frame?.number) this.showFrame(world, frame, signals);
  }

  /** The old world stays on screen until the new one is whole. */
  private async nextWorld(): Promise<void> {
    const { session } = this.connection;
    const world = await this.connection.call("/view/world");
    await this.assets.load(this.connection, world);
    const frame = await this.connection.call("/view/frame", { generation: world.generation });
    if (frame.poses === undefined) return;
    const bodies = new Bodies(world, this.assets);
    bodies.pose(new Float64Array(decode(frame.poses)));
    const kept = world.objects.find(({ name }) => name === this.selected?.name);
    this.following(() => {
      this.viewport.show(bodies);
      this.selected = kept;
    });
    if (session !== this.session) this.plots.clear();
    this.world = world;
    this.session = session;
    this.outdated = false;
    this.bar.showWorld(world);
    this.toggles.setWorld(world);
    this.plots.setWorld(world);
    if (kept) this.select(kept);
    else this.showInitialView(world);
    document.body.classList.remove("loading");
  }

  /** Starts with the object that can move in the most ways, and whatever lies loose near it. */
  private showInitialView(world: World): void {
    const subject = [...world.objects].sort((a, b) => mobility(b) - mobility(a)).at(0);
    this.select(subject);
    const links = this.viewport.bodies?.links ?? [];
    const isNear = (object: WorldObject) =>
      object.base !== "fixed" &&
      subject !== undefined &&
      links[object.root].position.distanceTo(links[subject.root].position) < 2;
    this.focus((object) => !subject || !mobility(subject) || object === subject || isNear(object));
    if (!subject || !mobility(subject)) return;
    const joints = subject.base === "fixed" ? [`${subject.name}/joints/position`] : [];
    this.plots.suggest([...joints, `${subject.name}/pose`]);
  }

  private showFrame(world: World, frame: Frame, signals: number[]): void {
    const last = this.frame;
    if (last && (frame.epoch !== last.epoch || frame.time < last.time)) this.plots.clear();
    this.frame = frame;
    this.bar.showFrame(frame);
    if (frame.poses !== last?.poses)
      this.following(() => this.viewport.bodies?.pose(new Float64Array(decode(frame.poses))));
    const samples = new Float64Array(decode(frame.samples));
    const values = new Map<number, Float64Array>();
    for (let at = 0; at < samples.length;) {
      const time = samples[at++];
      for (const signal of signals)
        values.set(signal, samples.subarray(at, (at += world.signals[signal].elements.length)));
      this.plots.add(time, values);
    }
    this.plots.draw();
    this.sliders.show(values);
  }

  /** Makes a change to the bodies, and keeps the selected object where it was on screen. */
  private following(change: () => void): void {
    const place = () => this.viewport.bodies?.links[this.selected?.root ?? -1]?.position.clone();
    const before = place();
    change();
    const after = place();
    if (before && after && this.toggles.has("follow")) this.viewport.shift(after.sub(before));
    this.viewport.redraw();
  }

  private async nextStatus(world: World): Promise<void> {
    const status = await this.connection.call("/view/status");
    this.bar.showStatus(status, world);
    this.sliders.setClaims(status);
  }

  private async nextContacts(): Promise<void> {
    if (!this.toggles.has("contacts") || this.contactsOf === this.frame) return;
    const { frame } = this;
    const { count, contacts } = await this.connection.call("/view/contacts");
    if (!this.toggles.has("contacts")) return;
    this.contactsOf = frame;
    this.contacts.show(contacts, this.viewport.distance / 15);
    setText(byId("contact-count"), String(count));
    this.viewport.redraw();
  }

  private focus(chosen: (object: WorldObject) => boolean): void {
    const { bodies } = this.viewport;
    if (bodies) this.viewport.focus(bodies.bounds((index) => chosen(bodies.world.objects[index])));
  }

  private goTo(object: WorldObject): void {
    this.select(object);
    this.focus((other) => other === object);
  }

  private select(selected?: WorldObject): void {
    if (!this.world) return;
    this.selected = selected;
    this.sliders.setObject(this.connection, this.world, selected);
    this.wantsValues = true;
    const rows = this.world.objects.map((object) => {
      const mass = object.base === "fixed" && !mobility(object) ? 0 : object.mass;
      const detail = object.base + (mass ? ` · ${Number(mass.toPrecision(3))} kg` : "");
      const row = make(
        "button",
        "",
        make("span", "name", object.name),
        make("span", "detail", detail),
      );
      row.ariaPressed = String(object === selected);
      row.onclick = () => this.goTo(object);
      return row;
    });
    byId("objects").replaceChildren(...rows);
  }
}

try {
  // Against clickjacking, the page refuses to run inside a frame.
  if (window.top === window) new Page();
  else setText(byId("notice"), "Open this page in a tab of its own.");
} catch (error) {
  setText(
    byId("notice"),
    `This browser cannot show the scene, which needs WebGL 2. ${String(error)}`,
  );
}
