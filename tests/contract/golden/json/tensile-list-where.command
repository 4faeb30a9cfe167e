0 tensile list --where ReplacementKernel=true --format json
