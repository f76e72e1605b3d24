"""A story's keywords, sources and muted authors. Addresses and tokens go in and never come out."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers

from newsroom.listening import controls, muting
from newsroom.models import Story
from newsroom.models.deletions import Notice
from newsroom.models.sources import Brief, Mute, Source, SourceState


class BriefSerializer(serializers.ModelSerializer):
    closed = serializers.BooleanField(required=False)

    class Meta:
        model = Brief
        fields = ["keywords", "excluded", "closed"]

    def to_representation(self, instance: Brief) -> dict[str, Any]:
        return super().to_representation(instance) | {"closed": bool(instance.story.closed_at)}

    def update(self, instance: Brief, validated_data: dict[str, Any]) -> Brief:
        closed = validated_data.pop("closed", None)
        brief = muting.set_words(instance.story, validated_data) if validated_data else instance
        if closed is not None:
            brief.story = controls.set_closed(instance.story, closed)
        return brief


class SourceSerializer(serializers.ModelSerializer):
    name = serializers.CharField(read_only=True)
    state = serializers.ChoiceField(SourceState.choices, read_only=True)
    trouble = serializers.CharField(read_only=True, help_text="Why it brings no posts or no pictures just now.")

    class Meta:
        model = Source
        read_only_fields = ["id", "last_success_at", "last_error", "last_error_at", "posts", "left_out", "billed"]
        fields = [*read_only_fields, "kind", "name", "state", "trouble"]
        fields += ["address", "token", "filtered", "reach_back", "cap", "paused"]
        extra_kwargs = {"address": {"write_only": True}, "token": {"write_only": True}}

    def create(self, validated_data: dict[str, Any]) -> Source:
        return controls.add_source(**validated_data)


class SourceChangeSerializer(SourceSerializer):
    class Meta(SourceSerializer.Meta):
        read_only_fields = [*SourceSerializer.Meta.read_only_fields, "kind", "filtered", "reach_back"]

    def update(self, instance: Source, validated_data: dict[str, Any]) -> Source:
        return controls.change_source(instance, validated_data)


class MuteSerializer(serializers.ModelSerializer):
    posts = serializers.SerializerMethodField(help_text="How many of the story's posts are by this author.")

    class Meta:
        model = Mute
        fields = ["id", "author", "network", "posts"]
        extra_kwargs = {"author": {"max_length": 2000, "help_text": "A handle, or a link to a profile."}}

    def get_posts(self, muted: Mute) -> int:
        return muting.posts_silenced(muted)

    def create(self, validated_data: dict[str, Any]) -> Mute:
        return muting.mute(**validated_data)


class NoticeSerializer(serializers.ModelSerializer):
    entry = serializers.IntegerField(source="copy.entry_id", allow_null=True, read_only=True)

    class Meta:
        model = Notice
        fields = ["id", "story", "entry", "text", "created_at"]


class InStory(generics.GenericAPIView):
    def story(self) -> Story:
        return get_object_or_404(Story, pk=self.kwargs["story_id"])

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(story=self.story())

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.save(story=self.story())


class Listening(InStory, generics.RetrieveUpdateAPIView):
    """What a story listens for, and whether it is closed."""

    serializer_class = BriefSerializer

    def get_object(self) -> Brief:
        story = self.story()
        return Brief.objects.filter(story=story).first() or Brief(story=story)


class Sources(InStory, generics.ListCreateAPIView):
    queryset = Source.objects.select_related("story")
    serializer_class = SourceSerializer


class OneSource(generics.RetrieveUpdateDestroyAPIView):
    """Any change, even an empty one, gives a failed source another try."""

    queryset = Source.objects.select_related("story")
    serializer_class = SourceChangeSerializer

    def perform_destroy(self, instance: Source) -> None:
        controls.remove_source(instance)


class Mutes(InStory, generics.ListCreateAPIView):
    queryset = Mute.objects.all()
    serializer_class = MuteSerializer


class OneMute(generics.DestroyAPIView):
    queryset = Mute.objects.all()
    serializer_class = MuteSerializer

    def perform_destroy(self, instance: Mute) -> None:
        muting.unmute(instance)


class Notices(generics.ListAPIView):
    """What has gone wrong with pictures that you picked, sent or downloaded, and notes that name you."""

    queryset = Notice.objects.select_related("copy")
    serializer_class = NoticeSerializer

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(user=self.request.user.pk)


class OneNotice(generics.DestroyAPIView):
    """Dismiss it."""

    queryset = Notice.objects.all()
    serializer_class = NoticeSerializer
    filter_queryset = Notices.filter_queryset
