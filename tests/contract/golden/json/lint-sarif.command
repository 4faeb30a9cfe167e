0 lint --format sarif
