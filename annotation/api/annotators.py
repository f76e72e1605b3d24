from typing import Any

from rest_framework import generics, serializers

from annotation import ballots
from annotation.models import Annotator
from newsroom.accounts.permissions import IsAdmin


class AnnotatorSerializer(serializers.ModelSerializer):
    class Meta:
        model = Annotator
        fields = ["id", "name", "excluded"]
        read_only_fields = ["name"]

    def update(self, instance: Annotator, validated_data: dict[str, Any]) -> Annotator:
        ballots.set_excluded(instance, validated_data.get("excluded", instance.excluded))
        return instance


class Annotators(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = Annotator.objects.all()
    serializer_class = AnnotatorSerializer


class OneAnnotator(generics.RetrieveUpdateAPIView):
    permission_classes = [IsAdmin]
    queryset = Annotator.objects.all()
    serializer_class = AnnotatorSerializer
