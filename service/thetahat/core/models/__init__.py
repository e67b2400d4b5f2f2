"""Models built on families: fixed values, regression, mixtures and users' formulas."""
