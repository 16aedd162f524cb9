"""An accuracy regression suite for large-model training."""

# Workers load this file too, with an interpreter that may lack the checker's dependencies.
__version__ = "0.3.0"
