"""Read a page back, to see what became markup."""

from collections import Counter
from html.parser import HTMLParser

HOSTILE = '"><img src=x onerror=alert(1)></title><script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.pieces = Counter(), set(), []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.pieces.append((self.lasttag, data))

    def assert_inert(self):
        assert not {"script", "img", "link"} & self.tags.keys()
        assert not {"src", "onerror"} & self.attributes
