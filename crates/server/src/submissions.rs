//! The console's forms that were sent, kept in the database so that no replica acts on one a second time.

use std::time::Duration;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::credentials::SESSION_LIFE;
use crate::db::{Conn, params};
use crate::moment::Moment;

/// How long a repeat is given the first answer.
const ANSWER_LIFE: Duration = Duration::from_secs(60);

/// Names one form with its values. Each page gives its forms a random value, so loading it again makes new ones.
pub struct Receipt {
    /// An answer may hold a new token. This key is made from the session's cookie, which the database does not have.
    key: [u8; 32],
    digest: String,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Redirect(String),
    Page(String),
}

pub enum Claim {
    First,
    /// The first is still being acted on.
    Waiting,
    Answered(Answer),
    Old,
}

#[derive(Deserialize)]
struct Row {
    sent: Moment,
    answer: Option<String>,
}

impl Receipt {
    pub fn new(session: &str, path: &str, fields: &[u8]) -> Self {
        let key = Sha256::new().chain_update(format!("submission {session} {path} ")).chain_update(fields).finalize();
        Self { key: key.into(), digest: hex::encode(Sha256::digest(key)) }
    }

    pub fn claim(&self, conn: &mut Conn) -> Result<Claim> {
        let sql = "INSERT INTO submissions (digest, sent) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        if conn.execute(sql, &params![&self.digest, Moment::now()])? == 1 {
            return Ok(Claim::First);
        }
        Ok(match conn.first("SELECT sent, answer FROM submissions WHERE digest = $1", &params![&self.digest])? {
            Some(Row { sent, .. }) if sent.plus(ANSWER_LIFE).has_passed() => Claim::Old,
            Some(Row { answer: Some(sealed), .. }) => Claim::Answered(self.open(&sealed)?),
            _ => Claim::Waiting,
        })
    }

    /// With no answer the form was refused, and may be sent again.
    pub fn settle(&self, conn: &mut Conn, answer: Option<Answer>) -> Result<u64> {
        let Some(answer) = answer else {
            return conn.execute("DELETE FROM submissions WHERE digest = $1", &params![&self.digest]);
        };
        let (mut bytes, (key, nonce)) = (serde_json::to_vec(&answer)?, self.cipher()?);
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut bytes).map_err(|_| anyhow!("cannot seal an answer"))?;
        let sql = "UPDATE submissions SET answer = $2 WHERE digest = $1";
        conn.execute(sql, &params![&self.digest, BASE64_STANDARD.encode(bytes)])
    }

    fn open(&self, sealed: &str) -> Result<Answer> {
        let (mut bytes, (key, nonce)) = (BASE64_STANDARD.decode(sealed)?, self.cipher()?);
        let plain = key.open_in_place(nonce, Aad::empty(), &mut bytes).map_err(|_| anyhow!("an answer is damaged"))?;
        Ok(serde_json::from_slice(plain)?)
    }

    /// A key seals one answer only, so the nonce can be fixed.
    fn cipher(&self) -> Result<(LessSafeKey, Nonce)> {
        let key = UnboundKey::new(&CHACHA20_POLY1305, &self.key).map_err(|_| anyhow!("a key has the wrong length"))?;
        Ok((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12])))
    }
}

/// A form cannot be sent again after its session has ended.
pub fn expire(conn: &mut Conn) -> Result<u64> {
    let now = Moment::now();
    let sql = "UPDATE submissions SET answer = NULL WHERE answer IS NOT NULL AND sent < $1";
    conn.execute(sql, &params![now.minus(ANSWER_LIFE)])?;
    conn.execute("DELETE FROM submissions WHERE sent < $1", &params![now.minus(SESSION_LIFE)])
}
