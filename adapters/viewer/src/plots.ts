// Live plots of signals against simulated time.
import uPlot from "uplot";
import { byId, showError, formatNumber, make, setText } from "./dom";
import { findSignal, type World } from "./protocol";

const MAX_PLOTS = 4;
const MAX_LINES = 12;
const MAX_SAMPLES = 12000;
const WINDOW_SECONDS = 10;
const COLORS = [
  "#6cb6ff",
  "#ffab70",
  "#6fd69b",
  "#f58bb6",
  "#c4a3ff",
  "#ecd06f",
  "#5ed4d9",
  "#ff8585",
  "#b4bfcf",
];
const AXIS = {
  stroke: "#8a94a3",
  font: "11px system-ui, sans-serif",
  grid: { stroke: "#262c36", width: 1 },
  ticks: { show: false },
};

/** "PATH" is every element of a signal, and "PATH[LABEL]" one. */
function resolve(world: World, name: string): { signal: number; elements: number[] } | undefined {
  for (const [signal, { path, elements }] of world.signals.entries()) {
    if (!name.startsWith(path)) continue;
    const chosen = [...elements.keys()].filter(
      (i) => name === path || name === `${path}[${elements[i].label}]`,
    );
    if (chosen.length) return { signal, elements: chosen.slice(0, MAX_LINES) };
  }
  return undefined;
}

class Plot {
  readonly card: HTMLElement;
  private readonly chart: uPlot;
  private readonly watcher: ResizeObserver;
  private readonly columns: (number | null)[][];
  private readonly readings: HTMLElement[];
  private times: number[] = [];

  constructor(
    name: string,
    world: World,
    public signal: number,
    readonly elements: number[],
    onClose: () => void,
  ) {
    const lines = elements.map((i) => world.signals[signal].elements[i]);
    const color = (i: number) => COLORS[i % COLORS.length];
    this.columns = lines.map(() => []);
    this.readings = lines.map(() => make("output"));
    const legend = lines.map(({ label, unit }, i) => {
      const key = make("span", "name", label);
      key.style.color = color(i);
      return make("li", "", key, this.readings[i], make("span", "unit", unit));
    });
    const close = make("button", "close", "×");
    close.ariaLabel = `Close ${name}`;
    close.onclick = onClose;
    const area = make("div", "chart");
    const title = make("h3", "", make("span", "name", name), close);
    this.card = make("article", "plot", title, area, make("ul", "legend", ...legend));
    const options: uPlot.Options = {
      width: 100,
      height: 100,
      pxAlign: false,
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: () => this.span() },
      },
      axes: [
        { ...AXIS, size: 22 },
        { ...AXIS, size: 46, space: 24 },
      ],
      series: [
        {},
        ...lines.map((_, i) => ({ stroke: color(i), width: 1.5, points: { show: false } })),
      ],
      hooks: { setCursor: [() => this.read()] },
    };
    this.chart = new uPlot(options, [[], ...this.columns], area);
    this.watcher = new ResizeObserver(() =>
      this.chart.setSize({ width: area.clientWidth, height: area.clientHeight }),
    );
    this.watcher.observe(area);
  }

  add(time: number, values: Float64Array): void {
    if (time === this.times.at(-1)) for (const each of [this.times, ...this.columns]) each.pop();
    this.times.push(time);
    this.elements.forEach((element, i) =>
      this.columns[i].push(Number.isFinite(values[element]) ? values[element] : null),
    );
  }

  clear(): void {
    this.times = [];
    for (const column of this.columns) column.length = 0;
  }

  draw(): void {
    const newest = this.times.at(-1) ?? 0;
    const first = this.times.findIndex((time) => time >= newest - WINDOW_SECONDS);
    const surplus = Math.max(first - 1, this.times.length - MAX_SAMPLES, 0);
    for (const each of [this.times, ...this.columns]) each.splice(0, surplus);
    this.chart.setData([this.times, ...this.columns]);
    this.read();
  }

  close(): void {
    this.watcher.disconnect();
    this.chart.destroy();
    this.card.remove();
  }

  private span(): [number, number] {
    const first = this.times.at(0) ?? 0;
    return [first, Math.max(this.times.at(-1) ?? 0, first + 0.1)];
  }

  /** The legend has the values under the pointer, or else the newest. */
  private read(): void {
    const at = this.chart.cursor.idx ?? -1;
    this.readings.forEach((reading, i) =>
      setText(reading, formatNumber(this.columns[i].at(at) ?? NaN)),
    );
  }
}

export class Plots {
  private readonly plots = new Map<string, Plot>();
  private world?: World;

  constructor(private readonly onChange: () => void) {
    const input = byId<HTMLInputElement>("signal");
    input.onchange = () => {
      if (input.value && this.open(input.value)) input.value = "";
    };
  }

  get signals(): number[] {
    return [...this.plots.values()].map((plot) => plot.signal);
  }

  setWorld(world: World): void {
    this.world = world;
    const options = document.createDocumentFragment();
    for (const { path, elements } of world.signals)
      if (elements.length) options.append(new Option(path));
    byId("signals").replaceChildren(options);
    for (const [name, plot] of this.plots) {
      const found = resolve(world, name);
      if (found && String(found.elements) === String(plot.elements)) plot.signal = found.signal;
      else this.close(name);
    }
  }

  /** Opens the first of these that the world has, unless something is plotted already. */
  suggest(paths: string[]): void {
    for (const path of paths) {
      const signal = this.world?.signals[findSignal(this.world, path)];
      if (!this.plots.size && signal?.elements.length) this.open(path);
    }
  }

  open(name: string): boolean {
    const found = this.world && resolve(this.world, name);
    if (!this.world || !found) {
      showError(`there is no signal '${name}'; choose from the list, or add [LABEL] to one`);
      return false;
    }
    if (this.plots.has(name)) return true;
    if (this.plots.size === MAX_PLOTS) this.close([...this.plots.keys()][0]);
    const plot = new Plot(name, this.world, found.signal, found.elements, () => this.close(name));
    this.plots.set(name, plot);
    byId("plots").append(plot.card);
    this.onChange();
    return true;
  }

  add(time: number, values: Map<number, Float64Array>): void {
    for (const plot of this.plots.values()) {
      const own = values.get(plot.signal);
      if (own) plot.add(time, own);
    }
  }

  clear(): void {
    for (const plot of this.plots.values()) plot.clear();
  }

  draw(): void {
    for (const plot of this.plots.values()) plot.draw();
  }

  private close(name: string): void {
    this.plots.get(name)?.close();
    this.plots.delete(name);
  }
}
