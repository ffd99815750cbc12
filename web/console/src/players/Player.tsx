// One player's page.

import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { get, hasCode, playerPath } from "../api.js";
import { href } from "../route.js";
import { may } from "../session.js";
import type { PlayerView, Receipt } from "../types.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Page } from "../ui/Page.js";
import { Adjust } from "./Adjust.js";
import { Balances } from "./Balances.js";
import { Erase } from "./Erase.js";
import { Freeze } from "./Freeze.js";
import { History } from "./History.js";
import { Reverse } from "./Reverse.js";
import { StatChart } from "./StatChart.js";

const REFRESH_MS = 5000;

export function Player({ id }: { id: string }): VNode {
  const load = useLoad(() => get<PlayerView>(playerPath(id)));
  const { data: view, error, reload } = load;
  const [form, setForm] = useState<"adjust" | "freeze" | "erase" | Receipt>();
  const [formsClosed, setFormsClosed] = useState(0);
  const erased = hasCode(error, "player_erased");

  // Each read waits for the one before, so a slow server is not asked faster than it answers.
  useEffect(() => {
    if (!view) return;
    const refresh = (): unknown => document.hidden || reload();
    const timer = setTimeout(refresh, REFRESH_MS);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [view, error]);

  function close(): void {
    setForm(undefined);
    setFormsClosed(formsClosed + 1);
    reload();
  }

  if (erased || hasCode(error, "unknown_player")) {
    return (
      <Page title={id}>
        <p class="card empty">
          {erased ? "This player was erased." : "No player has this id."}
          <a href={href("players")}>Find another player</a>
        </p>
      </Page>
    );
  }
  const tools = view && may("support") && (
    <>
      <button class="primary" onClick={() => setForm("adjust")}>
        Adjust
      </button>
      <button onClick={() => setForm("freeze")}>{view.frozen ? "Unfreeze" : "Freeze"}</button>
      {may("admin") && (
        <button class="danger" onClick={() => setForm("erase")}>
          Erase
        </button>
      )}
    </>
  );
  return (
    <Page title={id} tools={tools}>
      <Loaded load={load}>
        {(view) => (
          <>
            {view.frozen && (
              <p class="notice warn">
                This player is frozen and cannot play. Purchases and adjustments still arrive.
              </p>
            )}
            <Balances view={view} />
            <StatChart view={view} />
            <History view={view} formsClosed={formsClosed} onReverse={setForm} />
            {form === "adjust" && <Adjust view={view} onClose={close} />}
            {form === "freeze" && <Freeze view={view} onClose={close} />}
            {form === "erase" && <Erase player={id} onClose={close} />}
            {typeof form === "object" && <Reverse receipt={form} onClose={close} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
