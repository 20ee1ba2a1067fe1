"""Read and check a paper file, and write its figures and tables."""

import re
from dataclasses import dataclass
from pathlib import Path

from simlab.core.errors import InputError
from simlab.core.notes import coded
from simlab.core.shell import command
from simlab.core.user_code import plugins
from simlab.show.figures import saving
from simlab.show.figures.options import OPTIONS, read_formats
from simlab.show.figures.style import size_notes
from simlab.show.figures.text import missing_glyph_notes
from simlab.show.reports import escaping
from simlab.show.reports.paper.figures import PaperFigure, options_in
from simlab.show.reports.paper.runs import Results, RunsByName
from simlab.show.reports.paper.tables import PaperTable
from simlab.show.reports.paths import without_folders
from simlab.study.config.job import Plan
from simlab.study.config.paper_runs import read_run
from simlab.study.config.places import Part
from simlab.study.config.study import read_tree
from simlab.study.storage import outputs, store
from simlab.study.storage.run import Run, RunSet

_SECTIONS = ("runs", "figures", "tables")


@dataclass(frozen=True)
class Paper:
    """The content of a paper file: its runs, figures and tables, by name."""

    runs: RunsByName
    figures: dict[str, PaperFigure]
    tables: dict[str, PaperTable]

    @classmethod
    def read(cls, path: Path, lang: str | None = None) -> "Paper":
        """Read a paper file, and refuse every mistake that can be found without computing."""
        root = Part(path, read_tree(path))
        if "runs" not in root.mapping():
            raise root.error(f"runs: is missing. If this is a study, write: simlab run {path}")
        keys = root.mapping([*_SECTIONS, "defaults", "format", *OPTIONS])
        runs, figures, tables = (keys[key].mapping() if key in keys else {} for key in _SECTIONS)
        given = options_in(root, keys, {"math": True}) | ({"lang": lang} if lang else {})
        with root.blamed():
            formats = read_formats(keys["format"].value() if "format" in keys else "pdf")
        defaults = keys.get("defaults")
        plugins.begin_plan()
        known = {name: _planned_or_stored(name, part, defaults) for name, part in runs.items()}
        for named in (figures, tables):
            _check_file_names(named)
        return cls(
            known,
            {name: PaperFigure.read(part, given, formats, known) for name, part in figures.items()},
            {name: PaperTable.read(part, given, known) for name, part in tables.items()},
        )

    @property
    def plans(self) -> dict[str, Plan]:
        """The plans of the runs to compute, which are all but the stored folders."""
        return {name: each for name, each in self.runs.items() if isinstance(each, Plan)}

    def write(self, computed: Results, folder: Path) -> saving.SavedFiles:
        """Write the figures and tables. All are made first, so a mistake changes no file."""
        stored = {name: each for name, each in self.runs.items() if not isinstance(each, Plan)}
        every = {**stored, **computed}
        used = set[str]()
        results = dict(zip(every, without_folders([*every.values()]), strict=True))
        drawn = {name: figure.draw(results) for name, figure in self.figures.items()}
        tables = {name: table.texts(results, used) for name, table in self.tables.items()}
        animated = {name: each for name, each in self.figures.items() if "gif" in each.formats}
        gifs = {name: figure.animation(results) for name, figure in animated.items()}

        paths = []
        notes = []
        for name, (figure, canvases) in drawn.items():
            own = self.figures[name]
            for end in own.formats:
                paths.append(path := folder / "figures" / f"{name}.{end}")
                if end == "gif":
                    notes += outputs.write(path, gifs[name])
                else:
                    notes += saving.save(figure, path)
            found = [note for canvas in canvases for note in canvas.notes] + size_notes(own.options)
            notes += [coded("figure", f"figures.{name}: {note}") for note in dict.fromkeys(found)]
        notes += [f"tables.{name}: {note}" for name, (_, found) in tables.items() for note in found]
        for name, (texts, _) in tables.items():
            for medium, text in texts.items():
                paths.append(path := folder / "tables" / f"{name}.{medium}")
                notes += _write_table(path, text)

        canvases = [canvas for _, each in drawn.values() for canvas in each]
        used = used.union(*(canvas.words.used for canvas in canvases))
        labels = [name for canvas in canvases for name in canvas.options.labels]
        notes += saving.unused_label_notes(labels, used)
        glyphs = set().union(*(canvas.missing_glyphs for canvas in canvases))
        notes += [coded("figure", note) for note in missing_glyph_notes(glyphs)]
        return saving.SavedFiles(paths, notes)


def _planned_or_stored(name: str, part: Part, defaults: Part | None) -> Plan | Run | RunSet:
    found = read_run(name, part, defaults)
    if isinstance(found, Plan):
        return found
    with part.blamed():
        stored = store.load(found)
        if stored.failures or not stored.runs:
            resume = command("simlab", "resume", found)
            raise InputError(f"folder: {found} has unfinished jobs. Finish it: {resume}")
    return stored.as_job(name, {}) if isinstance(stored, Run) else stored


def _check_file_names(named: dict[str, Part]) -> None:
    seen = set()
    for name, part in named.items():
        if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
            raise part.error("the name becomes a file's. Use letters, digits, '.', '-' and '_'.")
        if name.lower() in seen:
            raise part.error(
                "another name differs only in its capitals, as files may not. Change it."
            )
        seen.add(name.lower())


def _write_table(path: Path, text: str) -> list[str]:
    notes = outputs.write(path, text)
    if path.suffix == ".tex" and (foreign := escaping.unsupported_by_pdftex(text)):
        text = f"{path.name} has {' '.join(foreign[:8])}. Compile with lualatex or xelatex."
        notes.append(coded("latex-characters", text))
    return notes
