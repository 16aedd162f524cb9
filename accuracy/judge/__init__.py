"""Tables and truth -> findings -> verdict. Pure functions over frozen records."""
