0 clblast lookup 'Tesla T4' --kernel copy --format json
