CREATE SCHEMA raw;
CREATE TABLE raw.changes (id TEXT, label TEXT, email TEXT, "at" TIMESTAMP);
INSERT INTO raw.changes VALUES ('a', 'x', 'a@example.com', '2024-01-01');
CREATE TABLE raw.payments_raw (_id BIGINT, _ingested_at TIMESTAMP, payment_no TEXT);
CREATE TABLE raw.refunds_raw (
    _id BIGINT, _ingested_at TIMESTAMP, payment_no TEXT, _is_duplicate BOOLEAN, _dedup_finished_at TIMESTAMP
);
