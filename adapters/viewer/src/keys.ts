// Keys that work wherever the focus is, unless text is being typed.

/** Space presses a button only if Tab led to it. After a click, it is still the key that pauses. */
export function bindKeys(actions: Record<string, (() => void) | undefined>): void {
  let tabbed = false;
  const actionOf = (event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const isTaken =
      (event.ctrlKey && !event.altKey) || // both are AltGr, which some keyboards need for [ and ]
      event.metaKey ||
      target.matches("input:not([type=range])") ||
      (event.key === " " && tabbed && target.matches("button, select"));
    return isTaken ? undefined : actions[event.key];
  };
  addEventListener("pointerdown", () => (tabbed = false), true);
  addEventListener("keydown", (event) => {
    tabbed ||= event.key === "Tab";
    const act = actionOf(event);
    if (act) event.preventDefault();
    if (!event.repeat || event.key !== " ") act?.();
  });
  // Firefox presses a button when Space comes up.
  addEventListener("keyup", (event) => actionOf(event) && event.preventDefault());
}
