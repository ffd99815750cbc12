import type { VNode } from "preact";
import { href } from "../route.js";

export function PlayerLink({ player }: { player: string }): VNode {
  return (
    <a class="verbatim" href={href("players", player)}>
      {player}
    </a>
  );
}
