"""XGBoost, LightGBM and pandas categories."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import decompose, term
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

pytestmark = pytest.mark.usefixtures("short_checks")

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "size [m2]": rng.normal(size=400),
        "age": rng.choice(["<30", ">30", "[30, 40)"], 400),
        "city": rng.choice(["Paris, FR", "Paris_ FR", 'The "Hague": NL'], 400),
    }
)
Y = X["size [m2]"] + 3 * (X["age"] == "<30") + 0.1 * rng.normal(size=400)
# The rare class sorts first, so the others' numbers shift where it is missing.
LABELS = np.where(np.arange(400) % 100 == 0, "doubtful", np.where(Y > 1.5, "yes", "no"))
SMALL = {"n_estimators": 10, "learning_rate": 0.5}


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (XGBRegressor(**SMALL), "squared"),
        (LGBMRegressor(**SMALL, min_child_samples=5), "squared"),
        (XGBClassifier(**SMALL), "zero_one"),
        (XGBClassifier(**SMALL), "brier"),
        (make_pipeline(StandardScaler(), XGBClassifier(**SMALL)), "zero_one"),
        (LGBMClassifier(**SMALL, min_child_samples=5), "zero_one"),
        (LGBMClassifier(**SMALL, min_child_samples=5), "brier"),
    ],
)
@pytest.mark.system
@pytest.mark.repeated
def test_boosters_learn_from_text_columns_text_labels_and_a_rare_class(model, loss, capfd):
    result = decompose(model, X, Y if loss == "squared" else LABELS, loss=loss, N=60, L=10)
    assert result.info["failed"] is None
    for name in ("expected_loss", "all_rows_loss"):
        assert term(result, name) < 0.4 * term(result, "baseline_loss")
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=5),
        LGBMRegressor(**SMALL),
        XGBRegressor(**SMALL, enable_categorical=True),
    ],
)
@pytest.mark.system
@pytest.mark.repeated
def test_categories_reach_an_estimator_that_takes_them(model, monkeypatch):
    seen, fit = [], type(model).fit

    def spy(self, x, *rest):
        # simlab's reference model is of one of these classes too, and gets an array.
        seen.extend([x.dtypes] if hasattr(x, "dtypes") else [])
        return fit(self, x, *rest)

    monkeypatch.setattr(type(model), "fit", spy)
    frame = X[["age", "city"]].astype({"age": "category"})
    in_polars = pl.DataFrame(X[["age", "city"]].to_dict("list")).cast({"age": pl.Categorical})
    for given in (frame, in_polars):
        assert decompose(model, given, Y, L=2).info["failed"] is None
    assert all(list(map(str, types)) == ["category", *["float64"] * 3] for types in seen)
    decompose(model, frame, Y, L=2, data={"text": "onehot"})
    assert len(seen[-1]) == 6


def test_a_pipeline_on_many_columns_takes_a_line():
    wide = X.join(pd.DataFrame(rng.random((400, 40))).add_prefix("measurement "))
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["age", "city"]), remainder=StandardScaler()
    )
    result = decompose(make_pipeline(encode, Ridge()), pl.DataFrame(wide.to_dict("list")), Y, L=2)
    setup = str(result).partition("Setup:")[2]
    assert "Pipeline(ColumnTransformer, StandardScaler, OneHotEncoder, Ridge)" in setup
    assert max(map(len, setup.splitlines())) < 110
