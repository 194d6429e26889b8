"""What every page shares: templates that escape all text, and pictures set inline."""

import functools
import re
from collections.abc import Callable

import jinja2
from markupsafe import Markup, escape

import diffsep
from diffsep.errors import LimitError, MissingExtraError
from diffsep.report.drawing import palette
from diffsep.report.drawing.picture import Picture
from diffsep.report.terminal import printable

_PIXELS_PER_POINT = 1.6  # a print size is small on a screen


def render(template: str, *, whole: bool, **content: object) -> str:
    """A whole page, or a fragment for a notebook."""
    frame = "page.html" if whole else "fragment.html"
    return printable(_templates().get_template(template).render(frame=frame, whole=whole, **content))


def inline(make: Callable[[], Picture]) -> Markup:
    """A picture as an element of a page, or a sentence that says why there is none."""
    try:
        svg = make().render("svg").decode()
    except (LimitError, MissingExtraError) as error:
        return Markup('<p class="note">No picture. {}</p>').format(escape(error))
    # Matplotlib has escaped the text. Its ids of groups and its style sheet would clash with other pictures'.
    svg = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>', "", svg[svg.index("<svg") :])
    svg = re.sub(r'width="([\d.]+)pt" height="[\d.]+pt"', _enlarged, svg, count=1)
    return Markup(f"<figure>{svg}</figure>")


def _enlarged(size: re.Match[str]) -> str:
    return f'width="{float(size[1]) * _PIXELS_PER_POINT:.0f}"'


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("diffsep.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(palette=palette, version=diffsep.__version__, zip=zip)
    return environment
