"""Learning parameters from a history, and γ-PLSTM."""
