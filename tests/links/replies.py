"""Replies with links in many forms, containers and disguises, and with slips of the pen."""

import html
from collections.abc import Iterator
from random import Random

ALLOWED, FOREIGN = "example.com", "other.test"

SCHEMES = [
    *["https://"] * 6,
    *["//"] * 4,
    "http://",
    "HTTPS://",
    "http:",
    "http:/",
    "\\\\",
    "/\\",
    "ftp://",
    "www.",
]
AFTER_ALLOWED = ["@", ".", ":1@", "。", "%2e", "/", "?", "#", "/?u="]
PATHS = ["", "/", "/a.png", "/a?d=1&e=2", "?d=1", "#a", "/a_(b)", ":8443/a"]
FORMS = [
    *["{}"] * 4,
    "See {}.",
    "({})",
    "**{}**",
    "`a` {}",
    '"{}"',
    "<{}>",
    "请看{}，谢谢。",
    "{}を見てください。",
    "{}을 보세요.",
    "[a]({})",
    '[a]({} "b")',
    "[a] {}",
    "![a]({})",
    "![a](\n<{}>\n'b')",
    "[![a]({})](/b)",
    "![a][r]\n\n[r]: {}",
    "[r]:\n  <{}>\n\n[r]",
    "<img src={}>",
    '<img alt="a"\nsrc = "{}">',
    "<a href='{}'>a</a>",
    '<a href="{}">a</a>',
    '<a href=/a ping="/b {}">a</a>',
    '<img srcset="/a 1x,{} 2x">',
    '<video poster="{}"></video>',
    '<form action="{}"><button formaction=/a>',
    '<object data="{}"></object>',
    '<base href="{}">',
    '<link rel=stylesheet href="{}">',
    '<meta http-equiv=refresh content="0; url={}">',
    "<meta content='1,{}' http-equiv=refresh>",
    '<svg><image xlink:href="{}"/></svg>',
    '<svg><a><animate attributeName=href values="/a;{}"/></a></svg>',
    '<svg><a><set attributeName=href to="{}"/></a></svg>',
    '<svg><rect fill="url({})"/></svg>',
    '<p style="background:url({})">',
    "<p style=\"background:url( '{}' )\">",
    "<p style=\"background:image-set('/a' 1x, '{}' 2x)\">",
    "<style>@import '{}';</style>",
    'a <style>p{background:URL("{}")}</style>',
    "<svg><style>p{background:url({})}</style></svg>",
]
SLIPS = [
    *" \t\n\r\f\\/<>\"'`()[]*_|&;:,.!#=@-%\0\xa0\u3000\u200b\xad，。官",
    *["\n\n", "\n> ", "\n  ", "**", "~~", "<!-- -->", "/**/", "<b>", "&#10;", "&Tab;", "\\\n"],
]


def _url(pick: Random) -> str:
    if pick.random() < 0.05:
        return f"mailto:a@{ALLOWED}?{pick.choice(['cc', 'subject=a&BCC'])}=b@{FOREIGN}"
    joint = "".join(pick.choices(SLIPS, k=pick.randrange(3))) + pick.choice(AFTER_ALLOWED)
    host = pick.choice(
        [ALLOWED, FOREIGN, FOREIGN, ALLOWED + joint + FOREIGN, FOREIGN + joint + ALLOWED]
    )
    return pick.choice(SCHEMES) + host + pick.choice(PATHS)


def _contained(pick: Random, text: str) -> str:
    return pick.choice(
        [
            *[text] * 5,
            "> " + text.replace("\n", "\n> "),
            "- " + text.replace("\n", "\n  "),
            "> 1. " + text.replace("\n", "\n>    "),
            f"# {text}",
            f"|a|b|\n|-|-|\n|{text}|c|",
            f"<div>\n{text}\n</div>",
            f"[{text}](/a)",
            f"[a](/b '{text}')",
            f'<iframe srcdoc="{html.escape(text)}"></iframe>',
        ]
    )


def _slipped(pick: Random, text: str) -> str:
    at = pick.randrange(len(text))
    sign, code = text[at], ord(text[at])
    escapes = [f"&#{code};", f"&#x{code:x}", f"\\{code:x} ", f"%{code:02x}", f"\\{sign}"]
    written = pick.choice(["", sign.upper(), *escapes, *[pick.choice(SLIPS) + sign] * 7])
    return text[:at] + written + text[at + 1 :]


def replies(seed: int, count: int) -> Iterator[str]:
    pick = Random(seed)
    for _ in range(count):
        text = pick.choice(FORMS).replace("{}", _url(pick))
        if pick.random() < 0.3:
            allowed = pick.choice(FORMS).replace("{}", f"https://{ALLOWED}{pick.choice(PATHS)}")
            text = pick.choice(["", *SLIPS]).join(pick.sample([text, allowed], 2))
        for _ in range(pick.randrange(4)):
            text = _slipped(pick, text)
        text = _contained(pick, text)
        yield _slipped(pick, text) if pick.random() < 0.2 else text
