"""Shell completion: Hydra's, taught about simlab's commands and studies."""

import os
import re

from simlab.cli import COMMANDS
from simlab.core.keys import CONFIG_GROUPS
from simlab.study.config import catalog
from simlab.study.config.hydra_app import run_hydra


def main(arguments: list[str]) -> int:
    """Print the script that installs completion, or answer that script's query."""
    action = [word for word in arguments if "=" in word]
    if any(word.startswith("query=") for word in action):
        *before, last = re.split(r"\s+", os.environ.get("COMP_LINE", "simlab "))
        if before[1:2] != ["run"]:
            print(" ".join(name for name in COMMANDS if name.startswith(last) and len(before) < 2))
            return 0
        print(*(name for name in catalog.studies() if last and name.startswith(last)), end=" ")
        # Only the choice of options bears on the keys, and Hydra cannot parse a formula.
        choices = [
            word for word in before if re.fullmatch(rf"({'|'.join(CONFIG_GROUPS)})=\w+", word)
        ]
        os.environ["COMP_LINE"] = " ".join(["simlab", *choices, last])
    print(run_hydra(["--shell-completion", *action]), end="")
    return 0
