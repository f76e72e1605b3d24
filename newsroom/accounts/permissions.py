from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from newsroom.models import Role, User


class IsAnnotator(BasePermission):
    role = Role.ANNOTATOR

    def has_permission(self, request: Request, view: object) -> bool:
        return isinstance(request.user, User) and request.user.acts_as(self.role)


class IsEditor(IsAnnotator):
    role = Role.EDITOR


class IsAdmin(IsAnnotator):
    role = Role.ADMIN
