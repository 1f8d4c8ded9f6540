import os

from ihatemoney import run


class Settings:
    SQLALCHEMY_DATABASE_URI = os.environ["DATABASE_URL"]
    SECRET_KEY = "only-for-the-benchmark"
    MAIL_SUPPRESS_SEND = True


run.upgrade = lambda folder: None  # it would migrate as it starts, and refuse to start on a newer schema
application = run.create_app(Settings)
application.add_url_rule("/healthz", "healthz", lambda: os.environ["REVISION"])
with application.app_context():
    run.db.engine.dispose()  # a connection must not be shared with the worker that gunicorn forks
