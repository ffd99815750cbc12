// The parcels that the game has sent, and how many have accepted each.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, request } from "../api.js";
import { counted, dateTime, number } from "../format.js";
import { may } from "../session.js";
import type { GameParcelEntry, GameParcelPage, SentParcel } from "../types.js";
import { Check } from "../ui/fields.js";
import { Form, useOpenForm } from "../ui/Form.js";
import { Loaded, useLive } from "../ui/load.js";
import { Page } from "../ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "../ui/paging.js";
import { PlayerLink } from "../ui/PlayerLink.js";
import { toast } from "../ui/Toast.js";
import { actorName } from "../words.js";
import { SendParcel } from "./SendParcel.js";
import { expiryText, goodsText, Message } from "./words.js";

export function Mail(): VNode {
  const [withSingles, setWithSingles] = useState(false);
  const paging = usePaging(withSingles);
  const query = { for_many: String(!withSingles), after: paging.cursor, limit: PAGE_SIZE };
  const load = useLive(() => get<GameParcelPage>("/admin/parcels", query), [query]);
  const [form, setForm, close] = useOpenForm<"all" | "codes" | GameParcelEntry>(load.reload);

  const tools = may("admin") && (
    <>
      <button class="primary" onClick={() => setForm("all")}>
        Send mail to all
      </button>
      <button onClick={() => setForm("codes")}>Make codes</button>
    </>
  );
  return (
    <Page
      title="Mail and codes"
      about="A parcel to one player is sent from their page."
      tools={tools}
    >
      <section class="card">
        <Check
          label="Also show prizes and parcels to one player"
          value={withSingles}
          set={setWithSingles}
        />
        <Loaded load={load}>
          {({ parcels, next }) => (
            <>
              {parcels.length === 0 && <p class="empty">Nothing has been sent.</p>}
              <ul class="rows" aria-label="Parcels">
                {parcels.map((parcel) => (
                  <Row key={parcel.id} parcel={parcel} onWithdraw={() => setForm(parcel)} />
                ))}
              </ul>
              <Pager paging={paging} next={next} />
            </>
          )}
        </Loaded>
      </section>
      {typeof form === "string" && <SendParcel to={form} onClose={close} />}
      {typeof form === "object" && <Withdraw parcel={form} onClose={close} />}
    </Page>
  );
}

function Row({ parcel, onWithdraw }: { parcel: GameParcelEntry; onWithdraw: () => void }): VNode {
  const { id, audience, player, code, max_uses, uses, declined, withdrawn } = parcel;
  const isUsedUp = player ? uses + declined > 0 : uses === max_uses;
  const whom = {
    all: "to all",
    code: code ? `for the code ${code}` : "for a code",
    codes: `for ${counted(max_uses ?? 0, "code")}`,
  }[audience];
  return (
    <li>
      <div>
        <p>
          <b>{goodsText(parcel)}</b>{" "}
          {player ? (
            <>
              to <PlayerLink player={player} />
            </>
          ) : (
            whom
          )}
        </p>
        <Message {...parcel} />
        <small class="verbatim">
          {dateTime(parcel.sent_ms)} · by {actorName(parcel.actor)} · {expiryText(parcel)} ·{" "}
          {parcel.reason}
        </small>
      </div>
      <div class="tools">
        <span class="badge">
          {number(uses)}
          {max_uses ? ` of ${number(max_uses)}` : ""} accepted
        </span>
        {declined > 0 && <span class="badge">{number(declined)} declined</span>}
        {withdrawn && <span class="badge warn">Withdrawn</span>}
      </div>
      {audience === "codes" && may("admin") && (
        <button onClick={() => void download(id).catch((error: Error) => toast(error.message))}>
          Download CSV
        </button>
      )}
      {!withdrawn && !isUsedUp && may(player ? "support" : "admin") && (
        <button onClick={onWithdraw}>Withdraw</button>
      )}
    </li>
  );
}

async function download(id: string): Promise<void> {
  const { codes } = await get<SentParcel>(`/admin/parcels/${id}/codes`);
  // With dashes, a spreadsheet does not take a code such as 2345678923E4 for a number.
  const lines = ["code", ...codes.map((code) => code.match(/\w{1,4}/g)?.join("-"))];
  const file = URL.createObjectURL(new Blob([`${lines.join("\r\n")}\r\n`], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href: file, download: `codes-${id}.csv` }).click();
  URL.revokeObjectURL(file);
}

function Withdraw({ parcel, onClose }: { parcel: GameParcelEntry; onClose: () => void }): VNode {
  async function send(): Promise<string> {
    await request("DELETE", `/admin/parcels/${parcel.id}`);
    return "Withdrew the parcel.";
  }
  return (
    <Form title={`Withdraw ${goodsText(parcel)}`} submit="Withdraw" danger {...{ send, onClose }}>
      <p>Nobody can accept it afterwards. Whoever has accepted it keeps it.</p>
    </Form>
  );
}
