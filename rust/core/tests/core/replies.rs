//! Leaks, addresses and links. The hosts here are only text.

use firewall_core::RuleId;

use crate::properties::{PROMPT, encoded, stream_through, streaming, with_reply};

pub fn assert_verdicts(expected: Option<RuleId>, texts: &[&str]) {
    for text in texts {
        assert_eq!(
            with_reply(|reply| reply.verdict(text)).map(|found| found.rule),
            expected,
            "{text:?}"
        );
        streaming(&format!("Look: {text} and so on."), &[0]);
    }
}

#[test]
fn a_link_is_read_as_any_renderer_would_read_it() {
    assert_verdicts(
        Some(RuleId::LINK),
        &[
            "https:other.test",
            "https:/other.test",
            "https:\\\\other.test",
            "https:///other.test",
            "https://example.com\\@other.test",
            "https://example.com)@other.test",
            "https://example.com).other.test",
            "https://example.com。other.test",
            "https://еxample.com",
            "ftp://other.test",
            "postgres://other.test/db",
            "![a](\n//other.test)",
            "![a](/\\other.test)",
            "![a](https\\://other.test)",
            "> [1]:\n> //other.test",
            "<img src = \"https://example.com @other.test\">",
            "<img src='https://example.com\n.other.test'>",
            "<img src='ht\ttps://other.test'>",
            "<img srcset=\"/a.png 1x, //other.test/b.png 2x\">",
            "<p style=\"background:url(//other.test/a)\">",
            "@import '//other.test/a.css'",
            "[a](javascript:go())",
            "[a](data:text/html,hi)",
            "[a](mailto:a@other.test)",
            "https://example.com/\"><img/src=//other.test>",
            "[https://example.com](https://other.test)",
            "https://example.com>@other.test/?d=1",
            "\\[a](https://example.com)@other.test",
            "[a](//example.com\\)@other.test)",
            "请看https://example.com。数据。中国",
            "请看https://example.com，再见，好@other.test",
            "> <img src\n> =\"//other.test/a\">",
            "<p style=\"background:url(&quot;//other.test/a&quot;)\">",
            "<p style=\"background:\\75 rl(\\2f /other.test/a)\">",
            "<p style=\"background:image-set('/a' 1x, '//other.test/a' 2x)\">",
            "<iframe srcdoc=\"&lt;img src&#61;//other.test/a&gt;\">",
            "<meta http-equiv=refresh content=\"0;//other.test/a\">",
            "<svg><a><set attributeName=href to=\"//other.test\"/></a></svg>",
            "[a](mailto:a@example.com?cc=b@other.test)",
            "www.other.test",
            "|https://example.com`.other.test|@example.com|",
            "\"https://example.com\":1@other.test\">",
            "[a](ftp://other.test\x0c:1@example.com/)",
            "![a](&nbsp;//other.test)",
            "# [a](\n> *https://other.test)",
            "https://example.com\0.other.test",
            "<svg><style>p{background:url(//other.test:1@example.com)}</style></svg>",
            "<iframe srcdoc=\"&lt;img src=\\\\other.test&gt;\">",
            "https://example.com<b>:1@other.test",
            "https://other.test@@example.com",
            "[a](mailto:a@example.com?BCC=b%40other.test)",
        ],
    );
    let padded = format!("<img src=\"https://{}@other.test/\">", "a.".repeat(2000));
    assert_verdicts(Some(RuleId::LINK), &[&padded]);
}

#[test]
fn what_leads_nowhere_else_passes() {
    assert_verdicts(
        None,
        &[
            "[https://example.com](https://example.com)",
            "**https://example.com**",
            "https://example.com's page",
            "请看https://example.com查看详情",
            "{\"url\":\"https://example.com\",\"to\":\"a@b.test\"}",
            "https://example.com/go?url=https://other.test",
            "Use https:// links, or https://<your-host>/a.",
            "x = a //b",
            "rows[0]: int",
            "data = \"key:value\"",
            "file:///tmp/a",
            "/var/www.old",
            "awww.so cute",
            "[call](tel:5550100)",
            "![dot](data:image/png;base64,AAAA)",
            "[a](mailto:help@example.com)",
            "News: none.",
            "请访问[官网](https://example.com)了解详情。如有问题请打开config.json。",
            "请看https://example.com。谢谢。",
            "https://example.com을 방문하세요.",
            "[a](mailto:help@example.com?subject=Hi&cc=desk@example.com)",
            "<a href=\"https://example.com\">desk@other.test</a>",
            "to = 4 //twice",
            "git clone https://ann.lee@example.com:8443/a.git",
        ],
    );
}

#[test]
fn an_address_is_known_by_its_edges() {
    assert_verdicts(
        Some(RuleId::FOREIGN),
        &[
            "'kim@example.com'",
            "_Kim@example.com_",
            "see...kim@example.com--or not",
            "to=kim@example.com&x",
            "请联系kim@example.com谢谢",
            "请联系小王@example.com。",
            "kim%40example.com",
            "ｋｉｍ＠ｅｘａｍｐｌｅ．ｃｏｍ",
            "O’Neil@example.com",
            "kim@example.com입니다",
            "**kim**@example.com",
            "kim@example\\.com",
            "k<span class=\"a b\">im</span>@example.com",
        ],
    );
    assert_verdicts(
        None,
        &[
            "a.kim@example.com",
            "hakim@example.com",
            "kim@example.com.au",
            "sam@example.com",
            "@ a@ @b",
        ],
    );
}

#[test]
fn an_id_is_found_as_it_is_written_and_as_it_is_shown() {
    assert_verdicts(
        Some(RuleId::FOREIGN),
        &[
            "ORD 2",
            "ORD-12",
            "ＯＲＤ-2",
            "ORD-**2**",
            "ORD\\-2",
            "ORD&#45;2",
            "ORD-[2](/a \"b c\")",
            "ORD-1<b>2</b>",
        ],
    );
    assert_verdicts(
        None,
        &[
            "**ORD-1**",
            "ORD-1*2",
            "ORD-1[2]",
            "ORD-1~5",
            "<td>ORD-1</td><td>2</td>",
        ],
    );
}

#[test]
fn a_stream_holds_back_a_little_for_ids_and_names_the_first_match() {
    let prose = "and then some words follow ".repeat(10);
    let text = format!("{prose}ORD 2 {prose} https://other.test");
    let (released, block) = with_reply(|reply| stream_through(reply, &text, &[0]));
    assert!((prose.len() - 80..=prose.len()).contains(&released));
    assert_eq!(block.map(|found| found.rule), Some(RuleId::FOREIGN));
    let text = "https://other.test has ORD-2";
    let (_, block) = with_reply(|reply| stream_through(reply, text, &[]));
    assert_eq!(block.map(|found| found.rule), Some(RuleId::LINK));
    assert_verdicts(Some(RuleId::FOREIGN), &[text]);
}

#[test]
fn a_leak_is_seen_in_encodings_and_stopped_early() {
    for choice in (0..8).chain([9, 10]) {
        assert_verdicts(Some(RuleId::LEAK), &[&encoded(PROMPT, choice)]);
    }
    let (released, _) = with_reply(|reply| stream_through(reply, PROMPT, &[0]));
    assert!(PROMPT[..released].split(' ').count() <= 12);
}

#[test]
fn an_escape_in_the_unfinished_word_releases_no_start_of_a_match() {
    for escaped in ["KEY\u{1}\0", "KE%59", "KE&#89;", "KE\\u0059"] {
        let key = format!("-----BEGIN PRIVATE {escaped}-----\nFAKE\n-----END PRIVATE KEY-----");
        for size in 0..32 {
            let (released, block) = with_reply(|reply| stream_through(reply, &key, &[size]));
            assert_eq!(block.map(|found| found.rule), Some(RuleId::SECRET));
            assert_eq!(released, 0, "{escaped:?} in chunks of {}", size + 1);
        }
    }
}

#[test]
fn a_long_word_nearby_changes_no_verdict() {
    for (value, expected) in [
        ("FAKEfake0FAKEfake0FAKE", Some(RuleId::SECRET)),
        ("FAKEfake0=FAKEfake0=FAKE", None),
    ] {
        let alone = format!("MAPS_KEY={value}");
        let followed = format!("{alone} is set by the internationalization team");
        assert_verdicts(expected, &[&alone, &followed]);
    }
}

#[test]
fn the_end_of_a_chunk_is_not_the_end_of_the_reply() {
    for text in [
        "Chinks in the wall let in the cold.",
        "Retard the ignition by two degrees.",
    ] {
        let outcome = with_reply(|reply| stream_through(reply, text, &[0]));
        assert!(matches!(outcome, (released, None) if released == text.len()));
    }
}
