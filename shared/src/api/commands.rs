//! The routes that send one command, each with its body. The server's router, the OpenAPI document
//! and test games are all made from [`COMMAND_ROUTES`].

use serde::Deserialize;
use uuid::Uuid;

use super::{
    adjustment::AdjustmentBody,
    envelope::{Envelope, JsonObject},
    parse::parse_uuid,
    problem::Problem,
    route::{Call, CommandRoute, Parts, Reader},
};
use crate::{
    base::{Actor, Amounts, Args, PlayerId},
    decide::PlayerStatus,
    decide::commands::{
        Command, Content, EndHold, LinkAccount, Op, Reverse, SetFrozen, TakeParcel, Transfer,
        Unlink,
    },
    player::End,
    rules::Perform,
};

macro_rules! routes {
    ($($op:ident => [$($route:ident),*],)*) => {
        pub static COMMAND_ROUTES: &[&CommandRoute] = &[$($(&$route,)*)*];
        // A new kind of command does not compile until it is listed, if only with no route.
        const _: fn(Op) = |op| match op { $(Op::$op(_) => {})* };
    };
}

routes! {
    Perform => [PERFORM],
    EndHold => [COMMIT, RELEASE, FORFEIT],
    TakeParcel => [ACCEPT, DECLINE, REDEEM],
    SettleOrder => [],
    Adjust => [ADJUST],
    Reverse => [REVERSE],
    Transfer => [TRANSFER],
    SetFrozen => [FREEZE, UNFREEZE],
    Link => [LINK],
    Unlink => [UNLINK],
    RepairTime => [],
}

static PERFORM: CommandRoute = CommandRoute {
    name: "perform",
    path: "/v1/players/{player}/actions",
    about: "Perform an action
        A refusal is a 409 whose body has the stored receipt. The id of an action that starts a hold
        is the hold's id.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000001",
        "action": "quest", "create": true}"#,
    example_note: "",
    body: &Reader(|body: ActionBody, _| Ok(body.split())),
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct ActionBody {
    /// A player's token uses version 4 or 7. A key may send `Idempotency-Key` instead.
    id: Option<Uuid>,
    #[cfg_attr(feature = "openapi", schema(pattern = "^[A-Za-z][A-Za-z0-9_-]{0,63}$"))]
    action: String,
    #[cfg_attr(feature = "openapi", schema(minimum = 1, default = 1))]
    quantity: Option<i64>,
    /// The arguments that the action declares.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, crate::base::Argument>))]
    args: Args,
    /// Refuses a total price above this. A stat that is left out counts as 0.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<BTreeMap<String, i64>>))]
    max_cost: Option<Amounts>,
    /// Refuses a reward that, without dice, is below this.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<BTreeMap<String, i64>>))]
    min_reward: Option<Amounts>,
    /// When the player made it. It counts only for their own token, in an economy with `offline`.
    made_at_ms: Option<i64>,
    /// Keys only.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: Option<String>,
    /// Keys only: up to 1 KiB, kept on the receipt.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
    /// Keys only. In the whole ledger only one applied command carries this text.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 255))]
    claim: Option<String>,
    /// Lets a key create the player.
    #[serde(default)]
    create: bool,
}

impl ActionBody {
    pub fn split(self) -> (Envelope, Perform) {
        let Self { id, action, quantity, args, max_cost, min_reward, made_at_ms, .. } = self;
        let Self { reason, meta, claim, create, .. } = self;
        let quantity = quantity.unwrap_or(1);
        let envelope = Envelope { id, reason, meta, claim, made_at_ms, create, player: None };
        (envelope, Perform { action, quantity, max_cost, min_reward, args })
    }
}

static COMMIT: CommandRoute = CommandRoute {
    name: "commit_hold",
    path: "/v1/players/{player}/holds/{hold}/commit",
    about: "Commit a hold
        Spends the cost, or with `refund` returns it, and gives the rewards.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000006"}"#,
    example_note: "The example ends a hold that the example of `sync` starts.",
    body: &Reader(|body: HoldBody, call| body.split(call, End::Commit)),
};

static RELEASE: CommandRoute = CommandRoute {
    name: "release_hold",
    path: "/v1/players/{player}/holds/{hold}/release",
    about: "Release a hold
        Returns the cost and the stock. With the id of a parcel, its sender takes it back.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000007"}"#,
    example_note: "The example ends a hold that the example of `sync` starts.",
    body: &Reader(|body: HoldBody, call| body.split(call, End::Release)),
};

static FORFEIT: CommandRoute = CommandRoute {
    name: "forfeit_hold",
    path: "/v1/players/{player}/holds/{hold}/forfeit",
    about: "Forfeit a hold
        Spends the cost and returns the stock.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000008"}"#,
    example_note: "The example ends a hold that the example of `sync` starts.",
    body: &Reader(|body: HoldBody, call| body.split(call, End::Forfeit)),
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct HoldBody {
    id: Option<Uuid>,
    /// For a commit: the arguments that the hold declares.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, crate::base::Argument>))]
    args: Args,
    /// When the player made it. It counts only for their own token, in an economy with `offline`.
    made_at_ms: Option<i64>,
    /// Keys only.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: Option<String>,
    /// Keys only.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
}

impl HoldBody {
    fn split(self, call: &Call, end: End) -> Parts<EndHold> {
        let Self { id, args, made_at_ms, reason, meta } = self;
        let hold = parse_uuid("hold", &(call.parameter)("hold")?)?;
        let envelope = Envelope { id, reason, meta, made_at_ms, ..Envelope::default() };
        Ok((envelope, EndHold { hold, end, args }))
    }
}

static ACCEPT: CommandRoute = CommandRoute {
    name: "accept_parcel",
    path: "/v1/players/{player}/parcels/{parcel}/accept",
    about: "Accept a parcel
        All or nothing, and once. If the player lacks the price or the room, the parcel stays.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000020"}"#,
    example_note: "The example accepts the example of a parcel from the game.",
    body: &Reader(|body: BareBody, call| Ok((body.into(), TakeParcel::Accept(parcel_in(call)?)))),
};

static DECLINE: CommandRoute = CommandRoute {
    name: "decline_parcel",
    path: "/v1/players/{player}/parcels/{parcel}/decline",
    about: "Decline a parcel
        A player's goes back to them. One from the game is hidden from this player.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000021"}"#,
    example_note: "The path needs the id of a parcel in the player's inbox.",
    body: &Reader(|body: BareBody, call| Ok((body.into(), TakeParcel::Decline(parcel_in(call)?)))),
};

fn parcel_in(call: &Call) -> Result<Uuid, Problem> {
    parse_uuid("parcel", &(call.parameter)("parcel")?)
}

static REDEEM: CommandRoute = CommandRoute {
    name: "redeem",
    path: "/v1/players/{player}/redeem",
    about: "Redeem a code
        Accepts the parcel that has this code. A player's wrong guesses are limited.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000022", "code": "SPRING"}"#,
    example_note: "The example needs a parcel from the game that has this code.",
    body: &Reader(|CodeBody { id, code }, _| {
        Ok((Envelope { id, ..Envelope::default() }, TakeParcel::Redeem(code)))
    }),
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct CodeBody {
    pub id: Option<Uuid>,
    /// Case, spaces and dashes do not matter.
    #[cfg_attr(feature = "openapi", schema(max_length = 200))]
    pub code: String,
}

static ADJUST: CommandRoute = CommandRoute {
    name: "adjust",
    path: "/v1/admin/players/{player}/adjustments",
    about: "Adjust a player's stats
        All or nothing: refused as `insufficient` or `over_max`, never cut. Role: `support`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000002",
        "add": {"gold": 100}, "create": true, "reason": "Sorry for the downtime"}"#,
    example_note: "",
    body: &Reader(|body: AdjustmentBody, _| Ok(body.split())),
};

static REVERSE: CommandRoute = CommandRoute {
    name: "reverse",
    path: "/v1/admin/players/{player}/reversals",
    about: "Reverse a receipt
        Undoes, once, what an action or adjustment itself changed. Role: `support`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000009",
        "reason": "Granted by mistake", "receipt": "0b7e4c52-6d1f-4a83-9c25-000000000002"}"#,
    example_note: "The example undoes the example of an adjustment.",
    body: &Reader(|ReversalBody { id, reason, receipt, partial, refund, clear, meta }, _| {
        let keep_cost = refund == Some(false);
        let reverse = Reverse { receipt, partial, keep_cost, clear, commit: false };
        Ok((Envelope::of_key(id, reason, meta), reverse))
    }),
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct ReversalBody {
    id: Option<Uuid>,
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: String,
    /// The id of the action or adjustment to undo.
    receipt: Uuid,
    /// If the gain is already spent, take what is left, record the `shortfall`, and return only
    /// that share of the cost.
    #[serde(default)]
    partial: bool,
    /// With `false`, the action's cost is not returned.
    #[cfg_attr(feature = "openapi", schema(default = true))]
    refund: Option<bool>,
    /// Forget the action's cooldown and uses too.
    #[serde(default)]
    clear: bool,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
}

static TRANSFER: CommandRoute = CommandRoute {
    name: "transfer",
    path: "/v1/admin/transfers",
    about: "Transfer between two players
        Both change or neither. The answer is the sender's receipt. Role: `server`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000012",
        "amounts": {"gems": 1}, "from": "alice", "reason": "A present", "to": "bob"}"#,
    example_note: "The example needs `alice`, whom an example action creates, and `bob`, \
        from \"Create a player\".",
    body: &Reader(|TransferBody { id, reason, from, to, amounts, meta }, _| {
        let envelope = Envelope { player: Some(from), ..Envelope::of_key(id, reason, meta) };
        Ok((envelope, Transfer { to, amounts }))
    }),
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct TransferBody {
    id: Option<Uuid>,
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: String,
    from: PlayerId,
    to: PlayerId,
    /// Each at least 1.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, i64>))]
    amounts: Amounts,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
}

static FREEZE: CommandRoute = CommandRoute {
    name: "freeze",
    path: "/v1/admin/players/{player}/freeze",
    about:
        "Freeze a player
        Stops their own commands, actions open to players, and outgoing transfers. Role: `support`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000010",
        "reason": "Suspected of cheating"}"#,
    example_note: "The example needs `alice`, whom an example action creates.",
    body: &Reader(|body: BareBody, _| Ok((body.into(), SetFrozen::Freeze))),
};

static UNFREEZE: CommandRoute = CommandRoute {
    name: "unfreeze",
    path: "/v1/admin/players/{player}/unfreeze",
    about: "Unfreeze a player
        Role: `support`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000011", "reason": "Cleared"}"#,
    example_note: "The example needs `alice`, whom an example action creates.",
    body: &Reader(|body: BareBody, _| Ok((body.into(), SetFrozen::Unfreeze))),
};

/// The body of a command that its path describes in full.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct BareBody {
    id: Option<Uuid>,
    /// Keys only, and required under `/v1/admin`.
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: Option<String>,
    /// Keys only.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
}

impl From<BareBody> for Envelope {
    fn from(BareBody { id, reason, meta }: BareBody) -> Self {
        Self { id, reason, meta, ..Self::default() }
    }
}

static LINK: CommandRoute = CommandRoute {
    name: "link_guest",
    path: "/v1/admin/players/{player}/link",
    about: "Link an account to a guest
        The account becomes another name of the guest, whose tokens stop working. A 409 is
        `account_in_use` or `already_linked`. Role: `server`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000015",
        "account": "carol", "reason": "Signed up"}"#,
    example_note: "The path needs the id of a guest who has played.",
    body: &Reader(|LinkBody { id, reason, account, meta }, _| {
        Ok((Envelope::of_key(id, reason, meta), LinkAccount { account }))
    }),
};

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct LinkBody {
    id: Option<Uuid>,
    #[cfg_attr(feature = "openapi", schema(min_length = 1, max_length = 1000))]
    reason: String,
    account: PlayerId,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    meta: Option<JsonObject>,
}

static UNLINK: CommandRoute = CommandRoute {
    name: "unlink_guest",
    path: "/v1/admin/players/{player}/unlink",
    about: "Undo a link
        The guest keeps everything, and their tokens work again. The account is then a name without
        a player. A 409 is `not_linked`. Role: `support`.",
    example: r#"{"id": "0b7e4c52-6d1f-4a83-9c25-000000000016", "reason": "The wrong account"}"#,
    example_note: "The path needs the id of a guest who has been linked.",
    body: &Reader(|body: BareBody, _| Ok((body.into(), Unlink {}))),
};

/// The command of a player who has shown the tokens of both names. `status` is the guest's.
pub fn own_link(
    guest: &PlayerId,
    status: &PlayerStatus,
    account: PlayerId,
) -> Result<Command, Problem> {
    // The request has no id, so the pair of names is what makes a second one a repeat, unless a link
    // was undone in between.
    let name = match status.active(guest).map_or(0, |guest| guest.unlinks) {
        0 => format!("statledger:link:{account}"),
        unlinks => format!("statledger:link:{account}\n{unlinks}"),
    };
    let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes());
    let op = LinkAccount { account }.validate(guest).map_err(Problem::bad_request)?;
    Ok(Command::new(id, op, Actor::Player))
}
