from vidrec_lab.collection.intake.times import times  # noqa: F401
