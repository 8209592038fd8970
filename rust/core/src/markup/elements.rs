//! What HTML's elements and attributes mean for a reader.

use once_cell::race::OnceBox;
use regex_automata::meta::Regex;

/// What an element does to the text around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Block,
    Inline,
    LineBreak,
    /// It holds a script or a style sheet.
    Code,
    /// Not HTML: XML, a type in source code, or a word such as `<system>`.
    Unknown,
}

/// The role of an element, by its name in lower case.
#[rustfmt::skip]
pub fn role(name: &str) -> Role {
    match name {
        "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "dd"
        | "details" | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure"
        | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "head" | "header"
        | "hgroup" | "hr" | "html" | "iframe" | "legend" | "li" | "main" | "menu" | "nav"
        | "noscript" | "ol" | "optgroup" | "option" | "p" | "pre" | "section" | "select"
        | "summary" | "table" | "tbody" | "td" | "template" | "textarea" | "tfoot" | "th"
        | "thead" | "title" | "tr" | "ul" | "desc" | "text" => Role::Block,
        "a" | "abbr" | "acronym" | "area" | "audio" | "b" | "base" | "bdi" | "bdo" | "big"
        | "button" | "canvas" | "cite" | "code" | "col" | "colgroup" | "data" | "del" | "dfn"
        | "em" | "embed" | "font" | "i" | "img" | "input" | "ins" | "kbd" | "label" | "link"
        | "map" | "mark" | "meta" | "nobr" | "object" | "param" | "picture" | "q" | "rp" | "rt"
        | "ruby" | "s" | "samp" | "slot" | "small" | "source" | "span" | "strike" | "strong"
        | "sub" | "sup" | "time" | "track" | "tt" | "u" | "var" | "video" | "wbr"
        | "svg" | "g" | "path" | "rect" | "circle" | "ellipse" | "line" | "polygon" | "polyline"
        | "defs" | "use" | "symbol" | "tspan" | "stop" | "clippath" | "lineargradient" => {
            Role::Inline
        }
        "br" => Role::LineBreak,
        "script" | "style" => Role::Code,
        // Office documents: `w:p` is a paragraph, and `w:r` and `w:t` split its words.
        _ => match name.split_once(':') {
            Some((_, "p")) => Role::Block,
            Some((_, "br" | "tab")) => Role::LineBreak,
            Some(("w" | "a" | "o" | "v", _)) => Role::Inline,
            _ => Role::Unknown,
        },
    }
}

/// Whether the element has no end tag.
#[rustfmt::skip]
pub fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta"
        | "param" | "source" | "track" | "wbr"
    )
}

/// Whether an attribute that has no value is one of HTML's, and not a word of a sentence.
#[rustfmt::skip]
pub fn is_flag(name: &[u8]) -> bool {
    name.contains(&b'-') || matches!(
        name,
        b"allowfullscreen" | b"alt" | b"async" | b"autofocus" | b"autoplay" | b"checked"
        | b"class" | b"controls" | b"crossorigin" | b"defer" | b"disabled" | b"hidden"
        | b"itemscope" | b"loop" | b"multiple" | b"muted" | b"nomodule" | b"nowrap" | b"open"
        | b"playsinline" | b"readonly" | b"required" | b"selected" | b"style" | b"title"
        | b"value"
    )
}

/// Whether an attribute keeps its element from being seen. Style sheets are not read, and what
/// they hide is read as visible text.
pub fn hides(name: &[u8], value: &[u8]) -> bool {
    match name {
        b"style" => hiding_style().is_match(value),
        b"class" => value.split(u8::is_ascii_whitespace).any(|class| {
            matches!(
                class,
                b"hidden" | b"invisible" | b"d-none" | b"sr-only" | b"visually-hidden"
            )
        }),
        _ => false,
    }
}

fn hiding_style() -> &'static Regex {
    const PATTERN: &str = r"(?xi-u) (?:^|[;\s]) (?:
          display \s*:\s* none
        | visibility \s*:\s* (?:hidden|collapse)
        | (?:opacity|(?:max-)?(?:height|width)) \s*:\s* 0 (?:\.0+)? [a-z%]* \s* (?:[;!]|$)
        | font-size \s*:\s* (?:0 (?:\.0+)? [a-z%]* | [012](?:\.\d+)? p[xt]) \s* (?:[;!]|$)
        | (?:left|top|text-indent) \s*:\s* -\d{3}
        | color \s*:\s* (?:transparent|white|\#fff(?:fff)?) \s* (?:[;!]|$)
    )";
    static REGEX: OnceBox<Regex> = OnceBox::new();
    REGEX.get_or_init(|| Box::new(Regex::new(PATTERN).expect("the pattern is valid")))
}
