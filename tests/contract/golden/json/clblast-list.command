0 clblast list --format json
