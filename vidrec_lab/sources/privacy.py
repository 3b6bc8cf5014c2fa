from vidrec_lab.collection.intake.people import is_nobody  # noqa: F401
from vidrec_lab.collection.store import key_for_update  # noqa: F401
