0 lint --format json
