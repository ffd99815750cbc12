//! An identity provider's public key, and the signatures that it can check.
//!
//! `jsonwebtoken` has no ES512, so these go straight to the library beneath it.

use anyhow::{Context, bail, ensure};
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

/// On the curves P-256, P-384 and P-521.
const COORDINATE_BYTES: [usize; 3] = [32, 48, 66];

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
    /// Every key in the text. Of a certificate only the key counts.
    pub fn all_from_pem(text: &str) -> anyhow::Result<Vec<Self>> {
        let blocks = pem::parse_many(text).unwrap_or_default();
        ensure!(!blocks.is_empty(), "this is no PEM file");
        let key = |block: &pem::Pem| {
            let key = match block.tag() {
                "CERTIFICATE" => webpki::anchor_from_trusted_cert(&block.contents().into())
                    .ok()
                    .and_then(|subject| Self::parse(&webpki::spki_for_anchor(&subject))),
                tag if tag.ends_with("PUBLIC KEY") => Self::parse(block.contents()),
                tag => bail!("it holds a {tag}, and not a PUBLIC KEY"),
            };
            key.context("this is no RSA, P-256, P-384, P-521 or Ed25519 key")
        };
        blocks.iter().map(key).collect()
    }

    /// `None` for a key that is not for signatures, or of a kind that is not accepted.
    pub fn from_jwk(jwk: &Value) -> Option<Self> {
        // The standard forbids padding and fixes each number's leading zeros. Providers heed neither.
        let bytes = |name| from_base64(jwk[name].as_str()?.trim_end_matches('='));
        let number = |name| -> Option<Vec<u8>> {
            Some(bytes(name)?.into_iter().skip_while(|byte| *byte == 0).collect())
        };
        let signs = jwk["use"].as_str().is_none_or(|purpose| purpose == "sig");
        match jwk["kty"].as_str().filter(|_| signs)? {
            "RSA" => Some(Self::Rsa(RsaPublicKeyComponents { n: number("n")?, e: number("e")? })),
            "EC" => {
                let (x, y) = (number("x")?, number("y")?);
                let width = COORDINATE_BYTES.into_iter().find(|w| *w >= x.len().max(y.len()))?;
                let padded = |digits: Vec<u8>| [vec![0; width - digits.len()], digits].concat();
                // The byte 4 starts a point that is not compressed.
                Self::parse(&[vec![4], padded(x), padded(y)].concat())
            }
            "OKP" if jwk["crv"] == "Ed25519" => Self::parse(&bytes("x")?),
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
