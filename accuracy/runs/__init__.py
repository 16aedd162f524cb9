"""Select runs, execute them, and read what they left behind."""
