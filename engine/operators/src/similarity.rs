//! How alike two texts are, and how they sound.

use rphonetic::{DoubleMetaphone, Encoder, Metaphone, RefinedSoundex, Soundex};
use samovar_runtime::{Error, Result};
pub use strsim::{levenshtein, osa_distance as damerau_levenshtein};

/// Kettle's score: minus the edits between the texts, whatever their letter case.
pub fn needleman_wunsch(left: &str, right: &str) -> i64 {
    -(levenshtein(&left.to_lowercase(), &right.to_lowercase()) as i64)
}

pub fn jaro(left: &str, right: &str) -> f64 {
    let (short, long) = if left.chars().count() > right.chars().count() { (right, left) } else { (left, right) };
    let long: Vec<char> = long.chars().collect();
    let reach = (long.len() / 2).saturating_sub(1);
    let mut taken = vec![false; long.len()];
    let mut take_partner = |(index, letter): &(usize, char)| {
        let mut window = index.saturating_sub(reach)..long.len().min(index + reach + 1);
        window.find(|&other| !taken[other] && long[other] == *letter).map(|other| taken[other] = true).is_some()
    };
    let matched: Vec<char> = short.chars().enumerate().filter(&mut take_partner).map(|(_, letter)| letter).collect();
    if matched.is_empty() {
        return 0.0;
    }
    let partners = long.iter().zip(&taken).filter(|(_, taken)| **taken).map(|(letter, _)| letter);
    let swaps = (partners.zip(&matched).filter(|(one, other)| one != other).count() / 2) as f64;
    let count = matched.len() as f64;
    (count / left.chars().count() as f64 + count / right.chars().count() as f64 + (count - swaps) / count) / 3.0
}

/// Kettle's variant, in which all of the common start counts and not just four letters.
pub fn jaro_winkler(left: &str, right: &str) -> f64 {
    let jaro = jaro(left, right);
    let common = left.chars().zip(right.chars()).take_while(|(one, other)| one == other).count() as f64;
    let weight = (1.0 / left.chars().count().max(right.chars().count()) as f64).min(0.1);
    if jaro < 0.7 { jaro } else { jaro + weight * common * (1.0 - jaro) }
}

pub fn soundex(text: &str) -> Result<String> {
    Ok(Soundex::default().encode(english(text)?))
}

pub fn refined_soundex(text: &str) -> Result<String> {
    Ok(RefinedSoundex::default().encode(english(text)?))
}

fn english(text: &str) -> Result<&str> {
    match text.chars().find(|letter| letter.is_alphabetic() && !letter.is_ascii()) {
        Some(letter) => Err(Error::new(format_args!("Soundex has no code for the letter [{letter}] in [{text}]"))),
        None => Ok(text),
    }
}

pub fn metaphone(text: &str) -> String {
    let mut letters = text.chars();
    match (letters.next(), letters.next()) {
        (Some(only), None) if only.len_utf16() == 1 => only.to_uppercase().collect(),
        (_, None) => String::new(),
        _ => Metaphone::default().encode(&silenced(text)),
    }
}

/// None for a blank text.
pub fn double_metaphone(text: &str) -> Option<String> {
    let text = text.trim().replace(['ç', 'Ç'], "S").replace(['ñ', 'Ñ'], "N");
    (!text.is_empty()).then(|| DoubleMetaphone::default().encode(&silenced(&text)))
}

/// The encoders count bytes, so each letter that they have no sound for becomes one silent byte.
fn silenced(text: &str) -> String {
    text.to_uppercase().replace(|letter: char| !letter.is_ascii(), "?")
}

/// The share of pairs of neighbouring letters that the texts' words have in common, whatever their letter case.
pub fn letter_pairs(left: &str, right: &str) -> f64 {
    let pairs = |text: &str| {
        let letters: Vec<char> = text.to_uppercase().chars().collect();
        let pairs = letters.array_windows::<2>().filter(|pair| !pair.iter().any(char::is_ascii_whitespace));
        pairs.copied().collect::<Vec<_>>()
    };
    let own = pairs(left);
    let mut others = pairs(right);
    let total = own.len() + others.len();
    let take =
        |pair: &&[char; 2]| others.iter().position(|other| other == *pair).map(|at| others.swap_remove(at)).is_some();
    if left.is_empty() && right.is_empty() { 1.0 } else { 2.0 * own.iter().filter(take).count() as f64 / total as f64 }
}

/// Fuzzy match's Jaro score, which ignores letter case and looks for partners at another distance than [`jaro`].
pub fn caseless_jaro(left: &str, right: &str) -> f64 {
    let [left, right] = [left, right].map(|text| text.to_lowercase().chars().collect::<Vec<_>>());
    let reach = left.len().min(right.len()) / 2 + 1;
    let ours = partnered(&left, &right, reach);
    let theirs = partnered(&right, &left, reach);
    if ours.is_empty() || ours.len() != theirs.len() {
        return 0.0;
    }
    let count = ours.len() as f64;
    let swaps = ours.iter().zip(&theirs).filter(|(one, other)| one != other).count() / 2;
    (count / left.len() as f64 + count / right.len() as f64 + (count - swaps as f64) / count) / 3.0
}

/// The letters that each find an equal one in `others`, less than `reach` ahead.
fn partnered(letters: &[char], others: &[char], reach: usize) -> Vec<char> {
    let mut free: Vec<_> = others.iter().copied().map(Some).collect();
    let take = |(index, letter): (usize, &char)| {
        let mut near = free.iter_mut().take(index + reach).skip(index.saturating_sub(reach));
        near.find(|other| **other == Some(*letter))?.take()
    };
    letters.iter().enumerate().filter_map(take).collect()
}

/// [`caseless_jaro`], raised for up to four letters of a common start.
pub fn caseless_jaro_winkler(left: &str, right: &str) -> f64 {
    let pairs = left.chars().zip(right.chars()).take(4);
    let common = pairs.take_while(|(one, other)| one.to_lowercase().eq(other.to_lowercase())).count() as f64;
    let jaro = caseless_jaro(left, right);
    jaro + common * 0.1 * (1.0 - jaro)
}
