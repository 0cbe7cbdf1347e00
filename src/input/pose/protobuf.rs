//! Fields of a protobuf message whose schema is not published, by their numbers.

use prost::encoding::{WireType, decode_key, decode_varint};

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Integer(i64),
    Float(f64),
    /// This is a text or a message.
    Bytes(&'a [u8]),
}

/// Gives `None` where the message is malformed.
fn next_field<'a>(bytes: &mut &'a [u8]) -> Option<(u32, Field<'a>)> {
    let (number, kind) = decode_key(bytes).ok()?;
    let field = match kind {
        WireType::Varint => Field::Integer(decode_varint(bytes).ok()? as i64),
        WireType::SixtyFourBit => {
            Field::Float(f64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
        }
        WireType::ThirtyTwoBit => {
            Field::Float(f32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?).into())
        }
        WireType::LengthDelimited => {
            let length = usize::try_from(decode_varint(bytes).ok()?).ok()?;
            Field::Bytes(bytes.split_off(..length)?)
        }
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, field))
}

impl<'a> Field<'a> {
    /// Follows the numbers down through the messages. A malformed one on the way has no fields, so
    /// that a number which it has lost is not taken for a zero.
    pub fn at(self, path: &[u32]) -> Option<Field<'a>> {
        path.iter().try_fold(self, |message, &wanted| {
            message
                .fields()?
                .into_iter()
                .find(|(number, _)| *number == wanted)
                .map(|(_, field)| field)
        })
    }

    fn fields(self) -> Option<Vec<(u32, Field<'a>)>> {
        let Field::Bytes(mut bytes) = self else { return None };
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            fields.push(next_field(&mut bytes)?);
        }
        Some(fields)
    }

    /// Gives a number of this message. A writer leaves out any that is zero.
    pub fn number(self, wanted: u32) -> Option<f64> {
        match self.fields()?.into_iter().find(|(number, _)| *number == wanted) {
            None => Some(0.0),
            Some((_, Field::Integer(number))) => Some(number as f64),
            Some((_, Field::Float(number))) => number.is_finite().then_some(number),
            Some((_, Field::Bytes(_))) => None,
        }
    }

    pub fn bytes(self) -> Option<&'a [u8]> {
        if let Field::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn is_message(self) -> bool {
        self.fields().is_some()
    }
}
