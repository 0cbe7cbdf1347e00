//! What each column of a CSV log holds, by the names and units that makers and apps give them.

use anyhow::{Result, bail};
use csv::StringRecord;

/// A name may follow one of these, as in `gps_lat`.
const OWNERS: [&str; 7] = ["", "gps", "drone", "aircraft", "vehicle", "uav", "osd"];
/// A title may end with one of these, without brackets.
const UNITS: [&str; 14] = [
    "m", "meters", "metres", "ft", "feet", "cm", "mm", "deg", "degrees", "rad", "radians", "s",
    "ms", "utc",
];
const LATITUDE: &str = "latitude lat";
const LONGITUDE: &str = "longitude lon lng long";
const ABOVE_LAUNCH: &str = "heightabovetakeoff osdheight relativealtitude relalt relativealt altituderelative \
    altrel relativeheight altitudeabovetakeoff heightabovehome altitudeabovehome heightabovelaunch altitudeabovelaunch";
const ABOVE_GROUND: &str = "altitudeagl altagl heightagl agl heightaboveground altitudeaboveground";
const ABOVE_SEA: &str = "altitudeabovesealevel osdaltitude altitudemsl altmsl altitudeamsl altamsl altitudeasl \
    absolutealtitude absalt";
const CLOCK: &str =
    "datetime customdatetime datetimeutc utc utctime timeutc timestamp customupdatetime time";
/// A title with one of these in it may be of a pose.
const POSE_WORDS: [&str; 9] =
    ["alt", "height", "elev", "agl", "pitch", "tilt", "yaw", "heading", "gimbal"];
const MOST_TITLES_TOLD: usize = 20;

/// A column's place, and what its numbers must be multiplied by.
pub type Column = Option<(usize, f64)>;

struct Title {
    written: String,
    /// These two are in lower case, without punctuation.
    name: String,
    unit: String,
}

pub struct Header(Vec<Title>);

pub struct Columns {
    pub count: usize,
    pub place: [Column; 2],
    pub home: [Column; 2],
    pub above_launch: Column,
    pub above_ground: Column,
    pub above_sea: Column,
    pub compass: Column,
    /// These are the yaw, the pitch and the roll.
    pub gimbal: [Column; 3],
    pub photo: Option<usize>,
    pub date: Option<usize>,
    pub clock: usize,
    /// It counts milliseconds from the start of the log.
    pub elapsed: Option<usize>,
    /// Flight Reader puts the month first wherever it writes AM or PM.
    pub is_flight_reader: bool,
}

impl Title {
    fn of(written: &str) -> Self {
        let plain = |text: &str| {
            text.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "")
        };
        let trailing = || {
            written
                .rsplit_once(['_', ' '])
                .filter(|(_, unit)| UNITS.contains(&plain(unit).as_str()))
        };
        let (name, unit) =
            written.split_once(['(', '[', '（']).or_else(trailing).unwrap_or((written, ""));
        let (name, unit) = (plain(name), plain(unit));
        // What a height counts from may stand with its unit, as in `Altitude (ft AGL)`.
        let datum = ["agl", "amsl", "msl", "asl"]
            .into_iter()
            .find(|datum| unit.contains(datum))
            .unwrap_or("");
        Title { written: written.to_owned(), name: name + datum, unit: unit.replace(datum, "") }
    }
}

impl Header {
    /// Gives `None` for any other row.
    pub fn of(row: &StringRecord) -> Option<Self> {
        let header = Header(row.iter().map(Title::of).collect());
        (header.at(LATITUDE).is_some() && header.at(LONGITUDE).is_some()).then_some(header)
    }

    /// `names` has spaces between them, and the best first.
    fn find(&self, names: &str, fits: impl Fn(&Title) -> bool) -> Option<usize> {
        let mut wanted =
            names.split(' ').flat_map(|name| OWNERS.map(|owner| format!("{owner}{name}")));
        wanted.find_map(|name| self.0.iter().position(|title| title.name == name && fits(title)))
    }

    fn at(&self, names: &str) -> Option<usize> {
        self.find(names, |_| true)
    }

    fn length(&self, at: Option<usize>) -> Result<Column> {
        let Some(at) = at else { return Ok(None) };
        let unit_m = match self.0[at].unit.as_str() {
            "" | "m" | "meters" | "metres" => 1.0,
            "ft" | "feet" => 0.3048,
            "cm" => 0.01,
            "mm" => 0.001,
            unit => bail!("its heights are in {unit:?}; export it in metres or feet"),
        };
        Ok(Some((at, unit_m)))
    }

    fn angle(&self, names: &str) -> Column {
        let at = self.at(names)?;
        Some((at, if self.0[at].unit.starts_with("rad") { 1_f64.to_degrees() } else { 1.0 }))
    }

    pub fn columns(&self) -> Result<Columns> {
        // Only Litchi's plain altitude is known to be from the launch point.
        let is_litchi = self.at("isflying gimbalpitchraw ultrasonicheight").is_some();
        let plain = self.at("altitude alt elevation");
        let above_launch = self.at(ABOVE_LAUNCH).or(plain.filter(|_| is_litchi));
        // Litchi gives its raw angles in tenths of a degree.
        let gimbal = [
            ("gimbalheading gimbalyaw", "gimbalyawraw"),
            ("gimbalpitch", "gimbalpitchraw"),
            ("gimbalroll", "gimbalrollraw"),
        ];
        let elapsed =
            self.find("time", |title| title.unit.starts_with("milli") || title.unit == "ms");
        let is_clock = |title: &Title| elapsed.is_none_or(|at| self.0[at].written != title.written);
        let clock = self.find(CLOCK, |title| title.unit == "utc").or(self.find(CLOCK, is_clock));
        // With no other clock, the milliseconds may count from 1970.
        let Some(any_clock) = clock.or(elapsed) else {
            bail!(
                "it has no column with the date and time; export it again with one, or call that column `datetime`"
            );
        };
        Ok(Columns {
            count: self.0.len(),
            place: [LATITUDE, LONGITUDE].map(|names| self.angle(names)),
            home: ["homelatitude homelat", "homelongitude homelon homelng"]
                .map(|names| self.angle(names)),
            above_launch: self.length(above_launch)?,
            above_ground: self.length(self.at(ABOVE_GROUND).filter(|_| above_launch.is_none()))?,
            above_sea: self.length(self.at(ABOVE_SEA).or(plain.filter(|_| !is_litchi)))?,
            compass: self.angle("compassheading yaw heading"),
            gimbal: gimbal
                .map(|(names, raw)| self.angle(names).or(self.at(raw).map(|at| (at, 0.1)))),
            photo: self.at("isphoto istakingphoto cameraisphoto customisphoto"),
            date: self.at("date customdate"),
            clock: any_clock,
            elapsed: elapsed.filter(|_| clock.is_some()),
            is_flight_reader: self.at("customdate").is_some(),
        })
    }

    /// Says which columns are read, and warns of those that may hold what the log otherwise lacks.
    pub fn tell_of(&self, columns: &Columns) {
        let Columns { place, home, above_launch, above_ground, above_sea, compass, gimbal, .. } =
            *columns;
        let numbers =
            [&place[..], &home, &[above_launch, above_ground, above_sea, compass], &gimbal]
                .concat();
        let others = [columns.photo, columns.date, Some(columns.clock), columns.elapsed];
        let read: Vec<usize> = numbers
            .into_iter()
            .flatten()
            .map(|(at, _)| at)
            .chain(others.into_iter().flatten())
            .collect();
        let listed = |is_listed: &dyn Fn(bool, &Title) -> bool| {
            let titles = self.0.iter().enumerate().filter(|(at, title)| {
                !title.name.is_empty() && is_listed(read.contains(at), title)
            });
            let titles: Vec<String> =
                titles.map(|(_, title)| format!("{:?}", title.written)).collect();
            let more = if titles.len() > MOST_TITLES_TOLD { " and more" } else { "" };
            (!titles.is_empty())
                .then(|| titles[..titles.len().min(MOST_TITLES_TOLD)].join(", ") + more)
        };
        let is_whole = above_launch.or(above_ground).is_some()
            && gimbal[0].or(compass).and(gimbal[1]).is_some();
        let may_be_needed =
            |title: &Title| !is_whole && POSE_WORDS.iter().any(|word| title.name.contains(word));
        if let Some(titles) = listed(&|is_read, title| !is_read && may_be_needed(title)) {
            tracing::warn!(
                "the columns {titles} are not understood, so pins may be vague; call them `height_above_takeoff(m)`, `gimbal_heading` or `gimbal_pitch` if they are those, with -90 for straight down"
            );
        }
        if let Some(titles) = listed(&|is_read, title| !is_read && !may_be_needed(title)) {
            tracing::info!("the columns {titles} are not used");
        }
    }
}
