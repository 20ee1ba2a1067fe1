"""Fill in the templates of reports and pages."""

import base64
import functools
from pathlib import Path

import jinja2

import simlab
from simlab.show.reports import escaping

# LaTeX needs its braces for itself.
_LATEX_MARKS = ("<%", "%>", "<<", ">>", "<#", "#>")


def render(template: str, **content: object) -> str:
    """Fill in one of the files in templates/, and return the text."""
    return _environment(template.endswith(".tex")).get_template(template).render(content)


@functools.cache
def _environment(for_latex: bool) -> jinja2.Environment:
    marks = _LATEX_MARKS if for_latex else ("{%", "%}", "{{", "}}", "{#", "#}")
    environment = jinja2.Environment(
        *marks,
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=jinja2.select_autoescape(["html"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.globals["version"] = simlab.__version__
    environment.filters |= {"tex": escaping.latex, "md": escaping.markdown}
    environment.filters |= {"fenced": escaping.fenced, "data_uri": _data_uri}
    environment.filters["code_point"] = lambda character: f"{ord(character):04X}"
    return environment


def _data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
