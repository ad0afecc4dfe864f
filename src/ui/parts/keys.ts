const STEPS: Record<string, number> = {
  ArrowDown: 1,
  j: 1,
  ArrowUp: -1,
  k: -1,
  PageDown: 15,
  PageUp: -15,
  End: Infinity,
  Home: -Infinity,
};

/** The item that a key moves to from `index`, or undefined if the key is not for moving. */
export function moveTo<Item>(event: KeyboardEvent, items: Item[], index: number): Item | undefined {
  const step = STEPS[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return undefined;
  event.preventDefault();
  return items[Math.max(0, Math.min(items.length - 1, index + step))];
}

/** Moves the focus among the `data-row` elements of a list, and returns the one that now has it. */
export function moveFocus(event: KeyboardEvent): HTMLElement | undefined {
  const rows = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('[data-row]')];
  const row = moveTo(event, rows, rows.indexOf(event.target as HTMLElement));
  row?.focus();
  return row;
}

/** Scrolls a list just far enough to show a row. */
export function keepInSight(box: HTMLElement, top: number, height: number): void {
  box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + height - box.clientHeight));
}
