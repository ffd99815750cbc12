//! A scan as text that its caller carries from one step to the next.

use std::io::Write;

use aws_lc_rs::hmac::{self, HMAC_SHA256, Key};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use serde::Serialize;
use uuid::Uuid;

use crate::json::to_json;

/// A cursor is signed together with the question that it answers. So its content can be trusted, and
/// a preview's cannot be passed off as a run's.
pub struct Cursors(Key);

impl Cursors {
    pub(super) fn new(secret: Uuid) -> Self {
        let key = hmac::sign(&Key::new(HMAC_SHA256, secret.as_bytes()), b"Cursor");
        Self(Key::new(HMAC_SHA256, key.as_ref()))
    }

    pub fn seal(&self, question: &impl Serialize, scan: &impl Serialize) -> String {
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
        let packed = packer.write_all(to_json(scan).as_bytes()).and_then(|()| packer.finish());
        let content = BASE64.encode(packed.expect("memory takes any bytes"));
        let signature = hmac::sign(&self.0, signed_text(question, &content).as_bytes());
        format!("{content}.{}", BASE64.encode(signature))
    }

    /// `None` unless this ledger sealed it for this question.
    pub fn open<S: serde::de::DeserializeOwned>(
        &self,
        question: &impl Serialize,
        cursor: &str,
    ) -> Option<S> {
        let (content, signature) = cursor.split_once('.')?;
        let (text, signature) = (signed_text(question, content), BASE64.decode(signature).ok()?);
        hmac::verify(&self.0, text.as_bytes(), &signature).ok()?;
        let packed = BASE64.decode(content).ok()?;
        serde_json::from_str(&std::io::read_to_string(DeflateDecoder::new(&*packed)).ok()?).ok()
    }
}

fn signed_text(question: &impl Serialize, content: &str) -> String {
    to_json(&(question, content))
}
