//! The links of a text, and a policy on them. The hosts here are only text.

use firewall_core::{Hosts, Link, LinkPolicy, Reply, RuleId, RuleSet, Stream, links};

use crate::properties::{stream_through, with_reply};
use crate::replies::assert_verdicts;

const URL: &str = "https://other.test/a_(b)?c=1&d=2";

fn listed(text: &str) -> Vec<(String, bool)> {
    let links = links(text).unwrap().into_iter();
    links.map(|link| (link.url, link.is_loaded)).collect()
}

#[test]
fn a_link_is_listed_once_as_it_would_be_requested() {
    for (form, is_loaded) in [
        ("See {}.", false),
        ("(see {}), and", false),
        ("**{}**", false),
        ("`{}`, and", false),
        ("<{}>", false),
        ("{\"url\":\"{}\",\"n\":1}", false),
        ("请看{}，谢谢。", false),
        ("[a]({}),b", false),
        ("[`a`]({} \"b\")", false),
        ("[a][1]\n\n[1]: {}", false),
        ("<a href=\"{}\">a</a>", false),
        ("![a]({})", true),
        ("![a `]` b](<{}>)", true),
        ("![a][1]\n\n[1]: {}", true),
        ("<img src='{}'>", true),
        ("<link title='>' href=\"{}\">", true),
        ("<p style='background:url(\"{}\")'>", true),
    ] {
        let text = form.replace("{}", URL);
        assert_eq!(listed(&text), [(URL.into(), is_loaded)], "{text:?}");
    }
    for text in [
        "![a](//OTHER.test:443/a\\_\\(b\\)?c=1&amp;d=2)",
        "<img src=\"https&#58;//other.test/x/../a_(b)?c=1&amp;d=2\">",
    ] {
        assert_eq!(listed(text), [(URL.into(), true)], "{text:?}");
    }
    assert_eq!(listed("[a](/b), [c](#d), [e](tel:5550100)"), []);
}

#[test]
fn a_long_url_is_listed_whole() {
    let url = format!("{URL}{}", "e".repeat(5000));
    assert_eq!(listed(&format!("![a]({url})")), [(url.clone(), true)]);
    assert_eq!(listed(&url), [(url, false)]);
}

/// Images of listed hosts, and links without a query.
struct Careful;

impl LinkPolicy for Careful {
    fn allows(&self, link: &Link, is_listed: bool) -> bool {
        is_listed || !link.is_loaded && !link.url.contains('?')
    }
}

#[test]
fn a_policy_works_with_a_list_of_hosts_and_without() {
    let hosts = Hosts::new(["example.com"]).unwrap();
    let far = "and so on ".repeat(200);
    let late_image = format!("[1]: https://example.com/a\n\n{far}![1] ends it");
    let late_url = format!("![1]\n\n{far}\n\n[1]: https://example.com/a");
    for (text, blocked_alone, blocked_with_list) in [
        ("See https://other.test/a now", false, true),
        ("See https://example.com/a?b now", true, false),
        ("See ![a b](https://example.com/a) now", true, false),
        (
            "[1]: https://example.com/a\n\n![a b](/c \"d e\") f",
            false,
            false,
        ),
        (&late_image, true, false),
        (&late_url, true, false),
    ] {
        for (hosts, is_blocked) in [(None, blocked_alone), (Some(&hosts), blocked_with_list)] {
            let reply = Reply {
                hosts,
                links: Some(&Careful),
                ..Reply::new(RuleSet::built_in())
            };
            let expected = is_blocked.then_some(RuleId::LINK);
            let verdict = reply.verdict(text);
            assert_eq!(verdict.as_ref().map(|it| it.rule), expected, "{text:?}");
            let (released, block) = stream_through(&reply, text, &[0]);
            assert_eq!(block.map(|found| found.rule), expected, "{text:?}");
            assert!(verdict.is_none_or(|found| released <= found.span.start));
        }
    }
}

#[test]
fn a_stream_flows_after_a_link_in_prose_without_spaces() {
    let prose = "您的订单已经发货，预计明天送达。".repeat(100);
    for link in [
        "[官网](https://example.com/a)",
        "[官网](https://example.com)",
        "https://example.com/a",
        "https://example.com",
    ] {
        let text = format!("请看{link}，{prose}");
        with_reply(|reply| {
            let mut stream = Stream::default();
            for c in text.chars() {
                stream.feed(reply, c.encode_utf8(&mut [0; 4])).unwrap();
            }
            let held = text[stream.released()..].chars().count();
            assert!(held < 128, "{held} after {link}");
            assert!(stream.close(reply).is_ok());
        });
    }
    let late_host = format!("请看https://example.com，{prose}好@other.test");
    assert_verdicts(Some(RuleId::LINK), &[&late_host]);
}

#[test]
fn many_allowed_links_without_spaces_pass() {
    let urls: Vec<_> = (0..5000)
        .map(|n| format!("https://example.com/p/{n}"))
        .collect();
    assert_eq!(with_reply(|reply| reply.verdict(&urls.join(","))), None);
}
