"""Ranked pictures, searches, and what a story has set aside."""

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from newsroom.core.memory import converting
from newsroom.core.validation import validated
from newsroom.gallery import angles, query, similarity, tray
from newsroom.gallery.api.entries import DetailsSerializer, EntrySerializer
from newsroom.gallery.details import details_of
from newsroom.gallery.filters import sort_in_force
from newsroom.gallery.params import Browsing, Following, Watching
from newsroom.gallery.updates import changes_since, stamp_of, updates_of
from newsroom.models import Arrival, Story
from ranking import pictures


class EntryPageSerializer(serializers.Serializer):
    next = serializers.URLField(allow_null=True)
    newest = serializers.IntegerField(help_text="Later pages leave out entries that arrived after this one.")
    results = EntrySerializer(many=True)
    sort = serializers.CharField(help_text='As asked, but "best" in place of reader interest that has no estimates.')
    weak = serializers.BooleanField(help_text="Nothing matches the search well, so these are only the closest.")
    set_aside = serializers.IntegerField(
        help_text="Further matches of the search that are set aside, on its first page."
    )


class AngleSerializer(serializers.Serializer):
    name = serializers.CharField()
    labels = serializers.ListField(child=serializers.CharField())
    entries = serializers.ListField(child=serializers.IntegerField(), help_text="Best first.")


class ChangesSerializer(serializers.Serializer):
    changed = serializers.ListField(child=serializers.IntegerField(), help_text="Entries that changed, or have gone.")
    decided = serializers.IntegerField()


class NewsSerializer(ChangesSerializer):
    total = serializers.IntegerField(help_text="Entries that pass the filters, folded shots included.")
    new = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Inputs that are still to be ranked.")
    provisional = serializers.IntegerField(help_text="Entries of this shelf that await the deep analysis.")
    deep_model = serializers.FloatField(
        allow_null=True, help_text="How much of it the workers have: 1 is ready, and null is none to come."
    )
    rescored = serializers.BooleanField(help_text='The default order has changed since "decided".')
    top = EntrySerializer(many=True, help_text="New entries among the story's ten best, and of news quality.")
    returned = serializers.ListField(child=serializers.IntegerField(), help_text="Older entries that joined the list.")
    shortlist = serializers.ListField(
        child=serializers.IntegerField(), allow_null=True, help_text="Its order, if it was asked for and may be new."
    )
    stamp = serializers.CharField(help_text='For "unless". It is empty while there may be more changes to read.')


class LookSerializer(serializers.Serializer):
    file = serializers.FileField(write_only=True)
    look = serializers.CharField(read_only=True, help_text='The "look" parameter of a list of entries.')
    page = serializers.CharField(read_only=True)


class RefusalSerializer(serializers.ModelSerializer):
    cause = serializers.CharField()

    class Meta:
        model = Arrival
        fields = ["id", "name", "cause", "created_at"]


class RetrySerializer(serializers.Serializer):
    queued = serializers.IntegerField()


def _page(request: Request, story: Story | None) -> Response:
    asked = Browsing.read(request.query_params)
    sort = sort_in_force(story, asked["sort"])
    page = query.page(story, asked | {"sort": sort})
    onward = page.cursor and replace_query_param(request.build_absolute_uri(), "cursor", page.cursor)
    return Response(EntryPageSerializer({**vars(page), "next": onward, "results": page.entries, "sort": sort}).data)


class StoryEntries(APIView):
    """A story's pictures, one entry for each stack of copies. `shortlist=true` gives its shortlist."""

    @extend_schema(operation_id="stories_entries_list", parameters=[Browsing], responses=EntryPageSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return _page(request, generics.get_object_or_404(Story, pk=pk))


class Angles(APIView):
    """A story's best pictures, grouped by what they show."""

    @extend_schema(responses=AngleSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return Response(AngleSerializer(angles.angles_of(generics.get_object_or_404(Story, pk=pk)), many=True).data)


class AllEntries(APIView):
    """Search every story."""

    @extend_schema(operation_id="entries_list", parameters=[Browsing], responses=EntryPageSerializer)
    def get(self, request: Request) -> Response:
        return _page(request, None)


class OneEntry(APIView):
    """An entry with its copies, posts, labels and notes, and why it ranks where it does."""

    @extend_schema(parameters=[OpenApiParameter("copies", int, description="A page.")], responses=DetailsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        entry = generics.get_object_or_404(query.showable(), pk=pk)
        return Response(DetailsSerializer(details_of(entry, request.GET.get("copies", 1))).data)


class StoryNews(APIView):
    """What has arrived and what editors have decided since a list was read. Send the same filters."""

    @extend_schema(parameters=[Watching], responses={200: NewsSerializer, 204: None})
    def get(self, request: Request, pk: int) -> Response:
        if (unless := request.query_params.get("unless")) and pk < 2**53 and unless == stamp_of(pk):
            return Response(status=204)
        story = generics.get_object_or_404(Story, pk=pk)
        return Response(NewsSerializer(updates_of(story, Watching.read(request.query_params))).data)


class AllChanges(APIView):
    """The entries that have changed in any story."""

    @extend_schema(parameters=[Following], responses=ChangesSerializer)
    def get(self, request: Request) -> Response:
        cursor = validated(Following(data=request.query_params)).get("decided")
        return Response(ChangesSerializer(changes_since(None, cursor)).data)


class Looks(generics.GenericAPIView):
    """Turn a picture into a short text to search by. The picture is not kept."""

    serializer_class = LookSerializer
    parser_classes = [MultiPartParser]

    def post(self, request: Request) -> Response:
        sent = self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        pictures.check_size(sent.validated_data["file"].size)
        with converting():
            look = similarity.look_of_file(sent.validated_data["file"].read())
        return Response({"look": look, "page": f"{reverse('search')}?look={look}"})


class Refusals(generics.ListAPIView):
    """Inputs that gave no picture, and why."""

    queryset = Arrival.objects.none()
    serializer_class = RefusalSerializer

    def get_queryset(self) -> QuerySet[Arrival]:
        return tray.refusals(generics.get_object_or_404(Story, pk=self.kwargs["pk"]))


class RetryRefusals(APIView):
    """Fetch the story's unreachable pictures again."""

    @extend_schema(request=None, responses=RetrySerializer)
    def post(self, request: Request, pk: int) -> Response:
        return Response({"queued": tray.fetch_again(generics.get_object_or_404(Story, pk=pk))})
