"""For each Python that a test starts. Collecting garbage is a quarter of the cost of a short one, such as Alembic."""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
