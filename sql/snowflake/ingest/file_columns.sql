ALTER TABLE {{ table | rel }} ADD COLUMN {% for name, (_, type) in metadata.items() %}IF NOT EXISTS {{ name | q }} {{ type }}{{ ", " if not loop.last }}{% endfor %}
