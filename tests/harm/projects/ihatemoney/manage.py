"""Flask-Migrate's commands. The application's own migrate to the newest schema first, even to read the version."""

import os

from flask import Flask
from flask.cli import FlaskGroup
from flask_migrate import Migrate
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["DATABASE_URL"]
Migrate(app, SQLAlchemy(app), directory="ihatemoney/migrations")
FlaskGroup(create_app=lambda: app).main()
