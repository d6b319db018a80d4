"""What the first release did, for `test_promises.py`. `write.py` made the samples."""
