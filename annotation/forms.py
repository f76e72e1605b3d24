from django import forms

from annotation import campaigns
from annotation.models import Campaign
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
    references = forms.Field(
        label="Reference photos (optional)",
        required=False,
        widget=ManyFilesInput,
        help_text="Newswire photos to mix in. Annotators are not told which they are.",
    )

    class Meta:
        model = Campaign
        fields = ["name", "stories", "size", "sampling", "question", "min_votes", "max_votes", "references"]
        widgets = {"sampling": forms.RadioSelect}
        help_texts = {"sampling": "Whichever you choose, 30% are drawn at random and held out for testing."}


class CampaignForm(forms.ModelForm):
    class Meta:
        model = Campaign
        fields = campaigns.SETTINGS


class ImportForm(forms.Form):
    kind = forms.ChoiceField(
        label="Holds", choices=[("votes", "Votes: item, worker, answer"), ("grades", "Grades: item, grade")]
    )
    file = forms.FileField(label="File (CSV, XLSX or JSON Lines)")
