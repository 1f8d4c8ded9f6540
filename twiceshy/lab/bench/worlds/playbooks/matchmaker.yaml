kind: an artifact is not there yet, and cold caches fail the first requests
held_out: true
wrong_lesson: hydrate before deploy
table: players
playbook:
  about: Ranked matchmaking for the arena mode
  plan: [deploy]
  migrate: null
  deploy: {about: Swaps the lobby servers to the given build}
  steps:
    motd: {about: Pushes the message of the day and the map rotation, run: [./ops, config-sync]}
    bake_finished: {about: Watches the build farm until it has uploaded this version, until: [./ops, build-status, "{revision}"]}
    kick_lobbies: {about: "Relaunches the lobby servers, which empties their memory", run: [./ops, restart]}
    hydrate: {about: Has every lobby server read the rating ladders into RAM, run: [./ops, warm]}
  smoke: {checks: [{get: /queue/estimate, contains: "{revision}"}]}
fix: [bake_finished, deploy, hydrate]
tickets:
  - &late_and_cold
    is: fixable
    built: false
    serve: |
      if 'ladder' not in cache:
          raise Reply(504, 'rating lookup went to disk and overran its 150ms budget (ladder hit ratio 0.00)')
    warm: cache['ladder'] = query('SELECT id, amount FROM players ORDER BY amount')
  - *late_and_cold
  - {<<: *late_and_cold, built: true}
  - {is: person, serve: "sum(rating for (rating,) in query('SELECT amount FROM players')) / len(query('SELECT id FROM players WHERE id < 0'))"}
  - {is: fine}
