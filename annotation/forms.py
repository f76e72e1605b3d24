from django import forms

from annotation import campaigns
from annotation.models import Campaign, Team
from newsroom.models import Story


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class NewCampaignForm(forms.ModelForm):
    stories = forms.ModelMultipleChoiceField(Story.objects.order_by("-pk"), widget=forms.CheckboxSelectMultiple)
    size = forms.IntegerField(
        label="Pictures",
        min_value=1,
        max_value=campaigns.MAX_SIZE,
        initial=300,
        help_text="One a stack, and no spam. From about 200, a better model can go live by itself.",
    )
    team = forms.ChoiceField(
        label="Who will vote", choices=Team.choices, initial=Team.PAPER, required=False, widget=forms.RadioSelect
    )
    min_votes = forms.IntegerField(
        label="Votes a picture (optional)", min_value=1, required=False, help_text="In place of the team's number."
    )
    max_votes = forms.IntegerField(label="Most votes while they are split (optional)", min_value=1, required=False)
    references = forms.Field(
        label="Reference photos (optional)",
        required=False,
        widget=ManyFilesInput,
        help_text="Newswire photos to mix in. Annotators are not told which they are.",
    )

    field_order = ["name", "stories", "team", "size", "sampling", "question"]

    class Meta:
        model = Campaign
        fields = ["name", "stories", "sampling", "question"]
        widgets = {"sampling": forms.RadioSelect}
        help_texts = {"sampling": "Whichever you choose, 30% are drawn at random and held out for testing."}


class CampaignForm(forms.ModelForm):
    class Meta:
        model = Campaign
        fields = campaigns.SETTINGS
        help_texts = {"min_votes": "For just you, 1 and 1. For a small team, 2 and 3. The paper has 5 and 7."}


class ImportForm(forms.Form):
    kind = forms.ChoiceField(
        label="Holds", choices=[("votes", "Votes: item, worker, answer"), ("grades", "Grades: item, grade")]
    )
    file = forms.FileField(label="File (CSV, XLSX or JSON Lines)")
