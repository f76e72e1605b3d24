"""Imported files of votes and grades, for admins."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers

from annotation import imports, namesakes
from annotation.models import Campaign, Import
from newsroom.accounts.permissions import IsAdmin


class ImportSerializer(serializers.ModelSerializer):
    workers = serializers.ListField(child=serializers.CharField(), read_only=True)
    people = serializers.DictField(
        child=serializers.IntegerField(allow_null=True),
        help_text="By a worker's name: the id of the user that they are, or null. Other names stay.",
    )
    doubts = serializers.SerializerMethodField(help_text="By a worker's name: the id of the user that they may be.")

    class Meta:
        model = Import
        fields = ["id", "name", "created_at", "workers", "people", "doubts"]
        read_only_fields = ["name", "created_at"]

    def get_doubts(self, imported: Import) -> dict[str, int]:
        return {worker: user.pk for worker, user in namesakes.doubts(imported).items()}

    def update(self, instance: Import, validated_data: dict[str, Any]) -> Import:
        return imports.identify(instance, validated_data.get("people", {}))


class Imports(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = Import.objects.none()
    serializer_class = ImportSerializer

    def get_queryset(self) -> QuerySet[Import]:
        return generics.get_object_or_404(Campaign, pk=self.kwargs["pk"]).imports.defer("votes", "grades")


class OneImport(generics.RetrieveUpdateDestroyAPIView):
    """`DELETE` takes its votes or grades back."""

    permission_classes = [IsAdmin]
    queryset = Import.objects.defer("votes", "grades")
    serializer_class = ImportSerializer

    def perform_destroy(self, instance: Import) -> None:
        imports.take_back(instance)
