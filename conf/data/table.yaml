# @package _global_
# Subsamples of your own table: a CSV file, a workbook or a Parquet file.
defaults:
  - override /basis: linear

data:
  kind: table
  path: null
  target: null # the column to predict
  test_path: null # your own test rows; by default they are held out
  test_size: null # a share or a count; a quarter, up to 10,000 rows
  sampling: disjoint # or bootstrap
  group: null # a column whose groups are never split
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
N: null # half of the rows that are not test rows; a fifth for zero_one and log; or auto
L: 300
