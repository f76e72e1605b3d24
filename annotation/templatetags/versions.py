from django import template

from ranking.models import ModelVersion

register = template.Library()


@register.simple_tag
def offered_version() -> int | None:
    return ModelVersion.objects.filter(offered=True).values_list("pk", flat=True).first()
