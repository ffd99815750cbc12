import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { number } from "../format.js";

interface Props {
  title: string;
  about?: ComponentChildren;
  /** Buttons and filters beside the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, about, tools, children }: Props): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · statledger`;
    // No page loads, so the keyboard and screen readers have to be brought here.
    if (!document.activeElement?.closest("main")) heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [title]);
  return (
    <>
      <div class="heading">
        <div>
          <h1 ref={heading} tabIndex={-1} class="verbatim">
            {title}
          </h1>
          {about && <p class="dim">{about}</p>}
        </div>
        <div class="tools">{tools}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, about, tools, children }: Props): VNode {
  return (
    <section class="card" aria-label={title}>
      <div class="heading">
        <div>
          <h2>{title}</h2>
          {about && <p class="dim small">{about}</p>}
        </div>
        <div class="tools">{tools}</div>
      </div>
      {children}
    </section>
  );
}

/** A row of figures, each under its name. A number is formatted. */
export function Tiles({ figures }: { figures: [string, string | number][] }): VNode {
  return (
    <div class="tiles">
      {figures.map(([name, figure]) => (
        <div class="card tile" role="group" aria-label={name}>
          <span class="dim">{name}</span>
          <b>{typeof figure === "number" ? number(figure) : figure}</b>
        </div>
      ))}
    </div>
  );
}
