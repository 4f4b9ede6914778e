// The samples of one plot, from one source, in the order of their positions on the timeline.
import type { Frame } from "./protocol";

const HEAD = 3; // a row begins with its frame's number, epoch and position
export const SAME = 1e-7; // positions this near are of one step
const MOST_SAMPLES = 120_000;
const MOST_VALUES = 3e6;

/** A null is a gap in the line. */
export type Column = (number | null)[];

export class Series {
  private positions: number[] = [];
  private columns: Column[];
  private previous: Float64Array = new Float64Array(HEAD).fill(NaN);

  /** Of a signal with `size` elements, it keeps those in `elements`. */
  constructor(
    private readonly size: number,
    private readonly elements: number[],
  ) {
    this.columns = elements.map(() => []);
  }

  /** Of the last frame that it was given. */
  get number(): number {
    return this.previous[0] || 0;
  }

  private get end(): number {
    return this.positions.at(-1) ?? -Infinity;
  }

  /** How far to plot while this frame is shown. Samples that are simply newer wait for the scene;
   * those that a seek has left ahead of it are shown. */
  endFor({ epoch, number, position }: Frame): number {
    return epoch === this.previous[1] && number < this.number ? position : this.end;
  }

  add(rows: Float64Array): void {
    for (let at = 0; at < rows.length;) this.addRow(rows.subarray(at, (at += HEAD + this.size)));
    const room = Math.min(MOST_SAMPLES, MOST_VALUES / this.elements.length);
    if (this.positions.length > room) this.dropBefore(this.positions[Math.floor(room / 10)]);
  }

  dropBefore(position: number): void {
    const count = this.countUpTo(position) - 1;
    if (count > 0) for (const each of [this.positions, ...this.columns]) each.splice(0, count);
  }

  /** For uPlot: the times between these two, and then each line. */
  slice(from: number, to: number, offset: number): [number[], ...Column[]] {
    const [first, last] = [this.countUpTo(from + offset - 2 * SAME), this.countUpTo(to + offset)];
    const times = this.positions
      .slice(first, last)
      .map((x) => Math.round((x - offset) * 1e9) / 1e9);
    return [times, ...this.columns.map((column) => column.slice(first, last))];
  }

  /** NaN in a gap, and beyond the samples. */
  valuesAt(position: number): number[] {
    if (Math.abs(position - this.previous[2]) < SAME)
      return this.elements.map((element) => this.previous[HEAD + element]);
    const index = position > this.end + SAME ? -1 : this.countUpTo(position) - 1;
    return this.columns.map((column) => column[index] ?? NaN);
  }

  /** A seek begins an epoch in the past, and what lies ahead stays until the run replaces it. */
  private addRow(row: Float64Array): void {
    const [number, epoch, position] = row;
    const [lastNumber, lastEpoch, lastPosition] = this.previous;
    this.previous = row;
    if (epoch !== lastEpoch && position < this.end + SAME) return;
    const keep = (count: number) => {
      for (const each of [this.positions, ...this.columns]) each.length = count;
    };
    keep(this.countUpTo(position - 2 * SAME));
    const isRepeat = Math.abs(position - lastPosition) < SAME;
    const follows =
      epoch === lastEpoch &&
      number <= lastNumber + 1 &&
      (isRepeat || Math.abs(this.end - lastPosition) < SAME);
    if (!follows && this.positions.length) this.push(this.end + 2 * SAME, () => NaN);
    this.push(position, (element) => row[HEAD + element]);
  }

  private push(position: number, valueOf: (element: number) => number): void {
    this.positions.push(position);
    this.elements.forEach((element, line) => {
      const value = valueOf(element);
      this.columns[line].push(Number.isFinite(value) ? value : null);
    });
  }

  /** How many samples there are up to and at this position. */
  private countUpTo(position: number): number {
    let [low, high] = [0, this.positions.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.positions[middle] <= position + SAME) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
