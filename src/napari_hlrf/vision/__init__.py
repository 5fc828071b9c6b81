"""Arrays in, arrays out: flow, features, forests and solvers."""
