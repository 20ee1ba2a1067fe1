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
  weight: null # a column of weights, for the fit and the loss
  rank_by: null # all_rows_loss, or expected_loss if you set N
  stratify: false # keep the classes' shares in every subsample
  missing: error # or drop, or keep for an estimator that takes NaN
  na: [] # more markers of a missing value, such as -200
  text: auto # onehot, or keep for a Pipeline that encodes text itself
  categorical: []
  ignore: []
  separator: null
  decimal: null
  encoding: null
  header: null # false names the columns 1, 2, …
  sheet: null # the first
N: null # half of the training rows of a fold; a fifth for zero_one and log; or auto
L: 300
