"""Reports in HTML, Markdown and LaTeX."""

from pathlib import Path

from simlab.results.comparison import compare
from simlab.show.figures import saving
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.text import families_for
from simlab.show.reports import document, escaping
from simlab.show.reports.latex_tables import REPORT, latex_table
from simlab.show.reports.paths import without_folders
from simlab.show.reports.rendering import render
from simlab.show.text import description, details, tables
from simlab.show.text.catalogue import ENGLISH
from simlab.show.text.findings.answer import Answer
from simlab.show.text.summary import ERRORS
from simlab.show.text.warnings import warnings_of
from simlab.show.text.wording import Wording
from simlab.study.storage import outputs
from simlab.study.storage.run import Run, RunSet

FOLDER = "report_files"


def write_report(
    results: list[Run | RunSet], folder: Path, options: FigureOptions
) -> saving.SavedFiles:
    """Write the three reports, and beside them each figure and table as a file of its own."""
    results = without_folders(results)
    sections = document.sections(results, options)
    pictures = [picture for section in sections for picture in section.pictures]
    parts = folder / FOLDER
    notes = []
    for picture in pictures:
        notes += outputs.write(parts / f"{picture.name}.png", picture.png)
        notes += outputs.write(parts / f"{picture.name}.pdf", picture.pdf)
    latex = ""
    for table in (table for section in sections for table in section.every_table):
        source = latex_table(table.cells, page=REPORT)
        latex += source
        notes += outputs.write(parts / f"{table.name}.md", render("table.md", table=table))
        notes += outputs.write(parts / f"{table.name}.tex", source)

    words = Wording.plain(options.lang)
    title = " · ".join(description.title(result, words) for result in results[:3])
    content = {"title": title, "sections": sections, "folder": FOLDER, "words": words}
    latex += render("report.tex", **content, foreign=[], font="")
    foreign = escaping.unsupported_by_pdftex(latex)
    font = next(iter(families_for(foreign)[0]), "")
    paths = [folder / f"report.{kind}" for kind in ("html", "md", "tex")]
    for path in paths:
        notes += outputs.write(path, render(path.name, **content, foreign=foreign, font=font))

    notes += saving.figure_notes([picture.notes for picture in pictures], options)
    if foreign:
        notes.append(
            f"pdflatex cannot write {' '.join(foreign[:8])}, and shows their code points. "
            "Compile report.tex with lualatex or xelatex."
        )
    return saving.SavedFiles(paths, notes)


def notebook_html(result: Run | RunSet, lang: str = ENGLISH) -> str:
    """Return the HTML that a notebook shows for a result: findings, a table and one figure."""
    is_ranked = isinstance(result, RunSet) and result.runs and not result.solution
    comparison = compare([result]) if is_ranked else None
    answer = Answer.of(comparison or result, lang)
    words = Wording.plain(lang)
    shown = {
        "name": description.title(result, words),
        "answer": answer.findings,
        "warnings": warnings_of(result, lang),
    }
    if not result.runs:
        return render("notebook.html", **shown)
    notes: list[str] = []
    if comparison:
        cells = tables.sweep_table(comparison, answer.terms)
        notes += details.of_sweep(comparison)
    elif isinstance(result, RunSet):
        cells = tables.solution_table(result)
    else:
        cells = tables.main_terms_table(result, answer.terms)
        notes += details.of_run(result)
    notes += [*tables.notes(cells), ERRORS]
    main = document.main_figure(result)
    options = FigureOptions(style="notebook", lang=lang)
    _, canvas = next(saving.draw_figures(result, options, [main]))
    return render(
        "notebook.html",
        **shown,
        details=[*answer.further, *details.remarks(result.runs, lang), *map(words.prose, notes)],
        table=document.ReportTable(main, "", tables.translated(cells, words)),
        png=saving.image(canvas.figure, "png"),
        caption=words.prose(" ".join(canvas.caption)),
    )
