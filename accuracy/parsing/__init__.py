"""Turn a log into a table of steps. Start at `log.read_log`; `model.Log` is what it returns.

1. text.py turns bytes into blocks of whole lines.
2. A reader finds the lines that may be rows, and collects them in a `draft.DraftLog`. There is one for console logs
   (console.py, with grammar.py for a single line), for tables (tables.py), and for JSON and event files (records.py).
   shapes.py makes them fast. What frameworks call things is in vocabulary.py and profiles.yaml.
3. assemble.py makes the table. It asks which lines are training rows (selection.py), which fields are the loss and the
   step (choice.py), which lines are damaged (damage.py), and where the steps start again (steps.py).
"""
