"""Reports in HTML, Markdown and LaTeX."""

import base64
import functools
from pathlib import Path

import jinja2

import simlab
from simlab.figures import saving
from simlab.figures.options import FigureOptions
from simlab.figures.text import families_for
from simlab.reports import document, escaping
from simlab.reports.explorer import explorer_data
from simlab.results.run import Run, RunSet
from simlab.results.sweep_ranking import SweepRanking
from simlab.storage import outputs
from simlab.text import tables
from simlab.text.findings import findings, remarks, sweep_findings
from simlab.text.summary import warnings_of

FOLDER = "report_files"


def write_report(
    results: list[Run | RunSet], folder: Path, options: FigureOptions
) -> saving.SavedFiles:
    """Write the three reports, and beside them each figure and table as a file of its own."""
    sections = document.sections(results, options)
    pictures = [picture for section in sections for picture in section.pictures]
    notes = []
    for picture in pictures:
        notes += outputs.write(folder / FOLDER / f"{picture.name}.png", picture.png)
        notes += saving.save(picture.canvas.figure, folder / FOLDER / f"{picture.name}.pdf")
    written = ""
    for table in (table for section in sections for table in section.tables):
        notes += outputs.write(
            folder / FOLDER / f"{table.name}.md", render("table.md", table=table)
        )
        written += (source := render("table.tex", table=table))
        notes += outputs.write(folder / FOLDER / f"{table.name}.tex", source)

    title = " · ".join(result.name for result in results[:3])
    content = {"title": title, "sections": sections, "folder": FOLDER}
    foreign = escaping.unsupported_by_pdftex(
        written + render("report.tex", **content, foreign=[], font="")
    )
    font = next(iter(families_for(foreign)[0]), "")
    paths = [folder / f"report.{kind}" for kind in ("html", "md", "tex")]
    for path in paths:
        notes += outputs.write(path, render(path.name, **content, foreign=foreign, font=font))

    notes += saving.figure_notes([picture.canvas for picture in pictures], options)
    if foreign:
        notes.append(
            f"pdflatex cannot write {' '.join(foreign[:8])}, and shows their code points. "
            "Compile report.tex with lualatex or xelatex."
        )
    return saving.SavedFiles(paths, notes)


def notebook_html(result: Run | RunSet) -> str:
    """Return the HTML that a notebook shows for a result: findings, a table and one figure."""
    if isinstance(result, Run):
        sentences, cells = findings(result), tables.main_terms_table(result)
    elif result.runs:
        ranking = SweepRanking.of(result)
        sentences, cells = sweep_findings(ranking), tables.sweep_table(ranking)
    else:
        return render("notebook.html", name=result.name, findings=[], warnings=warnings_of(result))
    main = "tradeoff" if isinstance(result, Run) else "best"
    kind, canvas = next(saving.draw_figures(result, FigureOptions(style="notebook"), [main]))
    return render(
        "notebook.html",
        name=result.name,
        findings=sentences + tables.notes(cells) + remarks(result.runs),
        warnings=warnings_of(result),
        table=document.ReportTable(main, "", cells),
        picture=document.ReportFigure(main, kind.caption, canvas),
    )


def render(template: str, **content: object) -> str:
    """Fill in one of the files in templates/, and return the text."""
    return _environment(template.endswith(".tex")).get_template(template).render(content)


@functools.cache
def _environment(for_latex: bool) -> jinja2.Environment:
    # LaTeX needs its braces for itself.
    marks = (
        ("<%", "%>", "<<", ">>", "<#", "#>") if for_latex else ("{%", "%}", "{{", "}}", "{#", "#}")
    )
    environment = jinja2.Environment(
        *marks,
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=jinja2.select_autoescape(["html"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals["version"] = simlab.__version__
    environment.filters |= {"tex": escaping.latex, "md": escaping.markdown}
    environment.filters |= {"fenced": escaping.fenced}
    environment.filters |= {"data_uri": _data_uri, "explorer": explorer_data}
    environment.filters["code_point"] = lambda character: f"{ord(character):04X}"
    return environment


def _data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
