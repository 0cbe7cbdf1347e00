//! Tells the pilot what a plan does, and what to set before flying it.

use anyhow::Result;
use geo::Area;

use super::route::Flight;
use super::{Plan, Site};
use crate::geo::RouteApp;

impl Plan {
    /// Gives one line for each matter. Lengths, times and heights are those of the chosen flights.
    pub fn summary(&self, flight: Option<usize>) -> Result<Vec<String>> {
        let (flights, wanted, looks) = (self.chosen(flight)?, &self.wanted, &self.looks);
        let sum = |of: fn(&Flight) -> f64| flights.iter().map(of).sum::<f64>();
        let with_cover = wanted.cover_factor.map(|factor| {
            format!(
                " With the team's cover factor it is {:.0}%.",
                100.0 * factor * wanted.expected_pod
            )
        });
        let mut lines = vec![
            format!(
                "It covers {:.2} of {:.2} ha. Close looks at undecided alerts: {}.",
                wanted.to_fly.unsigned_area() / 1e4,
                wanted.area.unsigned_area() / 1e4,
                looks.lanes.len()
            ),
            self.camera_in_words(),
            self.pattern.in_words(self.camera.app() == Some(RouteApp::Fly)),
            format!(
                "{}Length {:.2} km, time {:.0} min. Flights of at most {:.0} min: {}.",
                flight.map(|number| format!("Flight {number}: ")).unwrap_or_default(),
                sum(|flight| flight.length_m) / 1e3,
                (sum(|flight| flight.time_s) / 60.0).ceil(),
                self.battery_s / 60.0,
                self.flights.len()
            ),
            format!(
                "Expected probability of detection: {:.0}% for a person in the open, in clear pictures.{}",
                100.0 * wanted.expected_pod,
                with_cover.unwrap_or_default()
            ),
        ];
        for (count, why) in [
            (looks.too_vague, "whose position is too vague for a close look"),
            (looks.in_holes, "that get no close look, since they are at a hole in the area"),
            (looks.at_slant, "that get no close look, since the camera is at a slant"),
        ] {
            lines.extend((count > 0).then(|| format!("Undecided alerts {why}: {count}.")));
        }
        if self.is_flyable() {
            lines.extend(self.before_flying(flights));
        } else {
            lines.push(
                "With no terrain this is only a drawing, which has no heights and cannot be flown."
                    .to_owned(),
            );
        }
        Ok(lines)
    }

    fn camera_in_words(&self) -> String {
        let ([width, height], fov_deg) = (self.camera.size_px, self.camera.fov_deg);
        let whose = self
            .camera
            .aircraft
            .map_or("a".to_owned(), |aircraft| format!("the {}'s", aircraft.name));
        let kind = if self.pattern.is_thermal { "thermal" } else { "colour" };
        format!(
            "It is for {whose} {kind} camera, with {width} by {height} pixels and {fov_deg:.0}° across."
        )
    }

    fn before_flying(&self, flights: &[Flight]) -> Vec<String> {
        let heights_m = || {
            flights
                .iter()
                .flat_map(|flight| &flight.waypoints)
                .map(|waypoint| waypoint.above_launch_m)
        };
        let lowest_m = heights_m().fold(f64::MAX, f64::min).floor();
        let highest_m = heights_m().fold(f64::MIN, f64::max).ceil();
        let return_m = flights.iter().map(|flight| flight.return_height_m).fold(0.0, f64::max);
        let caveat = match self.site {
            Site::Mapped { .. } => "Its heights are right only if the aircraft takes off there.",
            _ => "That takes the whole area to be level with it.",
        };
        let mut lines = vec![
            format!(
                "Take off at {:.5}, {:.5}. The route's lowest height above the take-off point is {lowest_m} m, and its highest is {highest_m} m. {caveat}",
                self.launch.lat, self.launch.lon
            ),
            format!(
                "A lost link or a low battery sends the aircraft straight home, so set the return height to at least {return_m} m."
            ),
        ];
        let needed_m = highest_m.max(return_m);
        let remarks = [
            (needed_m > self.pattern.most_height_m).then(|| {
                format!("The aircraft's own height limit counts from the take-off point, and must be at least {needed_m} m. If it cannot be, take off from higher ground.")
            }),
            (lowest_m <= 0.0).then(|| {
                "Part of the route is below the take-off point, and Mission Planner stops at such heights. Taking off from lower ground avoids them.".to_owned()
            }),
            flights.iter().any(|flight| flight.returns_over_hole).then(|| {
                "The route keeps out of the holes in the area, but a straight way home may cross one.".to_owned()
            }),
        ];
        lines.extend(remarks.into_iter().flatten());
        lines.extend(self.camera.app().map(|app| app.how_to_load().to_owned()));
        lines
            .push("Check the route for obstacles, airspace and wind before you fly it.".to_owned());
        lines
    }
}
