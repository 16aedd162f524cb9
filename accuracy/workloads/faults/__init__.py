"""Bugs that are planted from outside the trainer. None logs anything. flows/catalogue.py describes each."""
