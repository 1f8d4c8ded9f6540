import textwrap

import pytest

from twiceshy_core.presets.alembic_scripts import had_begun, only_add

NEW = "op.create_table('notes', sa.Column('id', sa.Integer(), nullable=False), sa.PrimaryKeyConstraint('id'))\n"
BATCH = "with op.batch_alter_table('invoices', schema=None) as batch_op:\n    "


def script(body):
    return f"def upgrade():\n{textwrap.indent(body, '    ')}\ndef downgrade():\n    op.drop_table('notes')\n"


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        NEW + "op.create_index(op.f('ix'), 'notes', ['id'], unique=True)",
        NEW + "op.create_foreign_key(None, 'notes', 'invoices', ['id'], ['id'])",
        "op.add_column('invoices', sa.Column('due', postgresql.JSONB(astext_type=sa.Text()), nullable=True))",
        "op.add_column('invoices', Column('paid', Boolean, nullable=False, server_default=sa.false()))",
        BATCH + "batch_op.add_column(sa.Column('note', sqlmodel.sql.sqltypes.AutoString()))",
        "op.execute('CREATE INDEX CONCURRENTLY ix\\nON invoices (total);')",
        "sa.Enum('a', name='kind').create(op.get_bind())",
    ],
)
def test_additive(body):
    assert only_add(script(body))


@pytest.mark.parametrize(
    "body",
    [
        "op.drop_column('invoices', 'total')",
        "op.rename_table('invoices', 'bills')",
        BATCH + "batch_op.alter_column('total', type_=sa.Text())",
        "op.add_column('invoices', sa.Column('paid', sa.Boolean, nullable=False))",
        "op.add_column(table_name='invoices', column=sa.Column('paid', sa.Boolean, nullable=False))",
        "op.create_index('ix', 'invoices', ['total'], unique=True)",
        NEW + "op.create_foreign_key(None, 'invoices', 'notes', ['note'], ['id'])",
        "op.execute('CREATE TABLE a (b int); DELETE FROM invoices')",
        "op.get_bind().execute(invoices.update().values(total=0))",
        "sa.Enum(name='kind').drop(op.get_bind())",
        "sa.orm.Session(op.get_bind()).query(Invoice).delete()",
        "backfill()",
        "not Python at all",
    ],
)
def test_destructive_or_in_doubt_even_after_an_additive_script(body):
    assert not only_add(script("pass") + "\ufeff" + script(body))


def test_scripts_that_could_not_be_read_are_in_doubt():
    assert not only_add("")


@pytest.mark.parametrize(
    ("body", "begun"),
    [
        ("op.drop_table('a')  # fails\nop.drop_table('b')", False),
        ("op.drop_table('a')\nop.drop_table('b')  # fails", True),
        ("rows = op.get_bind().execute(sa.text('SELECT 1'))\nif rows:\n    raise Refusal  # fails\n" + NEW, False),
        ("op.execute('UPDATE a SET b = 1')\nraise Refusal  # fails", True),
        ("for name in names:\n    op.drop_table(name)  # fails", True),
        ("with op.batch_alter_table('a') as b:  # fails\n    b.drop_column('c')\n    b.drop_column('d')", True),
    ],
)
def test_whether_a_failed_script_had_begun_to_change_things(body, begun):
    source = script(body)
    assert had_begun(source, source[: source.index("# fails")].count("\n") + 1) == begun
