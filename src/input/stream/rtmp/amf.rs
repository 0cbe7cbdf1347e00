//! AMF0, in which RTMP's commands are written, to and from JSON values.

use serde_json::{Map, Value};

const NUMBER: u8 = 0;
const BOOLEAN: u8 = 1;
const STRING: u8 = 2;
const OBJECT: u8 = 3;
const NULL: u8 = 5;
const UNDEFINED: u8 = 6;
const ECMA_ARRAY: u8 = 8;
const OBJECT_END: u8 = 9;
const STRICT_ARRAY: u8 = 10;
const MAX_DEPTH: u8 = 8;

/// Gives the values up to the first that cannot be read.
pub fn decode(mut bytes: &[u8]) -> Vec<Value> {
    std::iter::from_fn(|| value(&mut bytes, MAX_DEPTH)).collect()
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn text(bytes: &mut &[u8]) -> Option<String> {
    let length = usize::from(u16::from_be_bytes(take(bytes)?));
    Some(String::from_utf8_lossy(bytes.split_off(..length)?).into_owned())
}

fn value(bytes: &mut &[u8], depth: u8) -> Option<Value> {
    let (depth, [kind]) = (depth.checked_sub(1)?, take(bytes)?);
    Some(match kind {
        NUMBER => f64::from_be_bytes(take(bytes)?).into(),
        BOOLEAN => (take(bytes)? != [0]).into(),
        STRING => text(bytes)?.into(),
        NULL | UNDEFINED => Value::Null,
        OBJECT | ECMA_ARRAY => {
            if kind == ECMA_ARRAY {
                take::<4>(bytes)?;
            }
            let mut fields = Map::new();
            while !bytes.starts_with(&[0, 0, OBJECT_END]) {
                fields.insert(text(bytes)?, value(bytes, depth)?);
            }
            take::<3>(bytes).map(|_| fields)?.into()
        }
        STRICT_ARRAY => (0..u32::from_be_bytes(take(bytes)?))
            .map(|_| value(bytes, depth))
            .collect::<Option<_>>()?,
        _ => return None,
    })
}

/// A list is written as its values, one after another.
pub fn encode(value: &Value) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    match value {
        Value::Null => vec![NULL],
        Value::Bool(is_true) => vec![BOOLEAN, u8::from(*is_true)],
        Value::Number(number) => {
            [&[NUMBER][..], &number.as_f64().unwrap_or(0.0).to_be_bytes()].concat()
        }
        Value::String(string) => [vec![STRING], text(string)].concat(),
        Value::Array(values) => values.iter().flat_map(encode).collect(),
        Value::Object(fields) => {
            let fields =
                fields.iter().flat_map(|(name, field)| [text(name), encode(field)].concat());
            [OBJECT].into_iter().chain(fields).chain([0, 0, OBJECT_END]).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_comes_back_and_one_that_is_cut_or_nested_without_end_gives_its_start() {
        let command =
            json!(["connect", 1.0, { "app": "live", "fpad": false, "more": { "a": null } }]);
        let bytes = encode(&command);
        assert_eq!(Value::from(decode(&bytes)), command);
        assert!((0..bytes.len()).all(|length| decode(&bytes[..length]).len() < 3));
        let nested = [encode(&json!("connect")), [STRICT_ARRAY, 0, 0, 0, 1].repeat(1_000_000)];
        assert_eq!(decode(&nested.concat()), ["connect"]);
    }
}
