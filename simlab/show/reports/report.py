"""Reports in HTML, Markdown and LaTeX."""

from pathlib import Path

from simlab.results.sweep_ranking import SweepRanking
from simlab.show.figures import saving
from simlab.show.figures.options import FigureOptions
from simlab.show.figures.text import families_for
from simlab.show.reports import document, escaping
from simlab.show.reports.paths import without_folders
from simlab.show.reports.rendering import render
from simlab.show.text import description, tables
from simlab.show.text.findings import Findings, remarks
from simlab.show.text.summary import warnings_of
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
    notes = []
    for picture in pictures:
        notes += outputs.write(folder / FOLDER / f"{picture.name}.png", picture.png)
        notes += outputs.write(folder / FOLDER / f"{picture.name}.pdf", picture.pdf)
    written = ""
    for table in (table for section in sections for table in section.tables):
        notes += outputs.write(
            folder / FOLDER / f"{table.name}.md", render("table.md", table=table)
        )
        written += (source := render("table.tex", table=table))
        notes += outputs.write(folder / FOLDER / f"{table.name}.tex", source)

    title = " · ".join(map(description.title, results[:3]))
    content = {"title": title, "sections": sections, "folder": FOLDER}
    foreign = escaping.unsupported_by_pdftex(
        written + render("report.tex", **content, foreign=[], font="")
    )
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


def notebook_html(result: Run | RunSet) -> str:
    """Return the HTML that a notebook shows for a result: findings, a table and one figure."""
    ranking = SweepRanking.of(result) if isinstance(result, RunSet) and result.runs else None
    answer, details = Findings.of(result, ranking)
    warnings = warnings_of(result)
    shown = {"name": description.title(result), "answer": answer, "warnings": warnings}
    if not result.runs:
        return render("notebook.html", **shown)
    cells = tables.sweep_table(ranking) if ranking else tables.main_terms_table(result.runs[0])
    main = document.main_figure(result)
    kind, canvas = next(saving.draw_figures(result, FigureOptions(style="notebook"), [main]))
    return render(
        "notebook.html",
        **shown,
        details=[*details, *tables.notes(cells), *remarks(result.runs), "± is one standard error."],
        table=document.ReportTable(main, "", cells),
        png=saving.image(canvas.figure, "png"),
        caption=kind.caption,
    )
