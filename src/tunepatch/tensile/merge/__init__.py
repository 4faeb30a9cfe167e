"""One merge algorithm, behind `tensile.merge`, its `base` form and the git merge driver."""
