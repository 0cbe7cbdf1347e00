//! A message's bytes: its fixed part, and then any fields that were added to it later.
//!
//! Each added field starts with its length, so a reader can step over those that it does not know.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::added_field::AddedField;

/// This much is left of a TUNNEL's 128 bytes inside the envelope.
pub const MAX_BODY_BYTES: usize = 112;

pub trait Message: Serialize + DeserializeOwned {
    /// The most important comes first, since those that do not fit the body are left out.
    fn added_fields(&self) -> Vec<AddedField> {
        Vec::new()
    }

    fn take_field(&mut self, _: AddedField) {}
}

pub fn encode(message: &impl Message) -> Vec<u8> {
    let mut body = to_bytes(message);
    for field in message.added_fields() {
        let with_length = to_bytes(&to_bytes(&field));
        if body.len() + with_length.len() <= MAX_BODY_BYTES {
            body.extend(with_length);
        }
    }
    body
}

/// Gives `None` for a kind of message that is newer than this release, and for a mangled one.
pub fn decode<M: Message>(body: &[u8]) -> Option<M> {
    let (mut message, mut rest) = postcard::take_from_bytes::<M>(body).ok()?;
    while let Ok((field, after)) = postcard::take_from_bytes::<&[u8]>(rest) {
        if let Ok(field) = postcard::from_bytes(field) {
            message.take_field(field);
        }
        rest = after;
    }
    Some(message)
}

fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}
