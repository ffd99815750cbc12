// Payments, with those first that need somebody's attention.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, get, hasCode } from "./api.js";
import { amounts, dateTime, money } from "./format.js";
import { ownerOf } from "./players/Profile.js";
import { href, receiptHref, route, setQuery } from "./route.js";
import { may } from "./session.js";
import type { Economy, Order, OrderPage } from "./types.js";
import { Find, NameField, Reason, Text } from "./ui/fields.js";
import { Form, useOpenForm } from "./ui/Form.js";
import { Loaded, useLive, useLoad } from "./ui/load.js";
import { Page } from "./ui/Page.js";
import { PAGE_SIZE, Pager, usePaging } from "./ui/paging.js";
import { refusalName, wordFor } from "./words.js";

const WHY = {
  unknown_player: "No such player",
  player_erased: "Player erased",
  unknown_product: "No such product",
};

const whyText = (why: string): string => refusalName(wordFor(WHY, why));
const orderPath = (order: string): string => `/admin/orders/${encodeURIComponent(order)}`;

/** The order of that name, or else those of the player with that id. */
async function search(typed: string, after?: string | number): Promise<OrderPage> {
  try {
    if (typed && !after) return { orders: [await get<Order>(orderPath(typed))] };
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
  }
  return get("/admin/orders", { player: typed, after, limit: PAGE_SIZE });
}

export function Orders(): VNode {
  const typed = route.value.query.get("find") ?? "";
  const paging = usePaging(typed);
  const load = useLive(() => search(typed.trim(), paging.cursor), [typed, paging.cursor]);
  const [granting, setGranting, close] = useOpenForm<Order>(load.reload);
  const about =
    "First those that wait, then those with a shortfall. Make a refund at the payment provider.";
  return (
    <Page title="Orders" about={about}>
      <section class="card">
        <Find label="Order or player id" value={typed} set={(find) => setQuery({ find })} />
        <Loaded load={load}>
          {({ orders, next }) => (
            <>
              {orders.length === 0 && <p class="empty">No orders.</p>}
              <ul class="rows" aria-label="Orders">
                {orders.map((order) => (
                  <Row key={order.order} order={order} onGrant={() => setGranting(order)} />
                ))}
              </ul>
              <Pager paging={paging} next={next} labels={["Previous", "Next"]} />
            </>
          )}
        </Loaded>
      </section>
      {granting && <Grant order={granting} onClose={close} />}
    </Page>
  );
}

function Row({ order, onGrant }: { order: Order; onGrant: () => void }): VNode {
  const { player, action, amount, currency, returned, why, receipts } = order;
  const shortfall = amounts(order.shortfall);
  return (
    <li>
      <div>
        <p>
          <b class="verbatim">{action}</b> for {money(amount, currency)}{" "}
          {player && (
            <a
              class="verbatim"
              href={receipts[0] ? receiptHref(player, receipts[0]) : href("players", player)}
            >
              {player}
            </a>
          )}
        </p>
        <small class="verbatim">
          {order.order} · {dateTime(order.placed_ms)}
        </small>
      </div>
      <div class="tools">
        {order.test && <span class="badge">Test</span>}
        {order.status === "granted" ? (
          <span class="badge good">Granted</span>
        ) : (
          <span class="badge warn">Waiting{why && `: ${whyText(why)}`}</span>
        )}
        {returned > 0 && <span class="badge">{money(returned, currency)} returned</span>}
        {shortfall && <span class="badge bad">Could not take back {shortfall}</span>}
      </div>
      {order.status === "waiting" && may("support") && (
        <button aria-label={`Grant ${order.order}`} onClick={onGrant}>
          Grant
        </button>
      )}
    </li>
  );
}

function Grant({ order, onClose }: { order: Order; onClose: () => void }): VNode {
  const { data: economy } = useLoad(() => get<Economy>("/economy"));
  const products = Object.entries(economy?.actions ?? {}).filter(([, { product }]) => product);
  const [player, setPlayer] = useState(order.player ?? "");
  const [action, setAction] = useState(order.action);
  const [reason, setReason] = useState("");

  async function send(): Promise<string> {
    const id = player === order.player ? player : ((await ownerOf(player)) ?? player.trim());
    const body = { reason, player: id, action: action.trim() };
    const { status, why } = await call<Order>("POST", `${orderPath(order.order)}/grant`, { body });
    if (status === "waiting") throw new Error(`The order still waits: ${whyText(why ?? "")}.`);
    return `Granted ${body.action} to ${id}.`;
  }

  return (
    <Form title={`Grant ${order.order}`} submit="Grant" {...{ send, onClose }}>
      <p>The player gets the product, whatever its conditions and its limit say.</p>
      <Text label="Player" hint="An id or a tag." value={player} set={setPlayer} />
      <NameField
        label="Product"
        names={products.map(([name]) => name)}
        value={action}
        set={setAction}
      />
      <Reason value={reason} set={setReason} />
    </Form>
  );
}
