edits: [{lint.fix: {select: bad-version}}]
