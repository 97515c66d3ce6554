"""A deletion has no values, so `profile` and `drift` look past it."""

from tests.support import feeds


def test_a_last_read_that_only_deletes_does_not_hide_personal_data(duck):
    manifest = feeds.PRODUCTS.replace("{sku: text,", "{sku: text, owner: text,")
    feeds.create_products(duck, manifest).sql(
        "ALTER TABLE raw.products ADD COLUMN owner TEXT",
        "ALTER TABLE raw.products ADD COLUMN stock INTEGER",
        "INSERT INTO raw.products SELECT i, 1, '2024-01-01', NULL, 'a@example.com', i FROM range(2) t(i)",
    )
    duck.run()
    duck.sql("DELETE FROM raw.products WHERE sku = '0'")
    duck.run()

    assert "is not marked 'pii': owner" in duck.cli("profile", "--fail-on-pii", expect=1).text
    assert "stock: {type: integer, optional: true}" in duck.cli("drift").text


def test_drift_works_before_a_new_filter_is_deployed(duck):
    manifest = feeds.PRODUCTS.replace("    landing: upsert\n    key: [sku]\n", "").replace("[_synced_at]", "[]")
    feeds.upsert(feeds.create_products(duck, manifest), "a", 1, 1)
    duck.run()
    duck.manifest(manifest.replace("    ignore:", "    where: price > 0\n    ignore:"))
    assert "synced_at: {type: date, optional: true}" in duck.cli("drift").text
