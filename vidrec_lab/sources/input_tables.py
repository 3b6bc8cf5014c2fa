from vidrec_lab.collection.intake.readers import one_row_each  # noqa: F401
