//! What the report, the debrief and an alert's card have in common.

use std::sync::Arc;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use super::RankedAlert;
use crate::domain::{clock_text, now_s};
use crate::geo::Terrain;
use crate::imaging::BBox;
use crate::mission::store::{Mission, Prepared};

/// Their endings make the templates escape what they are given.
const TEMPLATES: [(&str, &str); 6] = [
    ("paper.html", include_str!("templates/paper.html")),
    ("find.html", include_str!("templates/find.html")),
    ("map.html", include_str!("templates/map.html")),
    ("card.html", include_str!("templates/card.html")),
    ("report.html", include_str!("templates/report.html")),
    ("debrief.html", include_str!("templates/debrief.html")),
];

pub struct Paper<'a> {
    pub mission: &'a Mission,
    pub prepared: Prepared,
    pub terrain: Option<Arc<Terrain>>,
    pub terrain_credit: Option<&'static str>,
    templates: Environment<'static>,
}

pub fn data_url(kind: &str, bytes: &[u8]) -> String {
    format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes))
}

/// Gives how far a box is from the top, right, bottom and left of its crop, for CSS.
fn insets([person, view]: [BBox; 2]) -> String {
    let [width, height] = view.size();
    let shares = [
        (person.top - view.top) / height,
        (view.right - person.right) / width,
        (view.bottom - person.bottom) / height,
        (person.left - view.left) / width,
    ];
    shares.map(|share| format!("{:.1}%", 100.0 * share)).join(" ")
}

impl<'a> Paper<'a> {
    /// Terrain that cannot be read costs the maps their hills, and nothing else.
    pub fn of(mission: &'a Mission) -> Result<Self> {
        let terrain = mission.terrain_with(&[]).and_then(|files| files.read());
        let terrain =
            terrain.inspect_err(|error| tracing::warn!("the map has no hills: {error:#}"));
        Self::with_terrain(mission, terrain.ok().flatten())
    }

    pub fn with_terrain(mission: &'a Mission, terrain: Option<Arc<Terrain>>) -> Result<Self> {
        let mut templates = Environment::new();
        TEMPLATES.into_iter().try_for_each(|(name, text)| templates.add_template(name, text))?;
        let terrain_credit = mission.terrain_with(&[]).ok().and_then(|files| files.credit());
        Ok(Paper { mission, prepared: mission.prepared()?, terrain, terrain_credit, templates })
    }

    pub(super) fn render(&self, template: &str, page: Value) -> Result<String> {
        let all = context! {
            page,
            name => self.mission.name(),
            particulars => Serde(&self.prepared.particulars),
            printed => clock_text(now_s()),
        };
        Ok(self.templates.get_template(template)?.render(all)?)
    }

    /// Gives what `find.html` shows of an alert.
    pub(super) fn find(&self, alert: &RankedAlert, has_picture: bool) -> Result<Value> {
        let flight = &self.mission.flights[alert.flight_index];
        let jpeg = has_picture.then(|| flight.crop(alert.sighting_id)).transpose()?.flatten();
        let written = alert.place().map(|place| self.prepared.particulars.notation.write(place));
        let degrees = alert.place().map(|place| format!("{:.5}, {:.5}", place.lat, place.lon));
        let others = [degrees, alert.mgrs.clone()].into_iter().filter(|other| *other != written);
        Ok(context! {
            row => Serde(alert),
            is_disputed => alert.dispute.is_some(),
            remarks => alert.exported_remarks(),
            within_m => alert.within_m(),
            score => alert.score_in_words(),
            insets => alert.boxes.map(insets),
            other_positions => others.flatten().collect::<Vec<_>>(),
            position => written,
            picture => jpeg.map(|jpeg| data_url("image/jpeg", &jpeg)),
        })
    }
}
