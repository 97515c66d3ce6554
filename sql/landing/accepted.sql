{# What follows FROM in a query for the accepted rows of one delivery. #}
{% import "macros/screening.sql" as screening with context %}
{{ names.landing(flow) | rel }} WHERE {{ screening.accepted_of(flow.source, origin_id) }}
