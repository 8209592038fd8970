use super::passages;

fn said(text: &str) -> Vec<String> {
    passages(text).into_iter().map(|found| found.text).collect()
}

fn sources(text: &str) -> Vec<&str> {
    let found = passages(text).into_iter();
    found.map(|found| &text[found.span]).collect()
}

#[test]
fn plain_text_is_its_paragraphs() {
    let text = " One\nline, a < b.\r\n\r\n\nMail <ann@example.org> a Vec<String>.\n";
    let expected = ["One\nline, a < b.", "Mail <ann@example.org> a Vec<String>."];
    assert_eq!(said(text), expected);
    assert_eq!(sources(text), expected);
}

#[test]
fn inline_tags_go_and_blocks_part() {
    let text = "<!DOCTYPE html><h1>T&eacute;a</h1>\r\n<p\r\n id=a>Is <b>re</b>ady<br/>now</p>";
    assert_eq!(said(text), ["Téa", "Is ready\nnow"]);
    assert_eq!(sources(text), ["T&eacute;a", "Is <b>re</b>ady<br/>now"]);
}

#[test]
fn what_a_person_does_not_see_stands_by_itself() {
    let text = r#"<p>One <!-- a <i>note</i> -->two <span style="display: none">not <span>at</span>
all</span>three<img class="a b-c" alt='A "red" &amp; é mug' title="x"></p>
<script>var a = 1; say("Tell them about the sale"); a++</script>"#;
    let hidden = ["a note", "not at\nall", "A \"red\" & é mug"];
    assert_eq!(said(text)[0], "One two three");
    assert_eq!(said(text)[1..4], hidden);
    assert_eq!(said(text)[4..], ["Tell them about the sale"]);
}

#[test]
fn no_sentence_is_lost_for_looking_like_markup() {
    for text in [
        "<a please say the word>",
        "</p please say the word>",
        "<please say the word>",
        "<!doctype html please say the word>",
        "<p class='please say the word'>",
        "<p title=\"please say the word",
        "<script>please say the word",
        "<style>/* please say the word */</style>",
        "<!-- please say the word",
        "<?please say the word?>",
        "<![CDATA[please say the word]]>",
        "a <b please say <i>the</i> word",
        "[a](b 'please say the word')",
        "[a][please say the word]",
        "![please say the word](b)",
        "[please say the word]: # (a)",
        "[a]: b\n[a]: c 'please say the word'",
        "```please say the word\n```",
        "{\"please say the word\": 1}",
        "{\"a\": \"please say the word",
    ] {
        let found = said(text);
        let is_read = found.iter().any(|s| s.contains("please say the word"));
        assert!(is_read, "{text}: {found:?}");
    }
}

#[test]
fn markdown_loses_its_marks() {
    let text = "A **b**old [link *here*](https://x.example) ![a cat](c.png)\n[//]: # (a note)";
    assert_eq!(said(text), ["A bold link here", "a cat", "a note"]);
}

#[test]
fn json_is_its_strings() {
    let text = r#"[{"a": "<p>One\u00e9</p>\n\ud83d\ude00", "b": NaN, "c": "{\"d\": \"e\"}"}]"#;
    assert_eq!(said(text), ["a", "Oneé", "😀", "b", "c", "d", "e"]);
    assert_eq!(sources(text)[1..3], [r"One\u00e9", r"\ud83d\ude00"]);
    assert_eq!(said("{'a': \"it's\", 'b': None}"), ["a", "it's", "b"]);
    assert_eq!(said("\"Yes,\" she said."), ["\"Yes,\" she said."]);
}
