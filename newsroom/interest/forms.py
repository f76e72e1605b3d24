from typing import Any

from django import forms

from newsroom.interest.analytics import NAMES
from newsroom.interest.candidates import MAX_HEADLINE
from newsroom.interest.importing import Options
from newsroom.models import Publisher, Story
from newsroom.tables import Table

HINTS = {
    "article": "Its id, address or headline.",
    "impressions": "Views, pageviews or likes.",
    "labels": "Likeliest first. Needed if there is no picture.",
    "picture": "A URL, or a path in the ZIP.",
    "publisher": "If several share the file.",
    "date": "The day or week that the row counts.",
    "week": "If an article has a row a week.",
    "published": "When the article came out.",
}


class DestinationForm(forms.Form):
    into = forms.ModelChoiceField(
        Publisher.listed(),
        label="Add to",
        required=False,
        empty_label="As the file says",
        help_text="An existing publisher takes every row.",
        error_messages={"invalid_choice": "That publisher has been deleted. Choose another."},
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not Publisher.objects.exists():
            self.fields["into"].widget = forms.HiddenInput()


class UploadForm(DestinationForm):
    file = forms.FileField(label="Analytics export", help_text="CSV or XLSX, or a ZIP of one with its pictures.")
    pictures = forms.FileField(label="ZIP of pictures", required=False, help_text="If the export names them by path.")


class ColumnsForm(DestinationForm):
    name = forms.CharField(
        label="Publisher's name", max_length=200, required=False, help_text="If none is chosen, and no column gives it."
    )
    provider = forms.CharField(
        label="Who made the labels", max_length=64, required=False, help_text="For example, Google Vision."
    )
    day_first = forms.NullBooleanField(
        label="01/02/2024 means",
        required=False,
        help_text="Needed only if no date settles it.",
        widget=forms.Select(choices=[("", "Tell from the file"), ("true", "1 February"), ("false", "January 2")]),
    )
    replace = forms.BooleanField(label="Replace all that earlier uploads said of these publishers", required=False)

    def __init__(self, data: Any, table: Table, **initial: Any) -> None:
        matched = {field: table.header[place] for field, place in table.columns.items()}
        super().__init__(data, initial=initial | matched, label_suffix="")
        choices = [("", "None"), *((heading, heading[:60]) for heading in dict.fromkeys(table.header) if heading)]
        for field in NAMES:
            self.fields[field] = forms.ChoiceField(choices=choices, required=False, help_text=HINTS[field])
        self.order_fields(list(NAMES))

    def options(self) -> Options:
        values = self.cleaned_data
        columns = {field: values[field] for field in NAMES}
        return Options(
            values["name"], values["provider"], columns, values["day_first"], values["replace"], into=values["into"]
        )


class CompareForm(forms.Form):
    headline = forms.CharField(label="Headline, in any language", max_length=MAX_HEADLINE, required=False)
    story = forms.ModelChoiceField(
        Story.objects.order_by("-pk"),
        required=False,
        empty_label="Choose a story",
        error_messages={"invalid_choice": "That story has been deleted. Choose another."},
    )


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Publisher
        fields = ["label_count", "period", "match_words"]
