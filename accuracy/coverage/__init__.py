"""Which runs execute a line: `--coverage`, `--touching`, and the changed lines of `--base`."""
