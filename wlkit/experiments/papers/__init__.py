"""The papers' protocols, as lists of runs. `reproducing.reproduce` joins the other files."""
