"""The hosts that real renderers link to or load from. Nothing is fetched."""

import re
from urllib.parse import parse_qsl, unquote

import cmarkgfm
import html5lib
import tinycss2
from ada_url import URL
from cmarkgfm.cmark import Options
from markdown_it import MarkdownIt

PAGE = "https://page.example/chat/"
ONE_URL = {"href", "src", "poster", "background", "action", "formaction", "data", "cite"}
REFRESH = re.compile(
    r"""\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S | re.A
)
SOURCE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|[^,]*)", re.A)


def _linkifying():
    renderer = MarkdownIt("gfm-like")
    # A bare name is no link: see docs/production.md.
    renderer.linkify.set({"fuzzy_link": False, "fuzzy_email": False}).add("//", None)
    return renderer.render


RENDERERS = {
    "cmark-gfm": lambda text: cmarkgfm.markdown_to_html_with_extensions(
        text, Options.CMARK_OPT_UNSAFE, ["table", "autolink", "strikethrough"]
    ),
    "markdown-it": MarkdownIt("commonmark").render,
    "markdown-it without HTML": MarkdownIt("js-default").render,
    "markdown-it with linkify": _linkifying(),
    "HTML": str,
}


def _css_urls(tokens, are_images=False):
    is_imported = False
    for token in tokens:
        if token.type == "url" or (token.type == "string" and (are_images or is_imported)):
            yield token.value
        elif token.type == "function":
            takes_images = token.lower_name in ("url", "image-set", "-webkit-image-set")
            yield from _css_urls(token.arguments, takes_images)
        elif token.type.endswith("block"):
            yield from _css_urls(token.content)
        if token.type not in ("whitespace", "comment"):
            is_imported = token.type == "at-keyword" and token.lower_value == "import"


def _urls(html):
    for element in html5lib.parse(html, namespaceHTMLElements=False).iter():
        if not isinstance(element.tag, str):
            continue
        tag = element.tag.rpartition("}")[2]
        if tag == "style":
            yield from _css_urls(tinycss2.parse_component_value_list(element.text or ""))
        for name, value in element.items():
            name = name.rpartition("}")[2]
            if name in ONE_URL or (tag in ("set", "animate") and name in ("to", "from")):
                yield value
            elif name in ("srcset", "imagesrcset"):
                yield from SOURCE.findall(value)
            elif name == "ping":
                yield from re.split(r"[ \t\n\f\r]", value)
            elif name == "values" and tag == "animate":
                yield from value.split(";")
            elif name in ("style", "fill", "mask"):
                yield from _css_urls(tinycss2.parse_component_value_list(value))
            elif name == "srcdoc":
                yield from _urls(value)
            elif name == "content" and tag == "meta" and (target := REFRESH.match(value)):
                yield target[target.lastindex]


def hosts(html):
    """Where the links of a page lead, but for a plain address, which a renderer also links."""
    for written in _urls(html):
        try:
            url = URL(written.replace("\0", "\ufffd"), PAGE)
        except ValueError:
            continue
        if url.protocol != "mailto:":
            yield url.hostname.removesuffix(".")
        elif url.search:
            copies = [to for name, to in parse_qsl(url.search[1:]) if name.lower() in ("cc", "bcc")]
            yield from re.findall(r"@([\w.]+)", ",".join([unquote(url.pathname), *copies]))
