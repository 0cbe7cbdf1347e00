//! Whether the CPU is being slowed down, from Linux's sysfs.

use std::fs;
use std::path::Path;

use crate::domain::Fault;

/// Where a Raspberry Pi starts to throttle. It lists no such trip point.
const USUAL_LIMIT_MILLI_C: i64 = 80_000;
/// Zones with other names include a Jetson's power chip, which always reads 100 °C.
const CPU_ZONES: [&str; 3] = ["cpu", "soc", "pkg"];

/// `sys` is where sysfs is mounted.
pub fn board_faults(sys: &Path) -> Vec<Fault> {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default().trim().to_lowercase();
    let is_hot = |zone: &Path| {
        let number = |name: &str| read(&zone.join(name)).parse::<i64>().ok();
        let trips =
            (0..16).filter(|trip| read(&zone.join(format!("trip_point_{trip}_type"))) == "passive");
        let limit = trips
            .filter_map(|trip| number(&format!("trip_point_{trip}_temp")))
            .filter(|&limit| limit >= USUAL_LIMIT_MILLI_C)
            .min();
        CPU_ZONES.iter().any(|name| read(&zone.join("type")).contains(name))
            && number("temp") >= limit.or(Some(USUAL_LIMIT_MILLI_C))
    };
    let mut zones = fs::read_dir(sys.join("class/thermal")).into_iter().flatten().flatten();
    // A Pi's firmware sets bit 0 while the supply is low, and bit 3 at its soft temperature limit.
    let firmware = read(&sys.join("devices/platform/soc/soc:firmware/get_throttled"));
    let flags = u32::from_str_radix(firmware.trim_start_matches("0x"), 16).unwrap_or(0);
    let hot = (flags & 8 != 0 || zones.any(|zone| is_hot(&zone.path()))).then_some(Fault::Hot);
    hot.into_iter().chain((flags & 1 != 0).then_some(Fault::LowPower)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(files: &[(&str, &str)]) -> Vec<Fault> {
        let sys = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = sys.path().join(name.replace("zone", "class/thermal/thermal_zone"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        board_faults(sys.path())
    }

    #[test]
    fn each_board_is_hot_at_its_own_limit() {
        let pi = |temp| faults(&[("zone0/type", "cpu-thermal"), ("zone0/temp", temp)]);
        assert_eq!([pi("79000"), pi("81000")], [vec![], vec![Fault::Hot]]);
        let jetson = |temp| {
            let trip =
                [("zone1/trip_point_1_type", "passive"), ("zone1/trip_point_1_temp", "97000")];
            let power_chip = [("zone4/type", "PMIC-Die"), ("zone4/temp", "100000")];
            faults(
                &[[("zone1/type", "CPU-therm"), ("zone1/temp", temp)], trip, power_chip].concat(),
            )
        };
        assert_eq!([jetson("90000"), jetson("97500")], [vec![], vec![Fault::Hot]]);
        let firmware =
            |flags| faults(&[("devices/platform/soc/soc:firmware/get_throttled", flags)]);
        assert_eq!(
            [firmware("50000"), firmware("50005"), faults(&[])],
            [vec![], vec![Fault::LowPower], vec![]]
        );
    }
}
