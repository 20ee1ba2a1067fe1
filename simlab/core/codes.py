"""The code of each warning and remark, under its cause and what to do. A code never changes.

docs/declared.py makes the manual's page of notes from these comments.
"""

from typing import Literal

Code = Literal[
    # == Whether the numbers can be trusted
    # A few datasets cause most of a mean, so another seed could give a very different mean. Report
    # the median, or use a larger penalty, a smaller model or a larger N.
    "heavy-tail",
    # The noise has rare, huge values, which most runs miss, so terms that use noisy targets are too
    # low. Use `expected_loss`, or set `engine=integrated`.
    "heavy-noise",
    # The run has too few datasets to check its errors. Raise `L` to the number in the message.
    "too-few-datasets",
    # The values are very skewed, and the run is too short to rule out a heavy tail, so the interval
    # may be too low. Run it again with `L=1000`.
    "tail-unchecked",
    # simlab knows nothing about the tail of your method, metric or estimator, and a short run that
    # has missed a heavy tail looks sound. Check a number with `L=1000` before you publish it.
    "short-run",
    # The integrals over x have too few nodes for this h, this basis or these fits. Raise `nodes`.
    "coarse-quadrature",
    # The run stopped at `L` datasets, before its relative error was under `rtol`. Raise `L`, or
    # follow the message if the error has another source.
    "rtol-not-reached",
    # The grid value with the lowest loss has a mean that cannot be trusted. Use the best reliable
    # value, which the summary names.
    "best-unreliable",
    # The lowest loss is at an end of the grid, so a better value may lie outside the grid. Extend
    # the grid on that side.
    "best-on-edge",
    # `engine=integrated` cannot give the term `coverage` for this noise or these inputs. Set
    # `engine=monte_carlo` if you need that term.
    "no-coverage",
    # == Fits that failed
    # Some fits raised an error or were not finite, and their datasets are left out. To study one,
    # run again with the `replay=` in the message.
    "fits-failed",
    # An estimator or your own code gave a Python warning. Follow that warning's advice, for example
    # with a larger `max_iter`.
    "fits-warned",
    # Your metric raised an error or was not finite on some fits, which are left out of its mean.
    # Fix the metric.
    "metric-failed",
    # Your method gave NaN on some datasets. The other datasets may be the easier ones, so fix the
    # method, or report how many are missing.
    "estimate-missing",
    # An estimate has no true value, and a true value has no estimate. Give both the same name to
    # get the bias and the coverage.
    "no-true-value",
    # The `level` is under 0.5, so it may be a significance level. Give 1 minus that number, such as
    # 0.95 in place of 0.05.
    "low-level",
    # An estimate of the error, such as `loo`, has no value on some datasets, because a fit passed
    # through a point or a refit failed. Use a larger penalty, or `kfold`.
    "criterion-missing",
    # A classifier gave the probability 0 to a class that occurs, so its log loss is infinite, and
    # the terms depend on a lower limit for probabilities. Use `loss=brier`, or a smoother
    # classifier.
    "probability-floor",
    # A fit predicted a count of 0 or less, so its deviance is infinite, and the terms depend on a
    # lower limit for predictions. Use a learner whose predictions stay above 0.
    "count-floor",
    # == The learner
    # The basis has fewer functions than there are inputs, so the fits ignore some inputs. Raise
    # `basis.M`.
    "unused-inputs",
    # Some design matrices are singular within rounding, so an unpenalised fit depends on rounding.
    # Use ridge with λ above 0, fewer weights, or `basis=legendre`.
    "lost-rank",
    # Least squares has many solutions here, and simlab takes the one with the smallest weights.
    # Nothing needs to be done if you want that solution.
    "no-unique-solution",
    # Two principal components are equally large, and only one of them is kept. Keep both or
    # neither.
    "tied-components",
    # The step of gradient descent is too large for some datasets. Lower `learner.rate`, or set it
    # to `null`.
    "diverged",
    # The grid asks for more components or functions than there are, so its last values give the
    # same fit. You may shorten the grid.
    "grid-past-limit",
    # The kernel is far narrower than the gaps between the points, so the fit is near 0 between
    # them. Raise `learner.s`, or scale the inputs.
    "narrow-kernel",
    # At some x, too few points are near for the local polynomial, so a lower degree was fitted
    # there. Raise the smallest bandwidth, or lower `learner.degree`.
    "lower-degree",
    # Trees keep their inputs in single precision, which is too coarse for one of these inputs.
    # Subtract the input's offset, or put `StandardScaler` before the tree.
    "rounded-inputs",
    # A faster way of fitting disagreed with the estimator's own `fit` and `predict`, so simlab did
    # not use it. The numbers are right.
    "fitted-plainly",
    # Your network starts from the same weights on every dataset, so the variance from the starting
    # weights is missing. Build a new module in each call, and set no seed there.
    "same-start",
    # On a table, each network sees its inputs and its target scaled to mean 0 and standard
    # deviation 1. Scale them in the same way when you train the network yourself.
    "network-scaling",
    # The tuning often chose an end of the grid. Extend the grid on that side.
    "choice-on-edge",
    # A grid value could not be fitted to the folds of some datasets, so the tuning could not choose
    # it there. Run the learner without tuning to see why.
    "unscored-value",
    # The fit at one grid value failed on some datasets, so the best fixed value is not known. Run
    # the learner without tuning to see why.
    "candidate-failed",
    # == The cells of a table
    # One column alone predicts the target almost exactly. List the column in `data.ignore` if you
    # will not know it at the time of a prediction.
    "target-leak",
    # The target is an exact linear function of a few inputs. If the target was computed from those
    # inputs, list them in `data.ignore`.
    "exact-target",
    # A column looks like the ID of a patient or a customer, and the loss is much higher for new
    # IDs. Name the column in `data.group` if you will predict for new IDs.
    "unstated-groups",
    # Some rows look like copies, so simlab keeps each row together with its copies. Set
    # `data.copies=keep` if they are separate cases.
    "copies",
    # The table does not show whether its equal rows are copies or separate cases, and the loss
    # depends on that. Set `data.copies` to `group` or `keep`.
    "unclear-copies",
    # Some of your test rows are copies of training rows, so the loss is too low. Remove those rows
    # from one of the two tables.
    "copies-in-test-rows",
    # An input has a different whole number in each row, like an ID. List the column in
    # `data.ignore`, or name it in `data.time` if it is a time.
    "row-numbers",
    # A row looks like the total or the mean of the other rows. Delete that row from the file.
    "total-row",
    # A number such as −999 is frequent and far from the other values, so it may mark a missing
    # value. List the marker in `data.na`.
    "missing-marker",
    # A marker in `data.na` also erased one of the few values of the target. Give the markers by
    # column, as in `'data.na={age: [0]}'`.
    "marked-target",
    # Categories that differ only in letter case or spacing count as one. List the column in
    # `data.categorical` to keep them apart.
    "merged-spellings",
    # Categories that differ only in their spelling are kept apart. Give them one spelling in the
    # file if they mean the same.
    "similar-spellings",
    # The times can be read in several ways, and simlab chose the most likely. Set
    # `data.time_format` if the message names the wrong format.
    "time-format",
    # Rows with the weight 0 are left out. Nothing needs to be done.
    "zero-weights",
    # `groups` covers only the training rows, so the test rows are taken to be independent. To cover
    # both, name a column of `X` and `X_test`.
    "test-rows-without-groups",
    # `sample_weight` covers only the training rows, so the test rows count equally. To cover both,
    # name a column of `X` and `X_test`.
    "test-rows-without-weights",
    # == The results on a table
    # The test rows have too few groups to estimate the errors. Collect more groups, because more
    # rows in each group would not help.
    "few-groups",
    # A few rows hold much of the loss, and the intervals allow for that. Check those rows for
    # mistakes.
    "influential-rows",
    # A few rows hold nearly all of the loss, so the terms are unreliable. Look for a mistake in
    # those rows, or predict the logarithm of a skewed target.
    "extreme-rows",
    # A linear fit has about as many rows as weights, so its loss varies widely between tables. Use
    # a larger penalty, or fewer columns.
    "near-interpolation",
    # A method that uses distances or principal components is ruled by the column with the largest
    # spread. [Scale the columns](diagnosing.md#scale-the-columns) if their units differ.
    "unscaled-columns",
    # The target has a few whole values, which may be the codes of classes. If so, set `loss`.
    "few-target-values",
    # Some subsamples lack a class, so their log loss is infinite. Set `data.stratify=true` with a
    # larger N, or use `loss=brier`.
    "class-missing",
    # Bootstrap samples share rows, so the variance is too low and the bias too high. Remove
    # `data.sampling=bootstrap`.
    "bootstrap-split",
    # A fit to all the training rows would take far more time or memory than the run, so
    # `all_rows_loss` and `gain` are left out. Raise N if you need those terms.
    "all-rows-left-out",
    # A fit to all the training rows, or to half of them, failed. The message gives the cause, which
    # is often a grid value that needs more rows.
    "all-rows-failed",
    # The best grid value for N rows is not the best for all the training rows. Use the value for
    # all rows in your final model.
    "best-changes-with-rows",
    # The model does not clearly beat a constant that ignores the inputs. Try another model, or look
    # for better columns.
    "no-better-than-constant",
    # == Comparisons
    # The runs have different sample sizes, true functions, inputs, noises, losses or tables. Each
    # run is ranked only against the runs with its own problem.
    "different-problems",
    # The runs were computed with different versions of your code or of a library. Run the older
    # ones again if that difference may matter.
    "different-versions",
    # The runs differ only in their seed, so chance alone decides their order. Do not choose among
    # them.
    "only-seeds",
    # Some runs do not share their datasets with the best run, so their differences have larger
    # errors. Give all runs the same `seed` and N.
    "not-paired",
    # More datasets would not settle a tie, as the error has another source. The message says what
    # would settle it.
    "open-tie",
    # A run has a mean that cannot be trusted, so it gets no verdict. Read the warnings of that run.
    "not-ranked",
    # A method's intervals miss the truth far too often, so it cannot be the best. To rank its
    # estimates anyway, add `--by NAME.mse`.
    "undercovers",
    # A method rejects a true null value far too often, so its power is misleading. Fix the test
    # before you compare its power.
    "overrejects",
    # One model is better with N rows, and another with all the training rows. Choose the model for
    # the number of rows that you will train on.
    "ranking-changes-with-rows",
    # A job of the sweep failed or is unfinished. Fix the cause in the message, and run `simlab
    # resume`.
    "job-left-out",
    # `simlab solve` could not run some values of the key. Narrow the range with `--within`, or fix
    # the cause in the message.
    "value-left-out",
    # == Settings and files
    # A key or an option that you gave does nothing here. Remove it, or choose the learner or the
    # figure to which it belongs.
    "no-effect",
    # Your code, a data file or a library has changed since the work was stored. simlab computes the
    # job again, unless you pass `--keep`.
    "out-of-date",
    # The stored datasets came from another processor, and could not be continued here. simlab
    # computed them again, and nothing needs to be done.
    "computed-again",
    # A stored job used a Python object that this call lacks, so simlab cannot tell whether that
    # object has changed. Pass the object again if it has.
    "objects-not-passed",
    # You edited a module after Python had imported it, so the run uses the old code. Reload the
    # module, or restart Python.
    "module-not-reloaded",
    # Your code uses a random generator that was made outside the function, so the run cannot be
    # repeated. Draw from the argument `rng`.
    "global-generator",
    # Some figures or reports in the folder are older than its results. Make them again with `simlab
    # plot` or `simlab report`.
    "old-outputs",
    # simlab replaced a file that you had edited, and kept your version under another name. Delete
    # the backup if you do not need it.
    "backup",
    # simlab could not print its output. The results are in their folder, so run the command again
    # to print them.
    "output-lost",
    # To save space, a frame holds only some of the points or weights. Use `replay=` with your own
    # metric to study one whole dataset.
    "thinned",
    # A figure leaves something out, is too small for its text, or lacks a font. The message says
    # which; change [the figure's options](figures.md).
    "figure",
    # A table has characters that `pdflatex` cannot set. Compile your paper with `lualatex` or
    # `xelatex`.
    "latex-characters",
    # An earlier simlab stored this warning or remark, without a code. Run the folder's
    # `config.yaml` again to get the code.
    "earlier-release",
]
