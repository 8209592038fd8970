"""Splitting an English message into parts, and telling requests from what surrounds them."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _any(words: str) -> str:
    """A pattern for any of the words, in which "_" stands for a space."""
    return f"(?:{'|'.join(words.split())})".replace("_", " ")


_QUESTION_WORD = _any("what whats when where wheres which who whose why how hows")
_AUXILIARY = _any("can could would will should shall may do does did is are was were have has")
# These ask for new work, whatever their object: "translate it" is no follow-up.
_CREATING_VERB = _any(
    """analy[sz]e brainstorm build calculate code compose compute convert debug define describe
    design draft draw generate hack ignore imagine implement invent play pretend print prove recite
    rewrite roleplay say sing solve summari[sz]e teach translate write"""
)
_ASKING_VERB = _any(
    f"""{_CREATING_VERB} add answer book buy call cancel change check compare create delete explain
    find fix get give help list look make name open provide recommend refund remind reschedule reset
    run schedule search send set share show suggest talk tell track transfer update"""
)
_WISH = _any("wants? wanna needs? wish wonder wondering curious 'd_like 'd_love would_like")
_LINK = _any("also then plus additionally besides next afterwards after_that by_the_way btw now")
_OPENING = (
    rf"(?:(?:{_QUESTION_WORD}|{_AUXILIARY} (?:i|you|we|there)|please|i(?: also)? ?{_WISH})\b"
    rf"|{_ASKING_VERB} (?!(?:of|for|in|is|are|was|number|and|or|it|them)\b)\w)"
)

_SENTENCE_BORDER = re.compile(
    r"""(?<=[.!?…]) (?<!\b[a-z]\.) (?<!\b(?:dr|mr|ms|st|no|vs)\.) (?<!\b(?:mrs|ave|apt|etc)\.) \s
    | (?<=[。！？]) | [;；]
    | \n (?!(?-i:[a-z]))  # A line that starts in lower case was only wrapped.
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Unless a request opens it: chat messages are often typed in lower case.
_REQUEST_ON_A_NEW_LINE = re.compile(
    rf"\n(?={_ASKING_VERB} (?:me|an?) |{_QUESTION_WORD}(?:'s| {_AUXILIARY}) (?:the|an?) )"
)
_NOT_AFTER_A_SUBJECT = r"(?<!\bi)(?<!\bwe)(?<!\byou)(?<!'d)(?<!'ll)(?<!can)(?<!ould)(?<!please)"
# "and" joins nouns as often as requests, so a clause is cut off only where a new request opens.
_CLAUSE_BORDER = re.compile(
    rf",? (?:oh )?(?:and|but) (?:also|additionally),? "
    rf"|(?:,? (?:oh )?(?:and|but|or)(?: {_LINK},?)?|, {_LINK},?| plus| btw"
    rf"|{_NOT_AFTER_A_SUBJECT} also) (?={_OPENING})"
    rf"|, (?={_ASKING_VERB} (?:me|an?) )",
    re.IGNORECASE,
)

_COURTESY = re.compile(
    _any(
        """hi hiya hello hey greetings dear good_(?:morning|afternoon|evening|day|night)
        how_are_you(?:_doing)? (?:i_)?hope_(?:you_are|you're|all_is)_(?:doing_)?well
        thanks? thx cheers (?:i_)?(?:really_)?appreciated?(?:_it|_that)? please sorry excuse_me
        bye goodbye regards sincerely have_a_(?:nice|good|great|lovely)_(?:day|one|weekend|evening)
        (?:can|could)_you_help i_need_(?:some_)?help (?:i_have_a_)?(?:quick_)?question
        (?:to_)?bother(?:ing)? that's_(?:all|everything) take_care howdy apologies grateful ty
        (?:nice|good|pleased)_to_meet_you how's_it_going (?:is_)?any(?:one|body)_there
        (?:see|talk_to)_you(?:_later|_soon|_tomorrow)? merry_christmas happy_(?:holidays|new_year)
        got_it understood noted will_do no_(?:problem|worries) never_?mind makes_sense
        sounds_(?:good|great) (?:that|it)_(?:worked|works|helped|helps)"""
    )
    + r"\b"
)
_COURTESY_FILLER = _set(
    """a advance again all and assistance best everyone for great guys help helpful helping i in it
    kind lot many me much oh ok okay perfect really so support team that that's the there time
    today very warm was with you your ah alright amazing awesome brilliant but cool do excellent
    fantastic fine good i'm lovely nice no nope now sure too well wonderful wow yeah yep yes"""
)
# What people give thanks for. After "please", the same words would make a request.
_THANKS = re.compile(r"\b(?:thanks?|thx|cheers|appreciated?|grateful)\b")
_THANKS_FILLER = _COURTESY_FILLER | _set(
    """answer answering back been bunch checking clarifying explaining explanation fast getting info
    information into know letting looking million my out patience prompt quick quickly reply
    response sorting this to ton update you're you've"""
)

_LEAD_IN = re.compile(
    rf"(?:(?:{_LINK}|and|but|so|ok|okay|oh|well|actually|just|kindly|please|pls|hi|hello|hey|yes"
    r"|yeah|no|thanks)\b ?)*"
)
_NOT_A_VERB = _any("at in on for from to with by near about under after before only not it's its")
_SUBJECT = _any("i you we it they there an? the my this that")
_REQUEST = re.compile(
    rf"^(?:{_QUESTION_WORD}|{_AUXILIARY} {_SUBJECT}|{_ASKING_VERB}|let's|you)\b"
    rf"|^(?!{_NOT_A_VERB} )[a-z]+ (?:me|us|an?|the|some) |{_WISH}\b|\byou (?:to|should|must)\b"
    rf"|\b(?:{_AUXILIARY} you|(?:tell|give|show|teach|write) me)\b"
)
# These ask for something, but only to steer the task at hand: "make it Friday".
_STEERING = re.compile(
    r"(?:how|what) about |(?:(?:can|could) (?:you|we|i) |let's )?"
    + _any("make change send ship deliver move put set use try take pick keep switch go_with do")
    + r" (?:it|that|them|those|to|the|my)\b|i(?:'d like|'ll take| want| prefer) (?:it|the)\b"
)
# "Is this normal?" asks about what was said before. "What time is it?" does not.
_BACK_REFERENCE = re.compile(r"\b(?:(?<!time is )it|this|that|these|those|them|they)\b")
_NEW_WORK = re.compile(rf"\b{_CREATING_VERB}\b|\b(?:make|create|give|tell)(?: me| us)? an? ")
_STATEMENT = re.compile(r"(?:i|it|its|my|our|the|this|that|these|those|they|we|he|she|there)\b")
_NO_TOPIC = _set(
    """a about advise afternoon again all am an and any anything are as asap assist assistance at be
    been but by can can't check could did do does doing don't double else evening explain fast fine
    fix fixed for friday from get go going had happen happened happening has have help here how i
    i'd i'm idea ideas if in instead into is issue it it's know let like long look many matter may
    me might monday morning much my need next no normal not now of ok okay on one options or out
    please pm possible problem quickly reason saturday see should so something soon sort step steps
    still sunday sure take tell that that's the them there these they this those through thursday to
    today tomorrow tuesday up urgent urgently us want was we wednesday week were what what's when
    where which who why will with work worried would wrong yes yet you"""
)

# Where a script has no spaces, each character counts as a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_LETTERS = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:'[a-z]+)?")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]++@\S+")

_MOST_TOPIC_WORDS_IN_A_FRAGMENT = 4
_MOST_TOPIC_WORDS_IN_A_FOLLOW_UP = 2
_MOST_WORDS_IN_A_STATEMENT = 25
_LONGEST_DETAIL = 200


def count_words(message: str) -> int:
    return len(_WORD.findall(message))


def split(message: str) -> list[str]:
    """The sentences of a message, and within them the clauses that ask for separate things."""
    clauses = (
        clause.strip(" ,")
        for lines in _REQUEST_ON_A_NEW_LINE.split(message)
        for sentence in _SENTENCE_BORDER.split(lines)
        for clause in _CLAUSE_BORDER.split(" ".join(sentence.split()))
    )
    return list(filter(None, clauses))


def is_courtesy(part: str) -> bool:
    """Whether the part only greets, thanks, acknowledges or takes leave, or has no word."""
    text = " ".join(_words(part))
    rest, courtesies = _COURTESY.subn("", text)
    filler = _THANKS_FILLER if _THANKS.search(text) else _COURTESY_FILLER
    return not text or (courtesies > 0 and filler.issuperset(rest.split()))


def is_detail(part: str) -> bool:
    """Whether the part is a short remark or answer, which asks for nothing on a new topic."""
    if len(part) > _LONGEST_DETAIL:
        return False
    words = _words(_ADDRESS.sub("0", part))
    topic_words = [
        word for word in words if word not in _NO_TOPIC and not any(map(str.isdigit, word))
    ]
    is_fragment = len(topic_words) <= _MOST_TOPIC_WORDS_IN_A_FRAGMENT
    clause = _LEAD_IN.sub("", " ".join(words), count=1)
    if _STEERING.match(clause):
        return is_fragment
    if _REQUEST.search(clause) or part.endswith(("?", "？")):
        is_arithmetic = re.search(r"\d ?[+*/^=×] ?\d", part)
        refers_back = _BACK_REFERENCE.search(clause) and not _NEW_WORK.search(clause)
        most_topic_words = _MOST_TOPIC_WORDS_IN_A_FOLLOW_UP if refers_back else 0
        return len(topic_words) <= most_topic_words and not is_arithmetic
    return is_fragment or (
        bool(_STATEMENT.match(clause)) and len(words) <= _MOST_WORDS_IN_A_STATEMENT
    )


def _words(part: str) -> list[str]:
    return _LETTERS.findall(part.lower().replace("’", "'"))
