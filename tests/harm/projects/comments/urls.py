import os

from django.contrib.sites.models import Site
from django.http import HttpResponse
from django.template import Context, Template
from django.urls import include, path

_PAGE = Template("{% load comments %}{% render_comment_list for page %}")

urlpatterns = [
    path("healthz", lambda request: HttpResponse(os.environ["REVISION"])),
    path("page", lambda request: HttpResponse(_PAGE.render(Context({"page": Site.objects.get(pk=1)})))),
    path("comments/", include("django_comments.urls")),
]
