//! The source keeps the shape that docs/design.md gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::needs::in_repository;

/// The folders, in the order of the table in docs/design.md.
fn rows() -> Vec<String> {
    let design = std::fs::read_to_string(in_repository("docs/design.md")).unwrap();
    let table = design.split("## Layout").nth(1).unwrap().split("\n## ").next().unwrap();
    let folder = |line: &str| Some(line.strip_prefix("| `")?.split('`').next()?.to_owned());
    table.lines().filter_map(folder).collect()
}

/// Each Rust file's path below `src`, and its code without comments.
fn sources() -> Vec<(PathBuf, String)> {
    let root = in_repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        (path.strip_prefix(&root).unwrap().to_owned(), code.collect::<Vec<_>>().join("\n"))
    };
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .map(read)
        .collect()
}

fn module_of(file: &Path) -> Vec<String> {
    let whole = file.with_extension("");
    whole.iter().map(|part| part.display().to_string()).filter(|part| part != "mod").collect()
}

/// Gives every path that starts with `crate` or `super`, as it is from the crate's root.
fn imports(file: &Path, code: &str) -> Vec<Vec<String>> {
    let paths =
        Regex::new(r"(?-u)\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[\w\s,:{}*]*\})").unwrap();
    let mut all = Vec::new();
    for parts in paths.captures_iter(code) {
        let (start, [root, middle, last]) = (parts.get(0).unwrap().start(), parts.extract().1);
        let mut module = module_of(file);
        module.extend(code[..start].contains("mod tests {").then(|| "tests".to_owned()));
        module.truncate(if root == "crate::" {
            0
        } else {
            module.len() - root.matches("super").count()
        });
        for item in last.split(['{', '}', ',']).map(str::trim).filter(|item| !item.is_empty()) {
            let rest = format!("{middle}{item}");
            all.push(module.iter().cloned().chain(rest.split("::").map(str::to_owned)).collect());
        }
    }
    all
}

fn wrong_imports(rows: &[String], file: &Path, code: &str) -> Vec<String> {
    let row = |folder: &String| rows.iter().position(|listed| listed == folder);
    let home = &module_of(file)[0];
    let is_wrong = |path: &Vec<String>| {
        row(home).is_some() && row(&path[0]) > row(home) || home == "mission" && path[0] == "link"
    };
    let wrong = imports(file, code).into_iter().filter(is_wrong);
    wrong.map(|path| format!("{} imports {}", file.display(), path.join("::"))).collect()
}

#[test]
fn src_holds_the_folders_of_the_table_and_nothing_else() {
    let listed: BTreeSet<String> =
        sources().iter().map(|(file, _)| module_of(file).remove(0)).collect();
    assert_eq!(listed, rows().into_iter().chain(["lib".into(), "main".into()]).collect());
}

#[test]
fn no_folder_imports_from_a_row_below_it_and_the_store_imports_no_radio_type() {
    let rows = rows();
    let wrong = |(file, code): &(PathBuf, String)| wrong_imports(&rows, file, code);
    assert_eq!(sources().iter().flat_map(wrong).collect::<Vec<_>>(), [""; 0]);
    for (file, code) in [
        ("geo/view.rs", "use crate::app::fly::Flight;"),
        ("geo/view.rs", "use crate::{imaging::BBox, domain::Alert};"),
        ("geo/mod.rs", "let run = super::cli::run;"),
        ("input/pose/srt.rs", "use super::super::super::link::Outbox;"),
        ("mission/store/writer.rs", "use crate::link::Swath;"),
    ] {
        assert_eq!(wrong_imports(&rows, Path::new(file), code).len(), 1, "{code}");
    }
}

#[test]
fn no_modules_in_one_folder_import_each_other_in_a_circle() {
    let sources = sources();
    let modules: BTreeSet<Vec<String>> = sources.iter().map(|(file, _)| module_of(file)).collect();
    let mut imported: BTreeMap<Vec<String>, BTreeSet<Vec<String>>> = BTreeMap::new();
    for (file, code) in &sources {
        let (module, code) = (module_of(file), code.split("mod tests {").next().unwrap());
        for path in imports(file, code) {
            let depth = module.iter().zip(&path).take_while(|(a, b)| a == b).count() + 1;
            if let Some((from, to)) = module.get(..depth).zip(path.get(..depth))
                && modules.contains(to)
            {
                imported.entry(from.to_vec()).or_default().insert(to.to_vec());
            }
        }
    }
    assert!(imported.len() > 100);
    // Modules that import nothing that is left are taken away, until only circles remain.
    while let Some(leaf) =
        imported.iter().find(|(_, all)| all.iter().all(|to| !imported.contains_key(to)))
    {
        imported.remove(&leaf.0.clone());
    }
    assert_eq!(imported.keys().map(|module| module.join("::")).collect::<Vec<_>>(), [""; 0]);
}
