SELECT * FROM {{ d.sibling(names.history_view(table.relation)) }} WHERE dv_currentflag = 1
