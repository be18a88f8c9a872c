"""What a gateway does with parameters that a host has learned: use them, judge them, and keep them."""
