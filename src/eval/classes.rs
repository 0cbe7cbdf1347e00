//! Which labels mean the same class.

use std::collections::HashMap;

use crate::domain::class_of;

#[derive(Clone, Debug)]
pub struct Classes {
    renamed: HashMap<String, String>,
}

impl Classes {
    /// Letter case never matters, and HERIDAL's `human` is `person` unless renamed otherwise.
    pub fn new(renames: &[(String, String)]) -> Self {
        let given = renames.iter().map(|(from, to)| (class_of(from), class_of(to)));
        let mut renamed: HashMap<_, _> =
            [("human".to_owned(), "person".to_owned())].into_iter().chain(given).collect();
        if let Some(human) = renamed.get("human").cloned() {
            renamed.values_mut().filter(|to| *to == "human").for_each(|to| to.clone_from(&human));
        }
        Classes { renamed }
    }

    pub fn of(&self, label: &str) -> String {
        let class = class_of(label);
        self.renamed.get(&class).cloned().unwrap_or(class)
    }
}
