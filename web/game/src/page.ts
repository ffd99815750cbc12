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

export function icon(name: string): SVGElement {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  use.setAttribute("href", `/icons.svg#${name}`);
  svg.ariaHidden = "true";
  svg.append(use);
  return svg;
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
