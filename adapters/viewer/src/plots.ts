// The plots: which are open, the stretch of time that they show, and fetching their samples.
import type { Connection } from "./connection";
import { byId, decimalsFor, showError } from "./dom";
import { recall, remember } from "./memory";
import { Plot, type Source, type Window } from "./plot";
import { decode, elementsOf, type Frame, type TimelineInfo, type World } from "./protocol";
import { SAME } from "./series";

const MAX_PLOTS = 16;
const READ_AHEAD = 1; // seconds of a recording, so that a window that slides needs few calls

/** "PATH" is every element of a signal, and "PATH[LABEL]" one. */
function resolve(world: World, name: string): { signal: number; elements: number[] } | undefined {
  for (const [signal, { path, elements }] of world.signals.entries()) {
    if (!name.startsWith(path)) continue;
    const chosen = [...elements.keys()].filter(
      (i) => name === path || name === `${path}[${elements[i].label}]`,
    );
    if (chosen.length) return { signal, elements: chosen };
  }
  return undefined;
}

export class Plots {
  private readonly input = byId<HTMLInputElement>("signal");
  private readonly span = byId<HTMLSelectElement>("span");
  private readonly plots = new Map<string, Plot>();
  /** What the user has asked for, even if the world lacks it for now. */
  private names: string[] = [];
  private world?: World;
  private from = 0; // the time at which the window begins
  private drawn = "";
  /** The positions that have been read from each recording, for every plot. */
  private read: Partial<Record<Source, { from: number; to: number }>> = {};

  constructor(private readonly connection: Connection) {
    const { input, span } = this;
    input.onchange = () => {
      if (input.value && this.open(input.value.trim())) input.value = "";
    };
    span.onchange = () => {
      remember("span", span.value);
      this.from = Infinity;
    };
  }

  /** The suggestions are for a scene of which the page remembers nothing: the first that exists. */
  setWorld(world: World, isNewRun: boolean, suggestions: string[]): void {
    const options = document.createDocumentFragment();
    for (const { path, elements } of world.signals)
      if (elements.length) options.append(new Option(path));
    byId("signals").replaceChildren(options);
    for (const [name, plot] of this.plots) {
      const [found, old] = [resolve(world, name), this.world?.signals[plot.signal]];
      const elements = found && world.signals[found.signal].elements;
      if (found && !isNewRun && JSON.stringify(elements) === JSON.stringify(old?.elements))
        plot.signal = found.signal;
      else this.remove(name);
    }
    this.world = world;
    if (isNewRun) {
      const suggested = suggestions.filter((path) => elementsOf(world, path).length).slice(0, 1);
      this.names = recall("plots") ?? suggested;
      this.span.value = recall("span") ?? this.span.value;
    }
    for (const name of this.names) this.add(name);
  }

  async update(world: World, frame: Frame, timeline: TimelineInfo): Promise<void> {
    const plots = [...this.plots.values()];
    if (!plots.length) return;
    const isRecorded = timeline.is_replay && world.recording !== "";
    let grew = !isRecorded && (await this.fetchLive(world, plots));
    const window = this.moveWindow(world, frame, timeline, plots);
    if (isRecorded) grew = await this.fetchRecorded(world, "own", window);
    if (world.ghost) grew = (await this.fetchRecorded(world, "ghost", window)) || grew;
    const drawn = String([window.from, window.to, window.offsets.own, ...this.plots.keys()]);
    for (const plot of plots)
      if (plot.card.isConnected) plot.show(window, grew || drawn !== this.drawn);
    this.drawn = drawn;
  }

  /** The window keeps to the part of the run between two resets, and moves only when the frame
   * leaves it: along with a live run, and a page at a time in a replay. */
  private moveWindow(world: World, frame: Frame, timeline: TimelineInfo, plots: Plot[]): Window {
    const [now, offset, span] = [frame.time, frame.position - frame.time, Number(this.span.value)];
    const resets = timeline.marks.filter(({ kind }) => kind === "reset");
    const starts = [
      timeline.unavailable ? 0 : timeline.begin,
      ...resets.map((x) => x.position),
    ].map((position) => position - offset);
    const newest = timeline.is_replay
      ? timeline.end
      : Math.max(...plots.map((x) => x.series.own.endFor(frame)));
    const first = Math.max(0, ...starts.filter((time) => time < now + world.step_size / 2));
    const later = starts.filter((time) => time > now + world.step_size / 2);
    const last = Math.max(now, Math.min(newest - offset, ...later.map((x) => x - world.step_size)));
    if (now > this.from + span) this.from = timeline.is_replay ? now - span / 10 : now - span;
    if (now < this.from) this.from = now - span / 2;
    const from = (this.from = Math.max(Math.min(this.from, last - span), first));
    return {
      from,
      to: Math.max(Math.min(from + span, last), from + 10 * world.step_size),
      now,
      offsets: { own: offset, ghost: timeline.is_replay ? offset : 0 },
      decimals: Math.max(decimalsFor(world.step_size), 3),
    };
  }

  /** These two return whether there were new samples. */
  private async fetchLive({ generation }: World, plots: Plot[]): Promise<boolean> {
    const signals = plots.map((plot) => plot.signal);
    const after = plots.map((plot) => plot.series.own.number);
    const { rows } = await this.connection.call("/view/samples", { generation, signals, after });
    rows.forEach((each, i) => plots[i].series.own.add(new Float64Array(decode(each))));
    return rows.some(Boolean);
  }

  private async fetchRecorded(
    { generation }: World,
    source: Source,
    window: Window,
  ): Promise<boolean> {
    const plots = [...this.plots.values()]; // one may have been opened during the last call
    const [from, to] = [window.from, window.to].map((time) => time + window.offsets[source]);
    let read = this.read[source];
    if (!read || from < read.from - SAME || from > read.to) {
      this.read[source] = read = { from, to: from };
      for (const plot of plots) plot.clear(source);
    }
    if (read.to >= to) return false;
    read.from = from;
    const signals = plots.map((plot) => plot.signal);
    const asked = { generation, signals, ghost: source === "ghost" };
    const stretch = { from: read.to, to: to + READ_AHEAD };
    const { rows, until } = await this.connection.call("/view/recorded", { ...asked, ...stretch });
    read.to = until ?? Infinity;
    rows.forEach((each, i) => {
      plots[i].series[source].dropBefore(from);
      plots[i].series[source].add(new Float64Array(decode(each)));
    });
    return true;
  }

  private open(name: string): boolean {
    if (!this.plots.has(name) && this.plots.size === MAX_PLOTS) {
      showError(`${MAX_PLOTS} plots are open; close one first`);
      return false;
    }
    if (!this.add(name)) {
      showError(`there is no signal '${name}'; choose from the list, or add [LABEL] to one`);
      return false;
    }
    remember("plots", (this.names = [...new Set([...this.names, name])]));
    this.plots.get(name)?.card.scrollIntoView({ block: "nearest" });
    return true;
  }

  private add(name: string): boolean {
    if (this.plots.has(name)) return true;
    const found = this.world && resolve(this.world, name);
    if (!this.world || !found || this.plots.size === MAX_PLOTS) return false;
    const plot = new Plot(name, this.world, found.signal, found.elements);
    plot.closer.onclick = () => this.close(name);
    this.plots.set(name, plot);
    byId("plots").append(plot.card);
    this.read = {};
    this.drawn = "";
    return true;
  }

  /** The keyboard's focus goes on to another plot, or to the timeline. */
  private close(name: string): void {
    const index = [...this.plots.keys()].indexOf(name);
    this.remove(name);
    remember("plots", (this.names = this.names.filter((each) => each !== name)));
    const left = [...this.plots.values()];
    ((left.at(index) ?? left.at(-1))?.closer ?? byId("pause")).focus({ preventScroll: true });
  }

  private remove(name: string): void {
    this.plots.get(name)?.close();
    this.plots.delete(name);
  }
}
