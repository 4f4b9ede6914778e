// The bar at the top, with its buttons and keys, and the list of participants.
import type { Connection } from "./connection";
import { byId, showError, make, setText } from "./dom";
import type { Frame, Status, World } from "./protocol";

function duration(seconds: number): string {
  return seconds < 1e-3 ? `${(seconds * 1e6).toFixed(1)} µs` : `${(seconds * 1e3).toFixed(1)} ms`;
}

function participantRow(participant: Status["participants"][number]): HTMLElement {
  const { name, role, awaited, claims, compute, misses, drops } = participant;
  const facts = [
    claims.length ? `${role} of ${claims.join(", ")}` : role,
    compute !== null && role !== "observer" && duration(compute),
    misses > 0 && `${misses} missed`,
    drops > 0 && `${drops} dropped`,
    awaited && "holds up time",
  ];
  const detail = make("span", "detail", facts.filter(Boolean).join(" · "));
  return make("li", awaited ? "awaited" : "", make("span", "name", name), detail);
}

export class StatusBar {
  private recent: Status[] = [];
  private paused = false;

  constructor(connection: Connection) {
    const send = (service: `/sim/${"pause" | "resume" | "reset"}`) => connection.call(service);
    const actions = {
      pause: () => send(this.paused ? "/sim/resume" : "/sim/pause"),
      step: () => send("/sim/pause").then(() => connection.call("/view/step")),
      reset: () => send("/sim/reset"),
    };
    for (const [id, act] of Object.entries(actions))
      byId(id).onclick = () => void act().catch(showError);
    const keys: Record<string, string | undefined> = { " ": "pause", ".": "step" };
    addEventListener("keydown", (event) => {
      const id = keys[event.key];
      const taken = event.key === " " ? "input, button" : "input";
      if (!id || (event.target as HTMLElement).matches(taken)) return;
      event.preventDefault();
      byId(id).click();
    });
  }

  setConnected(connected: boolean): void {
    document.body.classList.toggle("offline", !connected);
    for (const id of ["pause", "step", "reset"]) byId<HTMLButtonElement>(id).disabled = !connected;
    this.recent = [];
    if (!connected) this.setState("offline", "reconnecting");
  }

  showWorld(world: World): void {
    document.title = `${world.name} · Yoke`;
    setText(byId("name"), world.name);
    setText(byId("about"), `${world.engine} · ${world.mode}`);
  }

  showFrame(frame: Frame): void {
    setText(byId("time"), frame.time.toFixed(3));
    setText(byId("steps"), String(frame.step));
  }

  showStatus(status: Status, world: World): void {
    const { state, waiting_for, fault } = status;
    this.paused = state === "paused";
    setText(byId("pause"), this.paused ? "Resume" : "Pause");
    this.recent = this.paused ? [status] : [...this.recent.slice(-4), status];
    const [oldest] = this.recent;
    const rate = (status.steps - oldest.steps) / (status.clock - oldest.clock) || 0;
    const factor = rate * world.step_size;
    setText(byId("factor"), factor.toFixed(factor < 100 ? 2 : 0));
    const awaited =
      state === "waiting" && waiting_for.length ? ` for ${waiting_for.join(", ")}` : "";
    this.setState(state, state + awaited + (fault && `: ${fault}`));
    byId("participants").replaceChildren(...status.participants.map(participantRow));
  }

  private setState(kind: string, text: string): void {
    byId("state").className = kind;
    setText(byId("state"), text);
  }
}
