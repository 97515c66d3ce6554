CREATE SCHEMA IF NOT EXISTS raw;
CREATE TABLE IF NOT EXISTS raw.payments_raw (
    _id BIGINT, _ingested_at TIMESTAMP, payment_no TEXT, account_no TEXT, amount DECIMAL(12,2), booked_at TIMESTAMP
);
INSERT INTO raw.payments_raw VALUES
    (1, '2024-01-02 01:00', 'P1', 'A1', 500.00, '2024-01-01 09:00'),
    (2, '2024-01-02 01:00', 'P2', 'A2', 80.00, '2024-01-01 10:00'),
    (3, '2024-01-03 01:00', 'P3', 'A1', -120.00, '2024-01-02 00:00'),
    (4, '2024-01-03 01:00', 'P1', 'A1', 500.00, '2024-01-01 09:00'),
    (5, '2024-01-04 01:00', 'P2', 'A2', 85.00, '2024-01-01 10:00'),
    (6, '2024-01-05 01:00', 'P4', 'A1', -30.50, '2024-01-04 16:30');
