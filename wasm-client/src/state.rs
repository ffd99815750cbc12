//! A player at one version, as the server told of them.

use serde_json::{Map, Value};
use statledger_shared::{ClientState, Player};
use uuid::Uuid;

use crate::json::{from_value, parse, to_json};

pub(crate) struct State {
    pub version: i64,
    pub now_ms: i64,
    pub economy: i64,
    pub members_tag: Option<i64>,
    /// The ids of the instances that the player makes follow from it.
    pub salt: Uuid,
    /// The server's time stands still until someone moves it.
    pub dev_clock: bool,
    /// What predictions start from. A later release's server may send a form that this one cannot
    /// read.
    pub player: Option<Player>,
    /// The JSON of `player`, as it came.
    pub player_text: String,
    /// The API's view of the player, without its `state`. Release 0.1.0 stored and shared none, so
    /// this may be null.
    pub view: Value,
}

impl State {
    /// Reads the API's view of a player.
    pub fn from_view(mut view: Value) -> Option<Self> {
        view.get("stats")?;
        let player_text = to_json(&view.get_mut("state").map(Value::take));
        Self::new(player_text, view)
    }

    /// Reads what storage or another tab has kept.
    pub fn parse(player_text: String, view_text: Option<&str>) -> Option<Self> {
        Self::new(player_text, parse(view_text.unwrap_or_default()))
    }

    fn new(player_text: String, view: Value) -> Option<Self> {
        let json = parse(&player_text);
        let player = from_value::<ClientState>(&json).map(Player::from);
        let field =
            |name: &str, own: fn(&Player) -> i64| view[name].as_i64().or(player.as_ref().map(own));
        Some(Self {
            version: field("version", |player| player.version)?,
            now_ms: field("now_ms", |player| player.at_ms)?,
            economy: field("economy", |player| player.economy)?,
            members_tag: json["members_tag"].as_i64(),
            salt: from_value(&json["salt"]).unwrap_or_default(),
            dev_clock: json["dev_clock"].as_bool() == Some(true),
            player,
            player_text,
            view,
        })
    }

    /// What is kept of a player whom the server has erased: the names, without any amount.
    pub fn erased(&self) -> Self {
        let (player, mut view) = (parse(&self.player_text), parse(r#"{"erased":true}"#));
        let named = if self.view.is_null() { &player } else { &self.view };
        for (field, blank) in
            [("stats", "{}"), ("values", "null"), ("families", "{}"), ("instances", "[]")]
        {
            view[field] = parse("{}");
            for name in named[field].as_object().into_iter().flat_map(Map::keys) {
                view[field][name.as_str()] = parse(blank);
            }
        }
        view["economy_since_ms"] = self.view["economy_since_ms"].clone();
        (view["version"], view["now_ms"]) = (self.version.into(), self.now_ms.into());
        view["economy"] = self.economy.into();
        Self { members_tag: None, player: None, player_text: "null".into(), view, ..*self }
    }

    pub fn is_erased(&self) -> bool {
        self.view.get("erased").is_some()
    }

    /// Puts this state's members into the API's view of a player who has the same.
    pub fn lend_members(&self, view: &mut Value) -> Option<()> {
        if let Some(members) = parse(&self.player_text).get_mut("members") {
            view.get_mut("state")?.as_object_mut()?.insert("members".into(), members.take());
        }
        for field in ["families", "instances"] {
            view.as_object_mut()?.insert(field.into(), self.view[field].clone());
        }
        Some(())
    }

    /// When the economy that the state is under was published. `None` without a `view`.
    pub fn economy_since_ms(&self) -> Option<i64> {
        self.view["economy_since_ms"].as_i64()
    }

    /// Publishing changes a state but not its version. The economy's number alone cannot order two
    /// such states, because it goes down when a database is restored.
    pub fn may_replace(&self, old: &Self) -> bool {
        let later = self.economy >= old.economy || self.now_ms >= old.now_ms;
        self.version > old.version || (self.version == old.version && later)
    }
}
