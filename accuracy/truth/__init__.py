"""Load, validate and save ground truth."""
