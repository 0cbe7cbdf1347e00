//! Which way a photo looked, by each maker's own convention for the angles in its XMP.

use crate::geo::{Attitude, Facing, rotation_of};
use crate::input::pose::xmp::Xmp;

/// These are DJI's and newer Autel's, Parrot's, and Skydio's. A pitch of 0 is level.
const FROM_LEVEL: [&str; 3] = ["gimbal{}degree", "camera{}degree", "cameraorientationned/{}"];
/// No camera looks further backwards than this, so a lower pitch counts from level.
const LEAST_FROM_DOWN_DEG: f64 = -60.0;

#[derive(Clone, Copy)]
struct Angles {
    yaw_deg: Option<f64>,
    pitch_deg: f64,
    roll_deg: f64,
}

pub struct PhotoAngles<'a> {
    pub xmp: &'a Xmp,
    /// This is the make and the model, in lower case.
    pub camera: &'a str,
    /// It stands in for a yaw that is missing.
    pub facing: Option<Facing>,
    /// The picture is stored taller than it is wide.
    pub is_portrait: bool,
}

impl PhotoAngles<'_> {
    /// Gives `None` for angles whose convention is not known.
    pub fn attitude(&self) -> Option<Attitude> {
        let usual =
            FROM_LEVEL.into_iter().find_map(|pattern| self.counted_from_level(self.like(pattern)?));
        usual
            .or_else(|| self.of_teal())
            .or_else(|| self.of_sensefly())
            .or_else(|| self.of_pix4ds_schema())
    }

    fn named(&self, names: [&str; 3]) -> Option<Angles> {
        let [yaw_deg, pitch, roll] = names.map(|name| self.xmp.number(&[name]));
        Some(Angles { yaw_deg, pitch_deg: pitch?, roll_deg: roll.unwrap_or(0.0) })
    }

    fn like(&self, pattern: &str) -> Option<Angles> {
        let names = ["yaw", "pitch", "roll"].map(|angle| pattern.replace("{}", angle));
        self.named(names.each_ref().map(String::as_str))
    }

    fn counted_from_level(
        &self,
        Angles { yaw_deg, pitch_deg, roll_deg }: Angles,
    ) -> Option<Attitude> {
        let angles_deg = [yaw_deg.unwrap_or(0.0), pitch_deg, roll_deg];
        let upright_deg = Attitude::upright_deg(angles_deg, self.is_portrait);
        match yaw_deg {
            // Aircraft that do not report their gimbal write zeros.
            _ if angles_deg == [0.0; 3] || upright_deg == [0.0; 3] => None,
            Some(_) => Attitude::of_gimbal(upright_deg),
            None => Attitude::on_airframe(self.facing, upright_deg),
        }
    }

    /// The angles are those of an airframe whose camera looks straight down.
    fn counted_from_down(
        &self,
        Angles { yaw_deg, pitch_deg, roll_deg }: Angles,
    ) -> Option<Attitude> {
        let airframe = match yaw_deg {
            Some(yaw_deg) => Attitude::checked(rotation_of([yaw_deg, pitch_deg, roll_deg])),
            None => Attitude::on_airframe(self.facing, [0.0, pitch_deg, roll_deg]),
        }?;
        Some(Attitude { rotation: airframe.rotation * rotation_of([0.0, -90.0, 0.0]), ..airframe })
    }

    /// Teal gives the camera's angles against the airframe's.
    fn of_teal(&self) -> Option<Attitude> {
        let [airframe, camera] = ["platform{}", "camera{}"].map(|pattern| {
            let angles = self.like(pattern)?;
            Some(rotation_of([angles.yaw_deg?, angles.pitch_deg, angles.roll_deg]))
        });
        Attitude::checked(airframe? * camera?)
    }

    /// Its older aircraft carry other makers' cameras, and have names of their own for the angles.
    fn of_sensefly(&self) -> Option<Attitude> {
        let is_theirs = self.camera.contains("sensefly") || self.xmp.declares("sensefly");
        let angles = self.like("{}").or_else(|| self.named(["heading", "pitchangle", "rollangle"]));
        let angles = angles.filter(|_| is_theirs)?;
        let attitude = self.counted_from_down(angles)?;
        // Mapping programs disagree on the sign of its roll, so the error holds both.
        Some(Attitude {
            tilt_error_deg: attitude.tilt_error_deg + 2.0 * angles.roll_deg.abs(),
            ..attitude
        })
    }

    /// Makers who use its names disagree on whether a pitch of 0 is level or straight down.
    fn of_pix4ds_schema(&self) -> Option<Attitude> {
        let (angles, is_autel) = (self.like("{}")?, self.camera.contains("autel"));
        let least_deg = if is_autel { -5.0 } else { LEAST_FROM_DOWN_DEG };
        // The XL715 is Autel's EVO Lite 640T.
        if self.camera.contains("xl715") || angles.pitch_deg < least_deg {
            return self.counted_from_level(angles);
        }
        self.counted_from_down(angles).filter(|_| is_autel || self.camera.contains("sentera"))
    }
}
