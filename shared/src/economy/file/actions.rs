//! `[actions.NAME]`.

use std::collections::BTreeMap;

use super::{
    action_checks::{check, check_product, check_send},
    arguments::parameters,
    auto,
    definitions::{Definitions, declared_args},
    findings::Mistake,
    formula::{InAction, Names, Place, Vocabulary, fraction, lets},
    instances, meta,
    node::Node,
    periods,
    steps::{range, scaled},
    table::Table,
    units::Planner,
};
use crate::{
    base::{Caller, MAX_AMOUNT, group_of, split_member},
    economy::{
        Action, Condition, CounterMode, EACH, Economy, Formulas, HoldTerms, Let, Limit, Loot,
        MAX_ROLLS, OnTimeout, Product, SendTerms,
    },
    formula::{Formula, Source},
};

/// Low enough that the whole weights of any file add up exactly.
const MAX_WEIGHT: i64 = 1_000_000_000_000;

const DEFAULT_EXPIRY_MS: i64 = 7 * 86_400_000;

pub(super) const CALLERS: [(&str, Caller); 2] =
    [("player", Caller::Player), ("server", Caller::Server)];

/// `economy` has all but the actions.
pub(super) fn read(table: &Table, vocabulary: &Vocabulary, economy: &Economy) -> Action {
    let ordered = table.optional("let", |node| lets::read(node, table.node, vocabulary));
    let ordered = ordered.unwrap_or_default();
    let lets = &ordered.iter().map(|it| (it.name.clone(), it.formula.clone())).collect();
    ActionReader { table, defined: vocabulary.defined, vocabulary, economy, lets }.read(ordered)
}

/// What the keys of one action are read against.
struct ActionReader<'a> {
    table: &'a Table<'a>,
    defined: Definitions<'a>,
    vocabulary: &'a Vocabulary<'a>,
    economy: &'a Economy,
    lets: &'a Formulas,
}

impl ActionReader<'_> {
    fn read(&self, lets: Vec<Let>) -> Action {
        let Self { table, defined, vocabulary, economy, .. } = *self;
        let (entry, payout) = (self.place(false, false), self.place(true, false));
        let mut action = Action {
            lets,
            auto: table.optional("auto", |node| auto::read(node, self.names(entry))).flatten(),
            caller: table.optional("caller", |node| node.choice(&CALLERS)).unwrap_or_default(),
            args: table.optional("args", |node| parameters(node, defined)).unwrap_or_default(),
            max_quantity: table.optional("max_quantity", Node::positive).unwrap_or(1),
            requires: self.by_stat(table, "requires", entry, |stat, node| {
                self.reachable(stat, node, vocabulary.whole(node, entry, 0, MAX_AMOUNT)?)
            }),
            when: table.optional("when", |node| self.conditions(node, entry)).unwrap_or_default(),
            limit: table.nested("limit", |table| self.limit(table, entry)),
            send: table.nested("send", |table| self.send(table)).map(Box::new),
            product: table.optional("product", product).flatten(),
            cooldown_ms: table.optional("cooldown", |node| vocabulary.time(node, entry)),
            cost: self.by_stat(table, "cost", entry, |stat, node| {
                self.reachable(stat, node, self.amount(node, entry)?)
            }),
            take: self.by_name(table, "take", "pool", |node| node.positive()),
            set: self.set(table, self.in_action(true, true)),
            reward: self.reward(table, self.place(true, true)),
            make: instances::makes(table, self.place(true, true), vocabulary),
            loot: table
                .optional("loot", |node| node.list(|item| Table::read(item, |it| self.loot(it))))
                .unwrap_or_default(),
            rolls: table.optional("rolls", |node| vocabulary.whole(node, payout, 1, MAX_ROLLS)),
            refill: table.optional("refill", |node| refill(node, defined)).unwrap_or_default(),
            free_ms: self.by_stat(table, "free", payout, |_, node| vocabulary.time(node, payout)),
            stop: table.optional("stop", |node| self.timers(node, payout)).unwrap_or_default(),
            finish: table.optional("finish", |node| self.timers(node, payout)).unwrap_or_default(),
            start_ms: self.start(table, self.place(true, true)),
            count: self.by_name(table, "count", "counter", |node| self.count(node)),
            meta: meta::read(table),
            was: defined.former_name(table, "action"),
            farmable: table.optional("farmable", Node::boolean).unwrap_or(false),
            // The rest follow below. Each is named, so that the compiler asks for a new key here.
            hold: None,
            ready_after_ms: None,
            commit_args: BTreeMap::new(),
            on_arrival: false,
            unit_by_unit: false,
            one_hold: false,
            steps: 0,
            roll_steps: 0,
        };
        table.optional("hold", |node| Table::read(node, |table| self.hold(table, &mut action)));
        if action.product.is_some() {
            action.caller = Caller::Server;
        }
        let offline = table.optional("offline", |node| offline(node, &action, defined));
        let is_implied = economy.offline_ms > 0 && involves_others(&action);
        action.on_arrival = offline.map_or(is_implied, |offline| !offline);
        table.check(|| check(&action, table));
        table.check(|| check_product(&action, table));
        table.check(|| auto::check(&action, table, economy));
        table.check(|| check_send(&action, table));
        table.check(|| Planner { table, vocabulary, economy }.plan(&mut action));
        action
    }

    fn place(&self, at_commit: bool, dice: bool) -> Place<'_> {
        Place::Action(self.in_action(at_commit, dice))
    }

    fn in_action(&self, at_commit: bool, dice: bool) -> InAction<'_> {
        let (table, lets) = (self.table.node, self.lets);
        InAction { table, lets, each: None, family: None, at_commit, dice }
    }

    /// A whole number, `steps` or a formula.
    fn amount(&self, node: Node, place: Place) -> Result<Formula, Mistake> {
        self.vocabulary.formula_or(node, place, |node| scaled(node, self.defined))
    }

    /// A table whose keys name timers, pools or counters.
    fn by_name<T>(
        &self,
        table: &Table,
        key: &'static str,
        kind: &str,
        read: impl Fn(Node) -> Result<T, Mistake>,
    ) -> BTreeMap<String, T> {
        let entry =
            |node: Node| self.defined.require(kind, node.key, node).and_then(|_| read(node));
        table.optional(key, |node| node.map(entry)).unwrap_or_default()
    }

    /// A table whose keys name stats or members.
    fn by_stat(
        &self,
        table: &Table,
        key: &'static str,
        place: Place,
        read: impl Fn(&str, Node) -> Result<Formula, Mistake>,
    ) -> Formulas {
        self.by_path(table, key, |name, node| {
            Ok((self.stat_key(key, name, node, place)?, read(name, node)?))
        })
    }

    /// A table whose keys may have dots. `read` also gives each key as the rules have it.
    fn by_path(
        &self,
        table: &Table,
        key: &'static str,
        read: impl Fn(&str, Node) -> Result<(String, Formula), Mistake>,
    ) -> Formulas {
        let entries = table.optional(key, Node::entries).unwrap_or_default();
        let paths = entries.into_iter().flat_map(|node| self.flatten(node.key.into(), node));
        paths.filter_map(|(name, node)| node.findings.keep(read(&name, node))).collect()
    }

    /// Without quotes around it, TOML reads the key `item.potion` as a table in a table.
    fn flatten<'n>(&self, name: String, node: Node<'n>) -> Vec<(String, Node<'n>)> {
        let is_group = self.is_group(group_of(&name)) || name.starts_with('$');
        if !is_group || !node.is_table() || node.child("by").is_some() {
            return vec![(name, node)];
        }
        node.children()
            .flat_map(|part| self.flatten(format!("{name}.{}", part.key), part))
            .collect()
    }

    fn names<'p>(&'p self, place: Place<'p>) -> Names<'p> {
        Names { defined: self.defined, place, sums: &[] }
    }

    /// Checks one name in the table `key`, and gives it as the rules have it.
    fn stat_key(&self, key: &str, name: &str, node: Node, place: Place) -> Result<String, Mistake> {
        let (group, part) = split_member(name).unwrap_or((name, ""));
        let is_kind = self.defined.get("instance", group).is_some();
        if name.starts_with('$') {
            let stat =
                self.names(place).instance_part(name, "stats").map_err(|it| at_key(it, node))?;
            let is_price = matches!(key, "cost" | "contents") && node.amount() == Ok(1);
            return match (part.is_empty(), key) {
                (_, "extra" | "price") | (false, "contents") => Err(node.key_mistake(format!(
                    "a parcel has an instance only whole, as \"{group}\" = 1 in its `contents`"
                ))),
                (true, "contents") if !is_price => Err(node.mistake("an instance is sent as 1")),
                (true, _) if !is_price => Err(node
                    .key_mistake(format!(
                        "an instance stands only in a `cost`, as \"{name}\" = 1, which destroys it"
                    ))
                    .help("`make` gives one")),
                (_, "free") => Err(node.key_mistake("an instance's stat cannot be free")),
                _ => Ok(stat),
            };
        }
        match (key, is_kind, part) {
            ("set", true, "") if node.amount() == Ok(0) => Ok(format!("{group}.$@{EACH}")),
            ("set", true, "") => {
                Err(node.mistake("the `set` of a kind is 0, which destroys all its instances"))
            }
            ("set", true, stat) if self.defined.has_part(group, "stats", stat) => {
                Ok(format!("{group}.$@{EACH}.{stat}"))
            }
            ("set", true, stat) => {
                Err(node.key_mistake(format!("`{group}` has no `{stat}` in its `stats`")))
            }
            ("set", false, "") if self.is_group(name) => Ok(format!("{name}.${EACH}")),
            _ => self.check_stat(name, node, place).map(|()| name.into()),
        }
    }

    fn check_stat(&self, name: &str, node: Node, place: Place) -> Result<(), Mistake> {
        if split_member(name).is_none() {
            return self.defined.require("stat", name, node).map(drop);
        }
        match self.names(place).check_member(name) {
            Ok(Source::Stat) => Ok(()),
            Ok(_) => Err(node.key_mistake(format!("`{name}` is a member's number, not a stat"))),
            Err(mistake) => Err(at_key(mistake, node)),
        }
    }

    fn reward(&self, table: &Table, place: Place) -> Formulas {
        self.by_stat(table, "reward", place, |_, node| self.amount(node, place))
    }

    fn set(&self, table: &Table, place: InAction) -> Formulas {
        self.by_stat(table, "set", Place::Action(place), |name, node| {
            let family = Some(name).filter(|name| {
                self.is_group(name) || self.defined.get("instance", group_of(name)).is_some()
            });
            let [own, of_commit] = declared_args(place.table);
            let mut declared =
                [own, of_commit, place.each, place.table.child("let")].into_iter().flatten();
            if family.is_some() && declared.any(|names| names.child(EACH).is_some()) {
                let message = format!(
                    "the `set` of a family needs the name `${EACH}`, which this action has"
                );
                return Err(node.key_mistake(message).help("give that another name"));
            }
            self.vocabulary.whole(node, Place::Action(InAction { family, ..place }), 0, MAX_AMOUNT)
        })
    }

    /// Whether it is a family or a kind of instance.
    fn is_group(&self, name: &str) -> bool {
        self.defined.get("family", name).or(self.defined.get("instance", name)).is_some()
    }

    fn start(&self, table: &Table, place: Place) -> Formulas {
        self.by_path(table, "start", |name, node| {
            Ok((self.timer(name, node, place)?, self.vocabulary.time(node, place)?))
        })
    }

    fn timers(&self, list: Node, place: Place) -> Result<Vec<String>, Mistake> {
        list.list(|item| self.timer(item.text()?, item, place))
    }

    /// One of the file's timers, or of an argument's instance.
    fn timer(&self, name: &str, node: Node, place: Place) -> Result<String, Mistake> {
        if !name.starts_with('$') {
            return self.defined.require("timer", name, node).map(|timer| timer.key.into());
        }
        let placed = |mistake: Mistake| Mistake {
            help: mistake.help,
            ..node.mistake_in(name, mistake.message)
        };
        self.names(place).instance_part(name, "timers").map_err(placed)
    }

    fn reachable(&self, stat: &str, node: Node, amount: Formula) -> Result<Formula, Mistake> {
        let max = self.economy.bound(stat).and_then(|(max, _)| range(max));
        match range(&amount).zip(max) {
            Some(((least, _), (_, max))) if least > max => {
                let message = format!("nobody can have {least} `{stat}`: its `max` is {max}");
                Err(node.mistake(message).help("lower this amount or raise `max`"))
            }
            _ => Ok(amount),
        }
    }

    fn conditions(&self, when: Node, place: Place) -> Result<Vec<Condition>, Mistake> {
        let condition = |node: Node, name: Option<&str>| {
            name.map(|name| node.check_name(name)).transpose()?;
            let not_text = |node: Node| Err(node.mistake("a condition is a formula in quotes"));
            let formula = self.vocabulary.formula_or(node, place, not_text)?;
            Ok(Condition { name: name.map(Into::into), formula })
        };
        if !when.is_table() {
            return Ok(vec![condition(when, None)?]);
        }
        Ok(when
            .entries_in_order()?
            .into_iter()
            .filter_map(|node| when.findings.keep(condition(node, Some(node.key))))
            .collect())
    }

    fn limit(&self, table: &Table, place: Place) -> Option<Limit> {
        let times =
            table.required("times", |node| self.vocabulary.whole(node, place, 1, MAX_AMOUNT));
        let per =
            table.required("per", |node| periods::name(node, &["ever", "window"], self.defined));
        let each = table.optional("each", |node| {
            let name = node.text()?;
            if matches!(place, Place::Value) {
                return Err(node.key_mistake(
                    "whoever accepts sends no arguments, so this limit has no `each`",
                ));
            }
            let declared = self.table.node.child("args").and_then(|args| args.child(name));
            if declared.is_none_or(|declared| declared.text().is_err()) {
                let mistake =
                    node.mistake(format!("`{name}` is not an argument that names a member"));
                return Err(mistake.help(format!("declare it with args = {{ {name} = \"item\" }}")));
            }
            Ok(name.into())
        });
        Some(Limit { times: times?, per: per?, each })
    }

    fn send(&self, table: &Table) -> Option<SendTerms> {
        let place = self.place(false, false);
        let amounts = |key| self.by_stat(table, key, place, |_, node| self.amount(node, place));
        let share = |node: Node| match node.float()? {
            0.0..=1.0 => fraction(node),
            _ => Err(node.mistake("`fee` is a share from 0 to 1").help("write 0.05 for 5%")),
        };
        let terms = SendTerms {
            to: None,
            contents: amounts("contents"),
            extra: amounts("extra"),
            price: amounts("price"),
            fee: table
                .optional("fee", |node| self.vocabulary.formula_or(node, place, share))
                .unwrap_or(Formula::Fixed(0)),
            expires_ms: table.optional("expires", Node::duration_ms).unwrap_or(DEFAULT_EXPIRY_MS),
            // These two are read of whoever accepts, so they have no arguments, as a value has none.
            when: table
                .optional("when", |node| self.conditions(node, Place::Value))
                .unwrap_or_default(),
            limit: table.nested("limit", |table| self.limit(table, Place::Value)),
        };
        Some(SendTerms { to: table.required("to", |node| self.recipient(node))?, ..terms })
    }

    /// `None` for anyone.
    fn recipient(&self, node: Node) -> Result<Option<String>, Mistake> {
        let is_player = |name: &&str| {
            let declared = self.table.node.child("args").and_then(|args| args.child(name));
            declared.is_some_and(|it| it.text().is_ok_and(|word| self.defined.means_player(word)))
        };
        match (node.text()?, node.text()?.strip_prefix('$').filter(is_player)) {
            ("anyone", _) => Ok(None),
            (_, Some(name)) => Ok(Some(name.into())),
            _ => Err(node.mistake("`to` is \"anyone\", or an argument that is a player").help(
                "write to = \"$friend\", and give the action args = { friend = \"player\" }",
            )),
        }
    }

    fn loot(&self, table: &Table) -> Loot {
        let each = table.node.child("each");
        let in_entry = |dice| InAction { each, ..self.in_action(true, dice) };
        let place = |dice| Place::Action(in_entry(dice));
        let weight = |node: Node| match node.is_float() {
            true if node.float()? >= 0.0 => fraction(node),
            _ => self.vocabulary.whole(node, place(false), 0, MAX_WEIGHT),
        };
        let name = |node: Node| match node.text()? {
            name if (1..=64).contains(&name.chars().count())
                && !name.contains(char::is_control) =>
            {
                Ok(name.into())
            }
            _ => Err(node.mistake("a `name` has 1 to 64 characters, on one line")),
        };
        Loot {
            name: table.optional("name", name),
            weight: table.required("weight", weight).unwrap_or(Formula::Fixed(1)),
            each: table.optional("each", |node| self.each(node)).unwrap_or_default(),
            meta: meta::read(table),
            set: self.set(table, in_entry(true)),
            reward: self.reward(table, place(true)),
            start_ms: self.start(table, place(true)),
            make: instances::makes(table, place(true), self.vocabulary),
        }
    }

    fn each(&self, each: Node) -> Result<BTreeMap<String, String>, Mistake> {
        let args = declared_args(self.table.node);
        each.map(|node| {
            node.check_name(node.key)?;
            if args.iter().flatten().any(|args| args.child(node.key).is_some()) {
                return Err(node.key_mistake(format!("`{}` is an argument already", node.key)));
            }
            Ok(self.defined.require("family", node.text()?, node)?.key.into())
        })
    }

    fn hold(&self, table: &Table, action: &mut Action) {
        let ends = [("release", OnTimeout::Release), ("forfeit", OnTimeout::Forfeit)];
        action.hold = Some(HoldTerms {
            timeout_ms: table.required("timeout", Node::duration_ms).unwrap_or_default(),
            on_timeout: table
                .optional("on_timeout", |node| node.choice(&ends))
                .unwrap_or(OnTimeout::Release),
            settled_by: table
                .optional("settled_by", |node| node.choice(&CALLERS))
                .unwrap_or_default(),
            refund: table.optional("refund", Node::boolean).unwrap_or(false),
        });
        let ready_after = |node: Node| self.vocabulary.time(node, self.place(false, false));
        action.ready_after_ms = table.optional("ready_after", ready_after);
        action.commit_args =
            table.optional("args", |node| parameters(node, self.defined)).unwrap_or_default();
    }

    fn count(&self, node: Node) -> Result<Formula, Mistake> {
        let counter = self.economy.counters.get(node.key);
        if counter.is_some_and(|counter| counter.mode == CounterMode::Buffered) {
            let message = format!("`{}` is buffered, so it cannot commit with an action", node.key);
            return Err(node.key_mistake(message).help("count in a counter with mode = \"exact\""));
        }
        self.vocabulary.whole(node, self.place(true, false), 1, MAX_AMOUNT)
    }
}

/// Other players and the game's server act in the present, so what they share has no past.
fn involves_others(action: &Action) -> bool {
    !action.take.is_empty()
        || action.send.is_some()
        || action.hold.is_some_and(|hold| hold.settled_by == Caller::Server)
}

fn offline(node: Node, action: &Action, defined: Definitions) -> Result<bool, Mistake> {
    let offline = node.boolean()?;
    if offline && involves_others(action) {
        let message =
            "an action with `take`, `send` or `settled_by = \"server\"` needs the network";
        return Err(node.mistake(message).help("remove `offline`"));
    }
    if offline && defined.root.child("offline").is_none() {
        let mistake = node.mistake("this economy has no offline play");
        return Err(mistake.help("add offline = \"8h\" at the top of the file"));
    }
    Ok(offline)
}

fn product(node: Node) -> Result<Option<Product>, Mistake> {
    let is_address = |url: &&str| {
        (url.starts_with("https://") || url.starts_with("http://"))
            && !url.contains(char::is_whitespace)
    };
    match (node.boolean(), node.text().ok().filter(is_address)) {
        (Ok(is_product), _) => Ok(is_product.then_some(Product { url: None })),
        (_, Some(url)) => Ok(Some(Product { url: Some(url.into()) })),
        _ => Err(node.mistake("`product` is true, or a link such as \"https://buy.stripe.com/…\"")),
    }
}

fn refill(node: Node, defined: Definitions) -> Result<Vec<String>, Mistake> {
    node.list(|item| {
        let name = item.text()?;
        if defined.require("stat", name, item)?.child("cap").is_none() {
            let mistake = item.mistake(format!("`{name}` has no `cap` to be refilled to"));
            return Err(mistake.help(format!("add cap = … to [stats.{name}]")));
        }
        Ok(name.into())
    })
}

/// Places a mistake in a name at the key that has it.
fn at_key(mistake: Mistake, node: Node) -> Mistake {
    Mistake { help: mistake.help, ..node.key_mistake(mistake.message) }
}
