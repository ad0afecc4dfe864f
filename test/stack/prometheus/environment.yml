channels: [conda-forge]
dependencies: [prometheus=2.34.0]
