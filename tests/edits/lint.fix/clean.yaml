edits: [lint.fix]
