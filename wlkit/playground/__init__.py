"""The decision-boundary playground: its settings, its engine and its view."""
