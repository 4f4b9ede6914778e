// Service calls of the rosbridge protocol, over a socket that reconnects by itself.
import { showError } from "./dom";
import type { Replies } from "./protocol";

const RECONNECT_MS = 500;

/** Why the page is not connected, by the status with which the server would refuse it. */
const TROUBLES: Record<string, Trouble | undefined> = {
  401: ["needs a token", "This view needs a token. Add ?token= and the token to the address."],
  403: ["refused", "Without a token, this view can only be opened as localhost or 127.0.0.1."],
  502: ["waiting for a run", "The run has ended. The next one of that name will show here."],
  503: ["refused", "Too many pages are open on this view. Close one of them."],
};
const UNREACHABLE: Trouble = [
  "disconnected",
  "Nothing answers at this address. The page connects again when a run is viewed here.",
];

export type Trouble = [brief: string, advice: string];

/** Gives values to a slow call one at a time. Of those that come meanwhile, only the last is kept. */
export class Latest<Value> {
  busy = false;
  private unsent: Value[] = [];

  constructor(private readonly call: (value: Value) => Promise<unknown>) {}

  async send(value: Value): Promise<void> {
    this.unsent = [value];
    if (this.busy) return;
    this.busy = true;
    while (this.unsent.length) await this.call(this.unsent.splice(0)[0]).catch(showError);
    this.busy = false;
  }
}

interface Response {
  id?: number;
  result: boolean;
  values: string | { success?: boolean; message?: string };
}

export class Connection {
  /** Counts connections. What was learnt over one says nothing about the next. */
  session = 0;
  private socket?: WebSocket;
  private calls = 0;
  private readonly pending = new Map<number, (response: Response) => void>();

  constructor(private readonly onChange: (trouble?: Trouble) => void) {
    void this.connect();
  }

  get open(): boolean {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  async call<Name extends keyof Replies>(service: Name, args = {}): Promise<Replies[Name]> {
    if (!this.open) throw new Error("there is no connection to the simulation");
    const id = ++this.calls;
    this.socket?.send(JSON.stringify({ op: "call_service", id, service, args }));
    const { values } = await new Promise<Response>((resolve) => this.pending.set(id, resolve));
    if (typeof values === "string") throw new Error(values);
    if (values.success === false) throw new Error(values.message);
    return values as Replies[Name];
  }

  /** Runs the task over and over while connected and in sight, never two at a time. */
  repeat(intervalMs: number, task: () => Promise<void>): void {
    const turn = async () => {
      const began = performance.now();
      let wait = intervalMs;
      try {
        if (this.open) await task();
        else wait = RECONNECT_MS / 5;
      } catch (error) {
        if (this.open) console.warn(error);
        wait = RECONNECT_MS;
      }
      const next = () => requestAnimationFrame(() => void turn());
      if (wait) setTimeout(next, began + wait - performance.now());
      else next();
    };
    void turn();
  }

  /** It asks first, since a browser does not say why a socket was refused. */
  private async connect(): Promise<void> {
    const refusal = await fetch(`admission${location.search}`)
      .then((response) => response.text())
      .catch(() => "none");
    if (refusal) {
      this.onChange(TROUBLES[refusal.slice(0, 3)] ?? UNREACHABLE);
      setTimeout(() => void this.connect(), RECONNECT_MS);
      return;
    }
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const socket = new WebSocket(`${scheme}://${location.host}/${location.search}`);
    this.socket = socket;
    socket.onopen = () => {
      this.session++;
      this.onChange();
    };
    socket.onmessage = (event: MessageEvent<string>) => {
      const response = JSON.parse(event.data) as Response & { op: string };
      if (response.op !== "service_response" || response.id === undefined) return;
      this.pending.get(response.id)?.(response);
      this.pending.delete(response.id);
    };
    socket.onclose = () => {
      for (const settle of this.pending.values())
        settle({ result: false, values: "the connection was lost" });
      this.pending.clear();
      setTimeout(() => void this.connect(), RECONNECT_MS / 5);
    };
  }
}
