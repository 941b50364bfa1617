-- A history as format version 1 stores it. Every later driftd must open it, so never edit this file.
-- For PostgreSQL, the test replaces the type of each `id`.
CREATE TABLE driftd_schema (version BIGINT NOT NULL);
INSERT INTO driftd_schema VALUES (1);
CREATE TABLE driftd_writers (writer TEXT PRIMARY KEY, last_sequence BIGINT NOT NULL, updated_at BIGINT NOT NULL);
INSERT INTO driftd_writers VALUES ('5c1d0e7a9b3f42d6a8e01f77', 2, 1767225620000000);
CREATE TABLE driftd_states (comparison TEXT PRIMARY KEY, fingerprint TEXT, result TEXT, ledger TEXT, paused_until BIGINT, updated_at BIGINT NOT NULL);
INSERT INTO driftd_states VALUES ('orders', '0123456789abcdef', '{"comparison":"orders","state":"drift","in_sync":false,"mode":"full","error":null,"error_kind":null,"drift_total":1,"drift_by_kind":{"missing":1,"extra":0,"changed":0,"duplicate":0},"lost_columns":[],"lagging":false,"replication_lag_seconds":null,"started_at":"2026-01-01T00:00:20.000000+00:00","duration_seconds":0.000000,"cutoff":null,"verified_through":null,"rows_checked":0,"rows_compared":0,"rows_in_flight":0,"rows_pending":0,"segments_scanned":0,"candidates_before_recheck":0,"drift_keys_capped":false,"drift_keys":[{"key":[7],"kind":"missing","first_seen":"2026-01-01T00:00:20.000000+00:00"}]}', 'a ledger', 1767229200000000, 1767225620000000);
CREATE TABLE driftd_runs (id INTEGER PRIMARY KEY, comparison TEXT NOT NULL, started_at BIGINT NOT NULL, result TEXT NOT NULL);
INSERT INTO driftd_runs (comparison, started_at, result) VALUES ('orders', 1767225610000000, '{"comparison":"orders","state":"in_sync","mode":"full","started_at":"2026-01-01T00:00:10.000000+00:00","duration_seconds":0.000000,"verified_through":"2026-01-01T00:00:10.000000+00:00"}');
INSERT INTO driftd_runs (comparison, started_at, result) VALUES ('orders', 1767225620000000, '{"comparison":"orders","state":"drift","mode":"full","drift_by_kind":{"missing":1,"extra":0,"changed":0,"duplicate":0},"started_at":"2026-01-01T00:00:20.000000+00:00","duration_seconds":0.000000}');
CREATE INDEX driftd_runs_by_comparison ON driftd_runs (comparison, started_at);
CREATE INDEX driftd_runs_by_time ON driftd_runs (started_at);
CREATE TABLE driftd_incidents (id INTEGER PRIMARY KEY, comparison TEXT NOT NULL, kind TEXT NOT NULL, opened_at BIGINT NOT NULL, resolved_at BIGINT, peak_rows BIGINT NOT NULL, first_result TEXT NOT NULL);
INSERT INTO driftd_incidents (comparison, kind, opened_at, resolved_at, peak_rows, first_result) VALUES ('orders', 'drift', 1767225620000000, NULL, 1, '{"comparison":"orders","state":"drift","mode":"full","drift_by_kind":{"missing":1,"extra":0,"changed":0,"duplicate":0},"started_at":"2026-01-01T00:00:20.000000+00:00","duration_seconds":0.000000}');
CREATE INDEX driftd_incidents_by_end ON driftd_incidents (resolved_at);
CREATE TABLE driftd_keys (id INTEGER PRIMARY KEY, comparison TEXT NOT NULL, key_json TEXT NOT NULL, kind TEXT NOT NULL, first_seen BIGINT NOT NULL, resolved_at BIGINT);
INSERT INTO driftd_keys (comparison, key_json, kind, first_seen, resolved_at) VALUES ('orders', '[7]', 'missing', 1767225620000000, NULL);
CREATE INDEX driftd_keys_by_end ON driftd_keys (resolved_at, comparison);
