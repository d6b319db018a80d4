"""The playground's experiment: methods trained on points in a plane. It knows no widget."""
