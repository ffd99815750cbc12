// What a player can accept, and what they have sent.

import type { VNode } from "preact";
import { get, playerPath } from "../api.js";
import { TagLink } from "../players/Profile.js";
import { flatten } from "../players/receipts.js";
import type { ParcelPage, PlayerView } from "../types.js";
import { Loaded, useLive } from "../ui/load.js";
import { Card } from "../ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "../ui/paging.js";
import { expiryText, goodsText, Message } from "./words.js";

export function PlayerParcels({
  view,
  formsClosed,
}: {
  view: PlayerView;
  formsClosed: number;
}): VNode {
  return (
    <div class="pair">
      <Box key={formsClosed} player={view.player} box="inbox" />
      <Box player={view.player} box="sent" />
    </div>
  );
}

function Box({ player, box }: { player: string; box: "inbox" | "sent" }): VNode | null {
  const paging = usePaging();
  const query = { box, after: paging.cursor, limit: PAGE_SIZE };
  const load = useLive(
    () => get<ParcelPage>(`${playerPath(player)}/parcels`, query),
    [paging.cursor],
  );
  const isEmpty = !load.data?.parcels.length && !load.data?.next && !paging.cursor;
  if (isEmpty && !load.error) return null;
  return (
    <Card title={box === "sent" ? "Open parcels" : "Inbox"}>
      <Loaded load={load}>
        {({ parcels, next }) => (
          <>
            <ul class="rows">
              {parcels.map((parcel) => {
                const other = box === "sent" ? parcel.to : parcel.from;
                const words =
                  box === "sent" ? ["To ", "On the market"] : ["From ", "From the game"];
                const meta = flatten(parcel.meta ?? {}).map((pair) => pair.join(" "));
                return (
                  <li key={parcel.id}>
                    <div>
                      <p>
                        <b>{goodsText(parcel)}</b>
                      </p>
                      <Message {...parcel} />
                      <small class="verbatim">
                        {other ? (
                          <>
                            {words[0]}
                            <TagLink {...other} />
                          </>
                        ) : (
                          words[1]
                        )}
                        {["", ...meta, expiryText(parcel)].join(" · ")}
                      </small>
                    </div>
                  </li>
                );
              })}
            </ul>
            <Pager paging={paging} next={next} labels={["Previous", "Next"]} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
