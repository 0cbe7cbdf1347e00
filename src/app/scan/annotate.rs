//! Writes copies of a scan's footage with the alerts marked.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use image::RgbImage;

use crate::imaging::{encode_jpeg, mark, scaled};
use crate::input::footage::{
    MOST_FRAMES_A_SECOND, Sampling, Source, VideoDecoder, ffmpeg, file_url, probe, read_photo,
};
use crate::mission::store::{ScanWriter, SightingRow};

const MAX_VIDEO_PX: f64 = 1920.0;
/// A jump in a video's clock is not filled with stills.
const LONGEST_STILL_S: f64 = 60.0;

/// The sightings in each searched frame of one file, by the frame's index.
type Marks<'a> = HashMap<u64, &'a [SightingRow]>;

/// Each photo that has an alert, and each video.
pub fn annotate(
    writer: &ScanWriter,
    sources: &[Source],
    sampling: Sampling,
    folder: &Path,
) -> Result<()> {
    let mut sightings = writer.flight().sightings()?;
    sightings.sort_by_key(|row| row.frame_id);
    let by_frame: HashMap<_, _> = sightings
        .chunk_by(|a, b| a.frame_id == b.frame_id)
        .map(|rows| (rows[0].frame_id, rows))
        .collect();
    let mut by_source: BTreeMap<usize, Marks> = BTreeMap::new();
    for (id, frame) in writer
        .flight()
        .frames()?
        .into_iter()
        .filter(|(id, frame)| frame.moment.is_some() || by_frame.contains_key(id))
    {
        let index = frame.moment.map_or(0, |moment| moment.index);
        by_source
            .entry(writer.counted(frame).source)
            .or_default()
            .insert(index, by_frame.get(&id).copied().unwrap_or_default());
    }
    std::fs::create_dir_all(folder)?;
    for (number, source, marks) in
        by_source.iter().filter_map(|(&number, marks)| Some((number, sources.get(number)?, marks)))
    {
        // Numbered, since two folders may hold the same name.
        let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let path = folder.join(format!(
            "{:04}-{stem}.{}",
            number + 1,
            if source.is_video() { "mp4" } else { "jpg" }
        ));
        let written = if source.is_video() {
            write_video(source, sampling, marks, &path)
        } else {
            write_photo(source, marks, &path)
        };
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn write_photo(source: &Source, marks: &Marks, path: &Path) -> Result<()> {
    let mut picture = read_photo(&source.path)?.picture.to_rgb();
    marks
        .values()
        .copied()
        .flatten()
        .for_each(|row| mark(&mut picture, row.sighting.bbox, row.alert_id));
    Ok(std::fs::write(path, encode_jpeg(&picture)?)?)
}

/// The searched frames, each shown until the next, so that times match the original's.
fn write_video(source: &Source, sampling: Sampling, marks: &Marks, path: &Path) -> Result<()> {
    let mut decoder = VideoDecoder::start(&source.path, &probe(&source.path)?, sampling)?;
    let (mut encoder, mut shown, mut shown_until) = (None::<Child>, None::<RgbImage>, 0.0);
    let mut show = |picture: &RgbImage, times: f64| {
        let encoder = match &mut encoder {
            Some(encoder) => encoder,
            none => none.insert(start_encoder(picture, path)?),
        };
        let pipe = encoder.stdin.as_mut().context("ffmpeg has no pipe")?;
        (0..times as u64)
            .try_for_each(|_| pipe.write_all(picture))
            .map_err(|error| anyhow::anyhow!("ffmpeg stopped: {error}"))
    };
    while let Ok(Some((moment, picture))) = decoder.next_frame() {
        let Some(rows) = marks.get(&moment.index) else { continue };
        let factor = (MAX_VIDEO_PX / f64::from(picture.width().max(picture.height()))).min(1.0);
        let mut picture = picture.with_rgb(|all| scaled(all, factor))?;
        rows.iter()
            .for_each(|row| mark(&mut picture, row.sighting.bbox.scaled(factor), row.alert_id));
        let due = (moment.time_s * f64::from(MOST_FRAMES_A_SECOND)).round();
        if let Some(earlier) = shown.replace(picture) {
            show(
                &earlier,
                (due - shown_until).min(LONGEST_STILL_S * f64::from(MOST_FRAMES_A_SECOND)),
            )?;
            shown_until = due;
        }
    }
    shown.map(|last| show(&last, 1.0)).transpose()?;
    ensure!(encoder.context("no frame decodes")?.wait()?.success(), "ffmpeg failed");
    Ok(())
}

fn start_encoder(first: &RgbImage, path: &Path) -> Result<Child> {
    let (size, rate) =
        (format!("{}x{}", first.width(), first.height()), MOST_FRAMES_A_SECOND.to_string());
    let mut command = ffmpeg("error");
    command.args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", &size, "-r", &rate, "-i", "pipe:0"]);
    command.args([
        "-vf",
        "pad=ceil(iw/2)*2:ceil(ih/2)*2",
        "-pix_fmt",
        "yuv420p",
        "-preset",
        "veryfast",
        "-y",
    ]);
    Ok(command.arg(file_url(path)).stdin(Stdio::piped()).spawn()?)
}
