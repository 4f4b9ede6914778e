// Service calls of the rosbridge protocol, over a socket that reconnects by itself.
import type { Replies } from "./protocol";

const RECONNECT_MS = 500;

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

  constructor(private readonly onChange: (open: boolean) => void) {
    this.connect();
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

  private connect(): void {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const socket = new WebSocket(`${scheme}://${location.host}/${location.search}`);
    this.socket = socket;
    socket.onopen = () => {
      this.session++;
      this.onChange(true);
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
      this.onChange(false);
      setTimeout(() => this.connect(), RECONNECT_MS);
    };
  }
}
