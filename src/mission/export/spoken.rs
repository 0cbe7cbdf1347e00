//! Names and positions as they are read over a radio.

const ALPHABET: [&str; 26] = [
    "Alfa", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot", "Golf", "Hotel", "India", "Juliett",
    "Kilo", "Lima", "Mike", "November", "Oscar", "Papa", "Quebec", "Romeo", "Sierra", "Tango",
    "Uniform", "Victor", "Whiskey", "X-ray", "Yankee", "Zulu",
];
const DIGITS: [&str; 10] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

/// Gives each letter and digit by itself, and each space as a pause.
pub fn spelt(text: &str) -> String {
    let word = |letter: char| match letter {
        'A'..='Z' => Some(ALPHABET[letter as usize - 'A' as usize]),
        '0'..='9' => Some(DIGITS[letter as usize - '0' as usize]),
        '.' => Some("decimal"),
        '-' => Some("minus"),
        '°' => Some("degrees"),
        '\'' => Some("minutes"),
        _ => None,
    };
    let group = |group: &str| group.chars().filter_map(word).collect::<Vec<_>>().join(" ");
    text.split(' ').map(group).collect::<Vec<_>>().join(", ")
}

/// Takes a position as `Notation` writes it.
pub fn spoken_position(written: &str) -> String {
    let group = |group: &str| match group {
        "N" => "north".to_owned(),
        "S" => "south".to_owned(),
        "E" => "east".to_owned(),
        "W" => "west".to_owned(),
        _ => spelt(group),
    };
    written.split(' ').map(group).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sign_hemisphere_or_leading_zero_is_lost() {
        assert_eq!(spoken_position("4.0, -9.1"), "four decimal zero, minus nine decimal one");
        assert_eq!(
            spoken_position("S 4° 06.1', W 7°"),
            "south, four degrees, zero six decimal one minutes, west, seven degrees"
        );
        assert_eq!(
            spoken_position("05N NE 070"),
            "zero five November, November Echo, zero seven zero"
        );
    }
}
