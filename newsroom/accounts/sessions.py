"""Django's sessions, read by a prepared query, since every request does that."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session

from ranking import prepared


class SessionStore(db.SessionStore):  # its name is in every session's signature
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key
        session = prepared.first(lambda: Session.objects.filter(pk=key, expire_date__gt=prepared.now()))
        if session is None:
            self._session_key = None
        return session
