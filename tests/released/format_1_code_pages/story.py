"""Files that version 0.1 read by guessing their encoding: rightly for customers and visits, and wrongly for towns.

All of the data is made up. `play` describes the dumps in this folder.
"""

PINS_NAMES = False  # format_1 has those of the same release

MANIFEST = """\
name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/**/*.csv*
    applied_timestamp: filename
    columns: {id: text, name: text}
  - name: visits
    badge: crm
    files: visits/**/*.csv*
    applied_timestamp: {column: seen_at}
    columns: {id: text, place: text, seen_at: timestamp}
  - name: towns
    badge: crm
    files: towns/**/*.csv*
    delivery: full
    applied_timestamp: filename
    columns: {town: text, mayor: text, river: text}
hubs:
  - {name: customer, business_key: customer_id}
  - {name: town, business_key: town_id}
hub_sources:
  - {hub: customer, source: customers, bk_column: id}
  - {hub: customer, source: visits, bk_column: id}
links:
  - {name: mayor, source: towns, participants: [{hub: town, bk_column: town}, {hub: customer, bk_column: mayor}]}
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name]}
  - {name: visit, parent: customer, source: visits, attributes: [place]}
  - {name: town, parent: town, source: towns, attributes: [river]}
  - {name: town_status, type: status_tracking, parent: town, source: towns}
"""

# By path, the text of each file and the encoding in which it was delivered.
FILES = {
    "customers/2024-01-01.csv": ("id,name\nc1,Zoë\nc2,José\n", "cp1252"),
    "customers/2024-01-02.csv": ("id,name\nc1,Zoë Ágh\n", "utf-8"),
    "customers/2024-01-03.csv": ("id,name\nc2,José Muñoz\n", "utf-16-le"),
    "visits/first.csv": ("id,place,seen_at\nc1,Café,2024-01-01\n", "cp1252"),
    "towns/2024-01-01.csv": ("town,mayor,river\nŁódź,c1,Łódka\nRadom,c2,Mleczna\n", "cp1250"),
    "towns/2024-01-02.csv": ("town,mayor,river\nŁódź,c1,Łódka\nRadom,c2,Mleczna\n", "utf-8"),
}


def play(lab):
    lab.manifest(MANIFEST)
    for path, (text, encoding) in FILES.items():
        lab.write(path, text.encode(encoding))
    lab.run()
