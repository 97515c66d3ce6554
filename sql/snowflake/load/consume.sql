{# Reading a stream in DML moves its offset when the transaction commits, whatever the filter keeps.
   This is for a load that takes its rows from the staging view by delivery, so nothing that the offset passes can be lost. #}
INSERT INTO {{ ledger.consumed }} (unit_id, delivery_id, load_number)
SELECT {{ unit.id | lit }}, dv_delivery_id, 0 FROM {{ names.stream(unit.flow, unit.entity) | rel }} WHERE 0 = 1
