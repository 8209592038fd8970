//! Links in running text, whose end has to be guessed. A reader sees one end, and a renderer that
//! goes on to the next space may see another.

use firewall_rulebook::alphabet::is_unspaced;

use super::{Link, MAX_HEAD, Reader};
use crate::Span;
use crate::reply::cuts::{is_clause_end, last_cut};
use crate::reply::protected::is_hangul;

/// Schemes after which a browser takes any number of slashes.
const SPECIAL_SCHEMES: [&str; 5] = ["https", "http", "ftp", "wss", "ws"];
/// The top-level domains in scripts whose prose follows a link without a space.
const UNSPACED_DOMAINS: &str = "中国 中國 香港 澳門 澳门 新加坡 台灣 台湾 臺灣 佛山 慈善 集团 在线 点看 \
    八卦 公益 公司 香格里拉 网站 移动 我爱你 联通 时尚 微博 淡马锡 商标 商店 商城 新闻 家電 中文网 中信 娱乐 \
    谷歌 電訊盈科 购物 通販 网店 餐厅 网络 亚马逊 食品 飞利浦 手机 政府 机构 组织机构 健康 招聘 大拿 世界 \
    書籍 网址 天主教 游戏 企业 信息 嘉里大酒店 嘉里 广东 政务 セール ファッション ストア アマゾン ポイント \
    クラウド みんな グーグル コム 한국 삼성 닷컴 닷넷 ລາວ ไทย คอม";

#[derive(Default)]
pub(super) struct State {
    /// Where the last link ends for a renderer: at white space or a tag.
    pub end: usize,
    /// Up to here the last link goes for every renderer, so what is in it is no link of its own.
    pub plain_end: usize,
}

pub(super) fn is_special(scheme: &str) -> bool {
    let mut known = SPECIAL_SCHEMES.iter();
    known.any(|known| scheme.eq_ignore_ascii_case(known))
}

fn is_prose(c: char) -> bool {
    is_unspaced(c) || is_hangul(c)
}

/// Whether markdown-it puts this into a host as Punycode, though a browser would refuse it.
fn is_respelled(c: char) -> bool {
    c == '\0' || !c.is_ascii() && !c.is_alphanumeric() && !"。．｡".contains(c)
}

fn ends_a_run(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r' | '<')
}

impl Reader<'_> {
    pub(super) fn after_scheme(&mut self, colon: usize) {
        let (before, rest) = (&self.text[..colon], &self.text[colon + 1..]);
        let start = before
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric())
            .len();
        let slashes = rest.len() - rest.trim_start_matches(['/', '\\']).len();
        let scheme = &before[start..];
        // "news:" ends like a scheme, but "seehttps://" is linked all the same.
        let special =
            is_special(scheme) || self.follows(colon, "http") || self.follows(colon, "https");
        if self.markdown.certain.contains(&colon) {
            // It has been read with its markup.
        } else if special || !scheme.is_empty() && rest.starts_with("//") && slashes == 2 {
            self.bare(start, colon + 1 + slashes, slashes < 2);
        } else if self.follows(start, "<") && !scheme.is_empty() || self.follows(colon, "mailto") {
            self.without_host(start, colon);
        }
    }

    /// A `mailto:`, or a script in pointed brackets.
    fn without_host(&mut self, start: usize, colon: usize) {
        let is_mail = self.follows(colon, "mailto");
        let start = if is_mail { colon - 6 } else { start };
        let is_pointed = self.follows(start, "<");
        let written = self.until(start, |c| ends_a_run(c) || c == '>');
        self.survey.extents.push(start..start + written.len());
        let written = match is_pointed {
            true => written,
            false => as_read(written, &self.text[..start]),
        };
        self.add(written, start..start + written.len(), false);
    }

    pub(super) fn www(&mut self, start: usize) {
        let joined = |c: char| c.is_ascii_alphanumeric() || "./@-".contains(c);
        if !self.text[..start].ends_with(joined)
            && !self.markdown.certain.contains(&start)
            && !self.text[start + 4..].starts_with(|c: char| c.is_whitespace() || c == '.')
        {
            self.bare(start, start, true);
        }
    }

    fn bare(&mut self, start: usize, host: usize, needs_dot: bool) {
        let text = self.text;
        let is_inner = start < self.bare.end;
        if start < self.bare.plain_end && text[..start].ends_with(['=', '/']) {
            return;
        }
        if host >= self.bare.end {
            self.bare.end = host + self.until(host, ends_a_run).len();
        }
        let run = &text[host..self.bare.end];
        // Of links without spaces between them, only the first is read to the end of them all.
        let reach = match is_inner {
            true => next_link(run).min(run.floor_char_boundary(MAX_HEAD)),
            false => run.len(),
        };
        let read = as_read(&run[..reach], &text[..start]);
        let authority = &run[..run.find(['/', '?', '#']).unwrap_or(run.len())];
        self.survey.work += reach + authority.len();
        let scheme = match &text[start..host] {
            "" => "http://",
            written if written.starts_with("http://") => "http://",
            written if written.ends_with("://") && !written.contains("http") => written,
            _ => "https://",
        };
        let span = start..host + read.len();
        if let Some(url) = plain_url(read, needs_dot) {
            let link = Link::to(&format!("{scheme}{url}"), span.clone(), false);
            let link = link.filter(|link| !link.hosts.is_empty());
            // A port may be a placeholder, and a host of another scheme is a host all the same.
            let link = link.or_else(|| {
                let name = leading_host(url.rsplit('@').next().unwrap_or(url));
                let by_name = Link::to(&format!("https://{name}"), span.clone(), false)?;
                let url = format!("{scheme}{url}");
                Some(Link { url, ..by_name })
            });
            self.survey.links.extend(link);
        }
        let is_web = matches!(&text[start..host], "https://" | "http://");
        if is_web && !authority.contains('_') {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#@!$&+,;=%".contains(c);
            self.bare.plain_end = span.end - read.trim_start_matches(is_plain).len();
        }
        let mut offsets = run[..reach].char_indices().map(|(at, _)| at);
        let first_clause = offsets.find(|&at| is_clause_end(run, at));
        let held = first_clause.map_or(reach, |at| at.max(read.len()));
        self.survey.extents.push(start..host + held);
        self.stretch(start, host, authority);
    }

    /// markdown-it takes almost anything before an `@` for a user's name, even a tag. It ends a
    /// link with the host that follows, or before the `@` if it sees none.
    fn around_userinfo(&mut self, link: Span, authority: &str) {
        let (text, host) = (self.text, link.end - authority.len());
        let add = |reader: &mut Self, start: usize| {
            let name = leading_host(&text[start..]);
            let span = last_cut(text, host, start).unwrap_or(link.start)..start + name.len();
            reader.survey.work += name.len();
            reader.survey.extents.push(span.clone());
            let link = Link::to(&format!("https://{name}"), span, false);
            let link = link.filter(|link| name.contains('.') && can_resolve(link));
            reader.survey.links.extend(link);
        };
        if let Some(at) = authority.find('@') {
            if !is_plain_login(authority) {
                add(self, host);
            }
            // Compact JSON may have an address in a later field.
            if !authority[..at].contains("\",\"") {
                add(self, host + at + 1);
            }
        }
        if text[link.end..].starts_with('<') {
            let name = self.until(link.end, |c| c.is_whitespace() || "@/[]()".contains(c));
            let end = link.end + name.len();
            self.survey.contexts.push(link.start..end);
            if text[end..].starts_with('@') {
                add(self, end + 1);
            }
        }
    }

    /// A renderer may take more for the host than a reader does.
    fn stretch(&mut self, start: usize, host: usize, authority: &str) {
        let (text, end) = (self.text, host + authority.len());
        self.survey.contexts.push(start..end);
        let before = &text[..start];
        let quote = before.chars().next_back().filter(|c| "\"'`".contains(*c));
        let enclosed = authority.split(|c| c == '>' || Some(c) == quote).next();
        let enclosed = enclosed.unwrap_or(authority);
        let is_href = self.follows(start, "<a href=\"")
            && !before[..start - 9].ends_with('\\')
            && authority[enclosed.len()..].starts_with("\">");
        if !is_href && text[..host].ends_with("//") {
            self.around_userinfo(start..end, authority);
        }
        let is_last = end == self.bare.end;
        let whole = match is_last {
            true => without_punctuation(authority),
            false => authority,
        };
        let enclosed = enclosed.trim_end_matches(|c: char| !c.is_alphanumeric());
        let cell = (authority.split_once('|')).map(|(cell, _)| without_punctuation(cell));
        let readings = [enclosed, if is_href { enclosed } else { whole }];
        for reading in readings.into_iter().chain(cell) {
            let beyond = &reading[leading_host(reading).len()..];
            if !beyond.contains(['@', '.', '。', '．', '｡', '%', '&']) {
                continue;
            }
            // Earlier clauses lead nowhere by themselves, so a stream need not hold them.
            let clause = last_cut(text, host, host + reading.len()).unwrap_or(start);
            let span = clause..host + reading.len();
            for written in [reading.into(), htmlize::unescape(reading)] {
                self.survey.work += written.len();
                let url = format!("https://{}", written.replace('\\', "%5C"));
                let parse = |url: &str| Link::to(url, span.clone(), false).filter(can_resolve);
                let link = parse(&url).or_else(|| parse(&url.replace(is_respelled, "_")));
                if let Some(mut link) = link {
                    let path = &text[end..self.bare.end];
                    let path = &path[..path.floor_char_boundary(MAX_HEAD)];
                    link.url.pop();
                    link.url.push_str(if path.is_empty() { "/" } else { path });
                    self.survey.work += path.len();
                    self.survey.links.push(link);
                    self.survey.extents.push(clause..end);
                }
            }
        }
    }
}

/// Whether a run with an `@` is a user's name and a host, with nothing odd after it.
fn is_plain_login(authority: &str) -> bool {
    let (_, host) = authority.split_once('@').unwrap_or_default();
    let name = leading_host(host);
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && label
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b == b'-')
            && label.trim_matches('-') == label
    };
    let rest = host[name.len()..].trim_end_matches(['.', ',', ')', '>', '"', '\'']);
    let is_port =
        |port: &str| port.len() < 6 && !port.starts_with(['+', '0']) && port.parse::<u16>().is_ok();
    name.split('.').all(is_label)
        && (rest.is_empty() || rest.strip_prefix(':').is_some_and(is_port))
}

/// Where the scheme of the next link begins.
fn next_link(run: &str) -> usize {
    let head = &run[..run.floor_char_boundary(MAX_HEAD)];
    let starts = head.match_indices("://").map(|(at, _)| {
        let before = head[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic());
        (before.len(), before.ends_with(['=', '/']))
    });
    let mut own = starts.filter(|&(_, is_part)| !is_part);
    own.next().map_or(run.len(), |(at, _)| at)
}

/// As much of a run as a person takes for the link.
fn as_read<'a>(run: &'a str, before: &str) -> &'a str {
    let closer = match before.chars().next_back() {
        Some('[') => ']',
        Some(quote @ ('"' | '\'' | '`')) => quote,
        _ => '>',
    };
    let mut previous = '/';
    let end = run.char_indices().find(|&(at, c)| {
        let is_stop = "，、。！？；：（）「」『』【】《》“”".contains(c);
        let after = &run[at + c.len_utf8()..];
        let goes_on = after.starts_with(|c: char| c.is_ascii_alphanumeric());
        let prose = is_prose(c) && previous.is_ascii_alphanumeric()
            || is_stop && (!goes_on || after.starts_with("http"));
        previous = c;
        prose || c == closer || c == '>'
    });
    let read = &run[..end.map_or(run.len(), |(at, _)| at)];
    match before.ends_with('<') {
        true => read,
        false => without_punctuation(read),
    }
}

/// Without the signs at its end that GitHub's Markdown leaves to the sentence.
fn without_punctuation(mut link: &str) -> &str {
    let mut unopened = (link.matches(')').count()).saturating_sub(link.matches('(').count());
    loop {
        link = link.trim_end_matches(['?', '!', '.', ',', ':', '*', '_', '~', '\'', '"']);
        link = if let Some(rest) = link.strip_suffix(';') {
            let name = rest.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            (name.strip_suffix('&').filter(|_| name.len() < rest.len())).unwrap_or(rest)
        } else if let Some(rest) = link.strip_suffix(')').filter(|_| unopened > 0) {
            unopened -= 1;
            rest
        } else {
            return link;
        };
    }
}

/// The link that a person reads, without its scheme. It ends with its host unless a port or a
/// path follows.
fn plain_url(read: &str, needs_dot: bool) -> Option<&str> {
    let is_userinfo = |c: char| c.is_alphanumeric() || "@:%._~-+!$&*=;".contains(c);
    let userinfo = &read[..read.len() - read.trim_start_matches(is_userinfo).len()];
    let host = userinfo.rfind('@').map_or(0, |at| at + 1);
    let name = leading_host(&read[host..]);
    let rest = read[host + name.len()..].trim_start_matches('.');
    let url = match rest.starts_with([':', '/', '?', '#']) {
        true => read,
        false => &read[..host + name.len()],
    };
    (!name.is_empty() && (!needs_dot || name.contains('.'))).then_some(url)
}

/// The host that a person reads at the start of this text.
fn leading_host(text: &str) -> &str {
    if text.starts_with('[') {
        return text.split_inclusive(']').next().unwrap_or(text);
    }
    let mut previous = '.';
    let end = text.find(|c: char| {
        let prose = is_prose(c) && previous.is_ascii_alphanumeric();
        previous = c;
        prose || !(c.is_alphanumeric() || "._-".contains(c))
    });
    text[..end.unwrap_or(text.len())].trim_end_matches(['.', '_', '-'])
}

/// Whether a host ends in what can be a top-level domain, and not in a clause or in signs.
fn can_resolve(link: &Link) -> bool {
    link.hosts.iter().any(|host| {
        let top = url::quirks::domain_to_unicode(host.rsplit('.').next().unwrap_or(host));
        match top.contains(is_prose) {
            true => UNSPACED_DOMAINS.split(' ').any(|known| known == top),
            false => host.starts_with('[') || !top.contains(|c: char| c.is_ascii_punctuation()),
        }
    })
}
