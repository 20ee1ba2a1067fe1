"""The simulated problems of the calibration, as the words of `simlab run`.

The rules for errors are chosen on TUNING, and their figures come from REPORTED. The two share no
problem and no seed. Do not change a rule for what REPORTED shows; add a problem to TUNING.
"""

from pathlib import Path

OWN = Path(__file__).with_name("own.py")
FIRST_TUNING_SEED, FIRST_REPORTED_SEED = 1_000, 50_000

_LEAST_SQUARES = "learner=least_squares basis=polynomial"
_NORMAL = "inputs=normal basis=linear learner=least_squares"
_NOISE_ALONE = "h=0 noise.sd=1 inputs=grid basis=polynomial degree=0 learner=least_squares"
_CLASSES = "inputs=normal inputs.dim=2 h=sigmoid(2*x1+x2^2-1) N=60 nodes=512"

REPORTED = {
    "The default": "grid=exp([-2.4,-0.31,2.6])",
    "The integrated engine": "engine=integrated basis.M=10 grid=[0.1,3]",
    "A step, with Laplace noise": "h=step basis=spline basis.M=8 noise=laplace grid=[0.1,3]",
    "Student's t, with a varying sd": "noise=student_t noise.sd=0.1+0.4*x basis.M=10 grid=[0.1,3]",
    "Gradient descent": "learner=gradient_descent basis.M=10 grid=[3,100]",
    "Ridge on a polynomial": "basis=polynomial grid=exp([-3,0])",
    "Ridge at λ = 0.001": "grid=0.001",
    "Tuned ridge": "learner=tuned",
    "A least-squares cubic": f"{_LEAST_SQUARES} degree=3",
    "A least-squares quartic": f"{_LEAST_SQUARES} degree=4",
    "Least squares of degree 6": f"{_LEAST_SQUARES} degree=6",
    "Least squares of degree 9": f"{_LEAST_SQUARES} degree=9",
    "Least squares with no bias": f"{_NORMAL} inputs.dim=3 h=linear",
    "Least squares on a jump, 10 inputs": f"{_NORMAL} inputs.dim=10 h=x1>0 N=100 nodes=4096",
    "Five neighbours": "learner=knn grid=5 N=40",
    "One neighbour, 0–1 loss, 20 inputs": (
        "inputs.dim=20 h=x1>0.5 loss=zero_one N=80 learner=knn grid=1 nodes=512"
    ),
    "Own inputs": f"inputs={OWN}:normal_inputs h=linear basis=linear learner=least_squares N=50",
    "Correlated noise": f"noise={OWN}:correlated_noise inputs=grid basis.M=6 grid=1",
    "Crossed, more inputs than points": (
        f"{_NORMAL} h=linear h.norm=2 inputs.dim=40 N=10 noise.sd=1 engine=crossed"
    ),
    # From here on, the problems are in no earlier benchmark.
    "A normal metric, and two rates": (
        f"{_NOISE_ALONE} N=4 metrics=[{OWN}:mean_target,{OWN}:usual,{OWN}:often]"
    ),
    "Kernel ridge": "learner=kernel_ridge learner.kernel=matern32 N=20 grid=[0.01,1]",
    "A Gaussian process": "learner=gp N=15 grid=0.2",
    "A smoothing spline": "learner=smoothing_spline h=runge inputs.low=-1 N=20 grid=0.001",
    "A local mean": "learner=local learner.degree=0 N=30 grid=0.08",
    "Principal components": "learner=pcr basis.M=12 grid=[3,6]",
    "The lasso": "learner=lasso h=linear h.w=j<=2 inputs=normal inputs.dim=6 basis=linear grid=3",
    "Bayes on a Fourier basis": "learner=bayes basis=fourier basis.M=7 h=x grid=[1,30]",
    "Wavelets, with bimodal noise": "basis=wavelet basis.M=16 noise=bimodal h=step N=60 grid=1",
    "Random features past the peak": (
        # Features that are not redrawn depend on the seed, and so would the truth.
        "basis=random_relu basis.M=60 basis.redraw=true inputs.dim=2 h=sin(3*x1)*x2 N=12 grid=0.01 "
        "nodes=256"
    ),
    "Extrapolation": f"{_LEAST_SQUARES} degree=2 h=exp(x) N=30 test.low=1 test.high=1.5",
    "An outside cubic": f"learner={OWN}:Polynomial learner.params.degree=3 N=60",
    "A discriminant, log loss": f"{_CLASSES} loss=log learner={OWN}:Discriminant",
    "Neighbours, Brier score": f"{_CLASSES} loss=brier learner=knn grid=7",
    "Neighbours, 0–1 loss": "h=sigmoid(3*sin(2*pi*x)) loss=zero_one N=40 learner=knn grid=5",
}

TUNING = {
    "Ridge on sigmoids": "basis=sigmoid basis.M=12 N=20 grid=[0.003,0.03,1]",
    "Ridge on a short polynomial": "basis=polynomial degree=6 N=20 grid=[0.003,0.1,3]",
    "Ridge on degree 8": "basis=polynomial degree=8 N=30 grid=[0.01,0.1]",
    "Ridge with a small penalty": "basis.M=15 N=30 grid=[0.0001,0.003]",
    "A line": f"{_LEAST_SQUARES} degree=1 N=10",
    "A parabola": f"{_LEAST_SQUARES} degree=2 N=15",
    "A cubic on 18 points": f"{_LEAST_SQUARES} degree=3 N=18",
    "A cubic on 40 points": f"{_LEAST_SQUARES} degree=3 N=40",
    "Degree 5 on 25 points": f"{_LEAST_SQUARES} degree=5 N=25",
    "Degree 5 on 50 points": f"{_LEAST_SQUARES} degree=5 N=50",
    "Degree 7 on 120 points": f"{_LEAST_SQUARES} degree=7 N=120",
    "A mean": f"{_LEAST_SQUARES} degree=0 h=x N=8",
    "Five inputs, no bias": f"{_NORMAL} inputs.dim=5 h=linear N=14",
    "Near the peak": f"{_NORMAL} inputs.dim=20 h=linear N=28 engine=integrated",
    "Student's t with 4 degrees": "noise=student_t noise.df=4 basis.M=6 grid=1",
    "Tuned by GCV": "learner=tuned learner.by=gcv basis.M=12 N=30 grid=exp(linspace(-5,2,15))",
    "Bayes on Gaussians": "learner=bayes basis.M=10 N=15 grid=[0.3,10]",
    "Kernel ridge, nearly exact": "learner=kernel_ridge N=16 grid=[0.001,0.1]",
    "A local line": "learner=local N=25 grid=0.1",
    "One neighbour at a point": "learner=knn grid=1 h=x^2 noise.sd=0.05 N=20 test.at=0.5",
    "Three neighbours, 3 inputs": "learner=knn grid=3 inputs.dim=3 h=x1*x2 N=30 nodes=512",
    "An outside parabola": f"learner={OWN}:Polynomial learner.params.degree=2 N=25",
    "A heavy tail beside a large constant": f"{_NOISE_ALONE} N=4 metrics={OWN}:heavy",
    "A skewed metric": f"{_NOISE_ALONE} N=6 metrics=[{OWN}:left_skewed,{OWN}:usual]",
    "Crossed ridge": "engine=crossed basis.M=6 N=15 grid=0.3",
    "Votes on a line": "h=sigmoid(8*(x-0.4)) loss=zero_one N=30 learner=knn grid=3",
    "Votes in 8 inputs": "inputs.dim=8 h=x1>0.5 loss=zero_one N=30 learner=knn grid=1 nodes=512",
    "A discriminant on a line": f"h=sigmoid(4*x-2) loss=log N=30 learner={OWN}:Discriminant",
}

# The problems below serve the ablation alone.

_STEEP = f"{_NORMAL} inputs.dim=6 N=60 nodes=256"
FEW_NODES = {
    "A steep h on few nodes": f"{_STEEP} h=x5^2*x6^2",
    "A mild h on few nodes": f"{_STEEP} h=x5*x6",
    "A very steep h on few nodes": f"{_STEEP} h=exp(1.2*x6)",
}

_LINE = "inputs=normal basis=linear h=linear noise.sd=1"
_LOGISTIC = "inputs=normal inputs.dim=3 h=sigmoid(2*x1)"
# Each table is a dataset of a simulation: the simulation, the model, the rows, and N.
TABLES = {
    "A line": (f"{_LINE} inputs.dim=3", "learner=least_squares", 200, 75),
    "Many inputs": (f"{_LINE} inputs.dim=30", "learner=least_squares", 240, 90),
    "Nearly as many inputs as rows": (f"{_LINE} inputs.dim=26", "learner=least_squares", 80, 30),
    "A skewed target": (
        "inputs=normal h=exp(1.2*x) basis=linear",
        "learner=least_squares",
        300,
        110,
    ),
    "Halves with nearly as many": (f"{_LINE} inputs.dim=30", "learner=least_squares", 180, 66),
    "Laplace noise": (f"{_LINE} noise=laplace", "learner=least_squares", 1600, 600),
    "One neighbour": ("h=sin(6*x) noise.sd=0.1", "learner=knn grid=1", 200, 75),
    "Five votes": (_LOGISTIC, f"loss=zero_one learner={OWN}:Discriminant", 2400, 80),
    "Three votes": (_LOGISTIC, f"loss=zero_one learner={OWN}:Discriminant", 2240, 80),
}
