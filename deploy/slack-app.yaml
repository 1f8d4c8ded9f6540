# A Slack app manifest: "Create New App", then "From a manifest". See docs/slack.md.
display_information:
  name: twiceshy
  description: Tells how each deployment stands, and asks when it needs a person
features:
  bot_user:
    display_name: twiceshy
  app_home:
    messages_tab_enabled: true  # where review reports arrive
    messages_tab_read_only_enabled: true
oauth_config:
  scopes:
    bot:
      - chat:write        # post, update, and answer the presser of a button
      - channels:history  # look for a post whose answer was lost, so as not to post it twice
      - groups:history    # likewise, in a private channel
      - channels:read     # find the channel to look in, by its name
      - groups:read       # likewise
      - im:write          # send review reports as direct messages
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
    # For HTTP instead, set socket_mode_enabled to false and add:
    # request_url: https://deploys.example.com/webhooks/slack
