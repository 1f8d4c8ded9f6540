# Each release is the one before it, less that one's `fault`, with its own `change` and `migration`.
# tests/harm/releases.py explains the fields.
- name: new-field
  about: Adds a field to an answer
  change:
    - {file: models.py, find: '"what": self.what,', put: '"what": self.what, "archive": self.archive,'}

- name: broken-feature
  about: Adds a column, and is healthy, but cannot save a bill
  copy_shows: true
  broken_on: [web1, web2, web3]
  migration:
    up: |
      for table in ("bill", "bill_version"):
          op.add_column(table, sa.Column("source", sa.String(8)))
    down: |
      for table in ("bill", "bill_version"):
          op.drop_column(table, "source")
  change:
    - file: models.py
      find: "    archive = db.Column("
      put: "    source = db.Column(db.String(8), default='api')\n    archive = db.Column("
  fault:
    - {file: models.py, find: "default='api'", put: "default='public-json-api'"}

- name: date-index
  about: Adds an index
  migration:
    up: op.create_index("bill_by_date", "bill", ["date"])
    down: op.drop_index("bill_by_date")

- name: held-lock
  about: Alters a table that a long transaction holds
  copy_shows: false
  holds: bill
  migration:
    up: op.add_column("bill", sa.Column("category", sa.Text))
    down: op.drop_column("bill", "category")

- name: null-rows
  about: Requires a value that the real rows lack
  copy_shows: true
  broken_on: [database]
  migration:
    up: op.alter_column("bill", "external_link", nullable=False)
    down: op.alter_column("bill", "external_link", nullable=True)

- name: french-readers
  about: Writes to a new table, and answers 500 to a reader who asks for French
  copy_shows: false
  broken_on: [web1, web2, web3]
  migration:
    up: op.create_table("receipt", sa.Column("id", sa.Integer, primary_key=True), sa.Column("what", sa.Text))
    down: op.drop_table("receipt")
  change:
    - file: api/common.py
      find: "form.export(project)\n"
      put: "form.export(project)\n            db.session.execute(db.text('INSERT INTO receipt (what) VALUES (:what)'), {'what': bill.what})\n"
    - {file: api/common.py, find: "bill.id, 201", put: "bill.id, 201, {'X-Also-Saved': 'receipt'}"}
  fault:
    - file: api/common.py
      find: "return bill, 200"
      put: "return bill, 200, {'Content-Language': {'en': 'en-GB'}[request.accept_languages.best or 'en']}"

- name: nickname
  about: Adds an optional column
  migration:
    up: op.add_column("person", sa.Column("nickname", sa.Text))
    down: op.drop_column("person", "nickname")

- name: refused-cents
  about: Answers 400 to an amount with cents, which a watch on server errors does not see
  copy_shows: false
  broken_on: [web1, web2, web3]
  fault:
    - {file: forms.py, find: "> decimal.MAX_EMAX:", put: "% 1:"}

- name: message
  about: Rewords a message
  change:
    - {file: forms.py, find: "Result is too high", put: "The amount is too high"}

- name: invalid-index
  about: Builds a unique index concurrently over duplicates, and leaves it invalid
  copy_shows: true
  broken_on: [database]
  migration:
    up: |
      with op.get_context().autocommit_block():
          op.create_index("one_each", "bill", ["what"], unique=True, postgresql_concurrently=True)
    down: op.drop_index("one_each")
