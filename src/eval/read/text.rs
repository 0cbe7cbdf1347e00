//! Text files of one box a line, one file a photo.
//!
//! | | Truth | Detections |
//! |---|---|---|
//! | YOLO, in fractions | `class x y width height` | the same, then `score` |
//! | Cartucho/mAP, in pixels | `class left top right bottom [difficult]` | `class score left top right bottom` |

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::yolo_names::{self, Names};
use super::{BoxFile, Boxes, Role, parse_number, read_small_file};
use crate::domain::Detection;
use crate::imaging::BBox;
use crate::input::footage::name_below;

const OTHER_FILES: &[&str] = &[
    "classes",
    "labels",
    "predefined_classes",
    "readme",
    "license",
    "licence",
    "notes",
    "requirements",
    "train",
    "trainval",
    "val",
    "valid",
    "test",
];
const MAX_TITLE_LINES: usize = 3;
/// A YOLO box may stick out of the picture a little.
const MAX_FRACTION: f64 = 1.5;

struct Row {
    line: usize,
    class: String,
    numbers: Vec<f64>,
    difficult: bool,
}

/// False for the lists and notes that datasets keep among their labels, unless they hold boxes.
pub fn may_hold_boxes(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    !OTHER_FILES.contains(&name.split('.').next().unwrap_or_default())
        || read_rows(path).is_ok_and(|rows| !rows.is_empty())
}

pub fn read(source: &Path, root: &Path, paths: &[PathBuf], role: Role) -> Result<Boxes> {
    let files: Vec<Vec<Row>> = paths
        .iter()
        .map(|path| read_rows(path).with_context(|| path.display().to_string()))
        .collect::<Result<_>>()?;
    // By majority, so that one wrong line is reported and does not change how the others are read.
    let is_yolo = 2 * files.iter().flatten().filter(|row| row.is_in_fractions()).count()
        > files.iter().flatten().count();
    let names_beside = if files.iter().flatten().any(|row| row.class.parse::<u32>().is_ok()) {
        yolo_names::find(root)?
    } else {
        None
    };
    let names = match role {
        Role::Detections { truth } => names_beside.as_ref().or(truth.yolo_names.as_ref()),
        Role::Truth => names_beside.as_ref(),
    };
    let box_file = |(path, rows): (&PathBuf, Vec<Row>)| {
        let read_row = |row: Row| {
            row.to_box(is_yolo, role, names)
                .with_context(|| format!("{}: line {}", path.display(), row.line))
        };
        Ok(BoxFile {
            name: name_below(path, root),
            boxes: rows.into_iter().map(read_row).collect::<Result<_>>()?,
            in_fractions: is_yolo,
            ..BoxFile::default()
        })
    };
    let files = paths.iter().zip(files).map(box_file).collect::<Result<_>>()?;
    Ok(Boxes { yolo_names: names_beside, ..Boxes::new(source, files) })
}

fn read_rows(path: &Path) -> Result<Vec<Row>> {
    let (mut rows, mut titles) = (Vec::new(), Vec::new());
    let text = read_small_file(path)?.replace("\r\n", "\n");
    for (line, text) in (1..).zip(text.split(['\n', '\r'])) {
        let fields = fields(text.split('#').next().unwrap_or_default());
        if fields.is_empty() {
            continue;
        }
        if rows.is_empty()
            && titles.len() < MAX_TITLE_LINES
            && fields.iter().filter(|field| is_numeric(field)).count() < 2
        {
            titles.push(line);
        } else {
            rows.push(Row::parse(line, &fields).with_context(|| format!("line {line}"))?);
        }
    }
    match titles.first() {
        Some(line) if rows.is_empty() => bail!(
            "line {line} is not a class followed by numbers; move this file away if it holds no boxes"
        ),
        Some(line) => tracing::warn!("{}: line {line} is taken as a title", path.display()),
        None => {}
    }
    Ok(rows)
}

/// Commas separate fields only in a line that has too few without them.
fn fields(line: &str) -> Vec<&str> {
    let split = |at_commas: bool| -> Vec<&str> {
        let fields = line.split(|letter: char| {
            letter.is_whitespace() || letter == ';' || at_commas && letter == ','
        });
        fields
            .map(|field| field.trim_matches([',', '"']))
            .filter(|field| !field.is_empty())
            .collect()
    };
    Some(split(false)).filter(|fields| fields.len() >= 5).unwrap_or_else(|| split(true))
}

/// NaN included, so that it is reported as a bad number and not taken as part of a class's name.
fn is_numeric(field: &str) -> bool {
    field.replace(',', ".").parse::<f64>().is_ok()
}

impl Row {
    fn parse(line: usize, fields: &[&str]) -> Result<Row> {
        let difficult =
            fields.len() > 1 && fields[fields.len() - 1].eq_ignore_ascii_case("difficult");
        let fields = &fields[..fields.len() - usize::from(difficult)];
        // A class may be several words, such as `traffic light`.
        let (class, numbers) =
            fields.split_at(1 + fields[1..].iter().take_while(|field| !is_numeric(field)).count());
        let whole_class =
            class[0].parse::<f64>().ok().filter(|number| class.len() == 1 && number.fract() == 0.0);
        let class = whole_class.map_or_else(|| class.join(" "), |number| number.to_string());
        Ok(Row {
            line,
            class,
            numbers: numbers.iter().map(|field| parse_number(field)).collect::<Result<_>>()?,
            difficult,
        })
    }

    fn is_in_fractions(&self) -> bool {
        self.numbers.iter().take(4).all(|number| number.abs() <= MAX_FRACTION)
    }

    fn to_box(
        &self,
        is_yolo: bool,
        role: Role,
        names: Option<&Names>,
    ) -> Result<(Detection, bool)> {
        let (edges, score) = match (&self.numbers[..], role.is_truth()) {
            (&[a, b, c, d], true) => ([a, b, c, d], 1.0),
            (&[a, b, c, d, score], false) if is_yolo => ([a, b, c, d], score),
            (&[score, a, b, c, d], false) => ([a, b, c, d], score),
            (numbers, true) => bail!(
                "it has {} numbers after the class, and a label has 4; check that --truth is the labels, as boxes",
                numbers.len()
            ),
            (numbers, false) => bail!(
                "it has {} numbers after the class, and a detection has 5, with its score; save the scores too",
                numbers.len()
            ),
        };
        let bbox = if is_yolo {
            ensure!(
                self.is_in_fractions(),
                "its box is in pixels, but most are YOLO's fractions; use one form throughout"
            );
            let [x, y, width, height] = edges;
            ensure!(
                width >= 0.0 && height >= 0.0,
                "its box is inverted; give a width and height that are not negative"
            );
            BBox::around([x, y], [width, height])
        } else {
            ensure!(
                !self.is_in_fractions() || edges.iter().all(|edge| edge.fract() == 0.0),
                "its box is in YOLO's fractions, but others are in pixels; use one form throughout"
            );
            edges.try_into()?
        };
        Ok((Detection::new(yolo_names::name_of(&self.class, names)?, bbox, score), self.difficult))
    }
}
