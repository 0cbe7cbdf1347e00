//! Parses XML from outside.

use anyhow::{Result, ensure};
use roxmltree::Document;
use xmlparser::{ElementEnd, Token, Tokenizer};

/// The parser recurses, so without a limit a file could overflow the stack.
const MAX_DEPTH: i32 = 64;

pub fn parse_xml(xml: &str) -> Result<Document<'_>> {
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
