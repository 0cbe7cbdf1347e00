//! What YOLO's class numbers stand for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, Yaml, YamlLoader};

use super::read_small_file;
use crate::system::real_path;

/// In order of preference.
const NAME_FILES: &[&str] =
    &["classes.txt", "classes.names", "obj.names", "data.yaml", "data.yml", "dataset.yaml"];
/// `labels/val` is two below the dataset's `data.yaml`.
const FOLDERS_UP: usize = 2;
const MAX_YAML_BYTES: usize = 1 << 20;
const MAX_YAML_DEPTH: i32 = 64;
/// Each can double the size of what is loaded.
const MAX_YAML_ALIASES: u32 = 4;

pub struct Names {
    path: PathBuf,
    by_number: HashMap<String, String>,
}

/// Without a list of names, class 0 is `person`, as it is in COCO, and others keep their numbers.
pub fn name_of<'a>(class: &'a str, names: Option<&'a Names>) -> Result<&'a str> {
    match names {
        Some(names) if class.parse::<u32>().is_ok() => {
            let name = names.by_number.get(class).with_context(|| {
                format!("class {class} is not in {}; add it there", names.path.display())
            })?;
            Ok(name)
        }
        None if class == "0" => Ok("person"),
        _ => Ok(class),
    }
}

/// Looks in `folder`, in its `labels` folder, and just above it.
pub fn find(folder: &Path) -> Result<Option<Names>> {
    let folder = real_path(&folder.join("."))?;
    let labels = folder.join("labels");
    let mut folders: Vec<&Path> = folder.ancestors().take(1 + FOLDERS_UP).collect();
    folders.insert(1, &labels);
    for folder in folders {
        let files: Vec<PathBuf> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        let named = |name: &&str| {
            files.iter().find(|file| {
                file.file_name().is_some_and(|file_name| file_name.eq_ignore_ascii_case(name))
            })
        };
        if let Some(path) = NAME_FILES.iter().find_map(named) {
            tracing::info!("class names come from {}", path.display());
            let by_number = read(path)
                .with_context(|| format!("cannot read class names from {}", path.display()))?;
            return Ok(Some(Names { path: path.clone(), by_number }));
        }
    }
    Ok(None)
}

fn read(path: &Path) -> Result<HashMap<String, String>> {
    let text = read_small_file(path)?;
    let numbered = |names: Vec<String>| {
        names.into_iter().enumerate().map(|(number, name)| (number.to_string(), name)).collect()
    };
    if !crate::input::footage::has_extension(path, &["yaml", "yml"]) {
        return Ok(numbered(
            text.split(['\n', '\r'])
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
        ));
    }
    check_yaml_limits(&text)?;
    let scalar = |value: &Yaml| {
        value.as_str().map(str::to_owned).or_else(|| Some(value.as_i64()?.to_string()))
    };
    let names =
        YamlLoader::load_from_str(&text)?.first().and_then(|document| match &document["names"] {
            Yaml::Array(names) => names.iter().map(scalar).collect::<Option<_>>().map(numbered),
            Yaml::Hash(names) => {
                names.iter().map(|(number, name)| scalar(number).zip(scalar(name))).collect()
            }
            _ => None,
        });
    names.context("it has no `names`, as a list or as numbers with names; add them")
}

fn check_yaml_limits(text: &str) -> Result<()> {
    ensure!(text.len() <= MAX_YAML_BYTES, "it is over the limit of 1 MiB");
    let (mut parser, mut depth, mut aliases) = (Parser::new_from_str(text), 0, 0);
    loop {
        match parser.next_token()?.0 {
            Event::StreamEnd => return Ok(()),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            Event::Alias(_) => aliases += 1,
            _ => {}
        }
        ensure!(depth <= MAX_YAML_DEPTH, "it nests deeper than the limit of {MAX_YAML_DEPTH}");
        ensure!(
            aliases <= MAX_YAML_ALIASES,
            "it has more than {MAX_YAML_ALIASES} aliases; list the names in a classes.txt"
        );
    }
}
