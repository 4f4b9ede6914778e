// The bar that moves time: its buttons, the time to type, the slider with its marks, and the speed.
import { type Connection, Latest } from "./connection";
import { byId, decimalsFor, hideError, make, setText, showError } from "./dom";
import { bindKeys } from "./keys";
import type { Frame, Mark, Status, TimelineInfo, World } from "./protocol";

const SPEEDS = [0.01, 0.1, 0.25, 0.5, 1, 2, 4];
const MARK_PLACES = 120; // along the slider; marks that fall on one are drawn as one
const WEIGHTS = { command: 0, reset: 1, fault: 2 };
const MOST_STEPS = 1000; // in one call

/** With none of these, it is the end. */
interface Destination {
  position?: number;
  time?: number;
  back?: number;
}

export class Timeline {
  /** Whether time stands because the user wants it to. */
  paused = false;
  info?: TimelineInfo;
  private readonly slider = byId<HTMLInputElement>("position");
  private readonly time = byId<HTMLInputElement>("time");
  private readonly speed = byId<HTMLSelectElement>("speed");
  private readonly seeks = new Latest<Destination>((where) => this.seek(where));
  private world?: World;
  private frame?: Frame;
  private held = false;
  private typing = false;
  private stepping = false;
  private unsentSteps = 0;
  private drawnMarks = "";

  constructor(private readonly connection: Connection) {
    const buttons = {
      pause: () => this.togglePause(),
      back: () => this.seeks.send({ back: this.world?.step_size }),
      step: () => this.step(),
      reset: () => connection.call("/sim/reset"),
    };
    for (const [id, act] of Object.entries(buttons))
      byId(id).onclick = () => void (byId(id).ariaDisabled === "true" || act().catch(showError));
    bindKeys({
      " ": () => byId("pause").click(),
      ",": () => byId("back").click(),
      ".": () => byId("step").click(),
      "[": () => this.goToMark(-1),
      "]": () => this.goToMark(1),
    });
    const { slider, time, speed } = this;
    slider.onpointerdown = () => (this.held = true);
    slider.onpointerup = slider.onpointercancel = () => (this.held = false);
    slider.oninput = () => {
      const position = slider.valueAsNumber;
      void this.seeks.send(position > Number(slider.max) - this.halfStep ? {} : { position });
    };
    time.onfocus = () => {
      this.typing = true;
      time.select();
    };
    time.oninput = () => (this.typing = true);
    time.onblur = () => this.endTyping();
    time.onkeydown = (event) => {
      if (event.key === "Enter") this.goToTyped();
      if (event.key === "Escape") time.blur();
      if (this.typing) return;
      // After Enter the box keeps the focus: Space plays from there, and a digit begins a new time.
      if (/^\d$/.test(event.key)) time.select();
      if (event.key !== " ") return;
      event.preventDefault();
      byId("pause").click();
    };
    speed.onchange = () =>
      void connection.call("/view/set", { real_time_factor: [+speed.value] }).catch(showError);
  }

  /** Steps that were asked for, and that wait here for earlier ones to be taken. */
  get queuedSteps(): number {
    return this.unsentSteps;
  }

  showWorld(world: World, isNewRun: boolean): void {
    this.world = world;
    if (isNewRun) this.info = this.frame = undefined;
  }

  showFrame(frame: Frame): void {
    if (frame.epoch !== this.frame?.epoch) this.unsentSteps = 0;
    this.frame = frame;
    this.showPosition();
  }

  showStatus({ state, pending_steps, speed, timeline }: Status): void {
    // Steps are taken during a pause, and a fault neither pauses nor resumes.
    if (!pending_steps && state !== "faulted") this.paused = state === "paused";
    if (timeline.awaits_viewer && !this.info?.awaits_viewer)
      this.connection.call("/sim/resume").catch(showError);
    this.info = timeline;
    setText(byId("pause"), !this.paused ? "Pause" : timeline.is_replay ? "Play" : "Resume");
    setText(byId("reset"), timeline.is_replay ? "To start" : "Reset");
    this.slider.disabled = this.time.readOnly = timeline.unavailable !== "";
    byId("track").title = timeline.unavailable;
    byId("step").ariaDisabled = String(timeline.at_end);
    this.showSpeed(speed);
    this.showPosition();
    this.showMarks(timeline);
  }

  private get halfStep(): number {
    return (this.world?.step_size ?? 0) / 2;
  }

  private get end(): number {
    return Math.max(this.info?.end ?? 0, this.frame?.position ?? 0);
  }

  private format(seconds: number): string {
    return seconds.toFixed(Math.max(decimalsFor(2 * this.halfStep), 3));
  }

  private async pause(): Promise<void> {
    this.paused = true;
    await this.connection.call("/sim/pause");
  }

  private async togglePause(): Promise<void> {
    if (!this.paused) return this.pause();
    this.paused = false;
    if (this.info?.at_end) await this.connection.call("/sim/reset");
    await this.connection.call("/sim/resume");
  }

  private async seek(where: Destination): Promise<void> {
    await this.pause();
    await this.connection.call("/view/seek", where);
  }

  /** In the past of a live run, a real step would replace what follows. So there it seeks. */
  private async step(): Promise<void> {
    const { frame, info } = this;
    if (!frame || !info) return;
    const isInPast = frame.position < info.end - this.halfStep && frame.position >= info.dense_from;
    if (this.paused && isInPast && !info.is_replay && !info.unavailable)
      return this.seeks.send({ back: -2 * this.halfStep });
    this.unsentSteps++;
    if (this.stepping) return;
    this.stepping = true;
    try {
      await this.pause();
      while (this.unsentSteps) {
        const steps = Math.min(this.unsentSteps, MOST_STEPS);
        this.unsentSteps -= steps;
        await this.connection.call("/view/step", { steps, epoch: this.frame?.epoch });
      }
    } finally {
      this.stepping = false;
      this.unsentSteps = 0;
    }
  }

  private goToTyped(): void {
    const typed = this.time.value.trim();
    const time = Number(typed.replace(",", ".").replace(/\s*s$/, "") || NaN);
    if (!Number.isFinite(time))
      return showError(`'${typed}' is not a time; expected seconds, such as 1.25`);
    hideError();
    void this.seeks.send({ time }).then(() => this.endTyping());
  }

  private endTyping(): void {
    this.typing = false;
    this.showPosition();
  }

  private goToMark(direction: 1 | -1): void {
    const now = this.frame?.position ?? 0;
    const ahead = this.info?.marks.filter((x) => (x.position - now) * direction > this.halfStep);
    const mark = ahead?.at(direction > 0 ? 0 : -1);
    if (mark) void this.seeks.send({ position: mark.position });
  }

  private showPosition(): void {
    const { frame, info, slider } = this;
    if (!frame || !info) return;
    const time = this.format(frame.time);
    if (!this.typing && this.time.value !== time) this.time.value = time;
    const length = info.unavailable ? 0 : this.end - info.begin;
    setText(byId("length"), info.unavailable ? "no timeline" : `${this.format(length)} s`);
    byId("back").ariaDisabled = String(!length || frame.position < info.begin + this.halfStep);
    // For those who cannot hover over a mark.
    const here = info.marks.filter((x) => Math.abs(x.position - frame.position) < this.halfStep);
    setText(byId("mark"), this.paused ? this.describe(here, ", ") : "");
    if (this.held || this.seeks.busy) return;
    Object.assign(slider, { min: info.begin, max: info.begin + length, value: frame.position });
    slider.ariaValueText = `${time} s`;
  }

  private showSpeed(speed: number): void {
    if (this.speed.dataset.shown === String(speed)) return;
    this.speed.dataset.shown = String(speed);
    const speeds = [...new Set([...SPEEDS, speed || 1])].sort((a, b) => a - b);
    const options = speeds.map((each) => new Option(`${each}×`, String(each)));
    if (this.world?.mode === "lockstep") options.push(new Option("Fastest", "0"));
    this.speed.replaceChildren(...options);
    this.speed.value = String(speed);
  }

  private showMarks({ marks, begin, dense_from }: TimelineInfo): void {
    const share = (position: number) => (position - begin) / (this.end - begin) || 0;
    byId("track").style.setProperty("--thinned", `${100 * share(dense_from)}%`);
    const places = new Map<number, Mark[]>();
    for (const mark of marks) {
      const place = Math.round(MARK_PLACES * share(mark.position));
      places.set(place, [...(places.get(place) ?? []), mark]);
    }
    const drawn = JSON.stringify([...places]);
    if (drawn === this.drawnMarks) return;
    this.drawnMarks = drawn;
    const buttons = [...places.values()].map((group) => {
      const chief = group.reduce((a, b) => (WEIGHTS[b.kind] > WEIGHTS[a.kind] ? b : a));
      const button = make("button", chief.kind);
      button.title = this.describe(group, "\n");
      button.tabIndex = -1; // the keyboard has [ and ]
      button.style.left = `${100 * share(chief.position)}%`;
      button.onclick = () => void this.seeks.send({ position: chief.position });
      return button;
    });
    byId("marks").replaceChildren(...buttons);
  }

  /** A time is given once. Of a fault it leaves out the advice, which a mark has only in part. */
  private describe(marks: Mark[], separator: string): string {
    const texts = marks.map(({ kind, time, text }, i) => {
      const what = kind === "fault" ? `fault: ${text.split(";")[0]}` : text || kind;
      return time === marks[i - 1]?.time ? what : `${this.format(time)} s: ${what}`;
    });
    return texts.join(separator);
  }
}
