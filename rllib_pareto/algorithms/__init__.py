"""A folder per algorithm, over the shared bases in `tabular` and `deep`."""
