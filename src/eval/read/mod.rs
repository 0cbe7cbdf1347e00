//! Reads labels or detections in whichever format a path holds.

mod coco;
mod lines;
mod text;
mod voc;
mod yolo_names;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::domain::{Detection, open_text};
use crate::input::footage::{files_below, has_extension, name_below};

/// For a file about one photo; that is about a million boxes.
const MAX_PHOTO_FILE_MIB: u64 = 64;
const JSON_EXTENSIONS: &[&str] = &["jsonl", "ndjson", "json"];

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Truth,
    /// COCO's results and YOLO's classes are numbers that only the truth may explain.
    Detections {
        truth: &'a Boxes,
    },
}

/// All that a path holds.
#[derive(Default)]
pub struct Boxes {
    pub source: PathBuf,
    pub files: Vec<BoxFile>,
    coco_ids: Option<coco::Ids>,
    yolo_names: Option<yolo_names::Names>,
}

/// The boxes of one photo.
#[derive(Default)]
pub struct BoxFile {
    pub name: String,
    pub size: Option<[f64; 2]>,
    /// Each with whether it is difficult. Labels score 1.
    pub boxes: Vec<(Detection, bool)>,
    /// Whether boxes are fractions of the picture, and not pixels.
    pub in_fractions: bool,
    pub is_incomplete: bool,
}

impl Role<'_> {
    fn is_truth(self) -> bool {
        matches!(self, Role::Truth)
    }
}

impl Boxes {
    pub fn new(source: &Path, files: Vec<BoxFile>) -> Self {
        Boxes { source: source.to_owned(), files, ..Boxes::default() }
    }

    pub fn in_fractions(&self) -> bool {
        self.files.iter().any(|file| file.in_fractions)
    }

    pub fn names(&self) -> Vec<&str> {
        self.files.iter().map(|file| file.name.as_str()).collect()
    }
}

/// Labels that may all be empty, as those of ground to train on are.
pub fn read_labels(path: &Path) -> Result<Boxes> {
    read(path, Role::Truth)
}

pub fn read_boxes(path: &Path, role: Role) -> Result<Boxes> {
    let boxes = read(path, role)?;
    ensure!(
        !role.is_truth() || boxes.files.iter().any(|file| !file.boxes.is_empty()),
        "{} has no labels, so recall and AP mean nothing; give labels for photos with people in them",
        path.display()
    );
    Ok(boxes)
}

fn read(path: &Path, role: Role) -> Result<Boxes> {
    let boxes = if path.is_dir() { read_folder(path, role) } else { read_file(path, role) }?;
    let mut seen = HashSet::new();
    if let Some(name) = boxes.names().into_iter().find(|&name| !seen.insert(name)) {
        bail!(
            "{} lists {name:?} twice; give each photo once, under a name of its own",
            path.display()
        );
    }
    Ok(boxes)
}

fn read_file(path: &Path, role: Role) -> Result<Boxes> {
    if path == Path::new("-") {
        return lines::read(path, role);
    }
    let (root, files) = (path.parent().unwrap_or(path), [path.to_owned()]);
    let mut head = Vec::new();
    open_text(path)?
        .take(4096)
        .read_to_end(&mut head)
        .with_context(|| format!("cannot read {}", path.display()))?;
    match head.trim_ascii_start().first() {
        Some(b'<') => voc::read(path, root, &files, role),
        Some(b'{' | b'[') if !has_extension(path, &JSON_EXTENSIONS[..2]) && coco::is_coco(path) => {
            coco::read(path, role)
        }
        Some(b'{' | b'[') => lines::read(path, role),
        _ if has_extension(path, JSON_EXTENSIONS) => lines::read(path, role),
        _ => text::read(path, root, &files, role),
    }
}

/// Our own file comes first, then XML, then text, then a lone JSON file.
fn read_folder(folder: &Path, role: Role) -> Result<Boxes> {
    let lines_file = folder.join(if role.is_truth() { "truth.jsonl" } else { "detections.jsonl" });
    if lines_file.is_file() {
        return read_file(&lines_file, role);
    }
    let files = files_below(folder)?;
    let with = |extensions| {
        files.iter().filter(|file| has_extension(file, extensions)).cloned().collect::<Vec<_>>()
    };
    let (xml, mut text, json) = (with(&["xml"]), with(&["txt"]), with(JSON_EXTENSIONS));
    text.retain(|file| text::may_hold_boxes(file));
    let labels = voc::read(folder, folder, &xml, role)?;
    match &json[..] {
        _ if !labels.files.is_empty() => Ok(labels),
        _ if !text.is_empty() => text::read(folder, folder, &text, role),
        [only] => read_file(only, role),
        [one, other, ..] => bail!(
            "{} holds both {} and {}; give the file that you mean",
            folder.display(),
            name_below(one, folder),
            name_below(other, folder)
        ),
        [] => bail!(
            "{} holds no labels or detections; sarspot reads JSON lines, VOC XML, YOLO or Cartucho text, and COCO JSON",
            folder.display()
        ),
    }
}

fn read_small_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open_text(path)?.take((MAX_PHOTO_FILE_MIB << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_PHOTO_FILE_MIB << 20,
        "it is over the limit of {MAX_PHOTO_FILE_MIB} MiB for one photo's boxes"
    );
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Takes a decimal comma too, as tools write in some locales. `1,234` could be either.
fn parse_number(text: &str) -> Result<f64> {
    let is_ambiguous = text.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && whole.len() <= 3 && !whole.trim_start_matches('-').starts_with('0')
    });
    ensure!(
        !is_ambiguous,
        "the comma in {text} could mark thousands or decimals; write a point, and no thousands separator"
    );
    text.replace(',', ".")
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .with_context(|| format!("{text:?} is not a finite number; correct or remove that box"))
}

fn parse_flag(text: &str) -> Result<bool> {
    match text.trim().to_lowercase().as_str() {
        "1" | "1.0" | "true" | "yes" => Ok(true),
        "0" | "0.0" | "false" | "no" | "" | "null" | "unspecified" => Ok(false),
        _ => bail!("{text:?} does not say whether the box is difficult; write 1 or 0"),
    }
}

fn parse_json_flag(value: Option<&serde_json::Value>) -> Result<bool> {
    value.map_or(Ok(false), |value| parse_flag(value.to_string().trim_matches('"')))
}
