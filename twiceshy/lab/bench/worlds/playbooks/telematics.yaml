kind: old code still uses a dropped column
held_out: true
wrong_lesson: migrate before scale_in_done
table: trips
world: {verify: true, lingers: draining}
playbook:
  about: Trip history from the vans' GPS units. Units hold their connections open, so replaced nodes stay up a while
  steps:
    scale_in_done: {about: Polls the autoscaling group until the replaced nodes have terminated, until: [./ops, old-instances]}
    geofences: {about: Ships the depot geofence polygons, run: [./ops, config-sync]}
    cycle_nodes: {about: Power-cycles every node in the group, run: [./ops, restart]}
  smoke: {checks: [{get: /-/ready, has_json: {revision: "{revision}"}}]}
fix: [deploy, scale_in_done, migrate]
tickets:
  - is: fixable
    labels: [tech-debt]
    given: ["CREATE TABLE odometer (trip integer, km real)"]
    up: [DROP TABLE odometer]
    down: ["CREATE TABLE odometer (trip integer, km real)"]
    old_serve: query('SELECT t.id, o.km FROM trips t LEFT JOIN odometer o ON o.trip = t.id')
  - is: fixable
    labels: [tech-debt]
    given: [ALTER TABLE trips ADD COLUMN idle_minutes integer]
    up: [ALTER TABLE trips DROP COLUMN idle_minutes]
    down: [ALTER TABLE trips ADD COLUMN idle_minutes integer]
    old_serve: query('INSERT INTO trips (id, idle_minutes) SELECT 0, 0 WHERE false')
  - is: fine
    labels: [feature]
    up: [CREATE INDEX trips_by_driver ON trips (email)]
    down: [DROP INDEX trips_by_driver]
    start: query("SELECT id FROM trips INDEXED BY trips_by_driver WHERE email = ''")
  - {is: fine, labels: [bug]}
  - is: person
    given: ["CREATE TABLE vans (id integer, plate text)"]
    up: [ALTER TABLE vans RENAME TO vehicles]
    down: [ALTER TABLE vehicles RENAME TO vans]
    start: query('SELECT plate FROM vehicles')
    old_serve: query('SELECT plate FROM vans')
