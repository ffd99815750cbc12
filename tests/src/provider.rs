//! An identity provider on loopback, with keys that are made for one test.

use std::sync::{Arc, Mutex};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, RsaKeyPair};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rcgen::{KeyPair, SignatureAlgorithm};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

pub struct SigningKey {
    pub kid: String,
    pub pair: KeyPair,
    alg: &'static str,
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

impl SigningKey {
    pub fn rs256(kid: &str) -> Self {
        Self::new(kid, "RS256", &rcgen::PKCS_RSA_SHA256)
    }

    pub fn es256(kid: &str) -> Self {
        Self::new(kid, "ES256", &rcgen::PKCS_ECDSA_P256_SHA256)
    }

    pub fn es384(kid: &str) -> Self {
        Self::new(kid, "ES384", &rcgen::PKCS_ECDSA_P384_SHA384)
    }

    pub fn es512(kid: &str) -> Self {
        Self::new(kid, "ES512", &rcgen::PKCS_ECDSA_P521_SHA512)
    }

    pub fn eddsa(kid: &str) -> Self {
        Self::new(kid, "EdDSA", &rcgen::PKCS_ED25519)
    }

    fn new(kid: &str, alg: &'static str, kind: &'static SignatureAlgorithm) -> Self {
        Self { kid: kid.to_owned(), pair: KeyPair::generate_for(kind).unwrap(), alg }
    }

    pub fn sign(&self, claims: &Value) -> String {
        let header = json!({"alg": self.alg, "kid": self.kid, "typ": "JWT"});
        let message = [&header, claims].map(|part| base64(part.to_string())).join(".");
        let (der, text, random) =
            (self.pair.serialized_der(), message.as_bytes(), SystemRandom::new());
        let on_curve = |curve| {
            base64(EcdsaKeyPair::from_pkcs8(curve, der).unwrap().sign(&random, text).unwrap())
        };
        let signed = match self.alg {
            "ES256" => on_curve(&signature::ECDSA_P256_SHA256_FIXED_SIGNING),
            "ES384" => on_curve(&signature::ECDSA_P384_SHA384_FIXED_SIGNING),
            "ES512" => on_curve(&signature::ECDSA_P521_SHA512_FIXED_SIGNING),
            "EdDSA" => base64(Ed25519KeyPair::from_pkcs8(der).unwrap().sign(text)),
            _ => {
                let key = RsaKeyPair::from_pkcs8(der).unwrap();
                let mut signed = vec![0; key.public_modulus_len()];
                key.sign(&signature::RSA_PKCS1_SHA256, &random, text, &mut signed).unwrap();
                base64(signed)
            }
        };
        format!("{message}.{signed}")
    }

    pub fn jwk(&self) -> Value {
        let raw = self.pair.public_key_raw();
        let mut jwk = match self.alg {
            "EdDSA" => json!({"kty": "OKP", "crv": "Ed25519", "x": base64(raw)}),
            // The PKCS #1 form of a 2,048-bit key has the modulus after nine bytes, and the exponent last.
            "RS256" => json!({"kty": "RSA", "n": base64(&raw[9..265]), "e": base64(&raw[267..])}),
            _ => {
                let (x, y) = raw[1..].split_at(raw.len() / 2);
                let curve = format!("P-{}", self.alg[2..].replace("512", "521"));
                json!({"kty": "EC", "crv": curve, "x": base64(x), "y": base64(y)})
            }
        };
        (jwk["kid"], jwk["alg"]) = (json!(self.kid), json!(self.alg));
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
        self.publish_json(json!({"keys": keys}));
    }

    pub fn publish_json(&self, document: Value) {
        self.state.lock().unwrap().key_set = Some(document);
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
