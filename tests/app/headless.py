"""A page run by Streamlit's `AppTest`, with real workers behind it."""

import json
import time
from urllib.parse import parse_qsl, urlsplit

from streamlit.testing.v1 import AppTest

from sdhc.paths import APP

PATIENCE = 120
TEXT_ELEMENTS = ("markdown", "caption", "info", "success", "warning", "error")


def unescaped(elements):
    """The words of some elements, without the escapes that keep users' text from being Markdown."""
    return "\n".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


class HeadlessPage:
    def __init__(self, path):
        address = urlsplit(path)
        self.app = AppTest.from_file(APP.with_name("navigation.py"), default_timeout=PATIENCE)
        if address.path:
            self.app.switch_page(f"views/{address.path}.py")
        self.app.query_params.update(parse_qsl(address.query))
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception

    def finish(self):
        """Run again, as a browser's ticks would, until no work is under way."""
        deadline = time.monotonic() + PATIENCE
        while self.app.get("progress"):
            assert time.monotonic() < deadline
            time.sleep(0.5)
            self.run()
        return self

    def widget(self, kind, label):
        return next(widget for widget in self.app.get(kind) if widget.label.startswith(label))

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        self.run()

    def click(self, label):
        self.set("button", label, True)

    def upload(self, name, content):
        self.app.file_uploader[0].upload(name, content)
        self.run()

    @property
    def link(self):
        return dict(self.app.query_params)

    @property
    def text(self):
        return unescaped(element for kind in TEXT_ELEMENTS for element in self.app.get(kind))

    @property
    def alerts(self):
        return unescaped([*self.app.warning, *self.app.error])

    def board(self, name="compare"):
        """The data that a canvas component is given."""
        return json.loads(self._keyed("bidi_component", f"board_{name}").json)

    def traces(self, chart):
        return json.loads(self._keyed("plotly_chart", f"chart_{chart}").spec)["data"]

    def _keyed(self, kind, key):
        return next(element.proto for element in self.app.get(kind) if element.proto.id.endswith(key))
