"""Fills the database, and prints what a visitor needs in order to write."""

import json
import runpy

runpy.run_path("wsgi.py")

from django.contrib.sites.models import Site  # noqa: E402
from django.utils.timezone import now  # noqa: E402
from django_comments.forms import CommentForm  # noqa: E402
from django_comments.models import Comment  # noqa: E402

read = Site.objects.get(pk=1)
written = Site.objects.create(domain="busy.example.com")
Comment.objects.bulk_create(
    Comment(
        content_object=read if number < 5 else written,
        site=read,
        user_email=f"reader{number % 500}@example.com",
        comment=f"Comment {number}",
        submit_date=now(),
    )
    for number in range(2000)
)
print(json.dumps({"token": "this-site-needs-none", "form": CommentForm(written).generate_security_data()}))
