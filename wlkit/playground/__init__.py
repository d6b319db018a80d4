"""The playground: `settings`, an `engine` that knows no widget, and two views of a `session`."""
