"""The `runs` of a paper file, as plans and as folders to read."""

from dataclasses import replace
from pathlib import Path

from simlab.core.component import Trait
from simlab.core.errors import InputError
from simlab.core.keys import CONFIG_GROUPS
from simlab.study.config import catalog
from simlab.study.config.command_line import read_words
from simlab.study.config.job import Plan
from simlab.study.config.layer import Layer
from simlab.study.config.places import Part
from simlab.study.config.plan import add_plan
from simlab.study.config.schema import keys_with
from simlab.study.config.study import find_study, layer_of


def read_run(name: str, part: Part, defaults: Part | None = None) -> Plan | Path:
    """Settings as in a study file, a `study` with changes, or a stored `folder`."""
    keys = part.mapping()
    beside = part.file.parent
    content = part.value(as_text=False) or {}
    with part.blamed():
        if "folder" in keys:
            if wrong := keys.keys() - {"folder"}:
                other = min(wrong)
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
        if "out" in content:
            raise InputError("out: make chooses the folders. Remove it, and use --out.")
        layer = layer_of({"name": name} | content, beside.resolve())
        if defaults and defaults.mapping():
            _add_defaults(layer, defaults)
        plan = add_plan(layer, flags)
        if plan.launcher:
            raise InputError(
                "hydra: make has no launcher. Run that sweep apart, and name its folder."
            )
    return replace(plan, notes=[f"{part.path}: {note}" for note in plan.notes])


def _add_defaults(layer: Layer, defaults: Part) -> None:
    """Add the file's defaults to a run, except for what the run sets or sweeps itself."""
    with defaults.blamed():
        usual = layer_of(defaults.value(as_text=False), layer.folder)
        if wrong := {"name", "out", "study", "folder"} & usual.settings.keys():
            raise InputError(f"{min(wrong)}: belongs to a single run. Move it there.")
        if usual.sweeps:
            raise InputError("sweep: belongs to a single run. Move it there.")
    own = [*layer.settings, *(key for product in layer.sweeps for key in product)]
    # The keys of another option, and any other way to give the noise, would clash with the run's.
    both = [group for group in CONFIG_GROUPS if group in own and group in usual.settings]
    options = {group for group in both if layer.settings.get(group) != usual.settings[group]}
    noise_keys = keys_with(Trait.NOISE_LEVEL)
    clashing = [*own, *noise_keys] if any(key in noise_keys for key in own) else own
    for key in clashing:
        if key not in CONFIG_GROUPS or key in options:
            usual.remove(key)
    layer.settings = {k: v for k, v in usual.settings.items() if k not in own} | layer.settings
