//! What a value is called by the structure around it, where its own key does not say.

/// How many of the last steps to a value are read.
pub const WAY_REACH: usize = 6;
/// How many of a record's captions are read.
pub const MOST_CAPTIONS: usize = 4;
/// A longer key or caption is no name.
const LONGEST_NAME: usize = 128;

/// Keys whose value says what the record's `value` is.
const CAPTION_KEYS: &str = "name key label field type kind system parameterkey";
const VALUE_KEYS: &str = "value values val parametervalue";
const NUMBER_KEYS: &str = "number numbers num no nr digits e164";
/// Keys that say which one or which form it is, and leave what it is to the key above.
const VARIANT_KEYS: &str = "home work office business personal primary secondary main default \
    current old new previous raw plain plaintext formatted national international key token items";
/// Last words of keys that tell about the things in a collection, and are none of them.
const DETAIL_WORDS: &str = "id ids count total sum at date time type name version hash algorithm \
    policy pattern format url path price";

/// Whether this key's value names what its record holds, as in `{"name": "password", "value": …}`.
pub fn is_caption_key(key: &str) -> bool {
    is_among(key, CAPTION_KEYS)
}

/// The other names of a value. `way` has the keys that lead to it, and `None` for a place in a
/// list. `captions` are those of its record.
pub fn labels(text: &str, way: &[Option<&str>], captions: &[&str]) -> Vec<String> {
    let way = &way[way.len().saturating_sub(WAY_REACH)..];
    let Some(at) = way.iter().rposition(Option::is_some) else {
        return Vec::new();
    };
    let (key, above) = (way[at].unwrap_or_default(), &way[..at]);
    let is_number = is_among(key, NUMBER_KEYS);
    let mut outer = Vec::new();
    if is_number || is_among(key, VALUE_KEYS) {
        outer.extend(captions.iter().take(MOST_CAPTIONS));
    }
    if is_vague(key) {
        let owner = above.iter().rev().flatten().find(|key| !is_vague(key));
        outer.extend(owner.map(|owner| singular(owner).unwrap_or(owner)));
    } else if let Some(Some(owner)) = above.last()
        && text.bytes().any(|byte| byte.is_ascii_digit())
        && !is_among(last_word(key), DETAIL_WORDS)
    {
        // A collection by name: `{"passwords": {"admin": …}}`.
        outer.extend(singular(owner));
    }
    // Tables have cells, and statistics have a figure for mobile.
    outer.retain(|name| is_number || !is_among(last_word(name), "cell mobile"));
    outer.extend(singular(key).filter(|name| !is_vague(key) && !is_among(last_word(name), "cell")));
    outer.retain(|name| name.len() <= LONGEST_NAME);
    let label = |name: &str| match is_number && !is_among(last_word(name), NUMBER_KEYS) {
        true => format!("{name} number"),
        false => name.into(),
    };
    outer.into_iter().map(label).collect()
}

fn is_vague(key: &str) -> bool {
    let lists = [VALUE_KEYS, NUMBER_KEYS, VARIANT_KEYS];
    lists.iter().any(|list| is_among(key, list))
}

fn is_among(word: &str, list: &str) -> bool {
    let mut words = list.split(' ');
    words.any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Of `created_at`, `created at` or `createdAt`.
fn last_word(key: &str) -> &str {
    let key = &key[key.ceil_char_boundary(key.len().saturating_sub(LONGEST_NAME))..];
    let word = key.rsplit(['_', '-', ' ', '.']).next().unwrap_or_default();
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let hump = word.as_bytes().windows(2).rposition(is_hump);
    &word[hump.map_or(0, |at| at + 1)..]
}

/// `phone` for `phones`, `phone_list` and `phoneList`.
fn singular(key: &str) -> Option<&str> {
    let last = last_word(key);
    let one = match is_among(last, "list array history") {
        true => key[..key.len() - last.len()].trim_end_matches(['_', '-', ' ', '.']),
        false => key,
    };
    let stem = one.strip_suffix(['s', 'S']);
    let one = stem.filter(|it| !it.ends_with(['s', 'S'])).unwrap_or(one);
    (!one.is_empty() && one.len() < key.len()).then_some(one)
}
