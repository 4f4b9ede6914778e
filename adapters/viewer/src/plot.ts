// One plot: a chart of some elements of a signal against time, and a legend with their values.
import uPlot from "uplot";
import { decimalsFor, formatNumber, make, setText } from "./dom";
import type { Element, World } from "./protocol";
import { type Column, Series } from "./series";

const MAX_LINES = 256;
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
const AXIS: uPlot.Axis = {
  stroke: "#8a94a3",
  font: "11px system-ui, sans-serif",
  grid: { stroke: "#262c36", width: 1 },
  ticks: { show: false },
};
const EXPAND_GAPS = 2; // uPlot's JoinNullMode.Expand

export type Source = "own" | "ghost";

/** What all plots show, in simulated time since the last reset. */
export interface Window {
  from: number;
  to: number;
  now: number;
  offsets: Record<Source, number>; // from such a time to a source's positions
  decimals: number; // of a time
}

function labels(unit: string): uPlot.Axis.Values {
  return (_chart, ticks, _axis, _space, pitch) => {
    const least = decimalsFor(pitch);
    const isWhole = Math.abs(Math.round(pitch * 10 ** least) - pitch * 10 ** least) < 0.1; // not 2.5
    return ticks.map((tick) => formatNumber(tick, isWhole ? least : least + 1) + unit);
  };
}

/** A constant, give or take rounding, gets a line through the middle. */
const valueRange: uPlot.Range.Function = (_chart, low, high) => {
  const size = Math.max(-low, high);
  const margin = high - low > 1e-12 * Math.max(size, 1) ? (high - low) / 12 : size / 10 + 0.001;
  return [low - margin, high + margin];
};

/** A sample between two gaps has no line, so it gets a dot. */
const loneSamples: uPlot.Series.Points.Filter = (chart, series) => {
  const column = chart.data[series];
  const isGap = (i: number) => i < 0 || i === column.length || column[i] === null;
  const lone = [];
  for (let i = 0; i < column.length; i++)
    if (column[i] != null && isGap(i - 1) && isGap(i + 1)) lone.push(i);
  return lone.length ? lone : null;
};

/** Enough for a hundredth of what the line spans, within seven digits. A degree is 111 km, so it
 * gets centimetres. */
function decimalsOf({ unit }: Element, column: Column): number {
  let [low, high] = [Infinity, -Infinity];
  for (const value of column) {
    if (typeof value !== "number") continue;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const size = Math.max(-low, high);
  const span = high - low > 1e-9 * size ? high - low : size;
  const finest = span > 1e-12 ? Math.max(span / 100, size / 1e6) : 1;
  return Math.max(unit === "deg" ? 7 : 3, decimalsFor(finest));
}

export class Plot {
  readonly card: HTMLElement;
  readonly closer = make("button", "close", "×");
  readonly series = {} as Record<Source, Series>;
  private readonly lines: Element[];
  private readonly chart: uPlot;
  private readonly watcher: ResizeObserver;
  private readonly time = make("output", "detail");
  private readonly cursor = make("div", "now");
  private readonly keys: HTMLElement[];
  private readonly sources: Source[];
  private readonly readings: HTMLElement[][]; // for each source, of each line
  private readonly size: number;
  private window?: Window;
  private decimals: number[] = [];

  constructor(
    name: string,
    world: World,
    public signal: number,
    readonly elements: number[],
  ) {
    const all = world.signals[signal].elements;
    this.size = all.length;
    this.lines = elements.slice(0, MAX_LINES).map((i) => all[i]);
    this.sources = world.ghost ? ["own", "ghost"] : ["own"];
    this.clear("own");
    this.clear("ghost");
    this.readings = this.sources.map((source) => this.lines.map(() => make("output", source)));
    this.keys = this.lines.map(({ label }, line) => this.makeKey(label, line));
    const legend = this.lines.map(({ unit }, i) =>
      make(
        "li",
        "",
        this.keys[i],
        ...this.readings.map((each) => each[i]),
        make("span", "unit", unit),
      ),
    );
    this.closer.setAttribute("aria-label", `Close ${name}`);
    const some =
      elements.length > MAX_LINES ? ` (the first ${MAX_LINES} of ${elements.length})` : "";
    const title = make("h3", "", make("span", "name", name + some), this.time, this.closer);
    const area = make("div", "chart");
    const list = make("ul", world.ghost ? "legend paired" : "legend", ...legend);
    this.card = make("article", "plot", title, area, list);
    this.chart = new uPlot(this.options(), undefined, area);
    this.chart.over.append(this.cursor);
    this.watcher = new ResizeObserver(() =>
      this.chart.setSize({ width: area.clientWidth, height: area.clientHeight }),
    );
    this.watcher.observe(area);
  }

  clear(source: Source): void {
    this.series[source] = new Series(this.size, this.elements.slice(0, MAX_LINES));
  }

  /** Unless the lines have changed, only the cursor and the legend are drawn again. */
  show(window: Window, hasChanged: boolean): void {
    const { from, to, now, offsets } = (this.window = window);
    if (hasChanged) {
      const tables = this.sources.map((each) => this.series[each].slice(from, to, offsets[each]));
      const modes = tables.map((table) => table.map(() => EXPAND_GAPS));
      this.decimals = this.lines.map((line, i) => decimalsOf(line, tables[0][i + 1]));
      this.chart.setData(tables.length > 1 ? uPlot.join(tables, modes) : tables[0]);
    }
    this.cursor.hidden = now >= to;
    this.cursor.style.left = `${(100 * (now - from)) / (to - from)}%`;
    this.read();
  }

  close(): void {
    this.watcher.disconnect();
    this.chart.destroy();
    this.card.remove();
  }

  private options(): uPlot.Options {
    const series = this.sources.flatMap((source) =>
      this.lines.map((_, i): uPlot.Series => {
        const stroke = COLORS[i % COLORS.length];
        const looks = source === "ghost" ? { width: 1, dash: [4, 4] } : { width: 1.5 };
        return {
          stroke,
          ...looks,
          points: { show: false, filter: loneSamples, size: 3, fill: stroke },
        };
      }),
    );
    const widest = (texts: string[] | null) => Math.max(3, ...(texts ?? []).map((x) => x.length));
    return {
      width: 100,
      height: 100,
      pxAlign: false,
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
      scales: {
        x: { time: false, range: () => [this.window?.from ?? 0, this.window?.to ?? 1] },
        y: { range: valueRange },
      },
      axes: [
        { ...AXIS, size: 22, space: 56, values: labels(" s") },
        { ...AXIS, space: 24, values: labels(""), size: (_, texts) => 18 + 7 * widest(texts) },
      ],
      series: [{}, ...series],
      hooks: { setCursor: [() => this.read()] },
    };
  }

  /** Pressing a line's name shows only that line, and pressing it again shows all. */
  private makeKey(label: string, line: number): HTMLElement {
    const key = make("button", "name", label);
    key.style.color = COLORS[line % COLORS.length];
    key.title = `Show only ${label}`;
    key.onclick = () => {
      const alone = key.ariaPressed !== "true";
      this.keys.forEach((each) => (each.ariaPressed = String(alone && each === key)));
      for (let i = 1; i < this.chart.series.length; i++)
        this.chart.setSeries(i, { show: !alone || (i - 1) % this.lines.length === line });
    };
    return key;
  }

  /** The legend has the values under the pointer, or else those of the frame that is shown. */
  private read(): void {
    if (!this.window) return;
    const { now, offsets, decimals } = this.window;
    const time = this.chart.data[0][this.chart.cursor.idx ?? -1] ?? now;
    setText(this.time, `at ${time.toFixed(decimals)} s`);
    this.sources.forEach((source, k) =>
      this.series[source].valuesAt(time + offsets[source]).forEach((value, i) => {
        setText(this.readings[k][i], formatNumber(value, this.decimals[i]));
      }),
    );
  }
}
