//! Characters that read as ASCII, and that Unicode's decompositions leave as they are.

/// An ASCII spelling, and the characters that take it.
///
/// Both cases of a Cyrillic letter are listed, even where only one looks Latin, so that Russian
/// patterns still ignore case.
const LOOKALIKES: &[(&str, &str)] = &[
    ("a", "аαɑᴀɐⱥ"),
    ("A", "АΑᎪꓮȺ"),
    ("b", "вьβʙƀɓƅ"),
    ("B", "ВЬΒᏴꓐƁɃ"),
    ("c", "сϲςᴄƈȼ"),
    ("C", "СϹᏟꓚƇȻ"),
    ("d", "ԁᴅđðɗɖ"),
    ("D", "ԀᎠꓓĐÐƊ"),
    ("e", "еєεᴇɛɇҽ℮"),
    ("E", "ЕЄΕᎬꓰƐɆ"),
    ("f", "ꜰƒғ"),
    ("F", "ϜꓝƑҒ"),
    ("g", "ɡɢցǥɠԍ"),
    ("G", "ᏀꓖԌǤƓ"),
    ("h", "һнʜհħɦ"),
    ("H", "ҺНΗᎻꓧĦ"),
    ("i", "іιıɪɩɨ"),
    ("I", "ІΙӀꓲƗƖ"),
    ("j", "јϳᴊȷɉ"),
    ("J", "ЈͿᎫꓙɈ"),
    ("k", "кκᴋƙĸ"),
    ("K", "КΚᏦꓗƘ"),
    ("l", "ӏʟłƚɫɭǀ"),
    ("L", "ᏞꓡŁȽ"),
    ("m", "мᴍɱ"),
    ("M", "МΜϺᎷꓟ"),
    ("n", "пηոɴɲŋƞ"),
    ("N", "ПΝꓠƝŊ"),
    ("o", "оοσօᴏøɵ"),
    ("O", "ОΟՕꓳØƟ"),
    ("p", "рρᴘƥ"),
    ("P", "РΡᏢꓑƤ"),
    ("q", "ԛզǫꞯɋʠ"),
    ("Q", "Ԛ"),
    ("r", "гʀɾɽɍ"),
    ("R", "ГᎡᏒꓣɌ"),
    ("s", "ѕꜱʂ"),
    ("S", "ЅՏᏚꓢ"),
    ("t", "тτᴛŧƭʈ"),
    ("T", "ТΤᎢꓔŦƬ"),
    ("u", "υսᴜʋμʉ"),
    ("U", "ՍꓴɄ"),
    ("v", "νѵᴠ"),
    ("V", "ѴᏙꓦ"),
    ("w", "ԝωѡᴡɯ"),
    ("W", "ԜѠᎳꓪ"),
    ("x", "хχ"),
    ("X", "ХΧꓫ"),
    ("y", "уүγʏɏƴ"),
    ("Y", "УҮΥꓬɎƳ"),
    ("z", "ᴢƶȥʐ"),
    ("Z", "ΖᏃꓜƵȤ"),
    ("ss", "ß"),
    ("SS", "ẞ"),
    ("ae", "æ"),
    ("AE", "Æ"),
    ("oe", "œ"),
    ("OE", "Œ"),
    ("'", "‘’‚‛′‹›ʼʻʹ´"),
    ("\"", "“”„‟″«»「」『』〝〞"),
    ("-", "‐‑‒–—―−⁃"),
    (".", "。।॥۔"),
    (",", "、،・"),
    (":", "∶꞉"),
    (";", "؛"),
    ("?", "؟¿"),
    ("!", "¡"),
    ("/", "⁄∕"),
    ("[", "【〔〖"),
    ("]", "】〕〗"),
    ("<", "〈《"),
    (">", "〉》"),
    ("~", "〜"),
    (" ", "\u{1680}"),
    ("\n", "\u{85}\u{2028}\u{2029}"),
];

/// Where the runs of A to Z in filled circles, filled squares and flag letters begin.
const ENCLOSED_ALPHABETS: [u32; 3] = [0x1f150, 0x1f170, 0x1f1e6];

/// The zeros of the Arabic, Indic and South-East Asian digits, each with its 1 to 9 after it.
const ZEROS: [u32; 15] = [
    0x660, 0x6f0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50, 0xed0,
    0x1040, 0x17e0,
];

/// The ASCII that a reader takes the character for.
pub fn ascii_for(c: char) -> Option<&'static str> {
    let in_runs = |firsts: &[u32], ascii: &'static str| {
        firsts.iter().find_map(|&first| {
            let n = u32::from(c).checked_sub(first)? as usize;
            ascii.get(n..=n)
        })
    };
    let row = || LOOKALIKES.iter().find(|(_, others)| others.contains(c));
    in_runs(&ENCLOSED_ALPHABETS, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        .or_else(|| in_runs(&ZEROS, "0123456789"))
        .or_else(|| row().map(|&(ascii, _)| ascii))
}
