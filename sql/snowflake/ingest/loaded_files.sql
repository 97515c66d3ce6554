SELECT DISTINCT {{ "file_name" | q }}, {{ "file_last_modified" | q }} FROM {{ table | rel }}
WHERE {{ "file_last_modified" | q }} >= {{ since | lit }}
