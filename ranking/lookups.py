"""Django's `in`, without its work on each value when all are plain ids or keys. The SQL is the same.

That work takes several times as long as the database needs to find the rows.
"""

from collections.abc import Collection
from typing import Any

from django.db import models
from django.db.models.fields.related_lookups import RelatedIn
from django.db.models.lookups import In


@models.IntegerField.register_lookup
class IdsIn(In):
    kind: type = int

    def get_prep_lookup(self) -> Any:
        self.plain = isinstance(self.rhs, Collection) and set(map(type, self.rhs)) == {self.kind}
        return list(dict.fromkeys(self.rhs)) if self.plain else super().get_prep_lookup()

    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        if self.plain:
            return f"({', '.join(['%s'] * len(self.rhs))})", self.rhs
        return super().process_rhs(compiler, connection)


@models.CharField.register_lookup
class KeysIn(IdsIn):
    kind = str


@models.ForeignKey.register_lookup
class RelatedIdsIn(IdsIn, RelatedIn):
    pass
