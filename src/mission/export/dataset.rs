//! Reviewers' verdicts as a folder to train on: each judged alert's crops, with Pascal VOC labels.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::imageops::{FilterType, resize};
use minijinja::{Environment, context};

use crate::domain::Label;
use crate::imaging::{BBox, encode_jpeg};
use crate::mission::store::{FieldState, FlightRecord, Judgement, Reason, SightingRow, Verdict};

/// A hover gives hundreds of sightings that teach nothing new.
const CROPS_AN_ALERT: usize = 4;

#[derive(Default)]
pub struct Written {
    pub confirmed: usize,
    pub dismissed: usize,
    /// These alerts were judged, but may not be learnt from.
    pub left_out: usize,
}

/// A searcher is a person, a distant animal looks like one, a clue is not one, and in a dispute nobody knows.
fn taught_verdict(judgement: &Judgement) -> Verdict {
    match judgement.verdict {
        _ if judgement.is_disputed() || judgement.field_state == FieldState::Clue => {
            Verdict::Unreviewed
        }
        Verdict::Dismissed if judgement.reason != Some(Reason::NotAPerson) => Verdict::Unreviewed,
        verdict => verdict,
    }
}

pub fn write_dataset(flights: &[FlightRecord], folder: &Path) -> Result<Written> {
    // An earlier export may hold an alert whose verdict has changed since.
    ensure!(
        folder.read_dir().map_or(true, |mut entries| entries.next().is_none()),
        "{} is not empty; give a new folder",
        folder.display()
    );
    let mut written = Written::default();
    for flight in flights {
        write_flight(flight, folder, &mut written)
            .with_context(|| format!("cannot export {} to {}", flight.name, folder.display()))?;
    }
    ensure!(
        written.confirmed + written.dismissed > 0,
        "no alert with a picture is confirmed, or dismissed as \"not a person\"; judge some in `sarspot review` first"
    );
    Ok(written)
}

fn write_flight(flight: &FlightRecord, folder: &Path, written: &mut Written) -> Result<()> {
    let (judgements, mut sightings) = (flight.judgements()?, flight.sightings_with_added()?);
    let verdict = |row: &SightingRow| {
        judgements.get(&row.alert_id).map_or(Verdict::Unreviewed, taught_verdict)
    };
    let is_left_out = |judgement: &&Judgement| {
        !judgement.standing.is_empty() && taught_verdict(judgement) == Verdict::Unreviewed
    };
    written.left_out += judgements.values().filter(is_left_out).count();
    // A scrap of cloth or a square round a warm spot is no example of a person, nor of something that only looks like one.
    sightings.retain(|row| !matches!(row.sighting.label, Label::Colour | Label::Heat));
    sightings.sort_by(|a, b| b.sighting.peak.total_cmp(&a.sighting.peak));
    let mut in_frame: HashMap<usize, Vec<(BBox, Verdict)>> = HashMap::new();
    for row in &sightings {
        in_frame.entry(row.frame_id).or_default().push((row.sighting.bbox, verdict(row)));
    }
    let mut crops: HashMap<usize, usize> = HashMap::new();
    for row in &sightings {
        let (word, total) = match verdict(row) {
            Verdict::Unreviewed => continue,
            Verdict::Confirmed => ("confirmed", &mut written.confirmed),
            Verdict::Dismissed => ("dismissed", &mut written.dismissed),
        };
        let count = crops.entry(row.alert_id).or_default();
        let Some(view) = row.crop_box.filter(|_| *count < CROPS_AN_ALERT) else { continue };
        let Some(jpeg) = flight.crop(row.id)? else { continue };
        *count += 1;
        *total += 1;
        // The uid comes from a file, or over the radio.
        let uid: String = flight.uid.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        let name = format!("{word}-{uid}-{}-{count}.jpg", row.alert_id);
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join(&name), at_full_size(jpeg, view)?)?;
        let labels = labels(&name, view, &in_frame[&row.frame_id])?;
        std::fs::write(folder.join(name).with_extension("xml"), labels)?;
    }
    Ok(())
}

/// The radio may have shrunk it, and training needs people at their true size.
fn at_full_size(jpeg: Vec<u8>, view: BBox) -> Result<Vec<u8>> {
    let [width, height] = view.size().map(|length| length.round() as u32);
    crate::imaging::check_size(width.into(), height.into())?;
    let picture = image::load_from_memory(&jpeg)?.into_rgb8();
    if picture.dimensions() == (width, height) {
        return Ok(jpeg);
    }
    encode_jpeg(&resize(&picture, width, height, FilterType::CatmullRom))
}

/// A neighbour that is not taught may be a person, so it is `difficult`: not to be learnt from.
fn labels(name: &str, view: BBox, neighbours: &[(BBox, Verdict)]) -> Result<String> {
    let object = |&(bbox, verdict): &(BBox, Verdict)| {
        let in_crop = bbox.shifted([-view.left, -view.top]).clipped(view.size());
        let edges = <[f64; 4]>::from(in_crop).map(|edge| edge.round() as i64).to_vec();
        (verdict != Verdict::Dismissed && in_crop.area() > 0.0)
            .then(|| context! { edges, difficult => u8::from(verdict == Verdict::Unreviewed) })
    };
    let objects: Vec<_> = neighbours.iter().filter_map(object).collect();
    let [width, height] = view.size().map(|length| length.round() as u32);
    let fields = context! { name, width, height, objects };
    Ok(Environment::new().render_named_str(
        "labels.xml",
        include_str!("templates/labels.xml"),
        fields,
    )?)
}
