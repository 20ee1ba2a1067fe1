"""Engines turn fits into moments that can be merged."""

from simlab.engines.base import Engine
from simlab.engines.integrated import Integrated
from simlab.engines.monte_carlo import MonteCarlo

ENGINES: dict[str, type[Engine]] = {"monte_carlo": MonteCarlo, "integrated": Integrated}
