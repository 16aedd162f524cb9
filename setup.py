"""Find the packages, so that a wheel cannot lack one. Everything else is in setup.cfg."""

from setuptools import find_namespace_packages, setup

# A wheel carries scripts/ and groundtruth/ inside the package. setup.cfg says where they lie in a clone.
found = find_namespace_packages(include=["accuracy", "accuracy.*"], exclude=["*.__pycache__"])
setup(packages=[*found, "accuracy.groundtruth", "accuracy.scripts"])
