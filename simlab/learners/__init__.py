"""Learners. Each is a class in this package and a file of the same name in conf/learner/."""
