"""Functions written in the intermediate form: for libraries that lack them, and for twice the precision."""
