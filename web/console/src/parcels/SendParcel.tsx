// Sends a parcel from the game: to one player, to all, or by code.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get } from "../api.js";
import { counted, requireAmount } from "../format.js";
import type { Economy, GameParcelBody, SentParcel } from "../types.js";
import { Reason, Select, Text } from "../ui/fields.js";
import { Form } from "../ui/Form.js";
import { Loaded, useLoad } from "../ui/load.js";
import { Goods, goodsOf, NO_GOODS } from "./Goods.js";

export type Audience = { player: string } | "all" | "codes";

const EXPIRIES = [
  ["1d", "A day"],
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["365d", "A year"],
  ["never", "Never"],
] as const;
const KINDS = [
  ["code", "One code for many players"],
  ["codes", "Generated codes that work once"],
] as const;

export function SendParcel({ to, onClose }: { to: Audience; onClose: () => void }): VNode {
  const load = useLoad(() => get<Economy>("/economy"));
  const [rows, setRows] = useState([NO_GOODS]);
  const [message, setMessage] = useState("");
  const [expires, setExpires] = useState("7d");
  const [kind, setKind] = useState("code");
  const [code, setCode] = useState("");
  const [count, setCount] = useState("");
  const [reason, setReason] = useState("");

  function audience(): Partial<GameParcelBody> {
    if (to !== "codes") return to === "all" ? { all: true } : to;
    if (kind === "codes") return { codes: requireAmount(count, 1) };
    return { code, max_uses: count.trim() ? requireAmount(count, 1) : undefined };
  }

  async function send(id: string): Promise<string> {
    const body = {
      id,
      reason,
      expires,
      message: message || undefined,
      ...goodsOf(rows, load.data),
      ...audience(),
    };
    const { codes } = await call<SentParcel>("POST", "/admin/parcels", { body });
    return to === "codes" ? `Made ${counted(codes.length, "code")}.` : "Sent the parcel.";
  }

  const [title, submit] =
    to === "codes"
      ? ["Make codes", "Make"]
      : [to === "all" ? "Send mail to all" : `Send a parcel to ${to.player}`, "Send"];
  return (
    <Form ready={!!load.data} {...{ title, submit, send, onClose }}>
      {to === "all" && <p>Each player who exists now can accept it once.</p>}
      {to === "codes" && (
        <>
          <Select label="Kind" options={KINDS} value={kind} set={setKind} />
          <div class="row">
            {kind === "code" && <Text label="Code" maxLength={64} value={code} set={setCode} />}
            <Text
              label={kind === "code" ? "Most uses, if limited" : "How many"}
              numeric
              optional={kind === "code"}
              value={count}
              set={setCount}
            />
          </div>
        </>
      )}
      <Loaded load={load}>{(economy) => <Goods {...{ economy, rows }} set={setRows} />}</Loaded>
      {to !== "codes" && (
        <Text
          label="Message"
          hint="Players see this."
          optional
          maxLength={1000}
          value={message}
          set={setMessage}
        />
      )}
      <Select label="Expires after" options={EXPIRIES} value={expires} set={setExpires} />
      <Reason value={reason} set={setReason} />
    </Form>
  );
}
