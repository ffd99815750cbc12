// Small helpers for the page. Text always goes in as text.

import type { Ledger } from "statledger";

export function $(selector: string, within: ParentNode = document): HTMLElement {
  const found = within.querySelector<HTMLElement>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function all(selector: string): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(selector)];
}

export function element(
  tag: string,
  className: string,
  ...content: (Node | string)[]
): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

/** Gives a copy of the template for each key. A key keeps its element, and so the focus. */
export function keyed(list: HTMLElement, template: string, keys: string[]): HTMLElement[] {
  const present = [...list.children] as HTMLElement[];
  const items = keys.map((key) => {
    const blank = (): Node =>
      ($(template) as HTMLTemplateElement).content.firstElementChild!.cloneNode(true);
    const item = present.find((it) => it.dataset.key === key) ?? (blank() as HTMLElement);
    item.dataset.key = key;
    return item;
  });
  for (const item of present) if (!items.includes(item)) item.remove();
  items.forEach(
    (item, at) => list.children[at] === item || list.insertBefore(item, list.children[at] ?? null),
  );
  return items;
}

/** Leaves the same text alone, since replacing it between a press and its release loses the click. */
export function write(label: HTMLElement, text: string): void {
  if (label.textContent !== text) label.textContent = text;
}

/** A button with an obstacle stays in reach of the keyboard, and says what the obstacle is. */
export function arm(button: HTMLElement, obstacle: string, press: () => unknown): void {
  button.ariaDisabled = String(!!obstacle);
  button.onclick = () => (obstacle ? toast(obstacle) : void press());
}

export function toast(text: string): void {
  if (text) $("#toast").replaceChildren(element("p", "", text));
}

/** Resolves once the condition holds, testing it with each new view. */
export async function until(ledger: Ledger, condition: () => boolean): Promise<void> {
  let stop = (): void => {};
  await new Promise<void>((resolve) => (stop = ledger.subscribe(() => condition() && resolve())));
  stop();
}

export function shake(target: HTMLElement): void {
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  target.animate({ translate: ["0", "6px -2px", "-5px 2px", "3px 0", "0"] }, 220);
}
