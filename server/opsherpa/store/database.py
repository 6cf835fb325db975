"""The SQLite store, shared by every Opsherpa process of one user."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from opsherpa.errors import StoreError
from opsherpa.store.tables import REVISION

FILE_NAME = "opsherpa.sqlite3"
LOCK_WAIT_SECONDS = 10.0
# Alembic keeps its context in module globals.
_MIGRATING = threading.Lock()


class Database:
    def __init__(self, home: Path, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        self.path = home / FILE_NAME
        # SQLite's default journal, not WAL: home folders on NPU servers are often on NFS.
        # No pool, so that a store that was moved or restored is picked up by the next call.
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path)),
            poolclass=sa.NullPool,
            connect_args={"timeout": lock_wait, "isolation_level": None},
        )

    def exists(self) -> bool:
        with self._explained():
            return self.path.exists() and self.path.stat().st_size > 0

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, on disk when the block ends."""
        with self._explained():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._engine.begin() as connection:
                # Taking the write lock first makes read-then-write exact across processes.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                if _revision(connection) != REVISION:
                    self._migrate(connection)
                yield connection

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent view. It needs no write permission unless a migration is due."""
        with self._explained(), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            if _revision(connection) == REVISION:
                yield connection
                return
        with self.write() as connection:
            yield connection

    def _migrate(self, connection: sa.Connection) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config(attributes={"connection": connection})
        scripts = str(Path(__file__).parent / "migrations")
        config.set_main_option("script_location", scripts.replace("%", "%%"))
        with _MIGRATING:
            known = {step.revision for step in ScriptDirectory.from_config(config).walk_revisions()}
            if _revision(connection) not in {None, *known}:
                raise StoreError(
                    f"The store {self.path} was written by a newer Opsherpa and is left "
                    "untouched. Upgrade Opsherpa, or set OPSHERPA_HOME to another folder."
                )
            command.upgrade(config, "head")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sa.exc.DBAPIError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.orig
            raise StoreError(
                f"The store {self.path} cannot be used ({cause}). "
                "Repair or move it, or set OPSHERPA_HOME to a writable folder."
            ) from error


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
