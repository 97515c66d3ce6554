"""The tags that dvflow puts on Dagster runs and ops, or reads from them."""

# A run with this tag loads all that is pending. Its own partition only takes changes that have no other.
ALL_PENDING = "dvflow/all_pending"
# The dv_jira_id of the rows that the run loads.
JIRA_ID = "dvflow/jira_id"
# With the value "true", the run reads each table that has a cursor whole.
RESCAN = "dvflow/rescan"
# On a run that a sensor asked for: the unit that it watched, and the state of that unit's work.
WATCHED = "dvflow/watched"
TOKEN = "dvflow/token"
# On the op of `vault_assets`: the name of its vault.
VAULT_OP = "dvflow/vault"
