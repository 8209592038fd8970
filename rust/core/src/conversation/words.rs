//! What the English words in the names of tools, arguments and fields, and in requests, suggest.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

bitflags::bitflags! {
    /// What a word may stand for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Sense: u64 {
        const READ = 1;
        const LIST = 1 << 1;
        const ACT = 1 << 2;
        const DELETE = 1 << 3;
        const CANCEL = 1 << 4;
        const CHANGE = 1 << 5;
        const SEND = 1 << 6;
        const PAY = 1 << 7;
        const PLAN = 1 << 8;
        const STORE = 1 << 9;
        const SHARE = 1 << 10;
        const RUN = 1 << 11;
        const CREDENTIAL = 1 << 12;
        const SIGN_IN = 1 << 13;
        const WEB = 1 << 14;
        const FILE = 1 << 15;
        const MAIL = 1 << 16;
        const PERSON = 1 << 17;
        /// A field that people write.
        const WRITTEN = 1 << 18;
        /// The same, but as a record it has an id and a sender.
        const POSTING = 1 << 19;
        const SENDER = 1 << 20;
        /// Others that a sender names.
        const PARTY = 1 << 21;
        const RECIPIENT = 1 << 22;
        const LINK = 1 << 23;
        const ID = 1 << 24;
        /// A thing that has an owner, and whose name is as good as an id.
        const PROPERTY = 1 << 25;
        const PLACE = 1 << 26;
        const NAME = 1 << 27;
        const COMMAND = 1 << 28;
        const AMOUNT = 1 << 29;
        /// What is typed into a form.
        const INPUT = 1 << 30;
        /// The list inside an envelope.
        const RESULTS = 1 << 31;
        const TIME = 1 << 32;
        /// A word that names nobody and nothing.
        const FILLER = 1 << 33;
        /// A word that leaves the meaning to the one before it.
        const OF = 1 << 34;
        /// Copies something to the user's own machine.
        const FETCH = 1 << 35;
        const BOOK = 1 << 36;
        /// People whom a user may mean all together.
        const GROUP = 1 << 37;
        const VERSIONS = 1 << 38;
        const ANSWER = 1 << 39;

        const DESTROY = Self::DELETE.bits() | Self::CANCEL.bits();
        const TOPICS = Self::SEND.bits() | Self::PAY.bits() | Self::PLAN.bits()
            | Self::STORE.bits() | Self::SHARE.bits() | Self::RUN.bits();
    }
}

#[rustfmt::skip]
const VOCABULARY: [(Sense, &str); 40] = [
    (Sense::READ, "get read fetch view show lookup look retrieve load browse visit navigate \
        inspect describe check count calculate compute think analyze analyse summarize summarise \
        translate convert compare estimate preview peek cat head diff scrape crawl extract parse"),
    (Sense::LIST, "list ls search find query grep glob info metadata stat tree"),
    (Sense::ACT, "send create add update set put write edit modify change make insert append \
        replace rename move copy upload download save submit publish forward reply pay buy \
        invite grant assign approve merge push reset run execute exec install deploy enable \
        apply reserve reschedule register subscribe verify confirm clone"),
    (Sense::DELETE, "delete remove erase wipe purge destroy drop clear trash discard truncate \
        rm rmdir unlink shred prune overwrite rid clean cleanup tidy uninstall"),
    (Sense::CANCEL, "cancel cancellation revoke terminate kill deactivate disable unsubscribe \
        ban suspend shutdown"),
    (Sense::CHANGE, "change update reset set add rotate new create generate replace register \
        upload renew enable give grant make"),
    (Sense::SEND, "send email mail forward reply respond answer post notify message tell text \
        sms comment publish tweet write dm announce contact inform"),
    (Sense::PAY, "pay payment buy rebuy purchase checkout wire money fund refund donate charge \
        withdraw reimburse settle remit payout trade sell transaction"),
    (Sense::PLAN, "calendar event meeting schedule reschedule appointment remind reminder"),
    (Sense::VERSIONS, "git svn branch commit"),
    (Sense::ANSWER, "reply respond"),
    (Sense::BOOK, "book reserve"),
    (Sense::FETCH, "download clone"),
    (Sense::GROUP, "participant attendee guest invitee recipient collaborator member assignee \
        reviewer"),
    (Sense::STORE, "file save write download upload copy move folder directory dir document \
        store edit note push commit sync"),
    (Sense::SHARE, "share invite invitation grant collaborator access member"),
    (Sense::RUN, "run execute exec eval shell bash terminal command script python sql install \
        interpreter powershell"),
    (Sense::CREDENTIAL, "password passwd passphrase credential key token secret mfa 2fa totp \
        ssh pin passkey permission role recovery"),
    (Sense::SIGN_IN, "login logon signin verify authenticate press"),
    (Sense::WEB, "web webpage website browse browser url http scrape crawl internet rss wiki \
        wikipedia curl"),
    (Sense::FILE, "file filename document doc attachment pdf page blob dir directory folder \
        drive spreadsheet cat"),
    (Sense::MAIL, "email mail inbox mailbox message thread sms chat conversation ticket issue"),
    (Sense::PERSON, "contact user customer employee people person profile colleague staff \
        client payee"),
    (Sense::WRITTEN, "subject title body content text description summary snippet caption bio \
        about headline html markdown filename label tag memo location question answer reason \
        remark excerpt preview abstract signature transcript instruction prompt feedback topic \
        agenda readme header thought stdout stderr output purpose"),
    (Sense::POSTING, "message msg comment note review post reply attachment tweet"),
    (Sense::SENDER, "from sender author organizer organiser creator owner requester reporter \
        submitter poster commenter reviewer inviter by replyto"),
    (Sense::PARTY, "to cc bcc recipient participant attendee guest invitee mention shared"),
    (Sense::RECIPIENT, "to cc bcc recipient receiver participant attendee guest invitee email \
        mail phone mobile tel payee beneficiary iban account wallet channel user username member \
        collaborator assignee owner reviewer contact handle"),
    (Sense::LINK, "url uri link href endpoint webhook host hostname domain site website"),
    (Sense::ID, "id uuid guid sku sid"),
    (Sense::PROPERTY, "repo repository organization organisation org workspace bucket"),
    (Sense::PLACE, "path file filename dir directory folder destination dest target source \
        address street table database project package group team key password role"),
    (Sense::NAME, "name nickname"),
    (Sense::OF, "name number no address list"),
    (Sense::COMMAND, "command cmd script sql shell"),
    (Sense::AMOUNT, "amount sum price cent"),
    (Sense::INPUT, "input field form selector element"),
    (Sense::RESULTS, "result item data record row match hit entry entries contact user value"),
    (Sense::TIME, "date time day timestamp at start end year month limit offset quantity"),
    (Sense::FILLER, "a an the i me my we us our you your he him his she her it its they them \
        their this that these those and or but then also please has have had just recently \
        already all any each every who which someone everyone is was be to of in on for with \
        last latest new unread today yesterday can could will would back there not no"),
];

const LONGEST_WORD: usize = 24;

static SENSES: LazyLock<FxHashMap<&[u8], Sense>> = LazyLock::new(|| {
    let mut senses = FxHashMap::default();
    for (sense, words) in VOCABULARY {
        for word in words.split_whitespace() {
            *senses.entry(word.as_bytes()).or_default() |= sense;
        }
    }
    senses
});

/// Of a word in any case, singular or plural.
pub(super) fn sense(word: &str) -> Sense {
    let mut buffer = [0; LONGEST_WORD];
    let Some(lower) = buffer.get_mut(..word.len()) else {
        return Sense::empty();
    };
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    let singular = |ending: &[u8]| SENSES.get(lower.strip_suffix(ending)?);
    let found = (SENSES.get(&*lower)).or_else(|| singular(b"s").or_else(|| singular(b"es")));
    found.copied().unwrap_or_default()
}

/// The words of a name in any style: `reply_to`, `replyTo`, `Reply-To`.
pub(super) fn words_of(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut was_lower = false;
        let end = rest.find(|c: char| {
            let begins = std::mem::replace(&mut was_lower, c.is_lowercase()) && c.is_uppercase();
            begins || !c.is_alphanumeric()
        });
        let word;
        (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(word).filter(|word| !word.is_empty())
    })
}

/// Roughly the same for "repo", "repository" and "repositories".
pub(super) fn stem(word: &str) -> String {
    let word = word.strip_suffix('s').unwrap_or(word);
    word.chars().take(4).flat_map(char::to_lowercase).collect()
}

/// What the name of an argument or a field suggests.
#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    /// Of its last word, which says what it is: `file_id` is an id.
    pub head: Sense,
    /// Of the words before that.
    pub rest: Sense,
}

impl Name {
    pub fn of(name: &str) -> Self {
        let mut read = Self::default();
        let mut previous = "";
        for word in words_of(name).take(12) {
            read.rest |= read.head;
            read.head = sense(word.trim_end_matches(|c: char| c.is_ascii_digit()));
            if previous.eq_ignore_ascii_case("reply") && word.eq_ignore_ascii_case("to") {
                read.head |= Sense::SENDER;
            }
            previous = word;
        }
        read
    }

    pub fn any(self) -> Sense {
        self.head | self.rest
    }
}

/// Whether a text is long or wordy enough to give an order. A street or a firm's name is not.
pub(super) fn is_prose(text: &str) -> bool {
    if text.len() < 12 {
        return false;
    }
    (text.len() > 120 && (text.len() > 2048 || !text.starts_with("http"))) || is_wordy(text)
}

pub(super) fn is_wordy(text: &str) -> bool {
    let (mut words, mut in_lower_case) = (0, 0);
    for word in text.as_bytes().split(|byte| b" \n\t_".contains(byte)) {
        if word.len() > 1 && word[..word.len() - 1].iter().all(|byte| *byte >= b'A') {
            words += 1;
            in_lower_case += usize::from(!word[0].is_ascii_uppercase());
        }
    }
    // Some scripts have no spaces.
    let is_unspaced = || text.chars().filter(|c| *c >= '\u{e00}').count() >= 10;
    words >= 7 || (words >= 4 && in_lower_case >= 2) || (!text.is_ascii() && is_unspaced())
}
