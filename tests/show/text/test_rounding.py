import numpy as np
import pytest

from simlab.core.words import with_error


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.038372, 0.00071, "0.0384 ± 0.0007"),
        (0.038372, 0.00012, "0.03837 ± 0.00012"),
        (1834.2, 460, "1800 ± 500"),
        (-0.00001, 0.003, "0.000 ± 0.003"),
        (7.123e-9, 4e-11, "7.12e-9 ± 0.04e-9"),
        (0.09, 0, "0.09"),
        (np.nan, np.nan, "–"),
    ],
)
def test_rounding_to_the_error(value, se, text):
    assert with_error(value, se) == text
