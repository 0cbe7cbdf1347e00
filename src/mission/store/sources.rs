//! Tells which of a card's files a mission has met before, under whatever path.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use anyhow::Result;

use super::columns::{count, path};
use super::reader::FlightRecord;
use super::rows::SourceRow;

/// This is a flight's place among the mission's, and a source's id in it.
pub type SourceId = (usize, usize);

struct Stored {
    id: SourceId,
    file: SourceRow,
    /// Some run has read all of it.
    was_read: bool,
    was_tried: bool,
}

fn file_name(file: &SourceRow) -> String {
    file.name.rsplit('/').next().unwrap_or_default().to_lowercase()
}

/// Pairs the files that have no source yet with the sources that are left, where their keys are equal.
fn pair_by<K: Hash + Eq>(
    known: &mut [Option<SourceId>],
    files: &[SourceRow],
    stored: impl Iterator<Item = (SourceId, K)>,
    key: impl Fn(&SourceRow) -> K,
) {
    let taken: HashSet<SourceId> = known.iter().flatten().copied().collect();
    let mut left: HashMap<K, VecDeque<SourceId>> = HashMap::new();
    for (id, key) in stored.filter(|(id, _)| !taken.contains(id)) {
        left.entry(key).or_default().push_back(id);
    }
    for (known, file) in known.iter_mut().zip(files).filter(|(known, _)| known.is_none()) {
        *known = left.get_mut(&key(file)).and_then(VecDeque::pop_front);
    }
}

/// Gives each file's source, if it has one.
pub fn known_sources(
    flights: &[FlightRecord],
    files: &[SourceRow],
) -> Result<Vec<Option<SourceId>>> {
    let sql = "SELECT *, id IN (SELECT source_id FROM frames WHERE is_latest GROUP BY source_id
            HAVING NOT max(outcome IN ('damaged', 'not-searched'))) AS was_read,
            id IN (SELECT source_id FROM frames) AS was_tried
        FROM sources WHERE id > 0 OR (SELECT kind FROM mission) = 'scan'";
    let mut stored: Vec<Stored> = Vec::new();
    for (index, flight) in flights.iter().enumerate() {
        stored.extend(flight.rows::<_, Vec<_>>(sql, [], |row| {
            let file = SourceRow {
                name: row.get("name")?,
                path: path(row, "path")?,
                bytes: row.get("bytes")?,
                fingerprint: row.get("fingerprint")?,
            };
            let (was_read, was_tried) = (row.get("was_read")?, row.get("was_tried")?);
            Ok(Stored { id: (index, count(row, "id")?), file, was_read, was_tried })
        })?);
    }
    let mut known = vec![None; files.len()];
    let marked = || stored.iter().filter(|source| source.file.fingerprint.is_some());
    let with_name = |file: &SourceRow| (file.fingerprint.clone(), file.name.clone());
    pair_by(
        &mut known,
        files,
        marked().map(|source| (source.id, with_name(&source.file))),
        with_name,
    );
    let content = |file: &SourceRow| file.fingerprint.clone();
    pair_by(&mut known, files, marked().map(|source| (source.id, content(&source.file))), content);
    let unmarked =
        stored.iter().filter(|source| source.file.fingerprint.is_none() && source.file.bytes > 0);
    let sized = |file: &SourceRow| (file_name(file), file.bytes);
    pair_by(&mut known, files, unmarked.map(|source| (source.id, sized(&source.file))), sized);

    // A file that was unreadable, or is so now, has only its name. The next card has the same names,
    // so that counts only if the flight's other files are here too, or if none of them could be read.
    let here: HashSet<usize> = known.iter().flatten().map(|id| id.0).collect();
    let read: HashSet<usize> =
        stored.iter().filter(|source| source.was_read).map(|source| source.id.0).collect();
    let of_card = |source: &&Stored| here.contains(&source.id.0);
    let unread = stored.iter().filter(|source| {
        !source.was_read && (of_card(source) || !read.contains(&source.id.0) && source.was_tried)
    });
    let name = |file: &SourceRow| file.name.clone();
    pair_by(&mut known, files, unread.map(|source| (source.id, name(&source.file))), name);
    let unreadable = |file: &SourceRow| (file.name.clone(), file.fingerprint.is_none());
    let rest = stored.iter().filter(of_card).map(|source| (source.id, (name(&source.file), true)));
    pair_by(&mut known, files, rest, unreadable);
    Ok(known)
}
