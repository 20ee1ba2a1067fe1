# @package _global_
# Subsamples of your own table: a CSV file, a workbook or a Parquet file.
defaults:
  - override /basis: linear

data:
  kind: table
  path: null
  target: null # the column to predict
  folds: 4 # the test rows rotate over so many folds
  test_size: null # a share or a count, for one fixed split
  test_path: null # your own test rows
  sampling: disjoint # or bootstrap
  group: null # a column whose groups are never split
  time: null # a column that orders the rows; fits are tested on later rows
  time_format: null # such as %d/%m/%Y, or number; by default from the column
  gap: 0 # so many distinct times before each test period are left out of its training rows
  copies: auto # group keeps equal rows together, and keep takes them for separate cases
  weight: null # a column of weights, for the fit and the loss
  rank_by: null # all_rows_loss, or expected_loss if you set N
  stratify: false # keep the classes' shares in every subsample
  missing: error # or drop, or keep for an estimator that takes NaN
  na: [] # more markers of a missing value, such as -200; or by column, as in {age: [-1]}
  text: auto # onehot, or keep for a Pipeline that encodes text itself
  categorical: []
  ignore: []
  segments: [] # ignored columns that are stored all the same, for Result.by
  positive: null # the positive class for scorers; by default 1, or else the later label
  separator: null
  decimal: null
  encoding: null
  header: null # false names the columns 1, 2, …
  sheet: null # the first
N: null # half of the training rows of a fold; a fifth for zero_one and log; or auto
L: 300
