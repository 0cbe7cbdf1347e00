//! What a detection is taken for.

use serde::{Deserialize, Serialize};

/// Files, the database and the radio hold it as a word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Label {
    /// This is one of a model's classes, such as `person`.
    Class(String),
    /// This is a patch of a colour that is being searched for.
    Colour,
    /// This is a warm spot that the model did not take for a person.
    Heat,
    /// This is part of a controller's display. It is listed, and raises no alert.
    Overlay,
    /// `sarspot check` sends this to try the radio.
    Test,
}

impl Label {
    pub fn as_str(&self) -> &str {
        match self {
            Label::Class(name) => name,
            Label::Colour => "colour",
            Label::Heat => "heat",
            Label::Overlay => "overlay",
            Label::Test => "test",
        }
    }
}

impl From<&str> for Label {
    fn from(word: &str) -> Self {
        let mut kinds = [Label::Colour, Label::Heat, Label::Overlay, Label::Test].into_iter();
        kinds.find(|kind| kind.as_str() == word).unwrap_or_else(|| Label::Class(word.to_owned()))
    }
}

impl From<String> for Label {
    fn from(word: String) -> Self {
        word.as_str().into()
    }
}

impl From<Label> for String {
    fn from(label: Label) -> Self {
        label.as_str().to_owned()
    }
}
