-- A synthetic store in format 0001. Every later release must open it whole.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE gap_events (
	id INTEGER NOT NULL,
	gap_id VARCHAR(32) NOT NULL,
	seen DATETIME NOT NULL,
	origin VARCHAR(32) NOT NULL,
	"query" TEXT NOT NULL,
	family VARCHAR(64),
	soc VARCHAR(64),
	note TEXT,
	PRIMARY KEY (id),
	FOREIGN KEY(gap_id) REFERENCES gaps (id)
);
INSERT INTO "gap_events" VALUES(1,'gap-ddac2192d0a7','2026-12-25 13:06:33.375035','gap_log','TopK 结果不对','sort',NULL,NULL);
INSERT INTO "gap_events" VALUES(2,'gap-ddac2192d0a7','2026-12-25 13:06:34.423749','gap_log','TopK 结果不对','sort',NULL,'ties');
CREATE TABLE gaps (
	id VARCHAR(32) NOT NULL,
	kind VARCHAR(32) NOT NULL,
	family VARCHAR(64),
	status VARCHAR(16) NOT NULL,
	count INTEGER NOT NULL,
	first_seen DATETIME NOT NULL,
	last_seen DATETIME NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "gaps" VALUES('gap-ddac2192d0a7','guide_missing','sort','open',2,'2026-12-25 13:06:33.375035','2026-12-25 13:06:34.423749');
CREATE INDEX ix_gap_events_gap_id ON gap_events (gap_id);
COMMIT;
