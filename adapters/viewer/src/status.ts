// The bar at the top, and the list of participants.
import type { Trouble } from "./connection";
import { byId, make, setText } from "./dom";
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

/** The kernel names claims, participants and launched programs alike. */
function describeAwaited(name: string, { participants }: Status, world: World): string {
  const holder = participants.find(({ claims }) => claims.includes(name));
  if (holder) return `${holder.name}, which controls ${name}`;
  if (name === "any controller") return "a controller: none is attached";
  const isClaim = world.groups.some((group) => group.name === name);
  return isClaim ? `a controller of ${name}: none is attached` : name;
}

/** A replay waits for its own player at every step, which tells a user nothing. */
function describeState(status: Status, world: World): [kind: string, text: string] {
  const { state, waiting_for, fault, timeline } = status;
  if (fault) return [state, `${state}: ${fault}`];
  if (timeline.at_end) return ["paused", "end of the recording"];
  if (timeline.is_replay && (state === "running" || state === "waiting"))
    return ["running", "playing"];
  if (state !== "waiting" || !waiting_for.length) return [state, state];
  const awaited = waiting_for.map((name) => describeAwaited(name, status, world));
  return [state, `waiting for ${awaited.join("; ")}`];
}

export class StatusBar {
  private recent: Status[] = [];

  setTrouble(trouble?: Trouble): void {
    document.body.classList.toggle("offline", trouble !== undefined);
    byId<HTMLFieldSetElement>("timeline").disabled = trouble !== undefined;
    setText(byId("notice"), trouble?.[1] ?? "Loading the world…");
    this.recent = [];
    if (!trouble) return;
    this.setState("offline", trouble[0]);
    setText(byId("factor"), "–");
    setText(byId("pending"), "");
    byId("participants").replaceChildren();
  }

  showWorld({ name, recording, ghost, engine, mode }: World): void {
    document.title = `${recording || name} · Yoke`;
    setText(byId("name"), recording || name);
    setText(byId("about"), `${engine} · ${recording ? "replay" : mode}`);
    setText(byId("against"), ghost && `ghost: ${ghost}`);
  }

  showFrame(frame: Frame): void {
    setText(byId("steps"), String(frame.step));
  }

  showStatus(status: Status, world: World, queuedSteps: number): void {
    this.recent = status.state === "paused" ? [status] : [...this.recent.slice(-4), status];
    const [oldest] = this.recent;
    const rate = (status.steps - oldest.steps) / (status.clock - oldest.clock) || 0;
    const factor = rate * world.step_size;
    setText(byId("factor"), factor.toFixed(factor < 100 ? 2 : 0));
    this.setState(...describeState(status, world));
    const pending = status.pending_steps + queuedSteps;
    setText(byId("pending"), pending ? `${pending} step${pending > 1 ? "s" : ""} pending` : "");
    byId("participants").replaceChildren(...status.participants.map(participantRow));
  }

  private setState(kind: string, text: string): void {
    byId("state").className = kind;
    setText(byId("state"), text);
  }
}
