//! What other players see of a player.

use serde::{Deserialize, Serialize};

use super::{identity::Identity, problem::Problem};
use crate::{decide::CommandError, economy::Economy, player::Player};

const MAX_NAME_CHARS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Profile {
    /// Ten letters and digits that say nothing of the player's id, and never change.
    pub tag: String,
    /// Null until one is set. It is not unique.
    pub name: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NameBody {
    /// An empty one, or null, removes the name.
    #[serde(deserialize_with = "Option::deserialize")]
    #[cfg_attr(feature = "openapi", schema(max_length = 32, required))]
    name: Option<String>,
}

impl NameBody {
    /// The name, if this caller may give it to the player.
    pub fn check(
        self,
        identity: &Identity,
        economy: &Economy,
        player: &Player,
    ) -> Result<Option<String>, Problem> {
        if identity.is_player() && !economy.is_named_by_player {
            return Err(Problem::forbidden(
                "players name themselves only with named_by = \"player\" in the economy",
            ));
        }
        if identity.is_player() && player.frozen {
            return Err(CommandError::Frozen.into());
        }
        // These would turn the text around a name, or break its line.
        let is_direction = |it| matches!(it, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{206f}');
        let name = self.name.unwrap_or_default();
        if name.trim().chars().count() > MAX_NAME_CHARS
            || name.contains(|it: char| it.is_control() || is_direction(it))
        {
            let detail = format!(
                "a `name` has up to {MAX_NAME_CHARS} characters, and no control or direction characters"
            );
            return Err(Problem::bad_request(detail));
        }
        Ok(Some(name.trim().to_owned()).filter(|name| !name.is_empty()))
    }
}

pub fn unknown_tag() -> Problem {
    Problem::not_found("no player has this tag")
}
