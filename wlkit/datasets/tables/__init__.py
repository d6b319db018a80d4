"""Users' tables of features and tags. `reader.read_table` joins the other files."""
