1 check --format json
