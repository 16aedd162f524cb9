"""This folder goes on the trainer's PYTHONPATH, so it holds nothing but `sitecustomize`."""
