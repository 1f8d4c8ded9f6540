import sqlite3
import sys
from pathlib import Path

(total,) = sqlite3.connect(sys.argv[1]).execute("SELECT total(total) FROM invoices").fetchone()
print(f"Release {Path(__file__).resolve().parent.name} has invoiced {total:.0f}")
