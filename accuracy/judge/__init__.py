"""The one judge, of pure functions: `validate` looks at a run alone, and `verdict.judge` compares it."""
