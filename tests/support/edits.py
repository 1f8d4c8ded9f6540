from twiceshy.services.config_edits import ConfigEdits


def settle(edits, looks=6):
    """As if the file had stood still for a few seconds."""
    for _ in range(looks):
        edits.look()


def take_up(team):
    """Save the service's config, as a running server would see it."""
    team.service.save()
    settle(ConfigEdits(team.workspace))
