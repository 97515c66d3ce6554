"""Spares fakesnow work that changes none of its answers."""

from fakesnow.cursor import FakeSnowflakeCursor

_real_transform = FakeSnowflakeCursor._transform
_is_ignored = {}


class _Blank:
    """Passes for a node of some class, and has nothing else to be read."""

    __slots__ = ("_kind",)

    def __init__(self, kind):
        self._kind = kind

    @property
    def __class__(self):
        return self._kind


def _ignores(rewrite, options, kind):
    """True if the rewrite hands back any node of that class after asking only for its class."""
    if (key := (rewrite.__code__, kind)) not in _is_ignored:
        try:
            _is_ignored[key] = rewrite(blank := _Blank(kind), **options) is blank
        except Exception:
            _is_ignored[key] = False
    return _is_ignored[key]


class _Tree:
    """Goes through fakesnow's eighty rewrites, and is walked only by those that concern one of its nodes."""

    def __init__(self, root):
        self.root, self._kinds = root, set(map(type, root.walk()))

    def transform(self, rewrite, copy, **options):
        if all(_ignores(rewrite, options, kind) for kind in self._kinds):
            return self
        return _Tree(self.root.transform(rewrite, copy=copy, **options))


def _transform(cursor, root, params):
    return _real_transform(cursor, _Tree(root), params).root


def _describe_last_sql(cursor):
    """From the result at hand. fakesnow would parse and plan the statement again, and keep its tree for ever."""
    cursor._conn.results_cache.pop(cursor.sfqid, None)
    return [(name, str(type), "YES", None, None, None) for name, type, *_ in cursor._duck_conn.description]


def install():
    FakeSnowflakeCursor._transform = _transform
    FakeSnowflakeCursor._describe_last_sql = _describe_last_sql
