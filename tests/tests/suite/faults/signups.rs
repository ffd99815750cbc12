//! Guests who sign up in the middle of the faults.

use super::clients::Line;
use crate::prelude::*;

/// An account, the guest who got it, and the receipt of that guest's gift.
pub struct Signup {
    account: String,
    guest: String,
    gift: Value,
}

/// Two guests take the gift and race for one account. The winner's gift is then sent again under
/// the account, as a queue is after a link.
pub async fn race(line: &Line) -> Signup {
    let (account, gift) = (new_id(), json!({"id": new_id(), "action": "gift"}));
    let send_gift = async |name: &str, token: &str| {
        line.post(token, &format!("/v1/players/{name}/actions"), gift.clone()).await.applied()
    };
    let try_to_link = async || {
        let guest = format!("guest:{}", new_id());
        let claims = json!({"sub": guest, "statledger_guest": true, "exp": unix_seconds() + 3600});
        let token = sign(&claims, TOKEN_SECRET);
        let gift = send_gift(&guest, &token).await;
        let link =
            line.post(&token_for(&account), "/v1/guests/link", json!({"guest": token})).await;
        (link, Signup { account: account.clone(), guest, gift })
    };
    let mut tries = <[_; 2]>::from(tokio::join!(try_to_link(), try_to_link()));
    tries.sort_by_key(|(link, _)| link.status);
    let [(won, signup), (lost, _)] = tries;
    won.applied();
    lost.problem(409, "account_in_use");
    assert_eq!(send_gift(&account, &token_for(&account)).await, signup.gift);
    signup
}

impl Signup {
    pub async fn check(&self, admin: &Client) {
        let history = Player::new(&self.account, admin).history().await;
        let link = json!({"player": self.guest, "kind": "link", "account": self.account});
        assert_has(&history.into(), json!([{"kind": "create"}, self.gift, link]));
    }
}
