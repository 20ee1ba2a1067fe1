"""Estimators with scikit-learn's interface, fitted one dataset at a time."""
