//! The order of Java's collator: letters first, then accents, then letter case.

use unicode_normalization::UnicodeNormalization;

use crate::{conventions::PROCESS, text::fold_case};

/// The characters that Java's rules order, before all others.
const RULED: &str = "_¯,;:!¡?¿/.´`^¨~·¸'\"«»()[]{}§¶©®@¤฿¢₡₢$₫€₣₤₥₦₧£₨₪₩¥*\\&#%+±÷×<=>¬|¦°µ0123456789¼½¾\
                     abcdðefghijklmnopqrstuvwxyz";
/// Blanks, accents and dashes, which count only when the letters are equal.
const MINOR: &str = " \u{a0}\u{3000}\r\t\n\u{c}\u{b}\u{301}\u{300}\u{306}\u{302}\u{30c}\u{30a}\u{30d}\u{308}\u{30b}\u{303}\
                     \u{307}\u{304}\u{337}\u{327}\u{328}\u{323}\u{332}\u{305}\u{309}-\u{ad}‐‑‒–—―−";
const LEVEL_END: u8 = 1;
const PLAIN: u8 = 2;

/// `strength` is 0 for letters only, 1 with accents, 2 with case, and 3 for identical texts.
pub(crate) fn write_key(text: &str, strength: u8, out: &mut Vec<u8>) {
    let mut accents = vec![LEVEL_END];
    let mut cases = vec![LEVEL_END];
    for letter in text.nfd() {
        let folded = if letter == 'µ' { letter } else { fold_case(letter) };
        if let Some(rank) = MINOR.chars().position(|minor| minor == letter) {
            accents.push(PLAIN + 1 + rank as u8);
        } else if !letter.is_control() {
            let mut buffer = [0; 4];
            let (spelling, is_ligature) =
                spelled_out(folded).map_or((&*folded.encode_utf8(&mut buffer), false), |text| (text, true));
            for part in spelling.chars() {
                out.extend([14, 7, 0].map(|shift| PLAIN + (weight(part) >> shift & 0x7f) as u8));
                accents.push(PLAIN);
                cases.push(PLAIN + u8::from(folded != letter) + 2 * u8::from(is_ligature));
            }
        }
    }
    let identity = std::iter::once(LEVEL_END).chain(text.bytes()).collect();
    out.extend([accents, cases, identity].into_iter().take(strength.into()).flatten());
}

fn spelled_out(letter: char) -> Option<&'static str> {
    [('ß', "ss"), ('æ', "ae"), ('œ', "oe"), ('þ', "th")].iter().find(|(one, _)| *one == letter).map(|(_, two)| *two)
}

fn weight(letter: char) -> u32 {
    let ruled = RULED.chars().position(|ruled| ruled == letter).map(|rank| rank as u32);
    ruled.or_else(|| pinyin_weight(letter)).unwrap_or(0x1_0000 + letter as u32)
}

/// In a Chinese locale the characters of GB 2312 follow its order, which is by pinyin for the common ones.
fn pinyin_weight(letter: char) -> Option<u32> {
    PROCESS.locale.starts_with("zh").then_some(())?;
    match *encoding_rs::GBK.encode(letter.encode_utf8(&mut [0; 4])).0 {
        [high @ 0xb0..=0xf7, low @ 0xa1..=0xfe] => Some(u16::from_be_bytes([high, low]).into()),
        _ => None,
    }
}
