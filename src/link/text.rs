//! An alert as one line that a stock ground station shows.

use crate::domain::Alert;
use crate::geo::Position;

/// One STATUSTEXT's worth: Mission Planner does not join longer text from chunks.
pub const TEXT_BYTES: usize = 50;
const LABEL_BYTES: usize = 8;

/// An alert in at most 50 bytes of printable ASCII, for a stock ground station to show.
///
/// It gives the person's position and its radius; or else the camera's, marked as such; or else
/// the frame and the pixel.
pub fn status_text(alert: &Alert) -> String {
    let mut label = printable(alert.best.label.as_str()).to_ascii_uppercase();
    label.truncate(LABEL_BYTES);
    let head = format!("{label} #{} {:.0}%", alert.id, alert.best.peak * 100.0);
    if let Some(Position { place, radius_m, .. }) = alert.position {
        let text = format!("{head} {:.5},{:.5} ~{:.0}m", place.lat, place.lon, radius_m.ceil());
        return text[text.len().saturating_sub(TEXT_BYTES)..].to_owned();
    }
    if let Some(camera) = alert.best.camera {
        return format!("{head} cam {:.5},{:.5}", camera.lat, camera.lon);
    }
    let [x, y] = alert.best.bbox.centre();
    let pixel = format!("x{x:.0} y{y:.0}");
    let name = printable(&alert.best.frame);
    // The end of a path is what tells one photo from the next.
    let room = TEXT_BYTES.saturating_sub(head.len() + pixel.len() + 2);
    format!("{head} {} {pixel}", &name[name.len().saturating_sub(room)..])
}

pub fn printable(text: &str) -> String {
    text.chars().map(|letter| if (' '..='~').contains(&letter) { letter } else { '?' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Sighting;
    use crate::geo::{Basis, HeightSource, LatLon};
    use crate::imaging::BBox;

    fn alert(id: usize, frame: &str, camera: Option<LatLon>) -> Alert {
        let (bbox, position) = (BBox::around([1432.2, 1020.0], [60.0, 60.0]), Err(String::new()));
        let best = Sighting {
            appearance: None,
            has_colour: false,
            warmest_c: None,
            frame: frame.into(),
            label: "person".into(),
            bbox,
            peak: 0.93,
            camera,
            position,
        };
        Alert::first(id, best)
    }

    fn placed(id: usize, place: LatLon, radius_m: f64) -> Alert {
        let position = Position {
            place,
            radius_m,
            basis: Basis::Terrain,
            height_source: HeightSource::AboveSea,
        };
        Alert { position: Some(position), ..alert(id, "a.jpg", None) }
    }

    #[test]
    fn the_text_says_where_to_look() {
        let place = LatLon { lat: 46.8422, lon: -91.994 };
        assert_eq!(status_text(&placed(7, place, 11.2)), "PERSON #7 93% 46.84220,-91.99400 ~12m");
        assert_eq!(
            status_text(&alert(7, "a.jpg", Some(place))),
            "PERSON #7 93% cam 46.84220,-91.99400"
        );
        assert_eq!(
            status_text(&alert(7, "DJI_0030.JPG", None)),
            "PERSON #7 93% DJI_0030.JPG x1432 y1020"
        );
    }

    #[test]
    fn long_names_and_numbers_still_fit_one_message() {
        let long = alert(123_456, "vol du matin/forêt\n/très long/DCIM/été_0030.JPG", None);
        assert_eq!(status_text(&long), "PERSON #123456 93% g/DCIM/?t?_0030.JPG x1432 y1020");
        let widest =
            status_text(&placed(999_999_999_999, LatLon { lat: -89.5, lon: -179.5 }, 1000.0));
        assert!(
            widest.len() == TEXT_BYTES
                && widest.ends_with("#999999999999 93% -89.50000,-179.50000 ~1000m")
        );
    }
}
