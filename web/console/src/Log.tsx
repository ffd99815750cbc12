// Who did what, for the changes that leave no receipt.

import type { VNode } from "preact";
import { get } from "./api.js";
import { dateTime } from "./format.js";
import { href } from "./route.js";
import type { LogEntry, LogPage } from "./types.js";
import { Loaded, useLoad } from "./ui/load.js";
import { Page } from "./ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "./ui/paging.js";
import { actorName, wordFor } from "./words.js";

const EVENTS = {
  economy_published: "Published economy",
  key_created: "Created the key",
  key_revoked: "Revoked the key",
  player_erased: "Erased the player",
  pool_adjusted: "Adjusted the pool",
  counter_adjusted: "Adjusted the counter",
  grant_started: "Started to grant the batch",
  reversal_started: "Started to reverse the batch",
  parcel_sent: "Sent the parcel",
  parcel_withdrawn: "Withdrew the parcel",
  name_changed: "Changed the name of the tag",
};

export function Log(): VNode {
  const paging = usePaging();
  const query = { before: paging.cursor, limit: PAGE_SIZE };
  const load = useLoad(() => get<LogPage>("/admin/log", query), [query]);
  const about = "Who did what. Changes to one player's stats are in that player's history.";
  return (
    <Page title="Log" about={about}>
      <section class="card">
        <Loaded load={load}>
          {({ entries, next }) => (
            <>
              {entries.length === 0 ? (
                <p class="empty">Nothing has been logged yet.</p>
              ) : (
                <table>
                  <thead>
                    <tr>
                      <th>What</th>
                      <th class="number">Who and when</th>
                    </tr>
                  </thead>
                  <tbody>{entries.map(row)}</tbody>
                </table>
              )}
              <Pager paging={paging} next={next} />
            </>
          )}
        </Loaded>
      </section>
    </Page>
  );
}

function row({ id, at_ms, actor, event, subject, note }: LogEntry): VNode {
  return (
    <tr key={id}>
      <td>
        {wordFor(EVENTS, event)}{" "}
        {event === "economy_published" ? (
          <a href={href("economy", subject)}>version {subject}</a>
        ) : (
          <b class="verbatim">{subject}</b>
        )}
        {note && (
          <p class="dim small verbatim">{event === "key_created" ? `Role: ${note}` : note}</p>
        )}
      </td>
      <td class="number">
        <p class="verbatim">{actorName(actor)}</p>
        <small>{dateTime(at_ms)}</small>
      </td>
    </tr>
  );
}
