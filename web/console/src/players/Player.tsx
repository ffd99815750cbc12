// One player's page.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, hasCode, playerPath } from "../api.js";
import { PlayerParcels } from "../parcels/PlayerParcels.js";
import { SendParcel } from "../parcels/SendParcel.js";
import { href, queryText } from "../route.js";
import { may } from "../session.js";
import type { PlayerView, Receipt } from "../types.js";
import { Loaded, useLive } from "../ui/load.js";
import { Page } from "../ui/Page.js";
import { Adjust } from "./Adjust.js";
import { DestroyInstance, type InstanceChange, MakeInstance } from "./AdjustInstance.js";
import { AdjustTimer, type TimerChange } from "./AdjustTimer.js";
import { Erase } from "./Erase.js";
import { Freeze } from "./Freeze.js";
import { History } from "./History.js";
import { Present } from "./Present.js";
import { Profile } from "./Profile.js";
import { Reverse } from "./Reverse.js";
import { StatChart } from "./StatChart.js";
import { Unlink } from "./Unlink.js";

export function Player({ id }: { id: string }): VNode {
  const load = useLive(() => get<PlayerView>(playerPath(id)));
  const { data: view, error, reload } = load;
  const [form, setForm] = useState<
    "adjust" | "parcel" | "freeze" | "unlink" | "erase" | Receipt | TimerChange | InstanceChange
  >();
  const [formsClosed, setFormsClosed] = useState(0);
  const erased = hasCode(error, "player_erased");

  function close(): void {
    setForm(undefined);
    setFormsClosed(formsClosed + 1);
    reload();
  }

  function formAbout(subject: Receipt | TimerChange | InstanceChange, view: PlayerView): VNode {
    const shared = { view, onClose: close };
    if (!("way" in subject)) return <Reverse {...shared} receipt={subject} />;
    if ("timer" in subject) return <AdjustTimer {...shared} {...subject} />;
    if (subject.way === "make") return <MakeInstance {...shared} />;
    const { way, instance } = subject;
    if (way === "destroy") return <DestroyInstance {...shared} instance={instance} />;
    return <Adjust {...shared} reload={reload} instance={instance} />;
  }

  if (erased || hasCode(error, "unknown_player")) {
    return (
      <Page title={id}>
        <p class="card empty">
          {erased ? "This player was erased." : "No player has this id."}
          {erased ? (
            <a href={href("players")}>Find another player</a>
          ) : (
            <a href={href("players") + queryText({ prefix: id })}>Search for it</a>
          )}
        </p>
      </Page>
    );
  }
  const tools = view && may("support") && (
    <>
      <button class="primary" onClick={() => setForm("adjust")}>
        Adjust
      </button>
      <button onClick={() => setForm("parcel")}>Send a parcel</button>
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
            <Profile player={view.player} />
            {view.account && (
              <p class="notice">
                <span>
                  The account <b class="verbatim">{view.account}</b> and the guest{" "}
                  <b class="verbatim">{view.player}</b> are this one player.
                </span>
                {may("support") && <button onClick={() => setForm("unlink")}>Unlink</button>}
              </p>
            )}
            {view.frozen && (
              <p class="notice warn">
                This player is frozen and cannot play. Purchases and adjustments still arrive.
              </p>
            )}
            <Present view={view} reload={reload} onChange={setForm} />
            <PlayerParcels {...{ view, formsClosed }} />
            <StatChart view={view} />
            <History view={view} formsClosed={formsClosed} onReverse={setForm} />
            {form === "adjust" && <Adjust view={view} reload={reload} onClose={close} />}
            {form === "parcel" && <SendParcel to={{ player: view.player }} onClose={close} />}
            {form === "freeze" && <Freeze view={view} onClose={close} />}
            {form === "unlink" && <Unlink view={view} onClose={close} />}
            {form === "erase" && <Erase player={id} onClose={close} />}
            {typeof form === "object" && formAbout(form, view)}
          </>
        )}
      </Loaded>
    </Page>
  );
}
