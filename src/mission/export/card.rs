//! One alert's card, for the people who must walk to it.

use anyhow::Result;
use glam::DVec2;
use minijinja::{Value, context};

use super::RankedAlert;
use super::paper::{Paper, data_url};
use super::qr_code::qr_code;
use super::spoken::{spelt, spoken_position};
use crate::geo::{Basis, LatLon, Marker};
use crate::imaging::{Picture, TurnedSquare, encode_jpeg};
use crate::mission::store::Verdict;

/// The wider picture shows this much ground each way, or the pin's whole circle if that is more.
const SURROUNDINGS_M: f64 = 40.0;
const SURROUNDINGS_PX: f64 = 800.0;
const MOST_MARKERS: usize = 4;

/// The way from a marker to the alert.
struct Leg {
    from: String,
    bearing_deg: u16,
    distance_m: u32,
}

/// The nearest marker comes first.
fn legs(paper: &Paper, place: LatLon) -> Result<Vec<Leg>> {
    let launch = paper.mission.launch()?.map(|place| Marker { name: "Launch".to_owned(), place });
    let leg = |marker: Marker| {
        let offset_m = marker.place.offset_to(place);
        let bearing_deg = offset_m.to_angle().to_degrees().round().rem_euclid(360.0) as u16;
        Leg { from: marker.name, bearing_deg, distance_m: offset_m.length().round() as u32 }
    };
    let mut legs: Vec<_> = paper.prepared.markers().into_iter().map(leg).collect();
    legs.sort_by_key(|leg| leg.distance_m);
    legs.truncate(MOST_MARKERS);
    legs.extend(launch.map(leg));
    Ok(legs)
}

fn radio_words(paper: &Paper, alert: &RankedAlert, nearest: Option<&Leg>) -> Vec<String> {
    let verdict = match alert.verdict {
        _ if alert.dispute.is_some() => "a possible person, on which reviewers disagree",
        Verdict::Confirmed => "a person, confirmed from the picture",
        Verdict::Unreviewed => "a possible find, not confirmed",
        Verdict::Dismissed => "dismissed from the picture",
    };
    let mut lines = vec![format!("Drone alert {}: {verdict}.", spelt(&alert.pin))];
    let Some((place, within_m)) = alert.place().zip(alert.within_m()) else {
        return [lines, vec!["It has no position.".to_owned()]].concat();
    };
    let whose =
        if alert.basis == Some(Basis::Camera) { "The aircraft's position" } else { "Position" };
    let position = spoken_position(&paper.prepared.particulars.notation.write(place));
    lines.extend([
        format!("{whose}: {position}."),
        format!("Search within {within_m} metres of that."),
    ]);
    lines.extend(nearest.map(|Leg { from, bearing_deg, distance_m }| {
        format!(
            "From {from}: bearing {} true, {distance_m} metres.",
            spelt(&format!("{bearing_deg:03}"))
        )
    }));
    lines
}

/// `frame` is the whole picture if it is still to be had. The flight's small copy stands in for it.
fn surroundings(
    paper: &Paper,
    alert: &RankedAlert,
    frame: Option<&Picture>,
) -> Result<Option<Value>> {
    let flight = &paper.mission.flights[alert.flight_index];
    let overview = flight.sized_overview(alert.frame_id)?.and_then(|(jpeg, size_px)| {
        let pixels = image::load_from_memory(&jpeg).ok()?.into_rgb8();
        Some((f64::from(pixels.width()) / size_px.x, Picture::from(pixels)))
    });
    let shown =
        frame.map(|frame| (1.0, frame)).or(overview.as_ref().map(|(scale, small)| (*scale, small)));
    let Some(((scale, picture), [bbox, _])) = shown.zip(alert.boxes) else { return Ok(None) };
    let view = flight.view(alert.frame_id)?;
    let north = view.as_ref().and_then(|view| view.north_at(bbox));
    let m_per_px = view
        .and_then(|view| view.length_m(bbox))
        .map(|length_m| length_m / bbox.longer_side() / scale);
    let longest_px = f64::from(picture.width().max(picture.height()));
    let wanted_m = SURROUNDINGS_M.max(2.2 * alert.radius_m.unwrap_or(0.0));
    let side_px = m_per_px.map_or(longest_px / 3.0, |m_per_px| wanted_m / m_per_px).min(longest_px);
    let square = TurnedSquare {
        middle: scale * DVec2::from(bbox.centre()),
        side_px,
        up: north.unwrap_or(DVec2::NEG_Y),
    };
    Ok(Some(context! {
        picture => data_url("image/jpeg", &encode_jpeg(&square.cut_from(picture, SURROUNDINGS_PX)?)?),
        is_north_up => north.is_some(),
        side_m => m_per_px.map(|m_per_px| (m_per_px * side_px).round() as u32),
    }))
}

pub fn card(paper: &Paper, alert: &RankedAlert, frame: Option<&Picture>) -> Result<String> {
    let legs = alert.place().map(|place| legs(paper, place)).transpose()?.unwrap_or_default();
    // Some map apps go only by the first pair, and others drop a pin only for the query.
    let link = |LatLon { lat, lon }| qr_code(&format!("geo:{lat:.6},{lon:.6}?q={lat:.6},{lon:.6}"));
    let height_m = paper
        .terrain
        .as_ref()
        .zip(alert.place())
        .and_then(|(terrain, place)| terrain.elevation_m(place));
    let row = |leg: &Leg| context! { from => &leg.from, bearing => format!("{:03}", leg.bearing_deg), distance_m => leg.distance_m };
    let card = context! {
        find => paper.find(alert, true)?,
        surroundings => surroundings(paper, alert, frame)?,
        height_m => height_m.map(|height_m| height_m.round() as i32),
        legs => legs.iter().map(row).collect::<Vec<_>>(),
        words => radio_words(paper, alert, legs.first()),
        qr_code => alert.place().map(link).transpose()?,
    };
    paper.render("card.html", card)
}
