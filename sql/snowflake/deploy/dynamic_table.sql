CREATE OR REPLACE DYNAMIC TABLE {{ table | rel }}
TARGET_LAG = {{ (lag.total_seconds() | int ~ " seconds") | lit if lag else "DOWNSTREAM" }}
WAREHOUSE = {{ warehouse | q }}
REFRESH_MODE = {{ mode }}
INITIALIZE = {{ initialize | upper }}
COPY GRANTS
AS
{{ query }}
