//! Stripe's events: their signature, and the little that the ledger reads of them.

use aws_lc_rs::hmac::{self, HMAC_SHA256, Key};
use serde_json::Value;
use statledger_shared::{
    MAX_AMOUNT,
    api::{Problem, Statement, check_order_name},
};

/// How old a signature may be. Stripe signs each attempt anew.
const TOLERANCE_S: u64 = 300;

/// The secrets of the webhook, of which there are two while one replaces the other.
pub struct Webhook(Vec<Key>);

impl Webhook {
    /// Takes them with commas between them.
    pub fn new(secrets: &str) -> Self {
        let secrets = secrets.split(',').map(str::trim).filter(|secret| !secret.is_empty());
        Self(secrets.map(|secret| Key::new(HMAC_SHA256, secret.as_bytes())).collect())
    }

    pub fn is_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn verify(&self, header: &str, body: &[u8], now_s: u64) -> Result<(), Problem> {
        let fields = |name| {
            header
                .split(',')
                .filter_map(move |it| it.trim().split_once('=').filter(|it| it.0 == name))
        };
        let (_, time) = fields("t").next().unwrap_or_default();
        let signed = [time.as_bytes(), b".", body].concat();
        let signatures: Vec<_> =
            fields("v1").filter_map(|(_, hex)| hex::decode(hex).ok()).collect();
        // The body is hashed once for each secret, however many signatures a stranger sends.
        let is_signed = |key: &Key| {
            let expected = hmac::sign(key, &signed);
            signatures.iter().any(|it| {
                aws_lc_rs::constant_time::verify_slices_are_equal(it, expected.as_ref()).is_ok()
            })
        };
        if !self.0.iter().any(is_signed) {
            return Err(Problem::bad_request(
                "`Stripe-Signature` was not made with STATLEDGER_STRIPE_WEBHOOK_SECRET",
            ));
        }
        if time.parse().is_ok_and(|time_s: u64| now_s.abs_diff(time_s) <= TOLERANCE_S) {
            return Ok(());
        }
        Err(Problem::bad_request(format!(
            "`Stripe-Signature` is more than {TOLERANCE_S} s from this server's clock"
        )))
    }
}

pub enum Event {
    /// Its buyer is a tag, and it has no player yet.
    Paid(Statement),
    /// With the name of its order.
    Moved(String, Movement),
}

/// The latest that is known of a charge's refunds, of one refund or of one dispute.
#[derive(Clone, Debug)]
pub struct Movement {
    /// `charge:`, `refund:` or `dispute:`, and Stripe's id.
    pub part: String,
    pub said_s: i64,
    pub made_s: i64,
    pub amount: i64,
    pub is_undone: bool,
}

impl Event {
    /// `None` for one that is none of the ledger's business.
    pub fn read(event: &Value) -> Option<Self> {
        let (object, said_s) = (
            &event["data"]["object"],
            event["created"].as_i64().unwrap_or(0).clamp(0, MAX_AMOUNT / 1000),
        );
        let amount_in = |field: &str| object[field].as_i64().unwrap_or(0).clamp(0, MAX_AMOUNT);
        // A field that holds an id may have been expanded to its object.
        let payment = object["payment_intent"].as_str().or(object["payment_intent"]["id"].as_str());
        let named = |name: Option<&str>| {
            name.filter(|name| check_order_name(name).is_ok()).map(String::from)
        };
        let (kind, amount, is_undone) = match event["type"].as_str()? {
            "checkout.session.completed" | "checkout.session.async_payment_succeeded" => {
                let is_paid =
                    matches!(object["payment_status"].as_str()?, "paid" | "no_payment_required");
                let text = |value: &Value| {
                    format!("{:.200}", value.as_str().unwrap_or_default().trim().replace('\0', ""))
                };
                return Some(Self::Paid(Statement {
                    order: named(payment.or(object["id"].as_str()))?,
                    buyer: text(&object["client_reference_id"]),
                    player: None,
                    action: text(object["metadata"].get("statledger_action").filter(|_| is_paid)?),
                    amount: amount_in("amount_total"),
                    currency: text(&object["currency"]).to_ascii_lowercase(),
                    returned: 0,
                    as_of_ms: 0,
                    test: event["livemode"].as_bool().or(object["livemode"].as_bool())
                        == Some(false),
                }));
            }
            "charge.refunded" => ("charge", amount_in("amount_refunded"), false),
            "refund.created" | "refund.updated" | "refund.failed" | "charge.refund.updated" => (
                "refund",
                amount_in("amount"),
                matches!(object["status"].as_str(), Some("failed" | "canceled")),
            ),
            "charge.dispute.funds_withdrawn" => ("dispute", amount_in("amount"), false),
            "charge.dispute.funds_reinstated" => ("dispute", amount_in("amount"), true),
            _ => return None,
        };
        let part = format!("{kind}:{}", named(object["id"].as_str())?);
        Some(Self::Moved(
            named(payment)?,
            Movement { part, said_s, made_s: amount_in("created"), amount, is_undone },
        ))
    }
}

/// The refunds, and the disputes whose funds are withdrawn.
///
/// A charge has the sum of its refunds so far, and each refund has events of its own. A webhook may get
/// either kind or both, so the higher figure counts. No event of the charge follows a refund's failure.
pub fn returned(movements: &[Movement]) -> i64 {
    let of = |kind: &'static str| movements.iter().filter(move |it| it.part.starts_with(kind));
    let sum = |amounts: &mut dyn Iterator<Item = &Movement>| {
        amounts.map(|it| it.amount).fold(0, i64::saturating_add)
    };
    let told_s = of("charge:").map(|it| it.said_s).max().unwrap_or(0);
    let failed_since =
        sum(&mut of("refund:")
            .filter(|it| it.is_undone && it.made_s <= told_s && it.said_s >= told_s));
    let refunds = sum(&mut of("refund:").filter(|it| !it.is_undone))
        .max(sum(&mut of("charge:")) - failed_since);
    refunds.saturating_add(sum(&mut of("dispute:").filter(|it| !it.is_undone)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_counts_only_with_its_secret_its_body_and_its_time() {
        let header = "t=1700000000,v1=00,v1=13941114bb88ac44a76abcfddea5b92aa6182a4b63d8be3aae908a616083bd7e";
        let verify = |secrets, body: &str, now_s| {
            Webhook::new(secrets).verify(header, body.as_bytes(), now_s).is_ok()
        };
        let body = r#"{"id":"evt_test"}"#;
        assert!(verify("whsec_new, whsec_test_secret", body, 1_700_000_300));
        assert!(!verify("whsec_test_secret", body, 1_700_000_301));
        assert!(!verify("whsec_test_secret", "{}", 1_700_000_000));
        assert!(!verify("whsec_new", body, 1_700_000_000));
        assert!(!verify(" , ", body, 1_700_000_000));
    }
}
