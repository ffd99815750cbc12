//! An identity provider on loopback, with keys that are made for one test.

use std::sync::{Arc, Mutex};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_RSA_SHA256};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// PKCS #8 puts this much before the PKCS #1 form of a 2,048-bit key, which is what signs.
const PKCS8_HEADER_BYTES: usize = 26;

pub struct SigningKey {
    pub kid: String,
    pub pair: KeyPair,
    algorithm: Algorithm,
    key: EncodingKey,
}

impl SigningKey {
    pub fn rs256(kid: &str) -> Self {
        let pair = KeyPair::generate_for(&PKCS_RSA_SHA256).unwrap();
        let key = EncodingKey::from_rsa_der(&pair.serialized_der()[PKCS8_HEADER_BYTES..]);
        Self { kid: kid.to_owned(), pair, algorithm: Algorithm::RS256, key }
    }

    pub fn es256(kid: &str) -> Self {
        let pair = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).unwrap();
        let key = EncodingKey::from_ec_der(pair.serialized_der());
        Self { kid: kid.to_owned(), pair, algorithm: Algorithm::ES256, key }
    }

    pub fn sign(&self, claims: &Value) -> String {
        let header = Header { kid: Some(self.kid.clone()), ..Header::new(self.algorithm) };
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }

    pub fn jwk(&self) -> Value {
        let mut jwk = json!(Jwk::from_encoding_key(&self.key, self.algorithm).unwrap());
        jwk["kid"] = self.kid.clone().into();
        jwk
    }
}

/// Serves a key set, and counts how often it is asked for.
pub struct Provider {
    pub url: String,
    state: Arc<Mutex<State>>,
    _listener: JoinSet<()>,
}

#[derive(Default)]
struct State {
    key_set: Option<Value>,
    fetches: usize,
}

impl Provider {
    /// It is down until it [publishes](Self::publish).
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/jwks.json", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let mut task = JoinSet::new();
        task.spawn(serve(listener, state.clone()));
        Self { url, state, _listener: task }
    }

    pub fn publish(&self, keys: &[&SigningKey]) {
        let keys: Vec<_> = keys.iter().map(|key| key.jwk()).collect();
        self.state.lock().unwrap().key_set = Some(json!({"keys": keys}));
    }

    /// From now on it answers 503.
    pub fn go_down(&self) {
        self.state.lock().unwrap().key_set = None;
    }

    pub fn fetches(&self) -> usize {
        self.state.lock().unwrap().fetches
    }
}

async fn serve(listener: TcpListener, state: Arc<Mutex<State>>) {
    while let Ok((mut stream, _)) = listener.accept().await {
        let mut lines = BufReader::new(&mut stream).lines();
        while lines.next_line().await.is_ok_and(|line| line.is_some_and(|line| !line.is_empty())) {}
        let (status, body) = {
            let mut state = state.lock().unwrap();
            state.fetches += 1;
            state.key_set.as_ref().map_or((503, String::new()), |set| (200, set.to_string()))
        };
        let head = format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n\r\n", body.len());
        // A server that has hung up will ask again.
        let _ = stream.write_all((head + &body).as_bytes()).await;
    }
}
