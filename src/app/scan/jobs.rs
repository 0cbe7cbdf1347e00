//! Decides which flight each file of a card belongs to: one that the mission has, or a new one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf, absolute};

use anyhow::Result;

use crate::domain::Run;
use crate::input::footage::{Glance, Source, take_offs};
use crate::mission::store::{
    FlightRecord, Home, Kind, Mission, NewFlight, PictureMarks, Recorder, SourceRow, known_sources,
    recorder_of,
};

/// The order of these is the order in which they are searched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// This is the mission's flight at that index.
    Known(usize),
    /// This is a new flight for the runs of that recorder which the mission has not heard of.
    Recorded(usize),
    /// This is a new flight for the files of that take-off.
    New(usize),
}

/// This is what a scan does in one flight.
pub struct Job {
    target: Target,
    /// Each is a file's index on the card, with its id in the flight if it has one yet.
    files: Vec<(usize, Option<usize>)>,
    /// These live runs join the flight first. Each is a recorder's index, and the run's there.
    runs: Vec<(usize, usize)>,
    /// The recording that is scanned lacks these stretches of frames.
    pub unrecorded: Option<Vec<String>>,
}

/// The footage of one command.
pub struct Card<'a> {
    sources: &'a [Source],
    pub glances: Vec<Glance>,
    files: Vec<SourceRow>,
    /// These live flights recorded some of the files.
    recorders: Vec<Recorder>,
    /// Each file has its recorder's index, if it has one, and its run's there.
    origins: Vec<Option<(usize, Option<usize>)>>,
}

impl<'a> Card<'a> {
    /// `needs_videos_poses` says that the terrain or a log will be fitted to them.
    pub fn of(sources: &'a [Source], needs_videos_poses: bool) -> Result<Self> {
        let glances: Vec<_> =
            sources.iter().map(|source| Glance::at(source, needs_videos_poses)).collect();
        let file = |(source, glance): (&Source, &Glance)| {
            let (name, fingerprint) = (source.name.clone(), glance.fingerprint.clone());
            Ok(SourceRow { name, path: absolute(&source.path)?, bytes: glance.bytes, fingerprint })
        };
        let files = sources.iter().zip(&glances).map(file).collect::<Result<_>>()?;

        let folders: BTreeSet<&Path> =
            sources.iter().filter_map(|source| source.path.parent()).collect();
        let by_folder: HashMap<&Path, PathBuf> =
            folders.into_iter().filter_map(|folder| Some((folder, recorder_of(folder)?))).collect();
        let flights = Vec::from_iter(by_folder.values().collect::<BTreeSet<_>>());
        let recorders =
            flights.iter().map(|folder| Recorder::open(folder)).collect::<Result<Vec<_>>>()?;
        let mut runs = HashMap::new();
        for (index, recorder) in recorders.iter().enumerate() {
            for (run_index, run) in recorder.runs.iter().enumerate() {
                let names = run.recorded.iter().map(|(path, _)| Path::new(path).file_name());
                runs.extend(names.map(|name| ((index, name), run_index)));
            }
        }
        let origin = |source: &Source| {
            let index = flights.binary_search(&by_folder.get(source.path.parent()?)?).ok()?;
            // A stream's video has no row of its own, nor has a frame that was recorded as the power went.
            let last_run = recorders[index].runs.len().checked_sub(1);
            Some((index, runs.get(&(index, source.path.file_name())).copied().or(last_run)))
        };
        let origins = sources.iter().map(origin).collect();
        Ok(Card { sources, glances, files, recorders, origins })
    }

    /// Lists the elevation models that the recordings were searched with.
    pub fn recorders_terrain(&self) -> Result<Vec<PathBuf>> {
        let paths = self.recorders.iter().map(|recorder| Ok(recorder.terrain()?.paths()));
        Ok(paths.collect::<Result<Vec<_>>>()?.concat())
    }

    /// It changes nothing yet.
    pub fn jobs_in(&self, mission: &Mission) -> Result<Vec<Job>> {
        let known = known_sources(&mission.flights, &self.files)?;
        let mut targets: Vec<Option<Target>> =
            known.iter().map(|id| id.map(|id| Target::Known(id.0))).collect();
        let mut jobs = BTreeMap::new();
        let empty = |target| Job { target, files: Vec::new(), runs: Vec::new(), unrecorded: None };

        let run_targets = self.targets_of_runs(mission, &targets)?;
        for (target, origin) in targets.iter_mut().zip(&self.origins) {
            let of_run = origin.and_then(|(recorder, run)| run_targets.get(&(recorder, run?)));
            *target = target.or(of_run.copied());
        }
        let targets = self.with_the_rest(mission, targets)?;
        for (index, &target) in targets.iter().enumerate() {
            let job: &mut Job = jobs.entry(target).or_insert_with(|| empty(target));
            job.files.push((index, known[index].map(|id| id.1)));
        }
        for (&run, &target) in &run_targets {
            jobs.entry(target).or_insert_with(|| empty(target)).runs.push(run);
        }
        for (index, recorder) in self.recorders.iter().enumerate() {
            for (run_index, run) in recorder.runs.iter().enumerate() {
                let file_of = |wanted: &dyn Fn((usize, Option<usize>)) -> bool| {
                    self.origins
                        .iter()
                        .position(|origin| origin.is_some_and(wanted))
                        .map(|file| targets[file])
                };
                let target = (run_targets.get(&(index, run_index)).copied())
                    .or_else(|| file_of(&|origin| origin == (index, Some(run_index))))
                    .or_else(|| file_of(&|origin| origin.0 == index));
                if let Some(job) = target.and_then(|target| jobs.get_mut(&target)) {
                    job.unrecorded.get_or_insert_default().extend(recorder.gaps(run));
                }
            }
        }
        Ok(jobs.into_values().collect())
    }

    /// Gives the flight that each live run joins. A recording that begins a mission is scanned as any
    /// other footage is, and stays so.
    fn targets_of_runs(
        &self,
        mission: &Mission,
        files: &[Option<Target>],
    ) -> Result<BTreeMap<(usize, usize), Target>> {
        let is_scanned = |target: Option<Target>| matches!(target, Some(Target::Known(index)) if mission.flights[index].kind == Kind::Scan);
        let mut targets = BTreeMap::new();
        for (index, recorder) in self.recorders.iter().enumerate().filter(|_| mission.exists()) {
            let of_recorder = || {
                let origins = self
                    .origins
                    .iter()
                    .zip(files)
                    .filter_map(|(origin, &file)| Some(((*origin)?, file)));
                origins
                    .filter(move |(origin, _)| origin.0 == index)
                    .map(|(origin, file)| (origin.1, file))
            };
            for (run_index, run) in recorder.runs.iter().enumerate() {
                let has_files = of_recorder().any(|(run, _)| run == Some(run_index));
                if of_recorder()
                    .any(|(run, file)| is_scanned(file) && (run == Some(run_index) || !has_files))
                {
                    continue;
                }
                let mut target = Target::Recorded(index);
                for (flight_index, flight) in mission.flights.iter().enumerate().rev() {
                    target = if run.is_in(flight)? { Target::Known(flight_index) } else { target };
                }
                targets.insert((index, run_index), target);
            }
        }
        Ok(targets)
    }

    /// A file joins the flight of others from the same take-off, or the flight that searched it live.
    fn with_the_rest(
        &self,
        mission: &Mission,
        mut targets: Vec<Option<Target>>,
    ) -> Result<Vec<Target>> {
        let take_offs = take_offs(&self.glances);
        let mut flights: HashMap<usize, Target> = HashMap::new();
        let has_rest = targets.contains(&None);
        for (index, flight) in mission.flights.iter().enumerate().filter(|_| has_rest) {
            let pictures = flight.live_pictures()?;
            for (file, target) in
                targets.iter_mut().enumerate().filter(|(_, target)| target.is_none())
            {
                *target = pictures.get(&self.marks(file)).next().map(|_| Target::Known(index));
            }
        }
        for (take_off, target) in take_offs.iter().zip(&targets).rev() {
            flights.extend(take_off.zip(*target));
        }
        for (take_off, target) in take_offs.iter().zip(&mut targets) {
            *target = target.or(take_off.and_then(|take_off| flights.get(&take_off).copied()));
        }

        // Lone photos from many days are a collection, and not so many flights.
        let new = || (0..targets.len()).filter(|&file| targets[file].is_none());
        let mut samples: BTreeMap<usize, usize> = BTreeMap::new();
        for (file, take_off) in new().filter_map(|file| Some((file, take_offs[file]?))) {
            *samples.entry(take_off).or_default() += self.glances[file].samples.len();
        }
        let are_flights = samples.values().all(|&count| count > 1);
        // A file that does not say when it was taken goes with the one before it.
        let mut last = new().find_map(|file| take_offs[file]).unwrap_or(0);
        let target = |(target, take_off): (&Option<Target>, &Option<usize>)| {
            target.unwrap_or_else(|| {
                last = take_off.unwrap_or(last);
                Target::New(if are_flights { last } else { 0 })
            })
        };
        Ok(targets.iter().zip(&take_offs).map(target).collect())
    }

    fn marks(&self, file: usize) -> PictureMarks {
        let sample = self.glances[file].samples.first();
        PictureMarks {
            names: vec![self.files[file].name.clone()],
            taken_s: sample.and_then(|sample| sample.taken_s),
            camera: sample.and_then(|sample| Some(sample.pose?.place)),
            bytes: None,
        }
    }

    /// Makes the job's flight if it is new, gives it the live runs that it lacks, and gives its folder.
    pub fn join(&self, job: &mut Job, mission: &Mission) -> Result<PathBuf> {
        let folder = match job.target {
            Target::Known(index) => mission.flights[index].folder.clone(),
            Target::Recorded(_) => NewFlight { kind: Kind::Live, ..NewFlight::default() }
                .join(mission.folder(), Home::Any)?,
            Target::New(_) => {
                job.files.iter_mut().zip(0..).for_each(|(file, id)| file.1 = Some(id));
                let sources = self.rows(job).into_iter().map(|(_, file)| file).collect();
                let flight =
                    NewFlight { run: Some(Run::random()), sources, ..NewFlight::default() };
                flight.join(mission.folder(), Home::Any)?
            }
        };
        for &(recorder, run) in &job.runs {
            self.recorders[recorder].copy_into(&folder, &self.recorders[recorder].runs[run])?;
        }
        Ok(folder)
    }

    pub fn sources_of(&self, job: &Job) -> Vec<Source> {
        job.files.iter().map(|&(file, _)| self.sources[file].clone()).collect()
    }

    pub fn glances_of(&self, job: &Job) -> Vec<&Glance> {
        job.files.iter().map(|&(file, _)| &self.glances[file]).collect()
    }

    /// Each comes with its id in the flight, if it has one yet.
    pub fn rows(&self, job: &Job) -> Vec<(Option<usize>, SourceRow)> {
        job.files.iter().map(|&(file, id)| (id, self.files[file].clone())).collect()
    }
}

impl Job {
    /// Gives its flight, unless that is new.
    pub fn flight<'a>(&self, mission: &'a Mission) -> Option<&'a FlightRecord> {
        if let Target::Known(index) = self.target { mission.flights.get(index) } else { None }
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }
}
