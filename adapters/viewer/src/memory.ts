// What the page keeps through a reload, for each scene. A browser may refuse to store anything.

let scene = "";

export function rememberFor(name: string): void {
  scene = name;
}

export function recall<Value>(key: string): Value | undefined {
  try {
    return (JSON.parse(localStorage.getItem(`${scene}/${key}`) ?? "null") as Value) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: unknown): void {
  try {
    localStorage.setItem(`${scene}/${key}`, JSON.stringify(value));
  } catch {
    // The choice then lasts only as long as the page.
  }
}
