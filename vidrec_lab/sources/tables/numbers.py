from vidrec_lab.collection.intake.numbers import counts  # noqa: F401
