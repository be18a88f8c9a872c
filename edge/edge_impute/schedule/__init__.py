"""Which readings are overdue: the network's clock, each series' period, and the deadlines."""
