// Names come from model files, so they enter the page only as text nodes, never as markup.

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Leaves an unchanged text alone, so that it can be selected. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Replaces the children. The keyboard's focus goes to the control that has the same label. */
export function refill(parent: HTMLElement, children: HTMLElement[]): void {
  const label = parent.querySelector(":focus")?.getAttribute("aria-label");
  parent.replaceChildren(...children);
  if (label) parent.querySelector<HTMLElement>(`[aria-label="${CSS.escape(label)}"]`)?.focus();
}

/** The decimals that it takes to tell numbers apart that differ by this much. */
export function decimalsFor(difference: number): number {
  return difference > 0 ? Math.max(Math.ceil(-Math.log10(difference) - 1e-9), 0) : 0;
}

export function formatNumber(value: number, decimals = 3): string {
  if (!Number.isFinite(value)) return "–";
  if (Math.abs(value) >= 1e7 || (decimals > 10 && Math.abs(value) < 1e-4))
    return value ? value.toExponential(3) : "0";
  return value.toFixed(Math.min(decimals, 12)).replace(/^-(?=[0.]*$)/, "");
}

let toastTimer = 0;

export function showError(error: unknown): void {
  const toast = byId("toast");
  toast.textContent = error instanceof Error ? error.message : String(error);
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideError, 6000);
}

export function hideError(): void {
  byId("toast").hidden = true;
}
