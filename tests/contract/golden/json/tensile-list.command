0 tensile list --format json
