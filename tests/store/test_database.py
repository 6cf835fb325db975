import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from opsherpa.errors import StoreError
from opsherpa.gaps.counter import record
from opsherpa.gaps.model import Question
from opsherpa.store.database import FILE_NAME, Database
from opsherpa.store.tables import REVISION, metadata

QUESTION = Question("anything", "gap_log")


def test_migrations_build_the_declared_tables(tmp_path):
    with Database(tmp_path / "new ?% folder").write() as connection:
        context = MigrationContext.configure(connection)
        assert (compare_metadata(context, metadata), context.get_current_revision()) == (
            [],
            REVISION,
        )


def test_a_store_in_the_first_format_opens_whole(call, home):
    with closing(sqlite3.connect(home / FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name("format-0001.sql").read_text())
    (gap,) = call("gap_report")["gaps"]
    assert (gap["count"], gap["family"], gap["queries"], gap["notes"]) == (
        2,
        "sort",
        ["TopK 结果不对"],
        ["ties"],
    )
    assert call("gap_log", query="topk 结果不对") == {"id": gap["id"], "count": 3}


def test_a_newer_store_is_refused_and_left_untouched(home):
    database = Database(home)
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = database.path.read_bytes()
    with pytest.raises(StoreError, match="newer Opsherpa"):
        record(database, QUESTION)
    assert database.path.read_bytes() == before


def test_a_locked_store_fails_clearly_and_recovers(home):
    with Database(home).write(), pytest.raises(StoreError, match="locked"):
        record(Database(home, lock_wait=0.05), QUESTION)
    assert record(Database(home), QUESTION) == 1
