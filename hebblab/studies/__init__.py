"""Studies and comparisons, with no database: expanding, statistics, figures and exports."""
