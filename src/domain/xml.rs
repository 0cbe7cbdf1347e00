//! Parses XML from outside.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use roxmltree::Document;
use xmlparser::{ElementEnd, Token, Tokenizer};

/// The parser recurses, so without a limit a file could overflow the stack.
const MAX_DEPTH: i32 = 64;
/// A parsed part takes a hundred times the bytes that it may in a file. This is about 300,000 points.
pub const MOST_MARKUP_PARTS: usize = 3_000_000;
const MOST_UNDECLARED_PREFIXES: usize = 16;

/// Goes by a byte-order mark, or else by the encoding that an XML declaration names.
pub fn decode_markup(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let declared = match Tokenizer::from(start.trim_start()).next() {
        Some(Ok(Token::Declaration { encoding: Some(name), .. })) => {
            Encoding::for_label(name.as_bytes())
        }
        _ => None,
    };
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    declared.map_or(UTF_8, Encoding::output_encoding).decode(bytes).0.into_owned()
}

/// Google Earth writes prefixes that it never declares, which the parser would refuse.
pub fn with_prefixes_declared(xml: &str) -> String {
    let (mut used, mut declared, mut root_end) =
        (BTreeSet::new(), BTreeSet::from(["", "xml", "xmlns"]), None);
    for token in Tokenizer::from(xml).map_while(Result::ok) {
        match token {
            Token::Attribute { prefix, local, .. } if prefix == "xmlns" && root_end.is_none() => {
                declared.insert(local.as_str());
            }
            Token::Attribute { prefix, .. } | Token::ElementStart { prefix, .. }
                if used.len() < MOST_UNDECLARED_PREFIXES =>
            {
                used.extend(Some(prefix.as_str()).filter(|prefix| !declared.contains(prefix)));
            }
            Token::ElementEnd { span, .. } => root_end = root_end.or(Some(span.start())),
            _ => {}
        }
    }
    let added: String = used
        .difference(&declared)
        .map(|prefix| format!(r#" xmlns:{prefix}="urn:{prefix}""#))
        .collect();
    let (before, after) = xml.split_at(root_end.unwrap_or(0));
    [before, &added, after].concat()
}

pub fn parse_xml(xml: &str) -> Result<Document<'_>> {
    // The parser sets memory aside for each of these signs.
    ensure!(
        memchr::memchr2_iter(b'<', b'=', xml.as_bytes()).count() <= MOST_MARKUP_PARTS,
        "it is over the limit of {MOST_MARKUP_PARTS} tags and attributes"
    );
    let mut depth = 0;
    for token in Tokenizer::from(xml) {
        match token? {
            Token::ElementEnd { end: ElementEnd::Open, .. } => depth += 1,
            Token::ElementEnd { end: ElementEnd::Close(..), .. } => depth -= 1,
            _ => {}
        }
        ensure!(depth <= MAX_DEPTH, "it nests deeper than the limit of {MAX_DEPTH}");
    }
    Ok(Document::parse(xml)?)
}
