"""One module a route. Each reads the aggregator, and none changes it."""
