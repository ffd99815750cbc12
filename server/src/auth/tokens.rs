//! Players' tokens: those signed with the token secret, guests' among them, and a provider's.

use std::{sync::LazyLock, time::Duration};

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use statledger_shared::{PlayerId, api::Identity};
use uuid::Uuid;

use super::provider::{self, Claims, Provider};
use crate::{
    clock::{Clock, Moment},
    error::{Error, Result},
};

const GUEST_SECONDS: u64 = 86_400;

/// What a good token says.
#[derive(Clone)]
pub(super) struct Verified {
    player: PlayerId,
    expires_s: u64,
    /// Of the provider's keys, any of which the next edition may withdraw.
    edition: u64,
}

impl From<Verified> for Identity {
    fn from(Verified { player, expires_s, .. }: Verified) -> Self {
        Self::Player { id: player, expires_s }
    }
}

pub struct Tokens {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
    provider: Option<Provider>,
}

/// Tokens go by this machine's clock, also under a dev clock. A jump of it is waited out like one of
/// the database's, or it would end every session and make tokens that outlast their lifetime.
static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let clock = Clock::default();
    clock.start(jiff::Timestamp::now().as_millisecond(), None);
    clock
});

pub fn unix_seconds() -> u64 {
    let (clock, asked) = (&*CLOCK, Moment::now());
    clock.read(jiff::Timestamp::now().as_millisecond(), asked).0 as u64 / 1000
}

/// Sees a jump when it happens, however long it is until the next token. It never returns.
pub async fn watch_clock() {
    loop {
        unix_seconds();
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn decode(token: &str, key: &DecodingKey, rules: &Validation) -> Result<Claims> {
    let token = jsonwebtoken::decode(token, key, rules).map_err(|error| {
        Error::Unauthenticated(match error.kind() {
            ErrorKind::InvalidSignature => {
                "the token's signature is wrong: HS256 is checked with the token secret alone, so \
                 an identity provider must sign with another algorithm, such as RS256"
            }
            ErrorKind::ImmatureSignature => "the token is not valid yet",
            ErrorKind::MissingRequiredClaim(_) | ErrorKind::Json(_) => {
                "the token lacks a claim: it needs `sub` and `exp`"
            }
            _ => "the token is malformed",
        })
    });
    Ok(token?.claims)
}

impl Tokens {
    pub fn new(secret: &str, provider: Option<Provider>) -> anyhow::Result<Self> {
        // Expiry is checked apart, without the leeway that `nbf` gets and not at all for a renewal.
        let mut validation = Validation::new(Algorithm::HS256);
        (validation.validate_exp, validation.validate_nbf) = (false, true);
        validation.validate_aud = false;
        let encoding = EncodingKey::from_secret(secret.as_bytes())?;
        let decoding = DecodingKey::from_secret(secret.as_bytes())?;
        Ok(Self { encoding, decoding, validation, provider })
    }

    /// Refuses a guest's id, since only the guest's own token may reach that.
    pub fn mint(&self, player: &PlayerId, lifetime_ms: i64) -> Result<String, &'static str> {
        if player.is_guest() {
            return Err("the prefix `guest:` is reserved");
        }
        if lifetime_ms == 0 {
            return Err("a token's lifetime is at least 1s");
        }
        let exp = unix_seconds() + lifetime_ms as u64 / 1000;
        Ok(self.sign(&serde_json::json!({ "sub": player, "exp": exp })))
    }

    pub fn new_guest(&self) -> (PlayerId, String) {
        let id = format!("{}{}", PlayerId::GUEST_PREFIX, Uuid::new_v4());
        self.guest(PlayerId::parse(&id).expect("a UUID is plain text"))
    }

    pub fn renew_guest(&self, token: &str) -> Result<(PlayerId, String)> {
        Ok(self.guest(self.guest_of(token)?))
    }

    /// Takes an expired token too, since it is all that a guest has.
    pub fn guest_of(&self, token: &str) -> Result<PlayerId> {
        let player = player_of(&decode(token, &self.decoding, &self.validation)?)?;
        player
            .is_guest()
            .then_some(player)
            .ok_or(Error::Unauthenticated("the token is not a guest's"))
    }

    pub(super) async fn verify(&self, token: &str) -> Result<Verified> {
        // Read first, so that keys which are replaced meanwhile void the result.
        let edition = self.edition();
        let header = provider::Header::of(token)
            .ok_or(Error::Unauthenticated("this is neither a signed token nor a key"))?;
        // The algorithm picks the kind of key, so a public key is never taken for a secret.
        let claims = match (header.alg.as_str(), &self.provider) {
            ("HS256", _) => decode(token, &self.decoding, &self.validation)?,
            (_, Some(provider)) => provider.verify(token, &header).await?,
            _ => return Err(Error::Unauthenticated("the token's algorithm is not accepted here")),
        };
        let expires_s = claims.exp as u64;
        if expires_s <= unix_seconds() {
            return Err(Error::Unauthenticated("the token has expired"));
        }
        Ok(Verified { player: player_of(&claims)?, expires_s, edition })
    }

    pub(super) fn still_holds(&self, verified: &Verified) -> bool {
        verified.expires_s > unix_seconds() && verified.edition == self.edition()
    }

    fn edition(&self) -> u64 {
        self.provider.as_ref().map_or(0, |provider| provider.keys.edition())
    }

    fn guest(&self, player: PlayerId) -> (PlayerId, String) {
        let exp = unix_seconds() + GUEST_SECONDS;
        let claims = serde_json::json!({ "sub": player, "exp": exp, "statledger_guest": true });
        (player, self.sign(&claims))
    }

    fn sign(&self, claims: &serde_json::Value) -> String {
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), claims, &self.encoding)
            .expect("the key is an HMAC secret")
    }
}

/// A backend that lets users pick their names must not be able to hand one a guest's account.
fn player_of(claims: &Claims) -> Result<PlayerId> {
    let player = PlayerId::parse(&claims.sub).map_err(Error::Unauthenticated)?;
    if player.is_guest() && !claims.statledger_guest {
        return Err(Error::Unauthenticated("the prefix `guest:` is reserved"));
    }
    Ok(player)
}
