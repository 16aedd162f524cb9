"""What a command found: the model of result.json, and the results of earlier nights."""
