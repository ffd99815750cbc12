// Stripe's side of a webhook. Its own library signs, so that no test shares the server's reading.

import Stripe from "stripe";
import { WEBHOOK_SECRETS } from "./server.js";

/** Sends an event, and gives the status of the answer. `edit` changes the body after it is signed. */
export async function sendEvent(
  server,
  [type, created, object],
  { edit = (body) => body, ...signing } = {},
) {
  const payload = JSON.stringify(
    { id: "evt_1", object: "event", type, created, livemode: true, data: { object } },
    null,
    2,
  );
  const signature = Stripe.webhooks.generateTestHeaderString({
    payload,
    secret: WEBHOOK_SECRETS[0],
    ...signing,
  });
  const response = await fetch(`${server.url}/v1/stripe`, {
    method: "POST",
    headers: { "stripe-signature": signature, "content-type": "application/json; charset=utf-8" },
    body: edit(payload),
  });
  await response.text();
  return response.status;
}

/** The events of one payment of 1,000 cents for the gem pack, each as its type, time and object. */
export function payment(name, tag, more = {}) {
  const session = {
    id: `cs_${name}`,
    payment_intent: name,
    amount_total: 1000,
    currency: "usd",
    client_reference_id: tag,
    metadata: { statledger_action: "gem_pack" },
    customer_details: { name: "Zebediah Buyer", email: "zebediah@example.com" },
    ...more,
  };
  const part = (id, fields) => ({ id: `${id}_${name}`, payment_intent: name, ...fields });
  return {
    unpaid: ["checkout.session.completed", 1, { ...session, payment_status: "unpaid" }],
    paid: ["checkout.session.async_payment_succeeded", 2, { payment_status: "paid", ...session }],
    completed: ["checkout.session.completed", 2, { payment_status: "paid", ...session }],
    refunded: ["charge.refunded", 3, part("ch", { amount_refunded: 100 })],
    refundedMore: ["charge.refunded", 4, part("ch", { amount_refunded: 300 })],
    disputed: ["charge.dispute.funds_withdrawn", 5, part("du1", { amount: 1000 })],
    won: ["charge.dispute.funds_reinstated", 6, part("du1", { amount: 1000 })],
    disputedAgain: ["charge.dispute.funds_withdrawn", 7, part("du2", { amount: 500 })],
    refundFailed: ["refund.failed", 8, part("re", { amount: 200, created: 4, status: "failed" })],
  };
}
