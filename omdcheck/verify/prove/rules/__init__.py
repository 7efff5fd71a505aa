"""The trusted core: formulas, regions, and the checker with its rules."""
