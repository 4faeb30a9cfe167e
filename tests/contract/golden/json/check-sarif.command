1 check --format sarif
