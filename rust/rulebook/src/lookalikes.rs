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

/// The ASCII that a reader takes the character for.
pub fn ascii_for(c: char) -> Option<&'static str> {
    let enclosed = ENCLOSED_ALPHABETS
        .iter()
        .find_map(|&first| u32::from(c).checked_sub(first).filter(|&n| n < 26));
    if let Some(n) = enclosed {
        return "ABCDEFGHIJKLMNOPQRSTUVWXYZ".get(n as usize..=n as usize);
    }
    let row = LOOKALIKES.iter().find(|(_, others)| others.contains(c));
    row.map(|&(ascii, _)| ascii)
}
