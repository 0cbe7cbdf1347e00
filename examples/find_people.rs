use sarspot::{Error, Spotter};

fn main() -> Result<(), Error> {
    let spotter = Spotter::new("rgb")?;
    for photo in std::env::args().skip(1) {
        let spotted = spotter.search_photo(&photo)?;
        for person in spotted.people {
            println!("{photo}: {:.0}% at {:?}", 100.0 * person.confidence, person.box_px);
        }
        if let Some(damage) = spotted.damage {
            eprintln!("{photo} was searched only in part: {damage}");
        }
    }
    Ok(())
}
