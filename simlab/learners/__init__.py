"""Learners. Each is a class here and a file of the same name in conf/learner/."""

from simlab.learners.base import Learner
from simlab.learners.bayes import Bayes
from simlab.learners.descent import GradientDescent
from simlab.learners.estimator import Estimator
from simlab.learners.lasso import Lasso
from simlab.learners.neighbours import Neighbours
from simlab.learners.ridge import LeastSquares, Ridge
from simlab.learners.tuned import Tuned

LEARNERS: dict[str, type[Learner]] = {
    "ridge": Ridge,
    "least_squares": LeastSquares,
    "gradient_descent": GradientDescent,
    "bayes": Bayes,
    "lasso": Lasso,
    "tuned": Tuned,
    "knn": Neighbours,
    **dict.fromkeys(("tree", "bagging", "forest", "boosting", "mlp", "sklearn"), Estimator),
}
