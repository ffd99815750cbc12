// Finding a player.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get } from "../api.js";
import { dateTime, number } from "../format.js";
import { href, route } from "../route.js";
import { Check, Field } from "../ui/fields.js";
import { Loaded, useLoad } from "../ui/load.js";
import type { PlayerPage } from "../types.js";
import { Page } from "../ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "../ui/paging.js";
import { PlayerLink } from "../ui/PlayerLink.js";
import { ownerOf } from "./Profile.js";

interface Question {
  typed: string;
  /** Whether to look inside the ids even if some start with the text. */
  anywhere: boolean;
  after?: string | number;
}

/**
 * Tries what was typed, and then what may have been meant. An id may have spaces at its ends, but a
 * pasted one more often has them by accident. A game may show a guest their UUID alone.
 */
async function search(question: Question, isWanted: () => boolean): Promise<PlayerPage> {
  const { typed, anywhere, after } = question;
  const list = (query: object): Promise<PlayerPage> =>
    get("/admin/players", { after, limit: PAGE_SIZE, ...query });
  const owner = after === undefined && (await ownerOf(typed));
  if (owner) return { players: (await list({ prefix: owner, limit: 1 })).players };
  const [exact, trimmed] = [typed.replaceAll("\t", " "), typed.trim()];
  const asGuest = /^[\da-f-]+$/i.test(trimmed) ? [`guest:${trimmed.toLowerCase()}`] : [];
  for (const prefix of anywhere ? [] : new Set([exact, exact.trim(), ...asGuest])) {
    const page = await list({ prefix });
    if (page.players.length > 0) return page;
  }
  // Each request looks through a part of the names, so a large ledger takes several.
  let page = await list({ contains: trimmed });
  while (page.players.length === 0 && page.next && isWanted()) {
    page = await list({ contains: trimmed, after: page.next });
  }
  return page;
}

export function Players(): VNode {
  const { query } = route.value;
  const [prefix, setPrefix] = useState(query.get("prefix") ?? "");
  const [anywhere, setAnywhere] = useState(false);
  const paging = usePaging(`${anywhere} ${prefix}`);
  const input = useRef<HTMLInputElement>(null);
  const find = (after?: string | number): Promise<PlayerPage> =>
    search({ typed: prefix, anywhere, after }, () => input.current?.value === prefix);
  const load = useLoad(() => find(paging.cursor), [prefix, anywhere, paging.cursor]);
  useLayoutEffect(() => {
    setPrefix(query.get("prefix") ?? "");
    input.current?.focus();
  }, [query]);

  function type(prefix: string): void {
    setPrefix(prefix);
    // So that Back returns from a player to this search.
    history.replaceState(null, "", `${href("players")}?${new URLSearchParams({ prefix })}`);
  }

  async function openMatch(): Promise<void> {
    const { players } = await find();
    const [first] = players;
    if (players.length === 1 || [first?.player, first?.account].includes(prefix.trim())) {
      location.hash = href("players", first.account ?? first.player);
    }
  }

  return (
    <Page title="Players">
      <section class="card">
        <form
          role="search"
          onSubmit={(event) => {
            event.preventDefault();
            openMatch().catch(load.reload);
          }}
        >
          <Field
            label="Player id"
            hint="Type a tag, or a part of an id, an account or a guest's UUID. Enter opens a match."
          >
            <input
              ref={input}
              type="search"
              autocomplete="off"
              autocapitalize="off"
              spellcheck={false}
              value={prefix}
              onInput={(event) => type(event.currentTarget.value)}
            />
          </Field>
          <Check
            label="Look inside ids, even if some start with this"
            value={anywhere}
            set={setAnywhere}
          />
        </form>
        <Loaded load={load}>
          {(page) => (
            <>
              {page.players.length > 0 ? (
                <Matches {...page} />
              ) : (
                <p class="empty">
                  {prefix
                    ? "No player's id contains that."
                    : "No players yet. Each appears here when their game first connects."}
                </p>
              )}
              <Pager paging={paging} next={page.next} labels={["Previous", "Next"]} />
            </>
          )}
        </Loaded>
      </section>
    </Page>
  );
}

function Matches({ players }: PlayerPage): VNode {
  return (
    <table>
      <thead>
        <tr>
          <th>Player</th>
          <th class="number wide-only">Receipts</th>
          <th class="number">Last activity</th>
        </tr>
      </thead>
      <tbody>
        {players.map(({ player, account, version, frozen, last_at_ms }) => (
          <tr key={player}>
            <td>
              <PlayerLink player={account ?? player} />{" "}
              {account && <small class="dim verbatim">{player} </small>}
              {frozen && <span class="badge warn">Frozen</span>}
            </td>
            <td class="number wide-only">{number(version)}</td>
            <td class="number dim small">{dateTime(last_at_ms)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
