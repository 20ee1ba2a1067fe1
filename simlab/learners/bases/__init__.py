"""Basis functions. Each is a class here and a file of the same name in conf/basis/."""
