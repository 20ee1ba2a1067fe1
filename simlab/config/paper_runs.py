"""The `runs` of a paper file, as plans and as folders to read."""

from dataclasses import replace
from pathlib import Path

from simlab.common.errors import InputError
from simlab.config import catalog
from simlab.config.command_line import read_words
from simlab.config.job import Plan
from simlab.config.places import Part
from simlab.config.plan import make_plan
from simlab.config.study import find_study, layer_of


def read_run(name: str, part: Part) -> Plan | Path:
    """Settings as in a study file, a `study` with changes, or a stored `folder`."""
    keys, beside = part.mapping(), part.file.parent
    content = part.value(as_text=False) or {}
    with part.blamed():
        if "folder" in keys:
            for other in keys.keys() - {"folder"}:
                raise InputError(
                    f"{other}: a folder is only read. For changes, write study: FOLDER."
                )
            return beside / Path(str(keys["folder"].value())).expanduser()
        _, flags = read_words([])
        if content.pop("study", None) is not None:
            study = str(keys["study"].value())
            is_shipped = study in catalog.studies() and not (beside / study).is_file()
            path = catalog.studies()[study] if is_shipped else beside / Path(study).expanduser()
            flags.study = str(find_study(str(path)))
        for key in content.keys() & {"out"}:
            raise InputError(f"{key}: make chooses the folders. Remove it, and use --out.")
        plan = make_plan(layer_of({"name": name} | content, beside.resolve()), flags)
        if plan.launcher:
            raise InputError(
                "hydra: make has no launcher. Run that sweep apart, and name its folder."
            )
    return replace(plan, notes=[f"{part.path}: {note}" for note in plan.notes])
