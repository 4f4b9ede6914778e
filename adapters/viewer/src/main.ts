// The page: asks yoke-view for the world and its frames, and passes them to the components.
import "uplot/dist/uPlot.min.css";
import "./style.css";
import { Assets } from "./assets";
import { Bodies } from "./bodies";
import { Connection } from "./connection";
import { Contacts } from "./contacts";
import { byId, make, refill, setText } from "./dom";
import { Grab } from "./grab";
import { recall, remember, rememberFor } from "./memory";
import { Optics } from "./optics";
import { Plots } from "./plots";
import { decode, type Frame, type World, type WorldObject } from "./protocol";
import { Sliders } from "./sliders";
import { Viewport } from "./viewport";
import { StatusBar } from "./status";
import { Timeline } from "./timeline";
import { Toggles } from "./toggles";

/** The number of joint axes; a base that can move counts as half of one. */
function mobility({ joints, base }: WorldObject): number {
  return joints.reduce((sum, joint) => sum + joint.axis_count, base === "fixed" ? 0 : 0.5);
}

/** The object that the user last chose, or else the one that can move in the most ways. */
function firstSubject({ objects }: World): WorldObject | undefined {
  return (
    objects.find(({ name }) => name === recall("object")) ??
    [...objects].sort((a, b) => mobility(b) - mobility(a)).at(0)
  );
}

function suggestedPlots(object: WorldObject): string[] {
  const joints = object.base === "fixed" ? [`${object.name}/joints/position`] : [];
  return mobility(object) ? [...joints, `${object.name}/pose`] : [];
}

function pose(bodies: Bodies, { values, ghost }: Frame): void {
  bodies.pose(new Float64Array(decode(values)), new Float64Array(decode(ghost)));
}

class Page {
  private readonly viewport = new Viewport(byId("scene"));
  private readonly bar = new StatusBar();
  private readonly connection = new Connection((trouble) => this.bar.setTrouble(trouble));
  private readonly timeline = new Timeline(this.connection);
  private readonly grab = new Grab(this.connection, this.viewport);
  private readonly assets = new Assets();
  private readonly contacts = new Contacts();
  private readonly optics = new Optics(this.viewport);
  private readonly sliders = new Sliders();
  private readonly plots = new Plots(this.connection);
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
  private steps = 0; // in the last status

  constructor() {
    this.viewport.scene.add(this.contacts);
    byId("scene").ondblclick = (event) => {
      const link = this.world?.links[this.viewport.pick(event)?.link ?? -1];
      if (this.world && link) this.goTo(this.world.objects[link.object]);
    };
    byId("fit").onclick = () => this.focus(() => true);
    this.connection.repeat(0, () => this.nextFrame());
    this.whileShown(250, (world) => this.nextStatus(world));
    this.whileShown(60, async (world) => {
      if (this.frame && this.timeline.info)
        await this.plots.update(world, this.frame, this.timeline.info);
    });
    this.whileShown(100, () => this.nextContacts());
    this.whileShown(30, (world) =>
      this.optics.update(this.connection, world, (type) => this.toggles.has(type)),
    );
  }

  private whileShown(intervalMs: number, task: (world: World) => Promise<void>): void {
    this.connection.repeat(intervalMs, async () => {
      if (this.world && this.session === this.connection.session) await task(this.world);
    });
  }

  private async nextFrame(): Promise<void> {
    const { world, connection } = this;
    if (!world || this.outdated || this.session !== connection.session) return this.nextWorld();
    const { generation } = world;
    const { signal } = this.sliders;
    const after = this.wantsValues ? undefined : this.frame?.number;
    const frame = await connection.call("/view/frame", { generation, signal, after });
    if (frame.generation !== generation) this.outdated = true;
    if (frame.values === undefined || signal !== this.sliders.signal) return;
    this.wantsValues = false;
    this.showFrame(world, frame);
  }

  /** The old world stays on screen until the new one is whole. */
  private async nextWorld(): Promise<void> {
    const { session } = this.connection;
    const world = await this.connection.call("/view/world");
    await this.assets.load(this.connection, world);
    const frame = await this.connection.call("/view/frame", { generation: world.generation });
    if (frame.values === undefined) return;
    const bodies = new Bodies(world, this.assets);
    pose(bodies, frame);
    const kept = world.objects.find(({ name }) => name === this.selected?.name);
    this.following(() => {
      this.viewport.show(bodies);
      this.selected = kept;
    });
    const isNewRun = session !== this.session;
    this.world = world;
    this.frame = frame;
    this.session = session;
    this.outdated = false;
    rememberFor(world.scene);
    this.bar.showWorld(world);
    this.timeline.showWorld(world, isNewRun);
    this.toggles.setWorld(world);
    this.select(kept ?? firstSubject(world));
    this.plots.setWorld(world, isNewRun, this.selected ? suggestedPlots(this.selected) : []);
    if (!kept) this.showInitialView(); // in the room that the plots leave
    document.body.classList.remove("loading");
  }

  /** The selected object, and whatever lies loose near it. */
  private showInitialView(): void {
    const subject = this.selected;
    const links = this.viewport.bodies?.links ?? [];
    const isNear = (object: WorldObject) =>
      object.base !== "fixed" &&
      subject !== undefined &&
      links[object.root].position.distanceTo(links[subject.root].position) < 2;
    this.focus((object) => !subject || !mobility(subject) || object === subject || isNear(object));
  }

  private showFrame(world: World, frame: Frame): void {
    const { bodies } = this.viewport;
    if (bodies && (frame.values !== this.frame?.values || frame.ghost !== this.frame?.ghost)) {
      this.following(() => pose(bodies, frame));
      this.grab.showSpring();
    }
    this.frame = frame;
    this.bar.showFrame(frame);
    this.timeline.showFrame(frame);
    this.sliders.show(new Float64Array(decode(frame.values)).subarray(7 * world.links.length));
  }

  /** Makes a change to the bodies, and keeps the selected object where it was on screen. */
  private following(change: () => void): void {
    const place = () => this.viewport.bodies?.links[this.selected?.root ?? -1]?.position.clone();
    const before = place();
    change();
    const after = place();
    const follows = this.toggles.has("follow") && !this.grab.isHolding;
    if (before && after && follows) this.viewport.shift(after.sub(before));
    this.viewport.redraw();
  }

  private async nextStatus(world: World): Promise<void> {
    const status = await this.connection.call("/view/status");
    this.timeline.showStatus(status);
    this.bar.showStatus(status, world, this.timeline.queuedSteps);
    const stands =
      status.state !== "running" && (this.timeline.paused || status.steps === this.steps);
    this.steps = status.steps;
    this.sliders.showStatus(status, stands);
    this.grab.showStatus(status, stands);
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
    remember("object", object.name);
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
      row.setAttribute("aria-label", object.name);
      row.ariaPressed = String(object === selected);
      row.onclick = () => this.goTo(object);
      return row;
    });
    refill(byId("objects"), rows);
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
