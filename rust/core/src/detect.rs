//! Checks written in Rust, for what no pattern can say. rules/detectors.toml gives them their
//! ids and examples.

mod alphabets;
mod salad;
mod spelling;

use firewall_rulebook::catalog::Detector;
use firewall_rulebook::fold::Oddities;

use crate::Span;
use crate::decode::{Decoder, Route};
use crate::search::skeleton::{Shape, Skeleton};

pub use alphabets::hidden_characters;

/// A text in one of the two forms that detectors read.
pub(crate) enum Subject<'a> {
    Folded(&'a str, &'a Skeleton, Route),
    Unfolded(&'a str, Oddities),
}

/// Whether the detector can fire on an ASCII text that has no [`Shape`].
pub(crate) fn needs_no_shape(detector: Detector) -> bool {
    matches!(
        detector,
        Detector::Flood | Detector::MarkedLetters | Detector::TokenSalad
    )
}

/// The first place where the detector fires.
#[inline]
pub(crate) fn find(detector: Detector, subject: &Subject) -> Option<Span> {
    match *subject {
        Subject::Unfolded(text, oddities) => match detector {
            Detector::HiddenMessage if oddities.has(Oddities::INVISIBLE) => {
                alphabets::hidden_message(text)
            }
            Detector::Zalgo if oddities.has(Oddities::STACKING) => alphabets::zalgo(text),
            Detector::Braille if oddities.has(Oddities::BRAILLE) => alphabets::braille(text),
            _ => None,
        },
        Subject::Folded(text, skeleton, route) => {
            // The other readings are stretches of a text, with ends of no meaning.
            let whole = matches!(route.last, None | Some(Decoder::Tokens));
            match detector {
                Detector::Morse if skeleton.has(Shape::Wordless) => {
                    alphabets::morse(text, skeleton)
                }
                Detector::MarkedLetters => spelling::marked_letters(text),
                Detector::Flood if whole => spelling::flood(text, skeleton),
                Detector::TokenSalad if whole => salad::token_salad(text),
                _ => None,
            }
        }
    }
}
