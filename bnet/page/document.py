"""The page that users hold: its data, styles and scripts in one HTML file."""

import html
import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import TypeAlias

from bnet._support.files import PathLike, as_path, write_whole
from bnet.drawing import style
from bnet.errors import InvalidArgument

Json: TypeAlias = dict[str, object]

EXTENSIONS = (".html", ".htm")

_STYLES = ("page", "cards", "panel")
# They are joined into one script, in which each file uses only those before it.
_SCRIPTS = (
    *("executor", "network", "findings", "gaussians", "inference", "refining", "decisions"),
    *("words", "elements", "cards", "map", "tables", "panel", "picture", "app"),
)


class Page:
    """What ``explore`` returns: a network to click through, with no server and no connection.

    A notebook shows it, and ``save`` writes it as one file for any browser.

    Parameters
    ----------
    source
        The whole HTML document.

    Examples
    --------
    >>> import bnet
    >>> bnet.datasets.asia().explore()
    <Page: open it in a browser after .save('name.html')>
    """

    def __init__(self, source: str) -> None:
        self._source = source

    @property
    def source(self) -> str:
        """The whole HTML document."""
        return self._source

    def save(self, path: PathLike) -> None:
        """Write the page to a file, whole or not at all.

        Parameters
        ----------
        path
            Its name ends with ``.html`` or ``.htm``.

        Examples
        --------
        >>> import bnet
        >>> bnet.datasets.asia().explore().save("asia.html")
        """
        target = as_path(path)
        if target.suffix.lower() not in EXTENSIONS:
            raise InvalidArgument(
                f"Cannot save a page as {target.name!r}. End the name with .html."
            )
        write_whole(target, self._source.encode())

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook cannot reach each other."""
        return Template(_read("frame.html")).substitute(page=html.escape(self._source))

    def __repr__(self) -> str:
        return "<Page: open it in a browser after .save('name.html')>"


def assemble(data: Json) -> Page:
    """The user's text travels only in ``data``, and the scripts never read it as markup."""
    styles = _diagram_colours() + "".join(_read(f"styles/{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(styles)}; script-src {_hash(script)}"
    )
    # Within a script element, only "<" can start anything that HTML would act on.
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    template = Template(_read("page.html"))
    return Page(template.substitute(policy=policy, styles=styles, data=text, script=script))


def _diagram_colours() -> str:
    variables = {
        "font": style.BROWSER_FONT,
        "ink": style.INK,
        "muted": style.MUTED,
        "faint": style.FAINT,
        "rule": style.RULE,
        "track": style.TRACK,
        "edge": style.EDGE,
    }
    for kind, look in style.LOOKS.items():
        variables[f"{kind or 'chance'}-band"] = look.band
        variables[f"{kind or 'chance'}-bar"] = look.bar
    declarations = "".join(f"  --{name}: {value};\n" for name, value in variables.items())
    return f":root {{\n{declarations}}}\n"


def _read(name: str) -> str:
    return files("bnet.page").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    """How a content security policy names the one script or style that may run."""
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
