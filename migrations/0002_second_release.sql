-- A run's warnings, as JSON with a count for each name, and the departure from Kettle that it failed on.
ALTER TABLE runs ADD COLUMN warnings {TEXT};
ALTER TABLE runs ADD COLUMN departure VARCHAR(60);

-- Sums up the warnings of each document's runs, so that lists and metrics need not read the runs.
CREATE TABLE warnings (
    document_id BIGINT NOT NULL,
    name VARCHAR(60) NOT NULL,
    total BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    last_run_id BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    PRIMARY KEY (document_id, name)
){OPTIONS};

-- The rules list the departures that a job accepts. SQLite does not limit a text.
{POSTGRES} ALTER TABLE documents ALTER COLUMN rules TYPE VARCHAR(6000);
{MYSQL} ALTER TABLE documents MODIFY rules VARCHAR(6000) NOT NULL DEFAULT '{}';

-- Format 1 indexed passwords that it did not know for such. The server indexes each file again when it starts.
DELETE FROM texts;

-- Lineage now knows each table's connection and schema. The indexing at the start fills these tables again.
DROP TABLE accesses;
DROP TABLE flows;
CREATE TABLE place_uses (
    document_id BIGINT NOT NULL,
    kind VARCHAR(20) NOT NULL,
    place VARCHAR(300) NOT NULL,
    schema_name {TEXT} NOT NULL,
    connection_name {TEXT} NOT NULL,
    writes BIGINT NOT NULL,
    step {TEXT} NOT NULL
){OPTIONS};
CREATE INDEX place_uses_by_document ON place_uses (document_id);
CREATE INDEX place_uses_by_place ON place_uses (place);

-- A column that a step writes or depends on.
CREATE TABLE column_uses (
    document_id BIGINT NOT NULL,
    place VARCHAR(300) NOT NULL,
    schema_name {TEXT} NOT NULL,
    connection_name {TEXT} NOT NULL,
    column_name VARCHAR(300) NOT NULL,
    writes BIGINT NOT NULL,
    step {TEXT} NOT NULL
){OPTIONS};
CREATE INDEX column_uses_by_document ON column_uses (document_id);
CREATE INDEX column_uses_by_place ON column_uses (place);

-- A column that a document fills from another.
CREATE TABLE column_flows (
    document_id BIGINT NOT NULL,
    from_place VARCHAR(300) NOT NULL,
    from_schema {TEXT} NOT NULL,
    from_connection {TEXT} NOT NULL,
    from_column VARCHAR(300) NOT NULL,
    to_place VARCHAR(300) NOT NULL,
    to_schema {TEXT} NOT NULL,
    to_connection {TEXT} NOT NULL,
    to_column VARCHAR(300) NOT NULL,
    steps {TEXT} NOT NULL
){OPTIONS};
CREATE INDEX column_flows_by_document ON column_flows (document_id);
CREATE INDEX column_flows_by_source ON column_flows (from_place);
CREATE INDEX column_flows_by_target ON column_flows (to_place);

-- The connections that a document defines itself and uses, as XML without passwords.
CREATE TABLE own_connections (
    document_id BIGINT NOT NULL,
    name {TEXT} NOT NULL,
    definition {TEXT} NOT NULL
){OPTIONS};
CREATE INDEX own_connections_by_document ON own_connections (document_id);

-- What a migration cannot do without the secret key. The server does it when it starts: see server/src/upgrade.rs.
CREATE TABLE upgrades (
    id {ID},
    task VARCHAR(20) NOT NULL,
    row_id BIGINT NOT NULL,
    number BIGINT NOT NULL
){OPTIONS};
INSERT INTO upgrades (task, row_id, number)
    SELECT 'seal-version', document_id, number FROM versions;
INSERT INTO upgrades (task, row_id, number) SELECT 'seal-schedule', id, 0 FROM schedules WHERE params <> '{}';
INSERT INTO upgrades (task, row_id, number) SELECT 'seal-run', id, 0 FROM runs WHERE params <> '{}';
INSERT INTO upgrades (task, row_id, number)
    SELECT 'trust-slaves', document_id, number FROM versions JOIN documents ON id = document_id
    WHERE kind <> 'file' AND binned = 0 AND number IN (latest_version, published_version);
INSERT INTO upgrades (task, row_id, number) SELECT DISTINCT 'compact', 0, 0 FROM audit;

-- Tells which secret key the daemon has.
ALTER TABLE daemons ADD COLUMN key_mark VARCHAR(16);

-- For someone from a login provider: when it last confirmed them, when to ask it again, and OpenID's encrypted token
-- to ask with. Those who are here already count as confirmed at the repository's last change.
ALTER TABLE users ADD COLUMN confirmed_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN check_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN refresh_token {TEXT};
UPDATE users SET confirmed_at = (SELECT COALESCE(MAX(made_at), 0) FROM audit) WHERE source <> 'local';

-- The version of a slave server that someone has agreed to contact. Those that have been checked stay so.
ALTER TABLE documents ADD COLUMN agreed_version BIGINT;
UPDATE documents SET agreed_version = latest_version WHERE path IN (SELECT path FROM slave_checks);

-- The places on disk that each job and transformation was imported from. A call to such a place means the document.
CREATE TABLE origins (
    document_id BIGINT NOT NULL,
    place VARCHAR(700) NOT NULL,
    PRIMARY KEY (place, document_id)
){OPTIONS};
CREATE INDEX origins_by_document ON origins (document_id);
-- A call's name as it is written, unless it starts at the caller's folder.
ALTER TABLE calls ADD COLUMN outside_name {TEXT};
UPDATE calls SET outside_name = callee;

-- What a run has committed, and the part of it that kept the run from being retried, both as JSON.
ALTER TABLE runs ADD COLUMN commits {TEXT};
ALTER TABLE runs ADD COLUMN retry_refused_for {TEXT};
-- The entry that a job ended on, if that was false and had no error.
ALTER TABLE runs ADD COLUMN false_entry {TEXT};
-- The time zone of the times in its log.
ALTER TABLE runs ADD COLUMN log_zone VARCHAR(80);
-- When a trial's progress was last asked for.
ALTER TABLE runs ADD COLUMN watched_at BIGINT;
ALTER TABLE runs ADD COLUMN backfill_id BIGINT;

-- The places inside a checkpoint's entry at which it goes on, and the commits that it would repeat, both as JSON.
ALTER TABLE checkpoints ADD COLUMN places {TEXT};
ALTER TABLE checkpoints ADD COLUMN repeats {TEXT};

-- The run's daemon was lost, and what it may have committed since its last report has yet to be worked out.
ALTER TABLE endings ADD COLUMN is_unsure BIGINT NOT NULL DEFAULT 0;

-- Whether a schedule was on when its job was stopped. It is null again once the schedule is switched.
ALTER TABLE schedules ADD COLUMN was_on_at_stop BIGINT;

CREATE TABLE backfills (
    id {ID},
    schedule_id BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    started_by VARCHAR(200)
){OPTIONS};
INSERT INTO backfills (schedule_id, first_at, last_at, started_by)
    SELECT schedule_id, MIN(planned_at), MAX(planned_at), MAX(started_by) FROM runs
    WHERE cause = 'backfill' OR lane < 0 GROUP BY schedule_id;
UPDATE runs SET backfill_id = (SELECT b.id FROM backfills b WHERE b.schedule_id = runs.schedule_id)
    WHERE cause = 'backfill' OR lane < 0;

-- Stretches of fires whose own work is still to be done: they were skipped, or their runs failed.
CREATE TABLE gaps (
    schedule_id BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    has_failed BIGINT NOT NULL,
    PRIMARY KEY (schedule_id, first_at)
){OPTIONS};

-- When the outage that an alert tells of ended. A document or run of 0 means that the alert has none.
ALTER TABLE alerts ADD COLUMN ended_at BIGINT;

-- Why the daemon's jobs can read the key and the repository; null when they have a sandbox.
ALTER TABLE daemons ADD COLUMN exposure {TEXT};
