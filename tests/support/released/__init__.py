"""What the releases stored, for `test_promises.py`. `write.py` makes a release's samples."""
