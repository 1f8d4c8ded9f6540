"""Fills the database, and prints what a visitor needs in order to write."""

import json
import runpy

from ihatemoney.models import Person, Project, db
from sqlalchemy import text

_BILLS = """
INSERT INTO bill (payer_id, amount, converted_amount, date, what, bill_type, original_currency)
SELECT 1, 10, 10, now(), 'Bill ' || number % 500, 'EXPENSE', 'XXX' FROM generate_series(1, 2000) AS number
"""

with runpy.run_path("wsgi.py")["application"].test_request_context():
    # With no currency, the application never asks the internet for exchange rates.
    project = Project(id="flat", name="Flat", password="unused", default_currency="XXX")
    db.session.add_all([project, Person(name="Payer", project=project)])
    db.session.commit()
    db.session.execute(text(_BILLS))
    db.session.commit()
    print(json.dumps({"token": project.generate_token(), "form": {"payer": 1, "payed_for": 1, "date": "2026-01-01"}}))
