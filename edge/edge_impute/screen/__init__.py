"""What must not be taken at face value: repeated packets, and fields that are no measurements."""
