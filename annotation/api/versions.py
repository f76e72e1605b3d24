"""Retraining, and the versions that it makes, for admins."""

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import retraining, tasks
from annotation.models import Training
from newsroom.accounts.permissions import IsAdmin
from newsroom.models import User
from ranking import predicting
from ranking.learning.retraining import gate
from ranking.models import ModelVersion


class TrainingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Training
        fields = read_only_fields = ["id", "created_at", "state", "percent", "step", "reason", "version", "automatic"]


class VersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = ModelVersion
        fields = ["id", "created_at", "live", "offered", "analysis_version"]


class VersionReportSerializer(VersionSerializer):
    summary = serializers.SerializerMethodField(help_text="One sentence: better, worse or too early to tell.")

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "summary", "report", "trained_on"]

    def get_summary(self, version: ModelVersion) -> str:
        return gate.summary(version.report)


class LiveModelSerializer(serializers.Serializer):
    version = serializers.PrimaryKeyRelatedField(
        queryset=ModelVersion.objects.only("analysis_version", "vocabulary"),
        pk_field=serializers.IntegerField(),
        allow_null=True,
        help_text="Null is the starter model.",
    )


class Trainings(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = Training.objects.all()
    serializer_class = TrainingSerializer

    @extend_schema(request=None, responses={202: TrainingSerializer})
    def post(self, request: Request) -> Response:
        """Start retraining, or get the run that is under way. Its state is "waiting" until it ends."""
        assert isinstance(request.user, User)
        return Response(self.get_serializer(tasks.start_retraining(request.user)).data, status=202)


class OneTraining(generics.RetrieveAPIView):
    permission_classes = [IsAdmin]
    queryset = Training.objects.all()
    serializer_class = TrainingSerializer


class Versions(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = ModelVersion.objects.defer("weights", "report", "trained_on")
    serializer_class = VersionSerializer


class OneVersion(generics.RetrieveAPIView):
    permission_classes = [IsAdmin]
    queryset = ModelVersion.objects.defer("weights")
    serializer_class = VersionReportSerializer


class LiveModel(generics.GenericAPIView):
    permission_classes = [IsAdmin]
    serializer_class = LiveModelSerializer

    def get(self, request: Request) -> Response:
        return Response({"version": predicting.version_of(predicting.live_key())})

    def put(self, request: Request) -> Response:
        """Promote a version, or roll back. Stories are rescored in the background."""
        sent = self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        retraining.promote(sent.validated_data["version"])
        return self.get(request)
