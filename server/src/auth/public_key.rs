//! An identity provider's public key, and the signatures that it can check.
//!
//! `jsonwebtoken` has no ES512, so these go straight to the library beneath it.

use anyhow::{Context, ensure};
use aws_lc_rs::signature::{self, ParsedPublicKey, RsaPublicKeyComponents, VerificationAlgorithm};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;

/// Each accepted `alg`. None is symmetric, so a public key is never taken for a secret.
const ALGORITHMS: [(&str, &dyn VerificationAlgorithm); 5] = [
    ("RS256", &signature::RSA_PKCS1_2048_8192_SHA256),
    ("ES256", &signature::ECDSA_P256_SHA256_FIXED),
    ("ES384", &signature::ECDSA_P384_SHA384_FIXED),
    ("ES512", &signature::ECDSA_P521_SHA512_FIXED),
    ("EdDSA", &signature::ED25519),
];

#[derive(Clone)]
pub enum PublicKey {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    /// With the one `alg` that it is a key of.
    Parsed(&'static str, ParsedPublicKey),
}

pub fn is_accepted(alg: &str) -> bool {
    ALGORITHMS.iter().any(|(name, _)| *name == alg)
}

pub fn from_base64(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text).ok()
}

impl PublicKey {
    pub fn from_pem(text: &str) -> anyhow::Result<Self> {
        let pem = pem::parse(text).context("this is no PEM file")?;
        ensure!(
            pem.tag().ends_with("PUBLIC KEY"),
            "it holds a {}, and not a PUBLIC KEY",
            pem.tag()
        );
        Self::parse(pem.contents()).context("this is no RSA, P-256, P-384, P-521 or Ed25519 key")
    }

    /// `None` for a key that is not for signatures, or of a kind that is not accepted.
    pub fn from_jwk(jwk: &Value) -> Option<Self> {
        let part = |name| from_base64(jwk[name].as_str()?);
        let signs = jwk["use"].as_str().is_none_or(|purpose| purpose == "sig");
        match jwk["kty"].as_str().filter(|_| signs)? {
            "RSA" => Some(Self::Rsa(RsaPublicKeyComponents { n: part("n")?, e: part("e")? })),
            // The byte 4 starts a point that is not compressed.
            "EC" => Self::parse(&[vec![4], part("x")?, part("y")?].concat()),
            "OKP" if jwk["crv"] == "Ed25519" => Self::parse(&part("x")?),
            _ => None,
        }
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        ALGORITHMS.into_iter().find_map(|(name, algorithm)| {
            Some(Self::Parsed(name, ParsedPublicKey::new(algorithm, bytes).ok()?))
        })
    }

    pub fn alg(&self) -> &'static str {
        match self {
            Self::Rsa(_) => "RS256",
            Self::Parsed(alg, _) => alg,
        }
    }

    pub fn has_signed(&self, message: &[u8], signed: &[u8]) -> bool {
        match self {
            Self::Rsa(key) => key.verify(&signature::RSA_PKCS1_2048_8192_SHA256, message, signed),
            Self::Parsed(_, key) => key.verify_sig(message, signed),
        }
        .is_ok()
    }
}
